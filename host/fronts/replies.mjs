/** @import { Messages } from '../messages/en.mjs' */
/** @import { Checkpoint, Failure, Preview, PreviewFile, Refusal, Restored, RewindReply, Status, Timeline } from '../wire.js' */
import { excerpt, formatBytes } from '../text.mjs'
import { quotePath } from './command-line.mjs'

const LISTED_FILES = 30
const LISTED_IN_STATUS = 5
const MESSAGE_LENGTH = 600

/** @type {(...parts: (string | false | undefined)[]) => string} */
const lines = (...parts) => parts.filter(Boolean).join('\n')

/** @param {Failure} failure */
const failureText = ({ code, message }) => `${code}: ${excerpt(message, MESSAGE_LENGTH)}`

/** @type {(say: Messages, warning: Failure) => string} */
const warningLine = (say, { code, message }) =>
  say.warning(say.warnings[code] ?? excerpt(message, MESSAGE_LENGTH))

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
  const {
    id,
    kind,
    turn = 0,
    time,
    label,
    prompt,
    state,
    unprotected,
    fileCount,
    additions,
    deletions,
  } = checkpoint
  const changes = fileCount > 0 ? `${say.files(fileCount)} +${additions} −${deletions}` : say.noChanges
  const undone = (checkpoint.data?.undo ?? checkpoint.data?.rewind)?.turn
  return [
    id,
    clock(time),
    kind === 'turn' ? say.turn(turn) : say.kinds[kind],
    undone && `(${say.turn(undone)})`,
    unprotected ? say.unprotected(failureText(unprotected)) : kind !== 'save' && changes,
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
function fileLine(say, { path, oldPath, state, status, reason, resolution, lost }) {
  const name = oldPath ? `${quotePath(path)} → ${quotePath(oldPath)}` : quotePath(path)
  const why = reason ? (say.reasons[reason] ?? reason) : ''
  const fate = {
    clean: say.actions[status],
    merged: say.merged,
    conflict: say.conflict(why, resolution),
    uncovered: say.uncovered(why, Boolean(lost)),
    uncertain: say.uncertain,
  }[state]
  return `  ${name}: ${fate}`
}

/**
 * Files that need a decision come first, so that a long list never hides them.
 * @param {Messages} say
 * @param {PreviewFile[]} files
 */
function fileLines(say, files) {
  const order = ['conflict', 'uncertain', 'uncovered', 'merged', 'clean']
  const sorted = files.toSorted((one, other) => order.indexOf(one.state) - order.indexOf(other.state))
  return lines(
    ...sorted.slice(0, LISTED_FILES).map((file) => fileLine(say, file)),
    files.length > LISTED_FILES && `  ${say.more(files.length - LISTED_FILES)}`,
  )
}

/** @type {(say: Messages, timeline: Timeline) => string} */
export const listReply = (say, { checkpoints, total, problem, interrupted }) =>
  lines(
    problem && say.problem(failureText(problem)),
    interrupted && say.errors.RECOVERY_NEEDED,
    total === 0 ? !problem && say.noCheckpoints : say.listHeading(checkpoints.length, total),
    ...checkpoints.map((checkpoint) => checkpointLine(say, checkpoint)),
    total > 0 && say.listHint,
  )

/** @type {(say: Messages, id: string, preview: Preview) => string} */
export const previewReply = (say, id, { token, files, warnings }) =>
  lines(
    files.length > 0 ? say.previewHeading(id) : say.nothingToUndo(id),
    fileLines(say, files),
    ...warnings.map((warning) => warningLine(say, warning)),
    files.some(({ state, resolution }) => state === 'conflict' && !resolution) && say.conflictHint,
    `${say.toApply} /time_machine undo ${token}`,
  )

/** @type {(say: Messages, restored: Restored) => string} */
export const restoredReply = (say, { checkpoint, written, deleted }) =>
  checkpoint ? say.restored(written.length, deleted.length, checkpoint) : say.nothingRestored

/**
 * @param {Messages} say
 * @param {'rewind' | 'redo'} verb
 * @param {string} asker the session that ran the command
 * @param {RewindReply} reply
 */
export function rewindReply(say, verb, asker, { sessionId, files, warnings, conversation, turn, onSend }) {
  const filesOnly = conversation === 'untouched'
  return lines(
    turn === undefined ? say.allBack : filesOnly ? say.filesRewound(turn) : say.rewound(turn),
    sessionId !== asker && say.continuesIn(sessionId),
    onSend && say.filesOnSend,
    fileLines(say, files),
    ...warnings.map((warning) => warningLine(say, warning)),
    verb === 'rewind' && say.redoHint,
  )
}

/** @type {(say: Messages, status: Status) => string} */
export const statusReply = (say, { root, store, problem, interrupted, readOnly, conversation, ...status }) =>
  lines(
    problem ? say.problem(failureText(problem)) : say.protecting,
    say.workspace(excerpt(root, MESSAGE_LENGTH)),
    store && say.store(excerpt(store.dir, MESSAGE_LENGTH), formatBytes(store.bytes), store.checkpoints),
    say.conversation(conversation.mode, conversation.reason),
    interrupted && say.errors.RECOVERY_NEEDED,
    readOnly && say.errors.READ_ONLY_SESSION,
    ...status.warnings.map((warning) => warningLine(say, warning)),
    status.skippedCount > 0 && say.skipped(status.skippedCount),
    ...status.skipped
      .slice(0, LISTED_IN_STATUS)
      .map(({ path, reason }) => `  ${quotePath(path)}: ${say.reasons[reason] ?? reason}`),
    status.errors.length > 0 && say.recentErrors,
    ...status.errors
      .slice(0, LISTED_IN_STATUS)
      .map((error) => `  ${clock(error.time)}  ${error.during}  ${failureText(error)}`),
  )

/** @type {(say: Messages, refused: Refusal) => string} */
export function refusalReply(say, refused) {
  const { code, message, path } = refused
  return lines(
    failureText(refused) + (path && !message.includes(path) ? ` (${quotePath(path)})` : ''),
    /** @type {Record<string, string>} */ (say.errors)[code] ?? say.errors.INTERNAL,
  )
}
