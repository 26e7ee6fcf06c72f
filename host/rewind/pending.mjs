// Finding the pending rewind that governs a session, and ending one that events have overtaken.
/** @import { Scope } from '../types.js' */
/** @import { Rewinder, SessionRecord } from './types.js' */
import { continuedSince, historyOf } from '../conversation/history.mjs'
import { describe } from '../errors.mjs'
import { endPending, letGo } from './ending.mjs'
import { reconcile } from './intent.mjs'

/**
 * The session that keeps this one's pending rewind: for a fork that has had no prompt yet its origin, else itself.
 * @param {Rewinder} rewinder
 * @param {Scope} scope
 */
export async function keeperOf({ host, records }, scope) {
  const { origin } = await records.read(scope.sessionId)
  if (!origin) return scope
  const { pending, intent } = await records.read(origin)
  if (pending?.fork === scope.sessionId || intent?.fork === scope.sessionId) {
    try {
      return await host.sessions.resolve(origin)
    } catch (error) {
      if (describe(error).code !== 'NO_SESSION') throw error
    }
  }
  return scope
}

/**
 * Runs `work` with the keeper's record up to date, and nobody else changing its rewind.
 * @template T
 * @param {Rewinder} rewinder
 * @param {Scope} scope
 * @param {(keeper: Scope, record: SessionRecord) => Promise<T>} work
 * @returns {Promise<T>}
 */
export async function withKeeper(rewinder, scope, work) {
  for (;;) {
    const keeper = await keeperOf(rewinder, scope)
    const done = await rewinder.exclusive(keeper.sessionId, async () => {
      await catchUp(rewinder, keeper)
      // The wait may have committed or dropped this very fork.
      if ((await keeperOf(rewinder, scope)).sessionId !== keeper.sessionId) return undefined
      return { result: await work(keeper, await rewinder.records.read(keeper.sessionId)) }
    })
    if (done) return done.result
  }
}

/**
 * Accounts for what happened without us: a crash, or turns that ran while the plugin was off.
 * @param {Rewinder} rewinder
 * @param {Scope} keeper
 */
async function catchUp(rewinder, keeper) {
  const { host, records } = rewinder
  const { session, sessionId } = keeper
  const { intent } = await records.read(sessionId)
  if (intent) await reconcile(rewinder, keeper, intent)
  const { pending } = await records.read(sessionId)
  if (!pending) return
  if (historyOf(session).cuts.some(({ id }) => id === pending.id))
    return endPending(rewinder, keeper, pending, keeper)
  if (continuedSince(session, pending.logLength)) {
    await letGo(rewinder, keeper, pending)
    if (pending.fork) return
    const files = pending.restores.length > 0 ? ' Its files stay restored; the timeline can undo that.' : ''
    const message = `The conversation went on while the plugin was off, so the rewind was dropped.${files}`
    return records.note(sessionId, () => ({ alert: { code: 'REWIND_DROPPED', message } }))
  }
  const fork = pending.fork && host.ctx.get('agents').get(pending.fork)?.session
  const forkScope = fork && continuedSince(fork, fork.inheritedEventCount) && host.sessions.scopeOf(fork)
  if (forkScope) await endPending(rewinder, keeper, pending, forkScope)
}
