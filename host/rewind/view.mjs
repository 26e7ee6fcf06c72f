// What the page is shown of a session's rewinds.
/** @import { Dsh, Place } from '../types.js' */
/** @import { ConversationView, NamedWork, PendingRewind, PromptContent, RewindReply } from '../conversation/wire.js' */
/** @import { Planned, SessionRecord } from './types.js' */

import { refusal } from '../../words/refusal.mjs'
import { findTurn, historyOf, promptsClaimedBy, promptsFrom, rangeFrom } from '../conversation/history.mjs'
import { composerContent, typedIn } from '../conversation/prompts.mjs'
import { inboxOf, isSend } from './inbox.mjs'
import { filesAgainst } from './machine.mjs'

/** @param {string} reason */
export const unavailable = (reason) => ({ method: /** @type {const} */ ('unavailable'), reason })

/** @type {(keeper: Place, record: SessionRecord) => PendingRewind | undefined} */
function pendingView({ session, sessionId }, { pending, trail, held = [] }) {
  const target = pending && findTurn(session, pending.turn)
  if (!pending || !target) return undefined
  return {
    id: pending.id,
    turn: pending.turn,
    logLength: pending.logLength,
    ...(pending.fork ? { origin: sessionId } : { hidden: rangeFrom(session, target) }),
    turns: promptsFrom(session, pending.turn),
    ...filesAgainst(pending, trail?.at ?? {}),
    held: held.filter(({ wakes }) => wakes).length,
  }
}

/** @type {(place: Place, record: SessionRecord) => Dsh[]} Those that are no longer on their way to the model. */
function unsentPrompts({ agent, session }, { unsent, pending }) {
  if (!unsent) return []
  const last = historyOf(session).turns.at(-1)
  const claimed = last && agent.status === 'running' ? promptsClaimedBy(session, last) : []
  const elsewhere = [...claimed, ...inboxOf(agent), ...(pending?.queued ?? [])]
  return unsent.filter((prompt) => !elsewhere.some(({ id }) => id === prompt.id))
}

/** @type {(place: Place, own: SessionRecord, keeper: Place, kept: SessionRecord) => Omit<ConversationView, 'method'>} */
export function viewOf(place, own, keeper, kept) {
  const { session, sessionId } = place
  const shownHere = (kept.pending?.fork ?? keeper.sessionId) === sessionId
  const unsent = (shownHere ? unsentPrompts(place, kept) : []).map((prompt) => ({
    id: prompt.id,
    ...composerContent([prompt], session.header.cwd),
  }))
  const waitIsOver = own.alert?.code === 'FILES_WAITING' && !inboxOf(place.agent).some(isSend)
  return {
    sessionId,
    cuts: historyOf(session).cuts,
    pending: shownHere ? pendingView(keeper, kept) : undefined,
    rewoundIn: own.pending?.fork,
    alert: waitIsOver ? undefined : own.alert,
    ...(!kept.pending && own.fileRewinds && own.trail?.at.branch && { branchFiles: true }),
    ...(unsent.length > 0 && { unsent }),
  }
}

/**
 * What the user typed in a turn and, for the pending turn, the prompts that were queued behind the rewound ones.
 * @type {(keeper: Place, record: SessionRecord, turn: number) => Dsh[]}
 */
export function promptMessages({ session }, { pending }, turn) {
  const found = findTurn(session, turn)
  if (!found) throw refusal('NO_POINT', `This session has no turn ${turn}.`, { turn })
  return [...typedIn(session, found), ...(pending?.turn === turn ? pending.queued : [])]
}

/** @type {(keeper: Place, record: SessionRecord, turn: number) => PromptContent} */
export const promptOf = (keeper, record, turn) => ({
  sessionId: keeper.sessionId,
  turn,
  ...composerContent(promptMessages(keeper, record, turn), keeper.session.header.cwd),
})

/** @type {(keeper: Place, planned: Planned, stopped: NamedWork[]) => Omit<RewindReply, 'sessionId'>} */
export function replyFor({ session }, { plan, preview }, stopped) {
  const { chat, fork, turn, onSend } = plan
  return {
    files: preview?.files ?? [],
    warnings: preview?.warnings ?? [],
    conversation: fork ? 'fork' : chat === 'untouched' ? 'untouched' : 'in-place',
    forkReason: fork?.reason,
    turn,
    prompts: turn === undefined || chat === 'untouched' ? 0 : promptsFrom(session, turn).length,
    ...(onSend && { onSend }),
    ...(stopped.length > 0 && { stopped }),
  }
}
