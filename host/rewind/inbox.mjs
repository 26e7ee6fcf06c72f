// DSH's inbox, and what waits in the record in its stead, since a clean shutdown empties it.
/** @import { Capture, Dsh, Place } from '../types.js' */
/** @import { Deferred, SessionRecord } from './types.js' */
import { historyOf, isPrompt, lastTurnOf, promptsClaimedBy, textOf } from '../conversation/history.mjs'

/** @param {Dsh} message The user is behind it: a rewind disarms the goal, so a round after it comes from `/goal`. */
export const isSend = (message) => isPrompt(message) || message.source.kind === 'goal'

/** @param {Dsh} agent */
export const inboxOf = ({ inbox }) => /** @type {Dsh[]} */ ([...inbox.nextStep, ...inbox.nextTurn])

/** @type {(capture: Capture, sessionId: string, message: Dsh) => number | undefined} The turn whose job or subagent sent it. */
export function senderTurn(capture, sessionId, message) {
  const { kind, senderSessionId } = message.source
  // A job's notice names the job only in its text.
  const sender = kind === 'tool-jobs' ? /^background job (\S+)/.exec(textOf(message))?.[1] : senderSessionId
  return sender === undefined ? undefined : capture.startedIn(sessionId, sender)
}

/**
 * What the inbox has besides the user's messages, as it is to be deferred by a rewind that stopped work from `fromTurn`.
 * @type {(capture: Capture, place: Place, fromTurn: number) => Deferred[]}
 */
export function noticesInInbox(capture, { agent, session, sessionId }, fromTurn) {
  return inboxOf(agent)
    .filter((message) => !isSend(message))
    .map((message) => {
      const waking = agent.inbox.nextTurn.includes(message)
      // Context for the next step is about the last turn, except for a change of permissions, which outlasts it.
      const aboutLastTurn = !waking && message.source.kind !== 'user-approval'
      const turn =
        senderTurn(capture, sessionId, message) ?? (aboutLastTurn ? lastTurnOf(session) : undefined)
      return { message, turn, wakes: waking && !(turn !== undefined && turn >= fromTurn) }
    })
}

/**
 * Starts the turn that a deferred wake-up was owed. The others join its first step.
 * @type {(agent: Dsh, record: SessionRecord) => void}
 */
export function releaseWakeUps(agent, { pending, held }) {
  const owed = pending ? undefined : held?.findLast(({ wakes }) => wakes)
  if (owed && agent.status === 'idle' && agent.inbox.nextTurn.length === 0) agent.followup(owed.message)
}

/** @param {Dsh} agent DSH leaves its queue standing after a turn that was refused. */
export function resumeQueue(agent) {
  const last = agent.inbox.nextTurn.at(-1) ?? agent.inbox.nextStep.findLast(isSend)
  if (!last || agent.status !== 'idle') return
  agent.inbox.remove(last.id)
  agent.followup(last)
}

/**
 * DSH loses a prompt whose turn is stopped before its first step. This queues those of the turns since `seq` again.
 * @type {(place: Place, seq: number) => void}
 */
export function requeuePromptsSince({ agent, session }, seq) {
  const queued = new Set(inboxOf(agent).map(({ id }) => id))
  const claimed = historyOf(session)
    .turns.filter((turn) => turn.seq >= seq && !turn.prompt)
    .flatMap((turn) => promptsClaimedBy(session, turn))
  for (const prompt of claimed.toReversed()) {
    if (!queued.has(prompt.id)) agent.inbox.prepend('next-turn', prompt)
    queued.add(prompt.id)
  }
}
