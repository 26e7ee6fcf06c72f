import fs from 'node:fs'
import path from 'node:path'
import { modeOf, readPayload } from '../../install/payload.mjs'
import { writeNotices } from '../build/notices.mjs'
import { installDependencies } from '../lib/dependencies.mjs'
import { checkout } from '../lib/paths.mjs'
import { run } from '../lib/run.mjs'
import { binaryName, buildBinary, PLATFORMS } from './binaries.mjs'

/**
 * Builds the package for these platforms, unpacked. The checkout's own engine is neither used nor replaced.
 * @param {string} folder emptied first
 * @param {string[]} platforms keys of `PLATFORMS`
 */
export function stagePackage(folder, platforms) {
  const binaries = platforms.map((platform) => ({ platform, bytes: fs.readFileSync(buildBinary(platform)) }))
  installDependencies()
  run(process.execPath, ['scripts/build-client.mjs'])
  run(process.execPath, ['scripts/build/installer.mjs'])
  run(process.execPath, ['scripts/build/command.mjs'])
  writeNotices(platforms.map((platform) => PLATFORMS[platform].target))

  const files = new Map([...readPayload(checkout)].filter(([name]) => !name.endsWith('.node')))
  for (const { platform, bytes } of binaries) files.set(binaryName(platform), bytes)
  fs.rmSync(folder, { recursive: true, force: true })
  for (const [name, bytes] of files) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true })
    fs.writeFileSync(path.join(folder, name), bytes, { mode: modeOf(name) })
  }
  return folder
}
