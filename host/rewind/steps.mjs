// The last stop before each request to the model: a prompt commits the pending rewind, a wake-up is held by it, and
// whatever waits in the outbox joins the step. A throw or a cancel here would lose the claimed prompt.
/** @import { Dsh, Scope } from '../types.js' */
/** @import { createOperations } from './operations.mjs' */
/** @import { Rewinder } from './types.js' */
import { describe } from '../errors.mjs'
import { isSubagent } from '../sessions.mjs'
import { commit, letGo } from './ending.mjs'
import { holding, inboxOf, isSend, messagesDue, resumeQueue, senderTurn, untold } from './outbox.mjs'
import { withKeeper } from './pending.mjs'
import { unless } from './waiting.mjs'

/**
 * @param {Rewinder} rewinder
 * @param {ReturnType<typeof createOperations>} operations
 */
export function createSteps(rewinder, operations) {
  const { host, records } = rewinder
  /** @type {Map<string, (outcome: { skip: boolean }) => void>} */
  const snapshotsWaiting = new Map()

  /**
   * @param {string} sessionId
   * @param {boolean} skip
   */
  function letSnapshotBegin(sessionId, skip) {
    snapshotsWaiting.get(sessionId)?.({ skip })
    snapshotsWaiting.delete(sessionId)
  }

  /**
   * @param {Scope} scope
   * @param {() => unknown} work
   */
  function onceIdle(scope, work) {
    scope.agent
      .whenIdle()
      .then(work)
      .catch((/** @type {unknown} */ error) => host.errors.record('rewind', error, scope.sessionId))
  }

  /**
   * @param {Scope} scope
   * @param {Dsh[]} messages
   * @param {AbortSignal} signal
   * @returns {Promise<'enter' | 'held' | 'refused'>}
   */
  function admit(scope, messages, signal) {
    return withKeeper(rewinder, scope, async (keeper, { pending }) => {
      if (!pending || signal.aborted) return 'enter'
      if (!messages.some(isSend)) {
        const held = messages.map((message) => ({
          message,
          turn: senderTurn(host, keeper.sessionId, message),
          wakes: true,
        }))
        await records.note(keeper.sessionId, (record) => holding(record, held))
        if (pending.fork) host.events.changed(pending.fork)
        return 'held'
      }
      if (pending.fork && pending.fork !== scope.sessionId) {
        await letGo(rewinder, keeper, pending)
        return 'enter'
      }
      try {
        await commit(rewinder, keeper, scope, pending)
        return 'enter'
      } catch (error) {
        if (describe(error).code !== 'CONVERSATION_UNAVAILABLE') throw error
        host.errors.record('rewind', error, scope.sessionId)
        onceIdle(scope, () => forkInstead(scope, pending.turn))
        return 'refused'
      }
    })
  }

  /**
   * The cut passed its rehearsal when the rewind was made but no longer does, as after an upgrade of DSH.
   * @param {Scope} scope
   * @param {number} turn
   */
  async function forkInstead({ agent, sessionId }, turn) {
    try {
      await operations.run('rewind', { sessionId, turn, mode: 'chat', cutRefused: true }, inboxOf(agent))
    } catch (error) {
      const message = `${describe(error).message} Your prompt is queued: take the rewind back, then send again.`
      await records.note(sessionId, () => ({ alert: { code: 'CUT_FAILED', message } }))
    }
  }

  /**
   * @param {Scope} scope
   * @param {{ messages: Dsh[], signal: AbortSignal }} step
   * @returns {Promise<boolean>} Whether the turn goes on.
   */
  async function firstStep(scope, { messages, signal }) {
    const { agent, sessionId } = scope
    const { pending, origin, intent } = await records.read(sessionId)
    if (!pending && !origin && !intent && !operations.workingOn(sessionId)) return true
    const verdict = await unless(signal, admit(scope, messages, signal))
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

  return {
    /**
     * The `agent/pre-step` listener.
     * @param {{ agent: Dsh, messages: Dsh[], step: number, signal: AbortSignal }} payload
     * @param {() => Promise<Dsh>} next
     */
    async beforeStep(payload, next) {
      const scope = ownScope(rewinder, payload.agent)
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
      const due = await messagesDue(rewinder, scope, decision.messages).catch(report)
      return due?.length ? { ...decision, messages: [...due, ...decision.messages] } : decision
    },

    /**
     * @param {Dsh} session
     * @returns {Promise<{ skip: boolean }>}
     */
    turnMayBegin: (session) => new Promise((resolve) => snapshotsWaiting.set(session.id, resolve)),

    /** @param {Dsh} session */
    async turnEnded(session) {
      letSnapshotBegin(session.id, false)
      await records.note(session.id, (record) => untold(session, record))
    },

    close() {
      for (const sessionId of snapshotsWaiting.keys()) letSnapshotBegin(sessionId, false)
    },
  }
}

/**
 * The scope of a top-level agent, while the plugin is on. Never throws.
 * @param {Rewinder} rewinder
 * @param {Dsh} agent
 */
export function ownScope({ host }, agent) {
  try {
    return host.settings().enabled && !isSubagent(agent.session)
      ? host.sessions.scopeOf(agent.session)
      : undefined
  } catch (error) {
    host.errors.record('rewind', error, agent.id)
    return undefined
  }
}
