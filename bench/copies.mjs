// Working copies of a tree, and the edits that are made in them.
import fs from 'node:fs'
import path from 'node:path'
import { capture, run } from '../scripts/lib/run.mjs'
import { cachedFolder } from './disk.mjs'

/** @import { Tree } from './types.d.ts' */

/**
 * A copy that equals its source. Copies are kept beside it for the next run; every edit makes a file
 * longer, so lengths tell which to put back.
 * @param {Tree} tree
 * @param {number} number copies that are in use together need different numbers
 */
export function workingCopy(tree, number) {
  const root = cachedFolder(`${tree.source}-copy-${number}`, (folder) =>
    capture('cp', ['-a', `${tree.source}/.`, folder]),
  )
  for (const [file, size] of tree.editable) {
    const copy = path.join(root, file)
    if (fs.statSync(copy, { throwIfNoEntry: false })?.size === size) continue
    fs.copyFileSync(path.join(tree.source, file), copy)
    backdate(copy)
  }
  return root
}

/**
 * Some virtual machines drop cached pages that have not been used for a while.
 * @param {string} root
 */
export function readIntoCache(root) {
  run('find', [root, '-type', 'f', '-exec', 'cat', '{}', '+'], { stdio: ['ignore', 'ignore', 'inherit'] })
}

/**
 * Git reads a file again and again while its time is in the same second as the index's. Real turns are
 * further apart than that.
 * @param {string} file
 */
function backdate(file) {
  const earlier = new Date(Date.now() - 60_000)
  fs.utimesSync(file, earlier, earlier)
}

/**
 * Files from all over the tree: the same in every run, and others in every round.
 * @type {(tree: Tree, count: number, round: number) => string[]}
 */
export function pickFiles(tree, count, round) {
  const all = [...tree.editable.keys()]
  const step = Math.floor(all.length / count)
  return Array.from({ length: count }, (_, at) => all[(round * 7919 + at * step) % all.length])
}

/**
 * Adds a line to each file. With a new `note`, no store has seen the result before.
 * @type {(root: string, files: string[], note: string) => void}
 */
export function editFiles(root, files, note) {
  for (const file of files) {
    fs.appendFileSync(path.join(root, file), `/* ${note}: ${file} */\n`)
    backdate(path.join(root, file))
  }
}
