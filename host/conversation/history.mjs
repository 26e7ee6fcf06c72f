// A session's log, read as turns and committed rewinds.
/** @import { Dsh } from '../types.js' */
/** @import { Cut, RewoundTurn, TurnRange } from './wire.js' */
import { eventsOf } from './compat.mjs'
import { cutMadeBy } from './projection.mjs'

const PROMPT_PREVIEW_CHARS = 200

/**
 * @typedef {object} Turn
 * @property {number} turn
 * @property {number} seq Of its `turn/start`.
 * @property {number} [endSeq] Absent while it runs.
 * @property {Dsh} [prompt] The user's first message in it. A wake-up has none.
 * @property {boolean} ranTool
 */
/** @typedef {{ turns: Turn[], cuts: Cut[], messageIds: Set<string>, read: number }} History */

/** @type {WeakMap<object, History>} */
const histories = new WeakMap()

/** @param {Dsh} message */
export const isPrompt = (message) => message.source.kind === 'user'

/**
 * Every turn of the log, cut ones included, oldest first. Each event is read once.
 * @param {Dsh} session
 */
export function historyOf(session) {
  const history = histories.get(session) ?? { turns: [], cuts: [], messageIds: new Set(), read: 0 }
  histories.set(session, history)
  const events = eventsOf(session)
  for (; history.read < events.length; history.read++) {
    const event = events[history.read]
    const current = history.turns.at(-1)
    const cut = cutMadeBy(event)
    if (event.type === 'user/message') history.messageIds.add(event.data.id)
    if (cut) history.cuts.push(cut)
    else if (event.type === 'turn/start')
      history.turns.push({ turn: event.data.turn, seq: event.seq, ranTool: false })
    else if (!current) continue
    else if (event.type === 'turn/end') current.endSeq = event.seq
    else if (event.type === 'tool/call') current.ranTool = true
    else if (event.type === 'user/message' && isPrompt(event.data)) current.prompt ??= event.data
  }
  return history
}

/**
 * @param {Dsh} session
 * @param {number} turn
 */
export const findTurn = (session, turn) => historyOf(session).turns.find((entry) => entry.turn === turn)

/** @param {Dsh} session */
export const lastTurnOf = (session) => historyOf(session).turns.at(-1)?.turn ?? 0

/** Those that may have changed files, and so need a checkpoint. @type {(session: Dsh, fromTurn: number) => number[]} */
export const turnsToExpect = (session, fromTurn) =>
  historyOf(session).turns.flatMap(({ turn, ranTool }) => (turn >= fromTurn && ranTool ? [turn] : []))

/**
 * The turns from `fromTurn` on that no committed rewind has removed.
 * @param {Dsh} session
 * @param {number} fromTurn
 */
export function liveTurns(session, fromTurn) {
  const { turns, cuts } = historyOf(session)
  return turns.filter(
    ({ turn }) => turn >= fromTurn && !cuts.some((cut) => cut.fromTurn <= turn && turn <= cut.toTurn),
  )
}

/**
 * Wake-ups and continuations belong to the prompt before them, so "after a turn" means before the next prompt.
 * @param {Dsh} session
 * @param {number} turn
 */
export const nextPromptAfter = (session, turn) => liveTurns(session, turn + 1).find((entry) => entry.prompt)

/**
 * @param {Dsh} session
 * @param {number} fromTurn
 * @returns {RewoundTurn[]}
 */
export function promptsFrom(session, fromTurn) {
  return liveTurns(session, fromTurn)
    .filter(({ prompt }) => prompt)
    .map(({ turn, seq, prompt }) => ({
      turn,
      seq,
      prompt: textOf(prompt).slice(0, PROMPT_PREVIEW_CHARS).toWellFormed(),
    }))
}

/**
 * From this turn to the last one that has ended.
 * @param {Dsh} session
 * @param {Turn} first
 * @returns {TurnRange}
 */
export function rangeFrom(session, first) {
  const last = historyOf(session).turns.findLast(({ endSeq }) => endSeq !== undefined && endSeq > first.seq)
  return {
    fromTurn: first.turn,
    toTurn: last?.turn ?? first.turn,
    fromSeq: first.seq,
    toSeq: last?.endSeq ?? first.seq,
  }
}

/**
 * Whether the model has been sent this conversation, for a step or a summary, since the log had `length` events.
 * @param {Dsh} session
 * @param {number} length
 */
export const continuedSince = (session, length) =>
  eventsOf(session)
    .slice(length)
    .some(({ type }) => type === 'step/start' || type === 'compaction/summary')

/**
 * The user's messages that a turn took from the inbox. One that is stopped before its first step never logs them.
 * @param {Dsh} session
 * @param {Turn} turn
 * @returns {Dsh[]}
 */
export function promptsClaimedBy(session, { seq, endSeq }) {
  /** @type {Record<string, Dsh[]>} */
  const inbox = { 'next-turn': [], 'next-step': [] }
  return eventsOf(session)
    .slice(0, endSeq)
    .filter(({ type }) => type === 'agent/inbox/spliced')
    .flatMap(({ seq: at, data }) => {
      const removed = inbox[data.target].splice(data.start, data.removedCount ?? 0, ...data.inserted)
      return at > seq && !data.outcome ? removed.filter(isPrompt) : []
    })
}

/**
 * @param {Dsh} message
 * @returns {string}
 */
export const textOf = (message) =>
  message.content
    .flatMap((/** @type {Dsh} */ block) => (block.type === 'text' ? [block.text] : []))
    .join('\n')
