// Finding the session that keeps a rewind, and having its record to oneself.
/** @import { Host, Scope } from '../types.js' */
/** @import { Endings } from './ending.mjs' */
/** @import { Intents } from './intent.mjs' */
/** @import { Records } from './records.mjs' */
/** @import { SessionRecord } from './types.js' */
import { continuedSince, historyOf } from '../conversation/history.mjs'
import { describe } from '../errors.mjs'
import { createQueues } from './queues.mjs'

/** @typedef {ReturnType<typeof createKeepers>} Keepers */

/**
 * @param {Host} host
 * @param {Records} records
 * @param {Intents} intents
 * @param {Endings} endings
 */
export function createKeepers(host, records, intents, endings) {
  const queues = createQueues()

  /** @param {Scope} scope For a fork that has had no prompt yet its origin, else the session itself. */
  async function keeperOf(scope) {
    const { origin } = await records.read(scope.sessionId)
    if (!origin) return scope
    const { pending, intent } = await records.read(origin)
    if (pending?.fork !== scope.sessionId && intent?.fork !== scope.sessionId) return scope
    return host.sessions.resolve(origin).catch((error) => {
      if (describe(error).code !== 'NO_SESSION') throw error
      return scope
    })
  }

  /** @param {Scope} keeper Accounts for what happened without us: a crash, or turns that ran while the plugin was off. */
  async function catchUp(keeper) {
    const { session, sessionId } = keeper
    const { intent } = await records.read(sessionId)
    if (intent) await intents.reconcile(keeper, intent)
    const { pending } = await records.read(sessionId)
    if (!pending) return
    if (historyOf(session).cuts.some(({ id }) => id === pending.id))
      return endings.committed(keeper, keeper, pending)
    if (continuedSince(session, pending.logLength)) {
      const files = pending.restores.length > 0 ? ' Its files stay restored; the timeline can undo that.' : ''
      const message = `The conversation went on while the plugin was off, so the rewind was dropped.${files}`
      return endings.letGo(keeper, pending, pending.fork ? undefined : { code: 'REWIND_DROPPED', message })
    }
    const fork = pending.fork && host.ctx.agents.get(pending.fork)?.session
    const shown = fork && continuedSince(fork, fork.inheritedEventCount) && host.sessions.scopeOf(fork)
    if (shown) await endings.committed(keeper, shown, pending)
  }

  return {
    keeperOf,
    drain: queues.drain,
    /**
     * Runs `work` with the keeper's record up to date, and nobody else changing its rewind.
     * @type {<T>(scope: Scope, work: (keeper: Scope, record: SessionRecord) => Promise<T>) => Promise<T>}
     */
    async withKeeper(scope, work) {
      for (;;) {
        const keeper = await keeperOf(scope)
        const done = await queues.run(keeper.sessionId, async () => {
          await catchUp(keeper)
          // The wait may have committed or dropped this very fork.
          if ((await keeperOf(scope)).sessionId !== keeper.sessionId) return undefined
          return { result: await work(keeper, await records.read(keeper.sessionId)) }
        })
        if (done) return done.result
      }
    },
  }
}
