// The last stop before each request to the model: a prompt commits the pending rewind, a wake-up is deferred by it, and
// whatever waits in the record joins the step. A throw or a cancel here would lose the claimed prompt.
/** @import { Dsh, Place } from '../types.js' */
/** @import { Needs } from './types.js' */

import { describe } from '../../words/refusal.mjs'
import { rehearse } from '../conversation/compat.mjs'
import { isArchived } from '../conversation/fork.mjs'
import { isPrompt } from '../conversation/history.mjs'
import { noticeMessage } from '../conversation/model-messages.mjs'
import { isSubagent } from '../sessions.mjs'
import { waitFor } from '../wait.mjs'
import { inboxOf, isSend, resumeQueue, senderTurn } from './inbox.mjs'
import * as machine from './machine.mjs'

/** @param {Needs<'ctx' | 'settings' | 'errors' | 'gate' | 'sessions' | 'workspaces' | 'capture' | 'records' | 'endings' | 'keepers' | 'performer' | 'terminal'>} parts */
export function watchSteps(parts) {
  const { ctx, settings, errors, gate, sessions, workspaces, capture, records, endings, keepers, performer } =
    parts
  const { keeperOf, withKeeper } = keepers

  /** @type {(place: Place, work: () => unknown) => void} */
  const onceIdle = ({ agent, sessionId }, work) =>
    void errors.attempt('rewind', () => agent.whenIdle().then(work), sessionId)

  /** @type {(place: Place, messages: Dsh[], signal: AbortSignal) => Promise<'enter' | 'deferred' | 'refused'>} */
  const admit = (place, messages, signal) =>
    withKeeper(place, async (keeper, { pending }) => {
      if (!pending || signal.aborted) return 'enter'
      if (!messages.some(isSend)) {
        const turnOf = (/** @type {Dsh} */ message) => senderTurn(capture, keeper.sessionId, message)
        const held = messages.map((message) => ({ message, turn: turnOf(message), wakes: true }))
        await records.apply(keeper.sessionId, machine.defer(held))
        return 'deferred'
      }
      try {
        await endings.goOn(keeper, place, pending)
        return 'enter'
      } catch (error) {
        if (describe(error).code !== 'CONVERSATION_UNAVAILABLE') throw error
        errors.record('rewind', error, place.sessionId)
        onceIdle(place, () => forkInstead(place, pending.turn))
        return 'refused'
      }
    }).catch(async (error) => {
      if (describe(error).code !== 'TIMEOUT') throw error
      await waitForStore(place, describe(error).message)
      return /** @type {const} */ ('refused')
    })

  /**
   * The cut passed its rehearsal when the rewind was made but no longer does, as after an upgrade of DSH.
   * @type {(place: Place, turn: number) => Promise<void>}
   */
  async function forkInstead(place, turn) {
    try {
      await performer.operations.rewind(
        { turn, mode: 'chat', cutRefused: true },
        { place },
        inboxOf(place.agent),
      )
    } catch (error) {
      const message = `${describe(error).message} Your prompt is queued: take the rewind back, then send again.`
      await records.apply(place.sessionId, machine.setAlert({ code: 'CUT_FAILED', message }))
    }
  }

  /**
   * The restore at the send has timed out. The prompt is tried once more, as soon as the store answers.
   * @type {(place: Place, message: string) => Promise<void>}
   */
  async function waitForStore(place, message) {
    if ((await records.read(place.sessionId)).alert?.code === 'FILES_WAITING') return
    const keeper = await keeperOf(place)
    const pendingId = async () => (await records.read(keeper.sessionId)).pending?.id
    const waitedFor = await pendingId()
    await records.apply(place.sessionId, machine.setAlert({ code: 'FILES_WAITING', message }))
    onceIdle(place, async () => {
      await workspaces.at(place.root, { patient: true }).status()
      if ((await pendingId()) === waitedFor) resumeQueue(place.agent)
    })
  }

  /** @type {(place: Place, step: { messages: Dsh[], signal: AbortSignal }) => Promise<boolean>} Whether the turn goes on. */
  async function firstStep(place, { messages, signal }) {
    const { agent, sessionId } = place
    const isIdle =
      machine.stateOf(await records.read(sessionId)) === 'idle' && !performer.workingOn(sessionId)
    // DSH drops a prompt to an archived session, and another tab may still show one that a rewind has archived.
    if (!isIdle || isArchived(ctx, sessionId))
      await records.apply((await keeperOf(place)).sessionId, machine.keepUnsent(messages.filter(isPrompt)))
    if (isIdle) return true
    const admitted = admit(place, messages, signal)
    const verdict = (await waitFor(admitted, Infinity, signal)) === 'settled' && (await admitted)
    if (verdict === 'deferred') {
      onceIdle(place, () => resumeQueue(agent))
      return false
    }
    if (verdict === 'enter' && !signal.aborted) return true
    for (const message of messages.toReversed()) {
      agent.inbox.prepend(isSend(message) ? 'next-turn' : 'next-step', message)
    }
    return false
  }

  /** @type {(agent: Dsh, entering: Dsh[]) => Promise<Dsh[]>} The messages to put before those of a step. */
  async function messagesDue(agent, entering) {
    const { held = [], notice } = await records.read(agent.session.id)
    // Every step comes here, and DSH is slow to give a root and an inbox.
    const place = (held.length > 0 || notice) && sessions.ownPlace(agent)
    if (!place) return []
    const { session, sessionId, root } = place
    const onTheirWay = new Set([...entering, ...inboxOf(agent)].map(({ id }) => id))
    const due = held.map(({ message }) => message).filter(({ id }) => !onTheirWay.has(id))
    if (!notice) return due
    // A model that has yet to see anything has nothing to unlearn.
    if (session.surface.nodes.length === 0) {
      await records.apply(sessionId, machine.dropNotice)
      return due
    }
    const restores = notice.restored.rejections
    const locate = () => restores && workspaces.at(root).rejections({ restores })
    // Without the engine, the notice still names the files.
    const data = noticeMessage(notice, (await errors.attempt('rewind', locate, sessionId))?.places)
    const harmful =
      rehearse(session, [{ type: 'user/message', data, surfaceOp: 'append' }]) && !rehearse(session, [])
    return harmful ? due : [...due, data]
  }

  /** @type {(payload: { agent: Dsh, messages: Dsh[], step: number, signal: AbortSignal }, next: () => Promise<Dsh>) => Promise<Dsh>} */
  async function beforeStep(payload, next) {
    const { agent, step } = payload
    if (!settings().enabled || isSubagent(agent.session)) return next()
    const place = step === 1 && sessions.ownPlace(agent)
    if (place) {
      await parts.terminal.beforeTurn(place)
      const goesOn =
        (await errors.attempt('rewind', () => firstStep(place, payload), place.sessionId)) ?? true
      gate.admit(place.sessionId, !goesOn)
      if (!goesOn) return { kind: 'reject' }
    }
    const decision = await next()
    // A first step without messages is not made, and no notice starts a turn.
    if (decision.kind !== 'enter' || (step === 1 && decision.messages.length === 0)) return decision
    const due = await errors.attempt('rewind', () => messagesDue(agent, decision.messages), agent.session.id)
    return due?.length ? { ...decision, messages: [...due, ...decision.messages] } : decision
  }

  // First in line, so that neither automatic compaction nor DSH's own context sees a rewound turn.
  ctx.on('agent/pre-step', beforeStep, { prepend: true })
  ctx.on('session/event', (/** @type {Dsh} */ session, /** @type {Dsh} */ { type }) => {
    if (type !== 'turn/end' || isSubagent(session)) return
    gate.admit(session.id)
    errors.attempt('rewind', () => records.apply(session.id), session.id)
  })
}
