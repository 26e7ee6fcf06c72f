/** @import { GitRow, PreviewFile } from '../host/wire.js' */
import { excerpt, quotePath } from './text.mjs'

/** One short of a checkpoint's id, so that neither is taken for the other. */
export const COMMIT_LENGTH = 7

/** @type {(say: import('./say.mjs').Say, row: PreviewFile) => string} What undoing a row of git's does, in words. */
export function gitText(say, { status, git }) {
  const { kind, name = '', before = {}, after = {}, added = 0, removed = 0 } = /** @type {GitRow} */ (git)
  const subject = before.subject && `“${excerpt(before.subject, 60)}”`
  const at = [before.commit?.slice(0, COMMIT_LENGTH), subject].filter(Boolean).join(' ')
  if (kind === 'head') return say('git.head', { at: before.branch ? quotePath(before.branch) : at })
  if (kind === 'index') return say('git.index', { files: added && say.count('files', added) })
  if (kind === 'stash') return say('git.stash', { added, removed })
  if (kind === 'operation') {
    const operation = say(`operation.${before.operation ?? after.operation ?? 'merge'}`)
    return say(before.operation ? 'git.resumed' : 'git.calledOff', { operation })
  }
  const what = say(`git.${kind}`, { name: quotePath(name) })
  const commits = {
    added: added && say.count('commits', added),
    removed: removed && say.count('commits', removed),
  }
  return say(status === 'added' || status === 'deleted' ? `git.${status}` : 'git.modified', {
    what,
    at,
    ...commits,
  })
}
