// The ways in which a pending rewind ends, other than by `redo`.
/** @import { Dsh, Scope } from '../types.js' */
/** @import { ConversationAlert } from '../conversation/wire.js' */
/** @import { Turn } from '../conversation/history.mjs' */
/** @import { Pending, Rewinder } from './types.js' */
import { randomUUID } from 'node:crypto'
import { eventsOf } from '../conversation/compat.mjs'
import { cutFrom } from '../conversation/cut.mjs'
import { archiveIfUnused } from '../conversation/fork.mjs'
import { findTurn } from '../conversation/history.mjs'
import { joinFiles } from '../conversation/messages.mjs'
import { OUR_KIND } from '../conversation/projection.mjs'
import { describe, refusal } from '../errors.mjs'
import { LONGEST_TIMER_MS } from '../wait.mjs'
import { carryOut, pin } from './intent.mjs'
import { filesChangedSince, leftAlone, writesFiles } from './leftovers.mjs'
import { holding, tell } from './outbox.mjs'
import { filesBefore } from './plan.mjs'
import { unless } from './waiting.mjs'

/**
 * Makes the rewind final for `shown`, the session that shows it. If the cut is refused, it is still pending.
 * @param {Rewinder} rewinder
 * @param {Scope} keeper
 * @param {Scope} shown
 * @param {Pending} waiting
 */
export async function commit(rewinder, keeper, shown, waiting) {
  const { host, records } = rewinder
  const alert = waiting.onSend && (await restoreOnSend(rewinder, keeper, shown, waiting))
  const { pending = waiting } = await records.read(keeper.sessionId)
  const target = /** @type {Turn} */ (findTurn(keeper.session, pending.turn))
  if (!pending.fork) {
    const { id, logLength, restores } = pending
    cutFrom(host.ctx, keeper.session, target, { id, logLength, restores })
    await host.ctx.get('sessions').flush(keeper.session)
  }
  await endPending(rewinder, keeper, pending, shown)
  await records.note(shown.sessionId, () => ({ alert }))
}

/**
 * What follows a commit: the wake-ups and news that outlive the rewound turns go to the session that goes on.
 * @param {Rewinder} rewinder
 * @param {Scope} keeper
 * @param {Pending} pending
 * @param {Scope} shown
 */
export async function endPending(rewinder, keeper, pending, shown) {
  const { host, records } = rewinder
  const { held = [], notice } = await records.read(keeper.sessionId)
  const surviving = held.filter(({ turn }) => turn === undefined || turn < pending.turn)
  const lost = [...noticesCutOut(keeper.session, pending), ...(pending.fork && notice ? [notice] : [])]
  await tell(rewinder, shown, {
    restored: joinFiles(...lost.map(({ restored }) => restored)),
    kept: joinFiles(pending.kept, ...lost.map(({ kept }) => kept)),
  })
  const ended = { pending: undefined, fileRewinds: undefined }
  if (pending.fork) {
    await records.note(shown.sessionId, (record) => holding(record, surviving))
    await tell(rewinder, keeper, { restored: pending.restored })
    await records.note(keeper.sessionId, () => ({ ...ended, held: undefined }))
    await records.note(shown.sessionId, () => ({ origin: undefined }))
    await archiveIfUnused(host, keeper.sessionId)
  } else {
    await records.note(keeper.sessionId, () => ({ ...ended, ...holding({}, surviving) }))
  }
  pin(rewinder, keeper, undefined)
}

/**
 * The notices that go with the rewound turns although their restores stand: those made before the first of them.
 * @param {Dsh} session
 * @param {Pending} pending
 */
function noticesCutOut(session, pending) {
  const rewound = eventsOf(session).slice(findTurn(session, pending.turn)?.seq, pending.logLength)
  const firstReply = rewound.findIndex(({ type }) => type === 'assistant/message')
  return rewound
    .slice(0, firstReply === -1 ? undefined : firstReply)
    .filter(
      ({ type, data }) => type === 'user/message' && data.source.kind === OUR_KIND && data.source.restored,
    )
    .map(({ data }) => data.source)
}

/**
 * The conversation goes on with all its turns, and the files stay restored. A fork becomes an ordinary branch.
 * @param {Rewinder} rewinder
 * @param {Scope} keeper
 * @param {Pending} pending
 */
export async function letGo(rewinder, keeper, pending) {
  await tell(rewinder, keeper, { restored: pending.restored })
  await rewinder.records.note(keeper.sessionId, () => ({ pending: undefined }))
  if (pending.fork) await rewinder.records.note(pending.fork, () => ({ origin: undefined }))
  pin(rewinder, keeper, undefined)
}

/**
 * Nobody is there to ask, so conflicts are kept, and a failure leaves the files alone. Both are reported.
 * @param {Rewinder} rewinder
 * @param {Scope} keeper
 * @param {Scope} shown
 * @param {Pending} pending
 * @returns {Promise<ConversationAlert | undefined>}
 */
async function restoreOnSend(rewinder, keeper, shown, { onSend, ...pending }) {
  const { host, records } = rewinder
  const record = await records.read(keeper.sessionId)
  try {
    const request = { ...filesBefore(keeper.session, record, pending.turn, onSend), keepConflicts: true }
    const patience = AbortSignal.timeout(Math.min(host.settings().timeoutMs, LONGEST_TIMER_MS))
    const planning = host.guards.requireRecovered(keeper).then(() => host.files.preview(keeper, request))
    const preview = await unless(patience, planning)
    if (!preview) throw refusal('TIMEOUT', 'Planning the restore took longer than timeoutMs.')
    const left = leftAlone(preview)
    const deselected = onSend?.paths ? pending.kept : undefined
    const next = { ...pending, kept: joinFiles(left, deselected) }
    const change = { id: randomUUID(), pending: next, fork: pending.fork }
    await carryOut(rewinder, keeper, change, writesFiles(preview) ? preview.token : undefined, {
      data: { rewind: { op: 'rewind', turn: pending.turn } },
      except: (agent) => agent === keeper.agent || agent === shown.agent,
      // The turn that this send starts is already logged, and the restore comes before it.
      seq: pending.logLength,
    })
    if (left.paths.length === 0) return undefined
    const message = 'Some files were edited since, or are not covered, and were left as they are.'
    return { code: 'FILES_KEPT', message, paths: left.paths }
  } catch (error) {
    host.errors.record('restore on send', error, shown.sessionId)
    const kept = await filesChangedSince(host, keeper, findTurn(keeper.session, pending.turn)?.seq ?? 0)
    await records.note(keeper.sessionId, () => ({ intent: undefined, pending: { ...pending, kept } }))
    return { code: 'FILES_NOT_RESTORED', message: `The files were not restored: ${describe(error).message}` }
  }
}
