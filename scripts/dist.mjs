// `npm run dist`: the release package, with an engine for every platform, checked once it is packed.
import path from 'node:path'
import { binaryName, PLATFORMS } from './dist/binaries.mjs'
import { stagePackage } from './dist/stage.mjs'
import { crossDir } from './dist/toolchain.mjs'
import { checkout } from './lib/paths.mjs'
import { exitOnError, npm, run } from './lib/run.mjs'

exitOnError()
const platforms = Object.keys(PLATFORMS)
const staged = stagePackage(path.join(crossDir, 'package'), platforms)
/** @type {[{ filename: string, files: { path: string }[] }]} */
const [{ filename, files }] = JSON.parse(
  npm(['pack', '--json', '--pack-destination', checkout], { cwd: staged, stdio: 'pipe' }),
)

const missing = platforms.map(binaryName).filter((name) => !files.some((file) => file.path === name))
if (missing.length > 0) throw new Error(`${filename} lacks ${missing.join(', ')}`)
run(process.execPath, ['--test', '--test-reporter=spec', '__test__/package/contents.test.mjs'], {
  env: { ...process.env, TURNBACK_PACKAGE: path.join(checkout, filename) },
})
console.log(`\n${filename}`)
