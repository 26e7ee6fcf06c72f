// Making forks. DSH writes a fork's log itself, so this works where a cut would not be safe.
/** @import { Dsh, Needs, Place } from '../types.js' */
/** @import { Turn } from './history.mjs' */
import { isDeepStrictEqual } from 'node:util'
import { describe, refusal } from '../../words/refusal.mjs'
import { appendRehearsed, eventsOf, forkPoint } from './compat.mjs'
import { cutFrom } from './cut.mjs'
import { findTurn, historyOf } from './history.mjs'

/** What the user has chosen for the session as a whole. A fork would return to older, perhaps looser, choices. */
const LASTING_CHOICES = ['permission/preset', 'sandbox/mode', 'approval/policy', 'model/selection']

/**
 * The fork points that we are asking DSH for just now.
 * @type {string[]}
 */
const underWay = []

/** @param {Dsh} child */
export const isOwnFork = (child) =>
  underWay.includes(forkPoint(eventsOf(child), child.inheritedEventCount - 1))

/**
 * The cuts that remove turns within the first `length` events, but are logged after them.
 * @param {Dsh} session
 * @param {number} length
 */
export const cutsLoggedAfter = (session, length) =>
  historyOf(session).cuts.filter((cut) => cut.fromSeq < length && cut.markerSeq >= length)

/**
 * Where a fork must end, if no cut can be made in it, to hold neither this turn nor any that was rewound.
 * @param {Dsh} session
 * @param {number} length
 * @returns {number}
 */
export function beforeRewoundTurns(session, length) {
  const [cut] = cutsLoggedAfter(session, length)
  return cut ? beforeRewoundTurns(session, cut.fromSeq) : length
}

/**
 * Makes again, in a new fork, the cuts that its prefix lost.
 * @param {Dsh} ctx
 * @param {Dsh} parent
 * @param {Dsh} child
 */
export function repeatCuts(ctx, parent, child) {
  const cuts = cutsLoggedAfter(parent, child.inheritedEventCount)
  // Each reaches to the fork's end, so the one that starts first holds the others.
  const [widest] = cuts.toSorted((a, b) => a.fromTurn - b.fromTurn)
  if (!widest) return
  const logLength = Math.min(widest.logLength, child.inheritedEventCount)
  const target = /** @type {Turn} */ (findTurn(child, widest.fromTurn))
  cutFrom(ctx, child, target, { id: widest.id, logLength, restores: widest.restores })
}

/**
 * A live, idle fork of the first `length` events, with nothing queued. The caller flushes it.
 * @param {Needs<'ctx' | 'errors' | 'sessions'>} parts
 * @param {Place} parent
 * @param {number} length
 */
export async function createFork({ ctx, errors, sessions }, parent, length) {
  const events = eventsOf(parent.session)
  // The inbox is part of the log: a fork that ends on a queued prompt would run it again.
  const atSeq = events.slice(0, length).findLastIndex(({ type }) => type !== 'agent/inbox/spliced')
  const point = forkPoint(events, atSeq)
  underWay.push(point)
  let child
  try {
    const { sessionId } = await ctx.get('sessionController').fork({ sessionId: parent.sessionId, atSeq })
    child = await sessions.resolve(sessionId)
  } catch (error) {
    throw refusal('CONVERSATION_UNAVAILABLE', `DSH could not fork the session: ${describe(error).message}`)
  } finally {
    underWay.splice(underWay.indexOf(point), 1)
  }
  child.agent.inbox.clear()
  const inherited = eventsOf(child.session)
  const choices = LASTING_CHOICES.flatMap((type) => {
    const [now, then] = [events, inherited].map((log) => log.findLast((event) => event.type === type)?.data)
    return now && !isDeepStrictEqual(now, then) ? [{ type, data: now }] : []
  })
  const refused = appendRehearsed(child.session, choices)
  if (refused) errors.record('fork', new Error(`Check the fork's permissions: ${refused}`), child.sessionId)
  return child
}

/** @type {(ctx: Dsh, sessionId: string) => boolean} */
export const isArchived = (ctx, sessionId) =>
  ctx.get('workspaceRegistry')?.archivedSessionIds?.includes(sessionId) ?? false
