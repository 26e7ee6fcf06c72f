// The ways in which a pending rewind ends, other than by `redo`.
/** @import { Dsh, Place } from '../types.js' */
/** @import { ConversationAlert } from '../conversation/wire.js' */
/** @import { Turn } from '../conversation/history.mjs' */
/** @import { Needs, Pending } from './types.js' */

import { describe } from '../../words/refusal.mjs'
import { eventsOf } from '../conversation/compat.mjs'
import { cutFrom } from '../conversation/cut.mjs'
import { findTurn } from '../conversation/history.mjs'
import { joinFiles, leftBy } from '../conversation/model-messages.mjs'
import { OUR_KIND } from '../conversation/projection.mjs'
import * as machine from './machine.mjs'
import { filesBefore, requireNo } from './plan.mjs'

/**
 * `keeper` has the turns and the record. `shown` shows the rewind: the keeper itself, or its fork.
 * @param {Needs<'ctx' | 'errors' | 'files' | 'records' | 'forks' | 'transactions'>} parts
 */
export function createEndings({ ctx, errors, files, records, forks, transactions }) {
  /**
   * What follows the cut: the wake-ups and news that outlive the rewound turns go to the session that goes on.
   * @type {(keeper: Place, shown: Place, pending: Pending) => Promise<void>}
   */
  async function committed(keeper, shown, pending) {
    const record = await records.read(keeper.sessionId)
    const lost = noticesCutOut(keeper.session, pending)
    if (pending.fork && record.notice) lost.push(record.notice)
    const news = {
      restored: joinFiles(...lost.map(({ restored }) => restored)),
      kept: joinFiles(pending.kept, ...lost.map(({ kept }) => kept)),
    }
    if (!pending.fork) return records.apply(keeper.sessionId, machine.commit(news))
    await records.apply(shown.sessionId, machine.takeOver(machine.survivors(record), news))
    await records.apply(keeper.sessionId, machine.handOver)
    await records.apply(shown.sessionId, machine.detach)
    await forks.archive(keeper.sessionId)
  }

  /**
   * Nobody is there to ask, so conflicts are kept, and a failure leaves the files alone. Both are reported.
   * @type {(keeper: Place, shown: Place, pending: Pending) => Promise<ConversationAlert | undefined>}
   */
  async function restoreOnSend(keeper, shown, { onSend, ...pending }) {
    const { turn, fork, logLength } = pending
    try {
      const request = filesBefore(keeper.session, await records.read(keeper.sessionId), turn)
      const asked = { ...request, ...onSend, keepConflicts: true, rewind: {}, purpose: 'rewind' }
      const preview = await files.preview(keeper, asked)
      requireNo('RECOVERY_NEEDED', preview)
      const effect = { to: { turn, left: preview.left } }
      const change = { pending: { ...pending, kept: leftBy(preview) }, fork, effect }
      const except = (/** @type {Dsh} */ agent) => agent === keeper.agent || agent === shown.agent
      // The turn that this send starts is already logged, and the restore comes before it.
      await transactions.carryOut(keeper, change, preview, { action: 'rewind', turn, except, seq: logLength })
      const paths = preview.files.filter((row) => row.leftAlone && !row.skipped).map(({ path }) => path)
      const message = 'Some files were edited since, or are not covered, and were left as they are.'
      return paths.length > 0 ? { code: 'FILES_KEPT', message, paths: joinFiles({ paths }).paths } : undefined
    } catch (error) {
      const { code, message } = describe(error)
      errors.record('restore on send', error, shown.sessionId)
      // A store that is only slow may yet restore, so the rewind stays pending.
      if (code === 'TIMEOUT') throw error
      const kept = await files.changedSince(keeper, findTurn(keeper.session, turn)?.seq)
      await records.apply(keeper.sessionId, machine.keepFiles(kept))
      return { code: 'FILES_NOT_RESTORED', message: `The files were not restored: ${message}` }
    }
  }

  /** @type {(keeper: Place, pending: Pending, alert?: ConversationAlert) => Promise<void>} */
  async function letGo(keeper, { fork }, alert) {
    await records.apply(keeper.sessionId, machine.letGo(alert))
    if (fork) await records.apply(fork, machine.detach)
  }

  return {
    committed,
    letGo,
    /**
     * The user goes on in `place`. That commits the rewind, unless a fork shows it and this is the old session.
     * After CONVERSATION_UNAVAILABLE or TIMEOUT it is still pending.
     * @type {(keeper: Place, place: Place, pending: Pending) => Promise<void>}
     */
    async goOn(keeper, place, waiting) {
      if (waiting.fork && waiting.fork !== place.sessionId) return letGo(keeper, waiting)
      const alert = waiting.onSend && (await restoreOnSend(keeper, place, waiting))
      const { pending = waiting } = await records.read(keeper.sessionId)
      if (!pending.fork) {
        const { id, turn, logLength, restores } = pending
        const target = /** @type {Turn} */ (findTurn(keeper.session, turn))
        cutFrom(ctx, keeper.session, target, { id, logLength, restores })
        await ctx.get('sessions').flush(keeper.session)
      }
      await committed(keeper, place, pending)
      await records.apply(place.sessionId, machine.setAlert(alert))
    },
  }
}

/**
 * The notices that go with the rewound turns although their restores stand: those made before the first of them.
 * @type {(session: Dsh, pending: Pending) => Dsh[]}
 */
function noticesCutOut(session, pending) {
  const rewound = eventsOf(session).slice(findTurn(session, pending.turn)?.seq, pending.logLength)
  const firstReply = rewound.findIndex(({ type }) => type === 'assistant/message')
  return rewound
    .slice(0, firstReply === -1 ? undefined : firstReply)
    .flatMap(({ type, data }) => (type === 'user/message' ? [data.source] : []))
    .filter(({ kind, restored }) => kind === OUR_KIND && restored)
}
