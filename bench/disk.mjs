import fs from 'node:fs'
import path from 'node:path'
import { workDir } from '../scripts/lib/paths.mjs'
import { capture } from '../scripts/lib/run.mjs'

export const MIB = 2 ** 20
export const benchDir = path.join(workDir, 'bench')
/** Stores and other files that last for one run. */
export const scratchDir = path.join(benchDir, 'scratch')

/** @param {string} folder */
export const remove = (folder) => fs.rmSync(folder, { recursive: true, force: true })

/** @param {string} folder */
export function emptyFolder(folder) {
  remove(folder)
  fs.mkdirSync(folder, { recursive: true })
  return folder
}

/** @param {string} name */
export const scratch = (name) => emptyFolder(path.join(scratchDir, name))

/**
 * Makes a folder unless it is there. One that was cut short is never taken for complete.
 * @param {string} folder
 * @param {(partial: string) => void} fill
 */
export function cachedFolder(folder, fill) {
  if (!fs.existsSync(folder)) {
    fill(emptyFolder(`${folder}.partial`))
    fs.renameSync(`${folder}.partial`, folder)
  }
  return folder
}

/**
 * The MiB that a folder takes on the disk, or with `apparent` the sum of its files' lengths.
 * @param {string} folder
 */
export function sizeOf(folder, { apparent = false } = {}) {
  const output = capture('du', ['-s', '--block-size=1', ...(apparent ? ['--apparent-size'] : []), folder])
  return Number.parseInt(output, 10) / MIB
}
