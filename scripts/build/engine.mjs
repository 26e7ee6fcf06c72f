import fs from 'node:fs'
import path from 'node:path'
import { cargoArtifact, QUICK_PROFILE } from '../lib/cargo.mjs'
import { checkout } from '../lib/paths.mjs'
import { succeeds } from '../lib/run.mjs'

/** Builds the engine for this machine, and puts it where engine/index.mjs looks for it. */
export function buildEngine() {
  if (!succeeds('cargo', ['--version'])) {
    throw new Error('Building dsh-turnback needs Rust (https://rustup.rs) and a C compiler.')
  }
  const profile = process.env.TURNBACK_QUICK_BUILD ? QUICK_PROFILE : []
  const { filenames } = cargoArtifact(['build', '--release', '--locked', ...profile])
  const [library] = filenames.filter((file) => /\.(so|dylib|dll)$/.test(file))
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
