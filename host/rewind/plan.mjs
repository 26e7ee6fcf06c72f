// Turns a request into a plan. Nothing here changes anything.
/** @import { Dsh, Host, PreviewRequest, Scope } from '../types.js' */
/** @import { Turn } from '../conversation/history.mjs' */
/** @import { Selection } from '../wire.js' */
/** @import { Action, Plan, Planned, Request, SessionRecord } from './types.js' */
import { obstacleToCut } from '../conversation/cut.mjs'
import { beforeRewoundTurns } from '../conversation/fork.mjs'
import { findTurn, historyOf, lastTurnOf, liveTurns, nextPromptAfter } from '../conversation/history.mjs'
import { refusal } from '../errors.mjs'
import { SCOPES } from '../scopes.mjs'
import { selectionFor, selectionOf, stillOverwritten } from './choices.mjs'

const RECENT_CHECKPOINTS = 100

/** @typedef {(host: Host, scope: Scope, record: SessionRecord, request: Request) => Plan | Promise<Plan>} Planner */

/**
 * Why no conversation can be rewound here, if so.
 * @param {Host} host
 */
export function whyUnavailable(host) {
  if (!host.settings().conversation.enabled) return 'the setting conversation.enabled is off'
  if (!host.ctx.get('sessionController')) return 'this DSH profile has no web host'
  return undefined
}

/**
 * @param {Dsh} session
 * @param {number} fromTurn
 */
const turnsToExpect = (session, fromTurn) =>
  historyOf(session)
    .turns.filter(({ turn, ranTool }) => turn >= fromTurn && ranTool)
    .map(({ turn }) => turn)

/** @type {(session: Dsh, record: SessionRecord, turn: number, choice?: Selection & { exact?: boolean }) => PreviewRequest} */
export const filesBefore = (session, record, turn, choice = {}) => ({
  fromTurn: turn,
  expectTurns: turnsToExpect(session, turn),
  except: record.foreignRestores,
  exact: choice.exact,
  ...selectionOf(choice),
})

/** @type {(undo: string[], request: Request) => PreviewRequest | undefined} */
const undoing = (undo, request) => (undo.length > 0 ? { undo, ...selectionOf(request) } : undefined)

/** @type {(session: Dsh, record: SessionRecord, turn: number, request: Request) => Pick<Plan, 'files' | 'leftOut'>} */
function movingFiles(session, record, turn, request) {
  const { leftOut, ...selection } = selectionFor(request, record, turn)
  return { leftOut, files: filesBefore(session, record, turn, { ...selection, exact: request.exact }) }
}

/** @param {Host} host */
function requireConversation(host) {
  const reason = whyUnavailable(host)
  if (reason) throw refusal('CONVERSATION_UNAVAILABLE', `Only files can be rewound: ${reason}.`)
}

/**
 * The turn to go before. Nothing if the request is for after the last prompt.
 * @param {Dsh} session
 * @param {Request} request
 */
function targetOf(session, { turn = 0, after, mode }) {
  const named = findTurn(session, turn)
  if (!named) throw refusal('NO_POINT', `This session has no turn ${turn}.`, { turn })
  if (mode !== 'files' && liveTurns(session, turn)[0] !== named) {
    throw refusal('NO_POINT', `Turn ${turn} has been rewound. Reopen it to go back there.`, { turn })
  }
  return after ? nextPromptAfter(session, turn) : named
}

/**
 * @param {Host} host
 * @param {Scope} scope
 * @param {Turn} target
 * @param {'asked' | 'setting' | 'host'} [wanted] Why to fork even where a cut is possible.
 * @returns {Plan['fork']}
 */
function forkBefore(host, scope, target, wanted) {
  const obstacle = obstacleToCut(host.ctx, scope.agent, target)
  const reason = wanted ?? obstacle
  if (!reason) return undefined
  return { reason, length: obstacle === 'host' ? beforeRewoundTurns(scope.session, target.seq) : target.seq }
}

/** @type {Planner} */
function rewind(host, scope, record, request) {
  const { mode = 'all' } = request
  if (mode !== 'files') requireConversation(host)
  const target = targetOf(scope.session, request)
  if (!target)
    throw refusal('BAD_REQUEST', `Nothing comes after turn ${request.turn}.`, { turn: request.turn })
  const { turn } = target
  const files = mode === 'chat' ? {} : movingFiles(scope.session, record, turn, request)
  if (mode === 'files') return { chat: 'untouched', turn, stopFrom: turn, ...files, withFiles: true }
  const { conversation, restoreFiles } = host.settings()
  const bySetting = conversation.mode === 'fork' ? 'setting' : undefined
  return {
    chat: 'move',
    turn,
    stopFrom: turn,
    fork: forkBefore(host, scope, target, request.cutRefused ? 'host' : bySetting),
    ...files,
    withFiles: mode === 'all',
    onSend: mode === 'all' && restoreFiles === 'on-send',
  }
}

/**
 * The newest restore since the last turn that no `redo` has taken back. Rewinds of files alone go back together.
 * @type {(host: Host, scope: Scope, record: SessionRecord) => Promise<string[] | undefined>}
 */
async function newestRestores(host, scope, { fileRewinds }) {
  const { checkpoints } = await host.files.timeline(scope, { limit: RECENT_CHECKPOINTS })
  const takenBack = new Set()
  for (const { id, kind, data } of checkpoints) {
    if (kind === 'turn') break
    if (kind !== 'restore' || takenBack.has(id)) continue
    if (data?.undo || data?.rewind?.op === 'tool') return [id]
    const undid = data?.rewind?.undid
    if (!Array.isArray(undid)) break
    for (const older of undid) takenBack.add(older)
  }
  return fileRewinds?.restores
}

/** @type {Planner} */
async function redo(host, scope, record, request) {
  const { session } = scope
  const { pending, fileRewinds } = record
  const withFiles = request.mode !== 'chat'
  const undoes =
    pending?.restores ??
    (withFiles &&
      (request.turn === undefined ? await newestRestores(host, scope, record) : fileRewinds?.restores))
  if (!undoes) throw refusal('NO_POINT', 'There is no rewind or undo to take back since the last turn.')
  const mode = pending ? (request.mode ?? (pending.withFiles ? 'all' : 'chat')) : 'files'
  const next = request.turn === undefined ? undefined : targetOf(session, { ...request, after: true, mode })
  if (next)
    return rewind(host, scope, record, { ...request, turn: next.turn, after: false, mode, moves: true })
  const plan = { stopFrom: lastTurnOf(session) + 1, withFiles, undoes }
  return {
    ...plan,
    chat: pending ? 'back' : 'untouched',
    files: withFiles ? undoing(undoes, { ...request, scopes: SCOPES }) : undefined,
  }
}

/** @type {Planner} */
function branch(host, scope, record, request) {
  requireConversation(host)
  const { session } = scope
  const target = targetOf(session, request)
  if (!target) {
    const last = historyOf(session).turns.at(-1)
    const length = last && last.endSeq === undefined ? last.seq : session.seq
    return { chat: 'copy', fork: { reason: 'asked', length }, withFiles: false }
  }
  const { turn } = target
  const plan = { chat: /** @type {const} */ ('copy'), turn, fork: forkBefore(host, scope, target, 'asked') }
  if (request.mode === 'chat') return { ...plan, withFiles: false }
  return { ...plan, stopFrom: turn, ...movingFiles(session, record, turn, request), withFiles: true }
}

/** @type {Planner} */
async function reopen(host, scope, record, request) {
  requireConversation(host)
  const cut = historyOf(scope.session).cuts.findLast(({ id }) => id === (request.cut ?? id))
  if (!cut) throw refusal('NO_POINT', 'This session has no such committed rewind.')
  /** @type {Plan} */
  const plan = {
    chat: 'copy',
    fork: { reason: 'asked', length: cut.logLength, reopened: true },
    withFiles: false,
  }
  if (request.mode !== 'all') return plan
  const later = (await host.files.timeline(scope)).checkpoints
    .filter(
      ({ id, kind, seq }) => kind !== 'save' && seq >= cut.logLength && !record.foreignRestores?.includes(id),
    )
    .reverse()
  const lost = turnsToExpect(scope.session, cut.toTurn + 1).find(
    (turn) => !later.some((checkpoint) => checkpoint.turn === turn && !checkpoint.unprotected),
  )
  if (lost)
    throw refusal('NO_POINT', `Turn ${lost} has no checkpoint, so only the chat can be reopened.`, {
      turn: lost,
    })
  const undo = new Set([
    ...cut.restores,
    ...later.filter(({ unprotected }) => !unprotected).map(({ id }) => id),
  ])
  return { ...plan, stopFrom: cut.toTurn + 1, files: undoing([...undo], request), withFiles: true }
}

/** @type {Record<Action, Planner>} */
const planners = { rewind, redo, branch, reopen }

/**
 * The engine's preview, and the rows that `paths` keeps out of it.
 * @type {(host: Host, scope: Scope, files: PreviewRequest) => Promise<Pick<Planned, 'preview' | 'outside'>>}
 */
export async function previewOf(host, scope, files) {
  if (!files.paths) return { preview: await host.files.preview(scope, files), outside: [] }
  // Asking for no file at all works even where none could be restored.
  const all = await host.files.preview(scope, { ...files, paths: undefined }).catch(() => undefined)
  if (files.paths.length === 0) return { outside: all?.files }
  const preview = await host.files.preview(scope, files)
  const listed = new Set(preview.files.map(({ path }) => path))
  return { preview, outside: all?.files.filter(({ path }) => !listed.has(path)) ?? [] }
}

/** @type {(host: Host, scope: Scope, record: SessionRecord, action: Action, request: Request) => Promise<Planned>} */
export async function planAnew(host, scope, record, action, request) {
  const logLength = scope.session.seq
  const plan = await planners[action](host, scope, record, request)
  const { files, turn = 0 } = plan
  if (!files) return { plan, logLength, outside: plan.withFiles ? [] : undefined }
  await host.capture.settled(scope.sessionId)
  const overwritten = await stillOverwritten(host, scope, record, turn)
  const again = overwritten
    .map(({ path }) => path)
    .filter((path) => !Object.hasOwn(files.resolve ?? {}, path))
  const resolve = {
    ...Object.fromEntries(again.map((path) => /** @type {const} */ ([path, 'overwrite']))),
    ...files.resolve,
  }
  const planned = await previewOf(host, scope, again.length > 0 ? { ...files, resolve } : files)
  const unasked = new Set(again)
  for (const row of planned.preview?.files ?? []) {
    if (row.resolution !== 'overwrite' || !unasked.has(row.path)) continue
    // A file in the way is the user's, so that is still theirs to decide.
    if (row.reason === 'in-the-way') return { plan, logLength, ...(await previewOf(host, scope, files)) }
    Object.assign(row, { state: 'clean', reason: undefined, resolution: undefined })
  }
  return { plan, logLength, ...planned }
}
