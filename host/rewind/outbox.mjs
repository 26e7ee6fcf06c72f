// What waits to be said to the model: wake-ups held by a pending rewind, and the notice of restored files.
// DSH's own inbox will not do, since a clean shutdown empties it.
/** @import { Dsh, Host, Scope } from '../types.js' */
/** @import { Held, Notice, Rewinder, SessionRecord } from './types.js' */
import { eventsOf, rehearse } from '../conversation/compat.mjs'
import { isPrompt, lastTurnOf, textOf } from '../conversation/history.mjs'
import { extendNotice, noticeMessage } from '../conversation/messages.mjs'

/**
 * Whether the user is behind a message. A rewind disarms the goal, so a round after it comes from `/goal`.
 * @param {Dsh} message
 */
export const isSend = (message) => isPrompt(message) || message.source.kind === 'goal'

/** @param {Dsh} agent */
export const inboxOf = ({ inbox }) => /** @type {Dsh[]} */ ([...inbox.nextStep, ...inbox.nextTurn])

/**
 * The turn whose job or subagent sent a message, if one did.
 * @param {Host} host
 * @param {string} sessionId
 * @param {Dsh} message
 */
export function senderTurn(host, sessionId, message) {
  const { kind, senderSessionId } = message.source
  // A job's notice names the job only in its text.
  const sender = kind === 'tool-jobs' ? /^background job (\S+)/.exec(textOf(message))?.[1] : senderSessionId
  return sender === undefined ? undefined : host.capture.startedIn(sessionId, sender)
}

/**
 * What the inbox holds besides the user's messages, as it is to be held by a rewind that stopped work from `fromTurn`.
 * @param {Host} host
 * @param {Scope} scope
 * @param {number} fromTurn
 * @returns {Held[]}
 */
export function noticesInInbox(host, { agent, session, sessionId }, fromTurn) {
  return inboxOf(agent)
    .filter((message) => !isSend(message))
    .map((message) => {
      const waking = agent.inbox.nextTurn.includes(message)
      // Context for the next step is about the last turn, except for a change of permissions, which outlasts it.
      const aboutLastTurn = !waking && message.source.kind !== 'user-approval'
      const turn = senderTurn(host, sessionId, message) ?? (aboutLastTurn ? lastTurnOf(session) : undefined)
      return { message, turn, wakes: waking && !(turn !== undefined && turn >= fromTurn) }
    })
}

/**
 * @param {SessionRecord} record
 * @param {Held[]} more
 */
export function holding({ held = [] }, more) {
  const all = [...held.filter((old) => !more.some(({ message }) => message.id === old.message.id)), ...more]
  return { held: all.length > 0 ? all : undefined }
}

/**
 * The record without what the log shows to have been told.
 * @param {Dsh} session
 * @param {SessionRecord} record
 * @returns {Pick<SessionRecord, 'held' | 'notice'>}
 */
export function untold(session, { held, notice }) {
  if (!held && !notice) return {}
  const told = new Set(
    eventsOf(session).flatMap(({ type, data }) => (type === 'user/message' ? [data.id] : [])),
  )
  return {
    ...holding({ held: held?.filter(({ message }) => !told.has(message.id)) }, []),
    notice: notice && !told.has(notice.id) ? notice : undefined,
  }
}

/**
 * Has the model told of these files at its next step.
 * @param {Rewinder} rewinder
 * @param {Scope} scope
 * @param {Partial<Omit<Notice, 'id'>>} news
 */
export const tell = ({ records }, { session, sessionId }, news) =>
  records.note(sessionId, (record) => ({ notice: extendNotice(untold(session, record).notice, news) }))

/**
 * The messages to put before those of a step that is about to be made.
 * @param {Rewinder} rewinder
 * @param {Scope} scope
 * @param {Dsh[]} entering
 */
export async function messagesDue({ records }, { agent, session, sessionId }, entering) {
  await records.note(sessionId, (record) => untold(session, record))
  const { held = [], notice } = await records.read(sessionId)
  const onTheirWay = new Set([...entering, ...inboxOf(agent)].map(({ id }) => id))
  const due = held.map(({ message }) => message).filter(({ id }) => !onTheirWay.has(id))
  if (!notice) return due
  // A model that has yet to see anything has nothing to unlearn.
  if (session.surface.nodes.length === 0) {
    await records.note(sessionId, () => ({ notice: undefined }))
    return due
  }
  const data = noticeMessage(notice)
  const harmful =
    rehearse(session, [{ type: 'user/message', data, surfaceOp: 'append' }]) && !rehearse(session, [])
  return harmful ? due : [...due, data]
}

/**
 * Starts the turn that a held wake-up was owed. The others join its first step.
 * @param {Rewinder} rewinder
 * @param {Scope} scope
 */
export async function releaseWakeUps({ records }, { agent, session, sessionId }) {
  const record = await records.read(sessionId)
  const owed = record.pending ? undefined : untold(session, record).held?.findLast(({ wakes }) => wakes)
  if (owed && agent.status === 'idle' && agent.inbox.nextTurn.length === 0) agent.followup(owed.message)
}

/**
 * DSH leaves the queue standing after a turn that was refused. This sets it going again.
 * @param {Dsh} agent
 */
export function resumeQueue(agent) {
  const last = agent.inbox.nextTurn.at(-1) ?? agent.inbox.nextStep.findLast(isSend)
  if (!last || agent.status !== 'idle') return
  agent.inbox.remove(last.id)
  agent.followup(last)
}
