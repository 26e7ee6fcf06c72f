import fs from 'node:fs'
import path from 'node:path'
import { checkout } from '../lib/paths.mjs'
import { run, succeeds } from '../lib/run.mjs'

/** Builds the engine for this machine, and puts it where engine/index.mjs looks for it. */
export function buildEngine() {
  if (!succeeds('cargo', ['--version'])) {
    throw new Error('Building dsh-turnback needs Rust (https://rustup.rs) and a C compiler.')
  }
  // Cargo says where the library is, so CARGO_TARGET_DIR and its other settings hold.
  const args = ['build', '--release', '--locked', '--message-format=json-render-diagnostics']
  const library = run('cargo', args, { stdio: ['ignore', 'pipe', 'inherit'] })
    .split('\n')
    .filter((line) => line.startsWith('{'))
    .map((line) => JSON.parse(line))
    .findLast(({ reason, target }) => reason === 'compiler-artifact' && target.name === 'turnback')
    .filenames.find((/** @type {string} */ file) => /\.(so|dylib|dll)$/.test(file))
  placeEngine(library, `${process.platform}-${process.arch}`)
}

/**
 * Replaces a binary by rename: writing into one that a process has loaded would crash that process.
 * @param {string} library
 * @param {string} platform as in `linux-x64`
 */
export function placeEngine(library, platform) {
  const partial = path.join(checkout, `engine/partial-${process.pid}.node`)
  fs.copyFileSync(library, partial)
  fs.renameSync(partial, path.join(checkout, `engine/turnback.${platform}.node`))
}
