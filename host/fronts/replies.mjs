/** @import { Messages } from '../messages/en.mjs' */
/** @import { Checkpoint, Failure, Head, PreviewFile, Refusal, RewindReply, Routes, Status, Timeline, Undone, Warning } from '../wire.js' */
import { excerpt, formatBytes } from '../text.mjs'
import { quotePath } from './command-line.mjs'

const LISTED_FILES = 30
const LISTED_IN_STATUS = 5
const NAMES_IN_A_LINE = 3
const MESSAGE_LENGTH = 600
/** One short of a checkpoint's id, so that neither is taken for the other. */
const COMMIT_LENGTH = 7

/** @type {(...parts: (string | false | undefined)[]) => string} */
const lines = (...parts) => parts.filter(Boolean).join('\n')

/** @type {(say: Messages, message: string) => string} */
const detail = (say, message) => say.detail(excerpt(message, MESSAGE_LENGTH))

/** @type {(say: Messages, failure: Failure) => string} */
const failureText = (say, { code, message }) => `${code}: ${detail(say, message)}`

/** @type {(say: Messages, head: Head) => string} */
const headText = (say, { commit, branch }) =>
  say.head(branch && quotePath(branch), commit?.slice(0, COMMIT_LENGTH))

/** @type {(say: Messages, warning: Warning) => string} */
function warningText(say, { code, message, from, to }) {
  if (from || to) return say.headMoved(headText(say, from ?? {}), headText(say, to ?? {}))
  const wording = say.warnings[code] ?? ((/** @type {string} */ text) => text)
  return typeof wording === 'string' ? wording : wording(detail(say, message))
}

/** @type {(say: Messages, warnings?: Warning[]) => string} */
const warningLines = (say, warnings = []) =>
  lines(...warnings.map((warning) => say.warning(warningText(say, warning))))

/** @type {(say: Messages, paths: string[], count: number) => string} */
const names = (say, paths, count) => say.names(paths.slice(0, NAMES_IN_A_LINE).map(quotePath), count)

/**
 * What a checkpoint changed that undoing it will not take back.
 * @type {(say: Messages, checkpoint: Checkpoint) => (string | false | undefined)[]}
 */
function shortfalls(say, { gaps, gapCount, lostCount, git }) {
  const paths = (/** @type {boolean} */ lost) =>
    gaps.filter((gap) => Boolean(gap.lost) === lost).map(({ path }) => path)
  return [
    lostCount > 0 && say.lost(names(say, paths(true), lostCount)),
    gapCount > lostCount && say.notCovered(names(say, paths(false), gapCount - lostCount)),
    git && warningText(say, git),
  ]
}

/** @param {number} time */
function clock(time) {
  const local = new Date(time - new Date(time).getTimezoneOffset() * 60_000)
  return local.toISOString().slice(5, 16).replace('T', ' ')
}

/**
 * @param {Messages} say
 * @param {Checkpoint} checkpoint
 */
function checkpointLine(say, checkpoint) {
  const { id, kind, turn = 0, time, label, prompt, state, protection, unprotected, undone } = checkpoint
  const { fileCount, additions, deletions } = checkpoint
  const changes =
    fileCount > 0
      ? `${say.files(fileCount)} +${additions} −${deletions}`
      : protection === 'protected' && say.noChanges
  const restoredTurn = (checkpoint.data?.undo ?? checkpoint.data?.rewind)?.turn
  return [
    id,
    clock(time),
    kind === 'turn' ? say.turn(turn) : say.kinds[kind],
    restoredTurn && `(${say.turn(restoredTurn)})`,
    unprotected ? say.unprotected(failureText(say, unprotected)) : kind !== 'save' && changes,
    ...shortfalls(say, checkpoint),
    undone && say.undone[undone],
    state !== 'closed' && say.states[state],
    label && `[${excerpt(label, 60)}]`,
    prompt && `“${excerpt(prompt, 60)}”`,
  ]
    .filter(Boolean)
    .join('  ')
}

/**
 * @param {Messages} say
 * @param {PreviewFile} file
 */
function fileLine(say, file) {
  const { path, oldPath, state, status, reason, holder, resolution, lost, skipped, keepsUncertain } = file
  const name = oldPath ? `${quotePath(path)} → ${quotePath(oldPath)}` : quotePath(path)
  const because = reason ? (say.reasons[reason] ?? reason) : ''
  const why = holder ? `${because}: ${excerpt(holder, 60)}` : because
  const fate = {
    clean: keepsUncertain ? say.keepsUncertain : say.actions[status],
    merged: keepsUncertain ? say.keepsUncertain : say.merged,
    conflict: say.conflict(why, resolution),
    uncovered: say.uncovered(why, Boolean(lost)),
    uncertain: say.uncertain,
  }[state]
  return `  ${name}: ${skipped ? say.skippedRow : fate}${lost ? say.lostRow : ''}`
}

/**
 * Files that need a decision, and losses, come first, so that a long list never hides them.
 * @param {Messages} say
 * @param {PreviewFile[]} files
 */
function fileLines(say, files) {
  const order = ['conflict', 'lost', 'uncertain', 'uncovered', 'skipped', 'merged', 'clean']
  const rank = (/** @type {PreviewFile} */ { lost, skipped, state }) =>
    order.indexOf(lost ? 'lost' : skipped ? 'skipped' : state)
  const sorted = files.toSorted((one, other) => rank(one) - rank(other))
  return lines(
    ...sorted.slice(0, LISTED_FILES).map((file) => fileLine(say, file)),
    files.length > LISTED_FILES && `  ${say.more(files.length - LISTED_FILES)}`,
  )
}

/** @type {(say: Messages, timeline: Timeline) => string} */
export const listReply = (say, { checkpoints, total, problem, warnings, interrupted }) =>
  lines(
    problem && say.problem(failureText(say, problem)),
    interrupted && say.errors.RECOVERY_NEEDED,
    warningLines(say, warnings),
    total === 0 ? !problem && say.noCheckpoints : say.listHeading(checkpoints.length, total),
    ...checkpoints.map((checkpoint) => checkpointLine(say, checkpoint)),
    total > 0 && say.listHint,
  )

/** @type {(say: Messages, preview: Routes['preview']['reply']) => string} */
export const previewReply = (say, { id, token, files, warnings }) =>
  lines(
    files.length > 0 ? say.previewHeading(id) : say.nothingToUndo(id),
    fileLines(say, files),
    warningLines(say, warnings),
    files.some(({ state, resolution, skipped }) => state === 'conflict' && !resolution && !skipped) &&
      say.conflictHint,
    `${say.toApply} /time_machine undo ${token}`,
  )

/** @type {(say: Messages, undone: Undone) => string} */
export const restoredReply = (say, { checkpoint, written, deleted, leftAlone, warnings }) =>
  lines(
    checkpoint
      ? say.restored(written.length, deleted.length)
      : leftAlone || warnings
        ? say.nothingRestored
        : say.nothingNeeded,
    leftAlone && lines(say.notRestored, fileLines(say, leftAlone)),
    warningLines(say, warnings),
    checkpoint && say.takeBackHint(checkpoint),
  )

/** @type {(say: Messages, recovered: Routes['recover']['reply']) => string} */
export const recoveredReply = (say, { files, spared }) =>
  lines(
    say.recovered(files.length),
    spared.length > 0 && say.spared,
    ...spared.slice(0, LISTED_FILES).map((path) => `  ${quotePath(path)}`),
    spared.length > LISTED_FILES && `  ${say.more(spared.length - LISTED_FILES)}`,
  )

/**
 * @param {Messages} say
 * @param {'rewind' | 'redo'} verb
 * @param {string} asker the session that ran the command
 * @param {RewindReply} reply
 */
export function rewindReply(say, verb, asker, reply) {
  const { sessionId, files, warnings, conversation, turn, onSend, stopped = [] } = reply
  const filesOnly = conversation === 'untouched'
  const allBack = filesOnly ? say.restoreTakenBack : say.allBack
  const heading = turn === undefined ? allBack : filesOnly ? say.filesRewound(turn) : say.rewound(turn)
  return lines(
    heading,
    sessionId !== asker && say.continuesIn(sessionId),
    onSend && say.filesOnSend,
    ...stopped.map(({ kind, label }) => say.stopped[kind](excerpt(label, 100))),
    fileLines(say, files),
    warningLines(say, warnings),
    verb === 'rewind' && say.redoHint,
  )
}

/** @type {(say: Messages, status: Status) => string} */
export const statusReply = (say, { root, store, problem, interrupted, readOnly, conversation, ...status }) =>
  lines(
    problem ? say.problem(failureText(say, problem)) : say.protection[status.protection],
    say.workspace(excerpt(root, MESSAGE_LENGTH)),
    status.covered !== undefined && say.coverage(status.covered, status.ignored ?? 0),
    store && say.store(excerpt(store.dir, MESSAGE_LENGTH), formatBytes(store.bytes), store.checkpoints),
    say.conversation(conversation.mode, conversation.reason && detail(say, conversation.reason)),
    interrupted && say.errors.RECOVERY_NEEDED,
    readOnly && say.errors.READ_ONLY_SESSION,
    warningLines(say, status.warnings),
    status.skippedCount > 0 && say.skipped(status.skippedCount),
    ...status.skipped
      .slice(0, LISTED_IN_STATUS)
      .map(({ path, reason }) => `  ${quotePath(path)}: ${say.reasons[reason] ?? reason}`),
    status.skippedCount > LISTED_IN_STATUS && `  ${say.more(status.skippedCount - LISTED_IN_STATUS)}`,
    status.errors.length > 0 && say.recentErrors,
    ...status.errors
      .slice(0, LISTED_IN_STATUS)
      .map((error) => `  ${clock(error.time)}  ${error.during}  ${failureText(say, error)}`),
  )

/** @type {(say: Messages, refused: Refusal) => string} */
export function refusalReply(say, refused) {
  const { code, message, path } = refused
  return lines(
    failureText(say, refused) + (path && !message.includes(path) ? ` (${quotePath(path)})` : ''),
    /** @type {Record<string, string>} */ (say.errors)[code] ?? say.errors.INTERNAL,
  )
}
