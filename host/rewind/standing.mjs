// Where the files stand, followed from restore to restore.
/** @import { PendingRewind } from '../conversation/wire.js' */
/** @import { Effect, Pending, Standing, Trail } from './types.js' */

/** Taking back an older restore counts as any other restore. */
const REMEMBERED_RESTORES = 50

/**
 * Where the files stand once these restores are taken back, if nothing else came after or between them.
 * @param {Omit<Trail, 'lastTurn'>} trail
 * @param {string[]} undid Oldest first.
 */
function before({ at, restores }, undid) {
  let standing = at
  for (const id of undid.toReversed()) {
    const restore = restores.find((candidate) => candidate.id === id)
    if (!restore || restore.to.by !== standing.by) return undefined
    standing = restore.from
  }
  return standing.by ? standing : {}
}

/**
 * @param {Trail | undefined} trail
 * @param {string | undefined} checkpoint Absent if no file had to be written.
 * @param {Effect} effect
 * @returns {Omit<Trail, 'lastTurn'>}
 */
export function afterRestore(trail, checkpoint, { to, undid, whole }) {
  const { at: from = {}, restores = [] } = trail ?? {}
  const unknown = checkpoint
    ? { mixed: /** @type {const} */ (true), by: checkpoint, branch: from.branch }
    : from
  const at = to
    ? { ...to, by: checkpoint ?? from.by }
    : (undid && whole && before({ at: from, restores }, undid)) || unknown
  const made = checkpoint ? [{ id: checkpoint, from, to: at }] : []
  return { at, restores: [...restores, ...made].slice(-REMEMBERED_RESTORES) }
}

/**
 * The files as against the chat, in the dock's terms.
 * @param {Pending} pending
 * @param {Standing} at
 * @returns {Pick<PendingRewind, 'files' | 'filesTurn' | 'left'>}
 */
export function filesAgainst({ turn, onSend }, { turn: filesTurn, mixed, left }) {
  if (onSend) return { files: 'on-send' }
  if (mixed) return { files: 'mixed' }
  if (filesTurn === undefined) return { files: 'untouched' }
  if (filesTurn !== turn) return { files: 'elsewhere', filesTurn, ...(left && { left }) }
  return left ? { files: 'partly', left } : { files: 'restored' }
}
