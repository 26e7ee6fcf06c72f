// What the page is shown of a session's rewinds.
/** @import { Dsh, Host, Scope } from '../types.js' */
/** @import { ConversationView, PendingRewind, PromptContent } from '../conversation/wire.js' */
/** @import { SessionRecord } from './types.js' */
import { unknownFormat } from '../conversation/compat.mjs'
import { findTurn, historyOf, promptsClaimedBy, promptsFrom, rangeFrom } from '../conversation/history.mjs'
import { composerContent } from '../conversation/prompts.mjs'
import { refusal } from '../errors.mjs'
import { whyUnavailable } from './plan.mjs'

/**
 * @param {Host} host
 * @param {Dsh} session
 * @returns {Pick<ConversationView, 'method' | 'reason'>}
 */
function methodFor(host, session) {
  const unavailable = whyUnavailable(host)
  if (unavailable) return { method: 'unavailable', reason: unavailable }
  const reason =
    host.settings().conversation.mode === 'fork' ? 'the setting conversation.mode' : unknownFormat(session)
  return reason ? { method: 'fork', reason } : { method: 'in-place' }
}

/**
 * @param {Scope} keeper
 * @param {SessionRecord} record
 * @returns {PendingRewind | undefined}
 */
function pendingView({ session, sessionId }, { pending, held = [] }) {
  const target = pending && findTurn(session, pending.turn)
  if (!pending || !target) return undefined
  const restored = pending.withFiles || pending.restores.length > 0
  return {
    id: pending.id,
    turn: pending.turn,
    logLength: pending.logLength,
    ...(pending.fork ? { origin: sessionId } : { hidden: rangeFrom(session, target) }),
    turns: promptsFrom(session, pending.turn),
    files: pending.onSend ? 'on-send' : restored ? 'restored' : 'untouched',
    held: held.filter(({ wakes }) => wakes).length,
  }
}

/**
 * @param {Host} host
 * @param {Scope} scope
 * @param {SessionRecord} own
 * @param {Scope} keeper
 * @param {SessionRecord} kept
 * @returns {ConversationView}
 */
export function viewOf(host, { session, sessionId }, own, keeper, kept) {
  const shownHere = (kept.pending?.fork ?? keeper.sessionId) === sessionId
  const pending = shownHere ? pendingView(keeper, kept) : undefined
  return {
    sessionId,
    ...methodFor(host, session),
    cuts: historyOf(session).cuts,
    ...(pending && { pending }),
    ...(own.pending?.fork && { rewoundIn: own.pending.fork }),
    ...(own.alert && { alert: own.alert }),
  }
}

/**
 * A turn's prompt and, for the pending turn, the prompts that were queued behind the rewound ones.
 * @param {Scope} keeper
 * @param {SessionRecord} record
 * @param {number} turn
 * @returns {Dsh[]}
 */
export function promptMessages({ session }, { pending }, turn) {
  const found = findTurn(session, turn)
  if (!found) throw refusal('NO_POINT', `This session has no turn ${turn}.`, { turn })
  return [
    ...(found.prompt ? [found.prompt] : promptsClaimedBy(session, found)),
    ...(pending?.turn === turn ? pending.queued : []),
  ]
}

/**
 * @param {Scope} keeper
 * @param {SessionRecord} record
 * @param {number} turn
 * @returns {PromptContent}
 */
export const promptOf = (keeper, record, turn) => ({
  sessionId: keeper.sessionId,
  turn,
  ...composerContent(promptMessages(keeper, record, turn)),
})
