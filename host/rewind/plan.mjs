// Turns a request into a plan. Nothing here changes anything.
/** @import { CheckpointPreview } from 'dsh-turnback/engine' */
/** @import { Dsh, Place, PreviewRequest } from '../types.js' */
/** @import { Turn } from '../conversation/history.mjs' */
/** @import { Action, Needs, Plan, Planned, Request, SessionRecord } from './types.js' */

import { refusal } from '../../words/refusal.mjs'
import { SCOPES } from '../../words/scopes.mjs'
import { obstacleToCut } from '../conversation/cut.mjs'
import { beforeRewoundTurns } from '../conversation/fork.mjs'
import {
  findTurn,
  historyOf,
  lastTurnOf,
  liveTurns,
  nextPromptAfter,
  turnsToExpect,
} from '../conversation/history.mjs'

/** @type {(code: 'RECOVERY_NEEDED' | 'CONFLICT', preview?: CheckpointPreview) => void} */
export function requireNo(code, preview) {
  if (preview?.obstacle?.code === code)
    throw refusal(code, preview.obstacle.message, { path: preview.obstacle.path })
}

/** @param {Plan} plan Asking for no file at all works even where none could be restored. */
export const asksForFiles = ({ files }) => files !== undefined && files.paths?.length !== 0

/** @type {(session: Dsh, record: SessionRecord, turn: number) => PreviewRequest} */
export const filesBefore = (session, record, turn) => ({
  fromTurn: turn,
  expectTurns: turnsToExpect(session, turn),
  except: record.foreignRestores,
})

/** @param {Request} request */
function choicesOf({ paths, skip, also, hunks, resolve, scopes, leave, resolveAll }) {
  return { paths, skip, also, hunks, resolve, scopes, leave, resolveAll, rewind: {} }
}

/**
 * A rewind that is moved keeps what was said of its rows. The same rewind, asked for again, starts afresh.
 * @type {(session: Dsh, record: SessionRecord, turn: number, request: Request) => PreviewRequest}
 */
function movingFiles(session, record, turn, request) {
  const { pending, fileRewinds } = record
  const { choices: earlier, restores } = pending ?? fileRewinds ?? {}
  const afresh = !request.moves && (!pending || (earlier?.turn === turn && pending.turn === turn))
  const rewind = { earlier, restores, afresh, unskip: request.unskip }
  return { ...filesBefore(session, record, turn), ...choicesOf(request), exact: request.exact, rewind }
}

/**
 * The turn to go before. Nothing if the request is for after the last prompt.
 * @param {Dsh} session
 * @param {Request} request
 */
function targetOf(session, { turn = 0, after, mode }) {
  const named = findTurn(session, turn)
  if (!named) throw refusal('NO_POINT', `This session has no turn ${turn}.`, { turn })
  if (mode !== 'files' && liveTurns(session, turn)[0] !== named)
    throw refusal('NO_POINT', `Turn ${turn} has been rewound. Reopen it to go back there.`, { turn })
  return after ? nextPromptAfter(session, turn) : named
}

/** @param {Needs<'ctx' | 'settings' | 'workspaces' | 'capture' | 'files'>} parts */
export function createPlanner({ ctx, settings, workspaces, capture, files }) {
  /** Why no conversation can be rewound here, if so. */
  function whyUnavailable() {
    if (!settings().conversation.enabled) return 'the setting conversation.enabled is off'
    return ctx.get('sessionController') ? undefined : 'this DSH profile has no web host'
  }

  function requireConversation() {
    const reason = whyUnavailable()
    if (reason) throw refusal('CONVERSATION_UNAVAILABLE', `Only files can be rewound: ${reason}.`)
  }

  /** @type {(place: Place, target: Turn, wanted?: 'asked' | 'setting' | 'host') => Plan['fork']} */
  function forkBefore({ agent, session }, target, wanted) {
    const obstacle = obstacleToCut(ctx, agent, target)
    const reason = wanted ?? obstacle
    return (
      reason && { reason, length: obstacle === 'host' ? beforeRewoundTurns(session, target.seq) : target.seq }
    )
  }

  /**
   * The newest restore since the last turn that no `redo` has taken back. Rewinds of files alone go back together.
   * @type {(place: Place, record: SessionRecord) => Promise<string[] | undefined>}
   */
  async function newestRestores({ root, sessionId: session }, { fileRewinds }) {
    const [newest] = (await workspaces.at(root).timeline({ session, redoable: true, limit: 1 })).checkpoints
    const { undo, review, rewind } = newest?.data ?? {}
    return newest && (undo || review || rewind?.op === 'tool') ? [newest.id] : fileRewinds?.restores
  }

  /** @type {Record<Action, (place: Place, record: SessionRecord, request: Request) => Plan | Promise<Plan>>} */
  const planners = {
    rewind(place, record, request) {
      const { mode = 'all' } = request
      if (mode !== 'files') requireConversation()
      const target = targetOf(place.session, request)
      if (!target)
        throw refusal('BAD_REQUEST', `Nothing comes after turn ${request.turn}.`, { turn: request.turn })
      const { turn } = target
      const withFiles = mode !== 'chat'
      const moving = withFiles ? movingFiles(place.session, record, turn, request) : undefined
      const plan = { turn, stopFrom: turn, files: moving, withFiles }
      if (mode === 'files') return { ...plan, chat: 'untouched' }
      const { conversation, restoreFiles } = settings()
      const bySetting = conversation.mode === 'fork' ? 'setting' : undefined
      const fork = forkBefore(place, target, request.cutRefused ? 'host' : bySetting)
      return { ...plan, chat: 'move', fork, onSend: withFiles && restoreFiles === 'on-send' }
    },

    async redo(place, record, request) {
      const { session } = place
      const { pending, fileRewinds } = record
      const withFiles = request.mode !== 'chat'
      const undoes =
        pending?.restores ??
        (withFiles &&
          (request.turn === undefined ? await newestRestores(place, record) : fileRewinds?.restores))
      if (!undoes) throw refusal('NO_POINT', 'There is no rewind or undo to take back since the last turn.')
      const mode = pending ? (request.mode ?? (pending.withFiles ? 'all' : 'chat')) : 'files'
      const next =
        request.turn === undefined ? undefined : targetOf(session, { ...request, after: true, mode })
      const moved = { ...request, turn: next?.turn, after: false, mode, moves: true }
      if (next) return planners.rewind(place, record, moved)
      const back =
        withFiles && undoes.length > 0 ? { ...choicesOf(request), undo: undoes, scopes: SCOPES } : undefined
      const stopFrom = lastTurnOf(session) + 1
      return { chat: pending ? 'back' : 'untouched', stopFrom, files: back, withFiles, undoes }
    },

    branch(place, record, request) {
      requireConversation()
      const { session } = place
      const target = targetOf(session, request)
      if (!target) {
        const last = historyOf(session).turns.at(-1)
        const length = last && last.endSeq === undefined ? last.seq : session.seq
        return { chat: 'copy', fork: { reason: 'asked', length }, withFiles: false }
      }
      const { turn } = target
      /** @type {Plan} */
      const plan = { chat: 'copy', turn, fork: forkBefore(place, target, 'asked'), withFiles: false }
      if (request.mode === 'chat') return plan
      return { ...plan, stopFrom: turn, files: movingFiles(session, record, turn, request), withFiles: true }
    },

    reopen({ session }, record, request) {
      requireConversation()
      const cut = historyOf(session).cuts.findLast(({ id }) => id === (request.cut ?? id))
      if (!cut) throw refusal('NO_POINT', 'This session has no such committed rewind.')
      const { restores: undo, logLength: length, toTurn } = cut
      /** @type {Plan} */
      const plan = { chat: 'copy', fork: { reason: 'asked', length, reopened: true }, withFiles: false }
      if (request.mode !== 'all') return plan
      const expectTurns = turnsToExpect(session, toTurn + 1)
      const since = { undo, sinceSeq: length, expectTurns, except: record.foreignRestores }
      return { ...plan, stopFrom: toTurn + 1, files: { ...since, ...choicesOf(request) }, withFiles: true }
    },
  }

  return {
    whyUnavailable,
    /**
     * @param {Place} place
     * @param {SessionRecord} record
     * @param {Action} action
     * @param {Request} request
     * @param {{ noteFor?: (planned: Planned) => unknown, signal?: AbortSignal }} [dryRun] Its token carries the note.
     * @returns {Promise<Planned>}
     */
    async plan(place, record, action, request, { noteFor, signal } = {}) {
      const planned = { logLength: place.session.seq, plan: await planners[action](place, record, request) }
      if (!planned.plan.files) return planned
      const forDryRun = noteFor && { note: noteFor(planned), quick: request.quick }
      const asked = { ...planned.plan.files, purpose: action, ...forDryRun }
      await capture.settled(place.sessionId)
      const preview = files.preview(place, asked, signal)
      return {
        ...planned,
        preview: await (asksForFiles(planned.plan) ? preview : preview.catch(() => undefined)),
      }
    },
  }
}
