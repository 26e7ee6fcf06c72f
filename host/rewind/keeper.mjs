// Finding the session that keeps a rewind, and having its record to oneself.
/** @import { Place } from '../types.js' */
/** @import { Needs, SessionRecord } from './types.js' */

import { continuedSince, historyOf } from '../conversation/history.mjs'
import { onCode } from '../errors.mjs'
import { createQueues } from '../wait.mjs'

/** @param {Needs<'ctx' | 'sessions' | 'records' | 'transactions' | 'endings'>} parts */
export function createKeepers({ ctx, sessions, records, transactions, endings }) {
  const queues = createQueues()

  /** @param {Place} place For a fork that has had no prompt yet its origin, else the session itself. */
  async function keeperOf(place) {
    const { origin } = await records.read(place.sessionId)
    if (!origin) return place
    const { pending, transaction } = await records.read(origin)
    if (pending?.fork !== place.sessionId && transaction?.fork !== place.sessionId) return place
    return sessions.resolve(origin).catch(onCode('NO_SESSION', () => place))
  }

  /** @param {Place} keeper Accounts for what happened without us: a crash, or turns that ran while the plugin was off. */
  async function catchUp(keeper) {
    const { session, sessionId } = keeper
    const { transaction } = await records.read(sessionId)
    if (transaction) await transactions.reconcile(keeper, transaction)
    const { pending } = await records.read(sessionId)
    if (!pending) return
    if (historyOf(session).cuts.some(({ id }) => id === pending.id))
      return endings.committed(keeper, keeper, pending)
    if (continuedSince(session, pending.logLength)) {
      const files = pending.restores.length > 0 ? ' Its files stay restored; the timeline can undo that.' : ''
      const message = `The conversation went on while the plugin was off, so the rewind was dropped.${files}`
      return endings.letGo(keeper, pending, pending.fork ? undefined : { code: 'REWIND_DROPPED', message })
    }
    const fork = pending.fork && ctx.agents.get(pending.fork)?.session
    const shown = fork && continuedSince(fork, fork.inheritedEventCount) && sessions.placeOf(fork)
    if (shown) await endings.committed(keeper, shown, pending)
  }

  return {
    keeperOf,
    drain: queues.drain,
    /**
     * Runs `work` with the keeper's record up to date, and nobody else changing its rewind.
     * @type {<T>(place: Place, work: (keeper: Place, record: SessionRecord) => Promise<T>) => Promise<T>}
     */
    async withKeeper(place, work) {
      for (;;) {
        const keeper = await keeperOf(place)
        const done = await queues.run(keeper.sessionId, async () => {
          await catchUp(keeper)
          // The wait may have committed or dropped this very fork.
          if ((await keeperOf(place)).sessionId !== keeper.sessionId) return undefined
          return { result: await work(keeper, await records.read(keeper.sessionId)) }
        })
        if (done) return done.result
      }
    },
  }
}
