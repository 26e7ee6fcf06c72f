/** @import { ConversationRoutes, ConversationView } from '../conversation/wire.js' */
/** @import { Dsh, Operations } from '../types.js' */
/** @import { Needs } from './types.js' */

import { describe, refusal } from '../../words/refusal.mjs'
import { unknownFormat } from '../conversation/compat.mjs'
import { readAttachment } from '../conversation/prompts.mjs'
import * as machine from './machine.mjs'
import { promptMessages, promptOf, viewOf } from './view.mjs'

/**
 * The operations on a session's conversation.
 * @param {Needs<'ctx' | 'settings' | 'sessions' | 'records' | 'keepers' | 'planner' | 'performer'>} parts
 * @returns {Pick<Operations, keyof ConversationRoutes>}
 */
export function rewindOperations({ ctx, settings, sessions, records, keepers, planner, performer }) {
  /** @type {(session: Dsh) => Pick<ConversationView, 'method' | 'reason'>} */
  function methodFor(session) {
    const unavailable = planner.whyUnavailable()
    if (unavailable) return { method: 'unavailable', reason: unavailable }
    const reason =
      settings().conversation.mode === 'fork' ? 'the setting conversation.mode' : unknownFormat(session)
    return reason ? { method: 'fork', reason } : { method: 'in-place' }
  }

  /** @param {string} sessionId */
  async function lookUp(sessionId) {
    const keeper = await keepers.keeperOf(await sessions.resolve(sessionId))
    return { keeper, record: await records.read(keeper.sessionId) }
  }

  /** @type {(request: { sessionId: string }) => Promise<ConversationView>} */
  async function conversation({ sessionId }) {
    // The page asks about every session that it shows, so a subagent's gets an answer too.
    const asked = await sessions.resolve(sessionId).catch(describe)
    if (!('session' in asked) || asked.sessionId !== sessionId) {
      const reason = 'message' in asked ? asked.message : 'a subagent is rewound with its session'
      return { sessionId, method: 'unavailable', reason, cuts: [] }
    }
    // While an operation runs the record is up to date, and the dock must not wait for its end.
    if (machine.stateOf(await records.read(sessionId)) !== 'idle' && !performer.workingOn(sessionId)) {
      await keepers
        .withKeeper(asked, async () => {})
        .catch((error) => {
          if (describe(error).code !== 'TIMEOUT') throw error
        })
    }
    const { keeper, record } = await lookUp(sessionId)
    const working = performer.workingOn(sessionId)
    return {
      ...viewOf(asked, await records.read(sessionId), keeper, record),
      ...methodFor(asked.session),
      working,
    }
  }

  return {
    conversation,
    rewind: (request, { signal }) => performer.run('rewind', request, { signal }),
    redo: (request, { signal }) => performer.run('redo', request, { signal }),
    branch: (request, { signal }) => performer.run('branch', request, { signal }),
    reopen: (request, { signal }) => performer.run('reopen', request, { signal }),
    async dismiss({ sessionId, unsent }) {
      const place = await sessions.resolve(sessionId)
      if (unsent) await records.apply((await keepers.keeperOf(place)).sessionId, machine.dropUnsent(unsent))
      else await records.apply(place.sessionId, machine.setAlert(undefined))
      return conversation({ sessionId })
    },
    async prompt({ sessionId, turn }) {
      const { keeper, record } = await lookUp(sessionId)
      return promptOf(keeper, record, turn)
    },
    async attachment({ sessionId, turn, unsent, index }) {
      const { keeper, record } = await lookUp(sessionId)
      if (unsent) return readAttachment(ctx, record.unsent?.filter(({ id }) => id === unsent) ?? [], index)
      if (turn === undefined) throw refusal('BAD_REQUEST', 'turn is missing')
      return readAttachment(ctx, promptMessages(keeper, record, turn), index)
    },
  }
}
