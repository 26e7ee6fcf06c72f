// Cutting turns out of what the model sees. The log only grows: one marker replaces a span of the session's surface.
/** @import { Dsh } from '../types.js' */
/** @import { Draft } from './compat.mjs' */
/** @import { Turn } from './history.mjs' */
/** @import { Cut } from './wire.js' */
import { refusal } from '../../words/refusal.mjs'
import { appendRehearsed, eventsOf, isPromptDelta, rehearse, unknownFormat } from './compat.mjs'
import { historyOf, promptsFrom, rangeFrom } from './history.mjs'
import { markerMessage } from './model-messages.mjs'

/** @typedef {Pick<Cut, 'id' | 'logLength' | 'restores'>} CutOrigin */

/**
 * The surface nodes from this turn's first message on; nothing if a summary has swallowed that message. It goes by
 * position, because summaries and pruned results have late seqs at early places.
 * @param {Dsh} session
 * @param {Turn} target
 * @returns {number[] | undefined}
 */
function spanFrom(session, target) {
  const { cuts } = historyOf(session)
  const first = eventsOf(session)
    .slice(target.seq)
    .find(
      ({ type, seq, surfaceOp }) =>
        surfaceOp === 'append' &&
        type !== 'system/message' &&
        !cuts.some((cut) => cut.fromSeq <= seq && seq <= cut.toSeq),
    )
  if (!first) return []
  const { nodes } = session.surface
  const start = nodes.indexOf(first.seq)
  return start === -1 ? undefined : nodes.slice(start)
}

/**
 * @param {Dsh} ctx
 * @param {Dsh} session
 * @param {Turn} target
 * @param {number[]} span
 * @param {CutOrigin} origin
 * @returns {Draft[]}
 */
function cutEvents(ctx, session, target, span, origin) {
  if (span.length === 0) return []
  const [start, end] = [span[0], span[span.length - 1]]
  const cut = { ...origin, ...rangeFrom(session, target), prompts: promptsFrom(session, target.turn).length }
  const marker = {
    type: 'user/message',
    data: markerMessage(cut),
    surfaceOp: { op: 'replace', startSeq: start, endSeq: end },
    sourceEventSeqs: span,
  }
  const meter = ctx.get('tokenMeter')
  if (!meter) return [marker]
  // The context meter falls only by a price that directly precedes the marker and names the same range.
  const events = eventsOf(session)
  const shadowedTokenCount = span
    .map((seq) => session.deriveEventMessage(events[seq]))
    .reduce((sum, message) => sum + (message ? meter.estimateMessage(message) : 0), 0)
  const price = { shadowedRange: { start, end }, shadowedSeqs: span, shadowedTokenCount }
  return [{ type: 'compaction/prune', data: price }, marker]
}

/**
 * Why the conversation cannot be cut in place before this turn, if so.
 * @param {Dsh} ctx
 * @param {Dsh} agent
 * @param {Turn} target
 * @returns {'compacted' | 'host' | undefined}
 */
export function obstacleToCut(ctx, { session, status }, target) {
  if (unknownFormat(session)) return 'host'
  const span = spanFrom(session, target)
  if (!span) return 'compacted'
  const events = eventsOf(session)
  if (span.some((seq) => isPromptDelta(events[seq]))) return 'host'
  // A running turn is stopped before any cut, and the question is asked again then.
  if (status === 'running') return undefined
  const origin = { id: 'rehearsal', logLength: events.length, restores: [] }
  return rehearse(session, cutEvents(ctx, session, target, span, origin)) ? 'host' : undefined
}

/**
 * Cuts from this turn on, wholly or not at all. The caller flushes the session.
 * @param {Dsh} ctx
 * @param {Dsh} session
 * @param {Turn} target
 * @param {CutOrigin} origin
 */
export function cutFrom(ctx, session, target, origin) {
  const span = spanFrom(session, target)
  const refused = span
    ? appendRehearsed(session, cutEvents(ctx, session, target, span, origin))
    : `turn ${target.turn} has been compacted`
  if (refused) throw refusal('CONVERSATION_UNAVAILABLE', `The conversation cannot be cut: ${refused}.`)
}
