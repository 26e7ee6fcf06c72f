// Rewinding a session's conversation with its files. A rewind is *pending* until the user's next prompt or `/compact`
// commits it: till then it is only a record of ours, and the session's messages are untouched.
/** @import { Dsh, Host } from '../types.js' */
/** @import { Rewinds, SessionRecord } from './types.js' */
import { isOwnFork, repeatCuts } from '../conversation/fork.mjs'
import { cutsProjection } from '../conversation/projection.mjs'
import { readAttachment } from '../conversation/prompts.mjs'
import { describe, refusal } from '../errors.mjs'
import { isSubagent, logOf } from '../sessions.mjs'
import { shadowCompact } from './compact.mjs'
import { createEndings } from './ending.mjs'
import { adoptBranch } from './inherit.mjs'
import { createIntents } from './intent.mjs'
import { createKeepers } from './keeper.mjs'
import * as machine from './machine.mjs'
import { followRestore } from './neighbours.mjs'
import { createPerformer } from './perform.mjs'
import { pin, unpinDeleted } from './pins.mjs'
import { filesBefore } from './plan.mjs'
import { createRecords } from './records.mjs'
import { createSteps, ownScope } from './steps.mjs'
import { promptMessages, promptOf, viewOf } from './view.mjs'

/**
 * @param {Dsh} ctx
 * @param {Host} host
 * @returns {Rewinds}
 */
export function createRewinds(ctx, host) {
  const records = createRecords(host, followRecord)
  const intents = createIntents(host, records)
  const endings = createEndings(host, records, intents)
  const keepers = createKeepers(host, records, intents, endings)
  const performer = createPerformer(host, records, intents, keepers)
  const steps = createSteps(host, records, keepers, endings, performer)
  /** @type {Map<Dsh, Dsh>} The shadows of `/compact`, by agent. They hang on the agent, so they would outlive us. */
  const shadows = new Map()

  /** @type {(agent: Dsh, record: SessionRecord) => void} */
  function watchCompact(agent, record) {
    if (machine.stateOf(record) !== 'idle' && !shadows.has(agent))
      shadows.set(agent, shadowCompact(host, records, keepers, endings, agent))
  }

  /** @type {(sessionId: string, before: SessionRecord, after: SessionRecord) => void} */
  function followRecord(sessionId, { pending: previous }, after) {
    const { pending } = after
    for (const id of [sessionId, pending?.fork]) if (id) host.events.changed(id)
    const agent = ctx.agents.get(sessionId)
    const scope = agent && host.sessions.scopeOf(agent.session)
    if (!scope) return
    watchCompact(agent, after)
    const moved = pending?.id !== previous?.id || pending?.restores.length !== previous?.restores.length
    // Not awaited, since a rewind of the chat must not wait for the engine.
    if (moved && (previous || pending?.withFiles || pending?.restores.length))
      pin(host, scope.root, sessionId, pending)
  }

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
      const scope = ownScope(host, agent)
      if (scope && isNewFork && !isOwnFork(session)) await adoptBranch(host, records, keepers, scope)
      watchCompact(agent, await records.read(agent.id))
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
  ctx.inject(
    ['sessionPersistence'],
    () => void (host.settings().enabled && contained(undefined, () => unpinDeleted(host))),
  )
  // The host is complete only once its maker has returned.
  queueMicrotask(() => {
    for (const agent of ctx.get('agents')?.list() ?? []) meet(agent, false)
  })

  /** @param {string} sessionId */
  async function lookUp(sessionId) {
    const keeper = await keepers.keeperOf(await host.sessions.resolve(sessionId))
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
    // While an operation runs the record is up to date, and the dock must not wait for its end.
    if (machine.stateOf(await records.read(sessionId)) !== 'idle' && !performer.workingOn(sessionId)) {
      await keepers
        .withKeeper(asked, async () => {})
        .catch((error) => {
          if (describe(error).code !== 'TIMEOUT') throw error
        })
    }
    const { keeper, record } = await lookUp(sessionId)
    const working = performer.workingOn(sessionId)
    return {
      ...viewOf(host, asked, await records.read(sessionId), keeper, record),
      ...(working && { working }),
    }
  }

  return {
    rewind: (request) => performer.run('rewind', request),
    redo: (request) => performer.run('redo', request),
    branch: (request) => performer.run('branch', request),
    reopen: (request) => performer.run('reopen', request),
    conversation,
    async dismiss({ sessionId, unsent }) {
      const scope = await host.sessions.resolve(sessionId)
      if (unsent) await records.apply((await keepers.keeperOf(scope)).sessionId, machine.dropUnsent(unsent))
      else await records.apply(scope.sessionId, machine.setAlert(undefined))
      return conversation({ sessionId })
    },
    async prompt({ sessionId, turn }) {
      const { keeper, record } = await lookUp(sessionId)
      return promptOf(keeper, record, turn)
    },
    async attachment({ sessionId, turn, unsent, index }) {
      const { keeper, record } = await lookUp(sessionId)
      if (unsent) return readAttachment(ctx, record.unsent?.filter(({ id }) => id === unsent) ?? [], index)
      if (turn === undefined) throw refusal('BAD_REQUEST', 'turn is missing')
      return readAttachment(ctx, promptMessages(keeper, record, turn), index)
    },
    turnMayBegin: steps.turnMayBegin,
    filesRestored: (scope, restored) =>
      contained(scope.sessionId, () => followRestore(host, records, scope, restored)),
    recovered: ({ root, sessionId }) =>
      contained(sessionId, async () => {
        for (const other of host.sessions.sharing(root))
          await records.apply(other.sessionId, machine.recovered)
      }),
    filesBefore: async (scope, turn) => filesBefore(logOf(scope), await records.read(scope.sessionId), turn),

    async close() {
      steps.close()
      await Promise.allSettled([...shadows.values()].map((shadow) => shadow?.dispose()))
      await keepers.drain()
      await records.drain()
    },
  }
}
