// The last stop before each request to the model: a prompt commits the pending rewind, a wake-up is held by it, and
// whatever waits in the record joins the step. A throw or a cancel here would lose the claimed prompt.
/** @import { Dsh, Host, Scope } from '../types.js' */
/** @import { Endings } from './ending.mjs' */
/** @import { Keepers } from './keeper.mjs' */
/** @import { Performer } from './perform.mjs' */
/** @import { Records } from './records.mjs' */
import { rehearse } from '../conversation/compat.mjs'
import { isArchived } from '../conversation/fork.mjs'
import { isPrompt } from '../conversation/history.mjs'
import { noticeMessage } from '../conversation/messages.mjs'
import { describe } from '../errors.mjs'
import { isSubagent } from '../sessions.mjs'
import { waitFor } from '../wait.mjs'
import { inboxOf, isSend, resumeQueue, senderTurn } from './inbox.mjs'
import * as machine from './machine.mjs'

/**
 * @param {Host} host
 * @param {Records} records
 * @param {Keepers} keepers
 * @param {Endings} endings
 * @param {Performer} performer
 */
export function createSteps(host, records, { keeperOf, withKeeper }, endings, performer) {
  /** @type {Map<string, (outcome: { skip: boolean }) => void>} */
  const snapshotsWaiting = new Map()

  /** @type {(sessionId: string, skip: boolean) => void} */
  function letSnapshotBegin(sessionId, skip) {
    snapshotsWaiting.get(sessionId)?.({ skip })
    snapshotsWaiting.delete(sessionId)
  }

  /** @type {(scope: Scope, work: () => unknown) => void} */
  function onceIdle(scope, work) {
    scope.agent
      .whenIdle()
      .then(work)
      .catch((/** @type {unknown} */ error) => host.errors.record('rewind', error, scope.sessionId))
  }

  /** @type {(scope: Scope, messages: Dsh[], signal: AbortSignal) => Promise<'enter' | 'held' | 'refused'>} */
  const admit = (scope, messages, signal) =>
    withKeeper(scope, async (keeper, { pending }) => {
      if (!pending || signal.aborted) return 'enter'
      if (!messages.some(isSend)) {
        const turnOf = (/** @type {Dsh} */ message) => senderTurn(host, keeper.sessionId, message)
        const held = messages.map((message) => ({ message, turn: turnOf(message), wakes: true }))
        await records.apply(keeper.sessionId, machine.hold(held))
        return 'held'
      }
      try {
        await endings.goOn(keeper, scope, pending)
        return 'enter'
      } catch (error) {
        if (describe(error).code !== 'CONVERSATION_UNAVAILABLE') throw error
        host.errors.record('rewind', error, scope.sessionId)
        onceIdle(scope, () => forkInstead(scope, pending.turn))
        return 'refused'
      }
    }).catch(async (error) => {
      if (describe(error).code !== 'TIMEOUT') throw error
      await waitForStore(scope, describe(error).message)
      return /** @type {const} */ ('refused')
    })

  /**
   * The cut passed its rehearsal when the rewind was made but no longer does, as after an upgrade of DSH.
   * @type {(scope: Scope, turn: number) => Promise<void>}
   */
  async function forkInstead({ agent, sessionId }, turn) {
    try {
      await performer.run('rewind', { sessionId, turn, mode: 'chat', cutRefused: true }, inboxOf(agent))
    } catch (error) {
      const message = `${describe(error).message} Your prompt is queued: take the rewind back, then send again.`
      await records.apply(sessionId, machine.setAlert({ code: 'CUT_FAILED', message }))
    }
  }

  /**
   * The restore at the send has timed out. The prompt is tried once more, as soon as the store answers.
   * @type {(scope: Scope, message: string) => Promise<void>}
   */
  async function waitForStore(scope, message) {
    const isWaiting = async () => (await records.read(scope.sessionId)).alert?.code === 'FILES_WAITING'
    if (await isWaiting()) return
    const keeper = await keeperOf(scope)
    const pendingId = async () => (await records.read(keeper.sessionId)).pending?.id
    const waitedFor = await pendingId()
    await records.apply(scope.sessionId, machine.setAlert({ code: 'FILES_WAITING', message }))
    onceIdle(scope, async () => {
      await host.workspaces.use(scope.root, (workspace) => workspace.status(), { patient: true })
      if ((await pendingId()) === waitedFor) resumeQueue(scope.agent)
    })
  }

  /** @type {(scope: Scope, step: { messages: Dsh[], signal: AbortSignal }) => Promise<boolean>} Whether the turn goes on. */
  async function firstStep(scope, { messages, signal }) {
    const { agent, sessionId } = scope
    const isIdle =
      machine.stateOf(await records.read(sessionId)) === 'idle' && !performer.workingOn(sessionId)
    // DSH drops a prompt to an archived session, and another tab may still show one that a rewind has archived.
    if (!isIdle || isArchived(host, sessionId))
      await records.apply((await keeperOf(scope)).sessionId, machine.keepUnsent(messages.filter(isPrompt)))
    if (isIdle) return true
    const admitted = admit(scope, messages, signal)
    const verdict = (await waitFor(admitted, Infinity, signal)) === 'settled' && (await admitted)
    if (verdict === 'held') {
      onceIdle(scope, () => resumeQueue(agent))
      return false
    }
    if (verdict === 'enter' && !signal.aborted) return true
    for (const message of messages.toReversed()) {
      agent.inbox.prepend(isSend(message) ? 'next-turn' : 'next-step', message)
    }
    return false
  }

  /** @type {(scope: Scope, entering: Dsh[]) => Promise<Dsh[]>} The messages to put before those of a step. */
  async function messagesDue({ agent, session, sessionId }, entering) {
    const { held = [], notice } = await records.read(sessionId)
    const onTheirWay = new Set([...entering, ...inboxOf(agent)].map(({ id }) => id))
    const due = held.map(({ message }) => message).filter(({ id }) => !onTheirWay.has(id))
    if (!notice) return due
    // A model that has yet to see anything has nothing to unlearn.
    if (session.surface.nodes.length === 0) {
      await records.apply(sessionId, machine.dropNotice)
      return due
    }
    const data = noticeMessage(notice)
    const harmful =
      rehearse(session, [{ type: 'user/message', data, surfaceOp: 'append' }]) && !rehearse(session, [])
    return harmful ? due : [...due, data]
  }

  return {
    /**
     * The `agent/pre-step` listener.
     * @param {{ agent: Dsh, messages: Dsh[], step: number, signal: AbortSignal }} payload
     * @param {() => Promise<Dsh>} next
     */
    async beforeStep(payload, next) {
      const scope = ownScope(host, payload.agent)
      if (!scope) return next()
      /** @param {unknown} error */
      const report = (error) => void host.errors.record('rewind', error, scope.sessionId)
      if (payload.step === 1) {
        const goesOn = (await firstStep(scope, payload).catch(report)) ?? true
        letSnapshotBegin(scope.sessionId, !goesOn)
        if (!goesOn) return { kind: 'reject' }
      }
      const decision = await next()
      // A first step without messages is not made, and no notice starts a turn.
      if (decision.kind !== 'enter' || (payload.step === 1 && decision.messages.length === 0)) return decision
      const due = await messagesDue(scope, decision.messages).catch(report)
      return due?.length ? { ...decision, messages: [...due, ...decision.messages] } : decision
    },

    /** @type {(session: Dsh) => Promise<{ skip: boolean }>} */
    turnMayBegin: (session) => new Promise((resolve) => snapshotsWaiting.set(session.id, resolve)),

    /** @param {Dsh} session */
    async turnEnded(session) {
      letSnapshotBegin(session.id, false)
      await records.apply(session.id)
    },

    close() {
      for (const sessionId of snapshotsWaiting.keys()) letSnapshotBegin(sessionId, false)
    },
  }
}

/** @type {(host: Host, agent: Dsh) => Scope | undefined} That of a top-level agent, while the plugin is on. Never throws. */
export function ownScope(host, agent) {
  try {
    return host.settings().enabled && !isSubagent(agent.session)
      ? host.sessions.scopeOf(agent.session)
      : undefined
  } catch (error) {
    host.errors.record('rewind', error, agent.id)
    return undefined
  }
}
