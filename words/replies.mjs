/** @import { Say } from './say.mjs' */
/** @import { Checkpoint, Failure, Head, PreviewFile, Refusal, RewindReply, Routes, ScopeStatus, Status, Timeline, Undone, Warning } from '../host/wire.js' */
import { authorText } from './authors.mjs'
import { COMMIT_LENGTH, gitText } from './git.mjs'
import { excerpt, formatBytes, quotePath } from './text.mjs'

const LISTED_FILES = 30
const LISTED_IN_STATUS = 5
const NAMES_IN_A_LINE = 3
const MESSAGE_LENGTH = 600

/** @type {(...parts: unknown[]) => string} */
export const lines = (...parts) => parts.flat().filter(Boolean).join('\n')

/** The first `most` of `count` items, indented. @type {(say: Say, items: string[], most: number, count?: number) => string} */
export function indented(say, items, most, count = items.length) {
  const rest = count > most ? [say('more', { count: count - most })] : []
  return lines([...items.slice(0, most), ...rest].map((item) => `  ${item}`))
}

/** @type {(say: Say, message: string) => string} */
const detail = (say, message) => say.detail(excerpt(message, MESSAGE_LENGTH))

/** @type {(say: Say, failure: Failure) => string} */
export const failureText = (say, { code, message }) => `${code}: ${detail(say, message)}`

/** @type {(say: Say, reason?: string) => string} */
export const reasonText = (say, reason = '') => say.ifKnown(`reason.${reason}`) ?? reason

/** @type {(say: Say, head?: Head) => string} */
function headText(say, { branch, commit: id } = {}) {
  const commit = id?.slice(0, COMMIT_LENGTH) ?? say('noCommit')
  return branch ? say('onBranch', { branch: quotePath(branch), commit }) : commit
}

/** @type {(say: Say, warning: Warning) => string} */
function warningText(say, { code, message, from, to, paths, store, command }) {
  if (from || to) return say('headMoved', { from: headText(say, from), to: headText(say, to) })
  const values = {
    detail: detail(say, message),
    paths: paths?.map(quotePath).join(say('comma')),
    store,
    command,
  }
  return say.ifKnown(`warning.${code}`, values) ?? values.detail
}

/** @type {(say: Say, warnings?: Warning[]) => string} */
export const warningLines = (say, warnings = []) =>
  lines(...warnings.map((warning) => say('warning', { text: warningText(say, warning) })))

/** @type {(say: Say, key: 'scoped' | 'lost' | 'notCovered' | 'notCaptured', files: { path: string }[], count: number) => string} */
function named(say, key, files, count) {
  if (count === 0) return ''
  const shown = files.slice(0, NAMES_IN_A_LINE).map(({ path }) => quotePath(path))
  const values = { names: shown.join(say('comma')), count, rest: count - shown.length }
  const names = values.rest === 0 ? values.names : say(shown.length > 0 ? 'names' : 'noNames', values)
  return say(key, { names })
}

/** @param {number} time */
export function clock(time) {
  const local = new Date(time - new Date(time).getTimezoneOffset() * 60_000)
  return local.toISOString().slice(5, 16).replace('T', ' ')
}

/** @type {(say: Say, checkpoint: Checkpoint) => unknown[]} What its line says after its id, time and kind. */
export function checkpointFacts(say, checkpoint) {
  const { kind, label, prompt, state, protection, unprotected, undone, data } = checkpoint
  const { fileCount, additions, deletions, gaps, gapCount, lostCount, git, scoped } = checkpoint
  const count = scoped?.ordinary ?? fileCount
  const unchanged = protection === 'protected' && !scoped && say('noChanges')
  const changes = count > 0 ? `${say.count('files', count)} +${additions} −${deletions}` : unchanged
  const restoredTurn = (data?.undo ?? data?.rewind)?.turn
  const [lost, others] = [gaps.filter((gap) => gap.lost), gaps.filter((gap) => !gap.lost)]
  const parts = [
    restoredTurn && `(${say('turn', { turn: restoredTurn })})`,
    unprotected ? say('unprotected', { why: failureText(say, unprotected) }) : kind !== 'save' && changes,
    scoped?.commits && say.count('commits', scoped.commits),
    scoped && named(say, 'scoped', scoped.files, scoped.count),
    named(say, 'lost', lost, lostCount),
    named(say, 'notCovered', others, gapCount - lostCount),
    git && warningText(say, git),
    undone && say(`undone.${undone}`),
    state !== 'closed' && say(`state.${state}`),
    label && `[${excerpt(label, 60)}]`,
    prompt && `“${excerpt(prompt, 60)}”`,
  ]
  return parts.filter(Boolean)
}

/** @type {(say: Say, checkpoint: Checkpoint) => string} */
function checkpointLine(say, checkpoint) {
  const { id, time, kind, turn } = checkpoint
  const what = kind === 'turn' ? say('turn', { turn }) : say(`kind.${kind}`)
  return [id, clock(time), what, ...checkpointFacts(say, checkpoint)].join('  ')
}

/** @type {(say: Say, file: PreviewFile) => string} What the restore does about a row. */
function fateOf(say, file) {
  const { state, status, reason, holder, resolution, lost, scope } = file
  const why = reasonText(say, reason) + (holder ? `: ${excerpt(holder, 60)}` : '')
  if (file.skipped) return say('skippedRow')
  if (state === 'uncovered') return say(lost ? 'uncoveredAndLost' : 'uncovered', { why })
  if (state === 'uncertain') return say('uncertain')
  if (file.advised === false && file.leftAlone) return say('notAdvised', { why })
  if (state === 'conflict')
    return say('conflict', { why, resolution: resolution && say(`resolution.${resolution}`) })
  if (file.keepsUncertain) return say('keepsUncertain')
  if (file.keepsHunks) return say('keepsHunks')
  if (file.git) return gitText(say, file)
  const action = say(state === 'merged' ? state : `action.${status}`)
  return say('row', { action, scope: scope && say(`scope.${scope}`) })
}

/**
 * Rows that need a decision, losses and those of a scope come first, so that a long list never hides them.
 * @type {(say: Say, files?: PreviewFile[], most?: number) => string}
 */
export function fileLines(say, files = [], most = LISTED_FILES) {
  const order = ['conflict', 'lost', 'uncertain', 'uncovered', 'skipped', 'scoped', 'merged', 'clean']
  const rank = (/** @type {PreviewFile} */ { lost, skipped, state, scope }) =>
    order.indexOf(lost ? 'lost' : skipped ? 'skipped' : scope && state === 'clean' ? 'scoped' : state)
  const first = files.toSorted((one, other) => rank(one) - rank(other)).slice(0, most)
  const rows = first.map((file) => {
    const name = [file.path, ...(file.oldPath ? [file.oldPath] : [])].map(quotePath).join(' → ')
    return `${name}: ${fateOf(say, file)}${file.lost ? say('lostRow') : ''}${authorText(say, file)}`
  })
  return indented(say, rows, most, files.length)
}

/** @type {(say: Say, timeline: Timeline) => string} */
export function list(say, { checkpoints, total, problem, warnings, interrupted }) {
  const shown = checkpoints.length
  return lines(
    problem && say('problem', { why: failureText(say, problem) }),
    interrupted && say('error.RECOVERY_NEEDED'),
    warningLines(say, warnings),
    total === 0
      ? !problem && say('noCheckpoints')
      : say(shown < total ? 'listSome' : 'listAll', { shown, total }),
    ...checkpoints.map((checkpoint) => checkpointLine(say, checkpoint)),
    total > 0 && say('listHint'),
  )
}

/** @type {(say: Say, preview: Routes['preview']['reply']) => string} */
export const preview = (say, { id, token, files, warnings }) =>
  lines(
    say(files.length > 0 ? 'previewHeading' : 'nothingToUndo', { id }),
    fileLines(say, files),
    warningLines(say, warnings),
    files.some((file) => file.state === 'conflict' && !file.resolution && !file.leftAlone) &&
      say('conflictHint'),
    `${say('toApply')} /time_machine undo ${token}`,
  )

/** @type {(say: Say, undone: Undone) => string} */
export function restored(say, { checkpoint, written, deleted, scoped, leftAlone, warnings }) {
  const counts = { files: say.count('files', written.length), deleted: deleted.length }
  return lines(
    say(checkpoint ? 'restored' : leftAlone || warnings ? 'nothingRestored' : 'nothingNeeded', counts),
    fileLines(say, scoped),
    leftAlone && say('notRestored'),
    fileLines(say, leftAlone),
    warningLines(say, warnings),
    checkpoint && say('takeBackHint', { id: checkpoint }),
  )
}

/** @type {(say: Say, recovered: Routes['recover']['reply']) => string} */
export const recovered = (say, { files, spared }) =>
  lines(
    say(files.length > 0 ? 'recovered' : 'nothingRecovered', { files: say.count('files', files.length) }),
    spared.length > 0 && say('spared'),
    indented(say, spared.map(quotePath), LISTED_FILES),
  )

/** `asker` ran the command. @type {(say: Say, verb: 'rewind' | 'redo', asker: string, reply: RewindReply) => string} */
export function rewind(say, verb, asker, reply) {
  const { sessionId, files, warnings, conversation, turn, onSend, stopped = [] } = reply
  const filesOnly = conversation === 'untouched'
  const allBack = filesOnly ? 'restoreTakenBack' : 'allBack'
  return lines(
    say(turn === undefined ? allBack : filesOnly ? 'filesRewound' : 'rewound', { turn }),
    sessionId !== asker && say('continuesIn', { sessionId }),
    onSend && say('filesOnSend'),
    ...stopped.map(({ kind, label }) => say(`stopped.${kind}`, { label: excerpt(label, 100) })),
    fileLines(say, files),
    warningLines(say, warnings),
    verb === 'rewind' && say('redoHint'),
  )
}

/** @type {(say: Say, scope: ScopeStatus) => unknown} */
function scopeLine(say, { scope, on, files, bytes, leftOutCount: leftOut }) {
  const count = say.count(scope === 'repository' ? 'repositories' : 'files', files)
  // Of a repository the engine weighs only the packs, so a young one would read "0 B".
  const size = scope !== 'repository' && formatBytes(bytes)
  const values = { scope: say(`scope.${scope}`), files: count, size, leftOut }
  return on ? files + leftOut > 0 && say('scopeOn', values) : say('scopeOff', { scope })
}

/** @typedef {'conversation' | 'errors' | 'readOnly' | 'terminal'} OfDsh */

/** @type {(say: Say, status: Omit<Status, OfDsh> & Partial<Pick<Status, OfDsh>>) => string} */
export function status(say, { root, store, problem, covered, ignored, conversation, errors = [], ...rest }) {
  const { mode, reason } = conversation ?? {}
  const coverage = {
    covered: say.count('files', covered ?? 0),
    ignored: ignored && say.count('files', ignored),
  }
  const uncovered = rest.uncovered.map((file) => `${quotePath(file.path)}: ${reasonText(say, file.reason)}`)
  const forgotten = rest.forgotten.map((path) => ({ path }))
  const failed = errors.map((error) => `${clock(error.time)}  ${error.during}  ${failureText(say, error)}`)
  return lines(
    problem ? say('problem', { why: failureText(say, problem) }) : say(`protection.${rest.protection}`),
    say('workspace', { root: excerpt(root, MESSAGE_LENGTH) }),
    covered !== undefined && say('coverage', coverage),
    ...rest.scopes.map((scope) => scopeLine(say, scope)),
    named(say, 'notCaptured', forgotten, forgotten.length),
    store &&
      say('store', { ...store, dir: excerpt(store.dir, MESSAGE_LENGTH), size: formatBytes(store.bytes) }),
    rest.evidence && say(`evidence.${rest.evidence.state}`),
    mode && say('conversation', { mode: say(`mode.${mode}`), reason: reason && detail(say, reason) }),
    rest.terminal && say('inTerminal', { command: rest.terminal }),
    rest.interrupted && say('error.RECOVERY_NEEDED'),
    rest.readOnly && say('error.READ_ONLY_SESSION'),
    warningLines(say, rest.warnings),
    rest.uncoveredCount > 0 && say('skipped', { count: rest.uncoveredCount }),
    indented(say, uncovered, LISTED_IN_STATUS, rest.uncoveredCount),
    failed.length > 0 && say('recentErrors'),
    indented(say, failed, LISTED_IN_STATUS),
  )
}

/** @type {(say: Say, refused: Refusal) => string} */
export function refusal(say, { code, message, path }) {
  const where = path && !message.includes(path) ? ` (${quotePath(path)})` : ''
  return lines(
    failureText(say, { code, message }) + where,
    say.ifKnown(`error.${code}`) ?? say('error.INTERNAL'),
  )
}
