// What the model's tools answer with: names, states and counts, never what a file holds.
/** @import { Checkpoint, PreviewFile, Status, Warning } from '../wire.js' */

import { gitText } from '../../words/git.mjs'
import { SAY } from '../../words/say.mjs'
import { shorten } from '../../words/text.mjs'

const LISTED_FILES = 20
const LISTED_PLANNED_FILES = 100

/** @param {{ path: string }[]} files */
const pathsOf = (files) => files.slice(0, LISTED_FILES).map(({ path }) => path)

/** @param {Checkpoint} checkpoint */
export function checkpointResult(checkpoint) {
  const { id, kind, turn, label, after, protection, unprotected, git, undone, fileCount } = checkpoint
  const { session, time, prompt, before, gaps, gapCount, lostCount, files, scoped } = checkpoint
  return {
    ...{ id, kind, turn, label, after, protection, unprotected, git, undone, fileCount },
    sessionId: session,
    time: new Date(time).toISOString(),
    prompt: prompt && shorten(prompt, 100),
    commit: before ?? after,
    ...(gapCount > 0 && { gapCount, lostCount, gaps: gaps.slice(0, LISTED_FILES) }),
    files: pathsOf(files),
    needsScopes: scoped && pathsOf(scoped.files),
  }
}

/** @type {(sessionId: string, status: Status) => object} */
export const statusResult = (
  sessionId,
  { errors, conversation, terminal, skipped, uncovered, scopes, evidence, ...status },
) => ({
  sessionId,
  protected: status.protection !== 'unprotected',
  ...status,
  evidence: evidence?.state,
  scopes: scopes.map(({ largest, leftOut, ...counts }) => counts),
  skipped: skipped.slice(0, LISTED_FILES),
  uncovered: uncovered.slice(0, LISTED_FILES),
})

/**
 * Files that do not simply go back come first, so that a long list never hides them.
 * @type {(files: PreviewFile[], warnings: Warning[], isDone: boolean) => object}
 */
export function planResult(files, warnings, isDone) {
  const rank = (/** @type {PreviewFile} */ { state, lost, leftAlone, scope }) =>
    lost ? 0 : state === 'clean' && !leftAlone && !scope ? 2 : 1
  const rows = files.toSorted((one, other) => rank(one) - rank(other)).slice(0, LISTED_PLANNED_FILES)
  const notes = [
    isDone && 'Read restored files again before you edit them.',
    isDone &&
      files.some(({ leftAlone, lost }) => leftAlone || lost) &&
      'Files marked leftAlone were not restored, and those marked lost cannot be: tell the user.',
    warnings.some(({ code }) => code === 'OTHER_SCOPES') &&
      'Rows that are uncovered and have a scope go back only if scopes names it.',
  ]
  return {
    fileCount: files.length,
    files: rows.map((row) => {
      const { status, kind, additions, deletions, binary, oversized, by, ...file } = row
      return {
        ...file,
        undoes: status,
        doubt: by?.doubt,
        claimed: by?.claimed,
        git: row.git && gitText(SAY.en, row),
      }
    }),
    warnings,
    note: notes.filter(Boolean).join(' ') || undefined,
  }
}
