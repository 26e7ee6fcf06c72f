/** @import { PreviewFile, Resolution, Selection } from '../wire.js' */
import { refusal } from '../errors.mjs'
import { workspacePath } from './command-line.mjs'

/**
 * The rows that a typed path stands for: its own and, for a folder, those inside it. A slip of the finger must not
 * restore the very file that was to stay, so a path without a row is refused.
 * @param {string} typed
 * @param {PreviewFile[]} files
 */
function rowsAt(typed, files) {
  const named = workspacePath(typed)
  const rows = files.filter(({ path, oldPath }) =>
    [path, oldPath].some((name) => name === named || name?.startsWith(`${named}/`)),
  )
  if (rows.length === 0)
    throw refusal('BAD_REQUEST', `${JSON.stringify(typed)} cannot be skipped: this restore does not list it`)
  return rows.map(({ path }) => path)
}

/**
 * Turns what a command or a tool says about a plan into choices of its rows.
 * @param {{ skip?: string[], resolveAll?: Resolution }} said
 * @param {() => Promise<{ files: PreviewFile[] }>} plan the same restore with nothing chosen
 * @returns {Promise<Selection>}
 */
export async function selectionFor({ skip = [], resolveAll }, plan) {
  if (skip.length === 0 && !resolveAll) return {}
  const { files } = await plan()
  const conflicts = files.filter(({ state }) => state === 'conflict')
  return {
    ...(skip.length > 0 && { skip: skip.flatMap((typed) => rowsAt(typed, files)) }),
    ...(resolveAll && { resolve: Object.fromEntries(conflicts.map(({ path }) => [path, resolveAll])) }),
  }
}
