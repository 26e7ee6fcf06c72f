// Rewinding a session's conversation with its files. A rewind is *pending* until the user's next prompt or `/compact`
// commits it: till then it is only a record of ours, and the session's messages are untouched.
/** @import { Dsh, Host } from '../types.js' */
/** @import { Rewinder, Rewinds } from './types.js' */
import { isOwnFork, repeatCuts } from '../conversation/fork.mjs'
import { cutsProjection } from '../conversation/projection.mjs'
import { readAttachment } from '../conversation/prompts.mjs'
import { describe } from '../errors.mjs'
import { isSubagent, logOf } from '../sessions.mjs'
import { shadowCompact } from './compact.mjs'
import { adoptBranch } from './inherit.mjs'
import { createOperations } from './operations.mjs'
import { tell } from './outbox.mjs'
import { keeperOf, withKeeper } from './pending.mjs'
import { filesBefore } from './plan.mjs'
import { createRecords } from './records.mjs'
import { createSteps, ownScope } from './steps.mjs'
import { promptMessages, promptOf, viewOf } from './view.mjs'
import { createQueues } from './waiting.mjs'

/**
 * @param {Dsh} ctx
 * @param {Host} host
 * @returns {Rewinds}
 */
export function createRewinds(ctx, host) {
  const records = createRecords(host)
  const queues = createQueues()
  /** @type {Map<Dsh, Dsh>} The shadows of `/compact`, by agent. They hang on the agent, so they would outlive us. */
  const shadows = new Map()
  /** @type {Rewinder} */
  const rewinder = {
    host,
    records,
    exclusive: queues.run,
    watchCompact(agent) {
      if (!shadows.has(agent)) shadows.set(agent, shadowCompact(rewinder, agent))
    },
  }
  const operations = createOperations(rewinder)
  const steps = createSteps(rewinder, operations)

  /**
   * DSH exits on an unhandled rejection, and fails a session whose listener throws.
   * @param {string | undefined} sessionId
   * @param {() => Promise<unknown>} work
   */
  const contained = (sessionId, work) =>
    work().then(
      () => {},
      (error) => host.errors.record('rewind', error, sessionId),
    )

  /**
   * @param {Dsh} agent
   * @param {boolean} isNew
   */
  const meet = (agent, isNew) =>
    contained(agent.id, async () => {
      const { session } = agent
      const isNewFork = isNew && session.header.isSeeded
      if (isSubagent(session)) {
        // It starts from its parent's last finished turn, and so before a cut that the running turn made.
        const parent = isNewFork && ctx.agents.get(session.header.parentSession)
        if (parent) repeatCuts(ctx, parent.session, session)
        return
      }
      const scope = ownScope(rewinder, agent)
      if (scope && isNewFork && !isOwnFork(session)) await adoptBranch(rewinder, scope)
      const { pending, origin, intent } = await records.read(agent.id)
      if (pending || origin || intent) rewinder.watchCompact(agent)
    })

  // First in line, so that neither automatic compaction nor DSH's own context sees a rewound turn.
  ctx.on('agent/pre-step', steps.beforeStep, { prepend: true })
  ctx.on('agent/created', (/** @type {Dsh} */ { agent, source }) => meet(agent, source === 'startup'))
  ctx.on('agent/disposed', (/** @type {Dsh} */ { agent }) => {
    shadows.delete(agent)
    contained(agent.id, () => records.forget(agent.id))
  })
  ctx.on('session/event', (/** @type {Dsh} */ session, /** @type {Dsh} */ { type }) => {
    if (type === 'turn/end' && !isSubagent(session)) contained(session.id, () => steps.turnEnded(session))
  })
  ctx.inject(['sessionProjections'], (/** @type {Dsh} */ inner) =>
    contained(undefined, async () => inner.sessionProjections.register(cutsProjection)),
  )
  // The host is complete only once its maker has returned.
  queueMicrotask(() => {
    for (const agent of ctx.get('agents')?.list() ?? []) meet(agent, false)
  })

  /** @param {string} sessionId */
  async function lookUp(sessionId) {
    const keeper = await keeperOf(rewinder, await host.sessions.resolve(sessionId))
    return { keeper, record: await records.read(keeper.sessionId) }
  }

  /** @type {Rewinds['conversation']} */
  async function conversation({ sessionId }) {
    // The page asks about every session that it shows, so a subagent's gets an answer too.
    const asked = await host.sessions.resolve(sessionId).catch(describe)
    if (!('session' in asked) || asked.sessionId !== sessionId) {
      const reason = 'message' in asked ? asked.message : 'a subagent is rewound with its session'
      return { sessionId, method: 'unavailable', reason, cuts: [] }
    }
    const { pending, origin, intent } = await records.read(asked.sessionId)
    // While an operation runs the record is up to date, and the dock must not wait for its end.
    if ((pending || origin || intent) && !operations.workingOn(asked.sessionId)) {
      await withKeeper(rewinder, asked, async () => {})
    }
    const { keeper, record } = await lookUp(sessionId)
    const working = operations.workingOn(sessionId)
    return {
      ...viewOf(host, asked, await records.read(sessionId), keeper, record),
      ...(working && { working }),
    }
  }

  return {
    rewind: (request) => operations.run('rewind', request),
    redo: (request) => operations.run('redo', request),
    branch: (request) => operations.run('branch', request),
    reopen: (request) => operations.run('reopen', request),
    conversation,
    async dismiss({ sessionId }) {
      await records.note((await host.sessions.resolve(sessionId)).sessionId, () => ({ alert: undefined }))
      return conversation({ sessionId })
    },
    async prompt({ sessionId, turn }) {
      const { keeper, record } = await lookUp(sessionId)
      return promptOf(keeper, record, turn)
    },
    async attachment({ sessionId, turn, index }) {
      const { keeper, record } = await lookUp(sessionId)
      return readAttachment(ctx, promptMessages(keeper, record, turn), index)
    },
    turnMayBegin: steps.turnMayBegin,
    filesRestored: (scope, { written, deleted }) =>
      contained(scope.sessionId, () =>
        tell(
          rewinder,
          { ...scope, session: logOf(scope) },
          { restored: { paths: [...written, ...deleted] } },
        ),
      ),
    filesBefore: async (scope, turn) => filesBefore(logOf(scope), await records.read(scope.sessionId), turn),

    async close() {
      steps.close()
      await Promise.allSettled([...shadows.values()].map((shadow) => shadow?.dispose()))
      await queues.drain()
      await records.drain()
    },
  }
}
