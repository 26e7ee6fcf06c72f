import os from 'node:os'
import path from 'node:path'
import { capture } from '../../scripts/lib/run.mjs'
import { scratch } from '../disk.mjs'

/** @type {string | undefined} */
let program

/**
 * The milliseconds of a parallel `lstat` of the listed files. Through Node's `fs`, it would time Node.
 * @type {(root: string, listing: Buffer) => number}
 */
export function lstatFloor(root, listing) {
  if (!program) {
    program = path.join(scratch('floor'), 'floor')
    capture('cc', ['-O2', '-pthread', '-o', program, 'bench/contenders/floor.c'])
  }
  return Number(capture(program, [String(os.availableParallelism())], { cwd: root, input: listing }))
}
