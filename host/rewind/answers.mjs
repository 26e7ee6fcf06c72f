/** @import { ConversationRoutes, ConversationView } from '../conversation/wire.js' */
/** @import { Caller, Dsh, Operations, Place } from '../types.js' */
/** @import { Needs } from './types.js' */

import { describe, refusal } from '../../words/refusal.mjs'
import { unknownFormat } from '../conversation/compat.mjs'
import { readAttachment } from '../conversation/prompts.mjs'
import { onCode } from '../errors.mjs'
import * as machine from './machine.mjs'
import { promptMessages, promptOf, unavailable, viewOf } from './view.mjs'

/**
 * The operations on a session's conversation.
 * @param {Needs<'ctx' | 'settings' | 'sessions' | 'records' | 'keepers' | 'planner' | 'performer'>} parts
 * @returns {Pick<Operations, keyof ConversationRoutes>}
 */
export function rewindOperations({ ctx, settings, sessions, records, keepers, planner, performer }) {
  /** @type {(session: Dsh) => Pick<ConversationView, 'method' | 'reason'>} */
  function methodFor(session) {
    const whyNot = planner.whyUnavailable()
    if (whyNot) return unavailable(whyNot)
    const reason =
      settings().conversation.mode === 'fork' ? 'the setting conversation.mode' : unknownFormat(session)
    return reason ? { method: 'fork', reason } : { method: 'in-place' }
  }

  /** @param {Place} place */
  async function lookUp(place) {
    const keeper = await keepers.keeperOf(place)
    return { keeper, record: await records.read(keeper.sessionId) }
  }

  /** @type {(request: object, caller: Caller) => Promise<ConversationView>} */
  async function conversation(_, caller) {
    // The page asks about every session that it shows, so a subagent's gets an answer too.
    const sessionId = caller.sessionId ?? caller.place.sessionId
    const place = await sessions.resolve(sessionId).catch(describe)
    if (!('session' in place) || place.sessionId !== sessionId) {
      const reason = 'message' in place ? place.message : 'a subagent is rewound with its session'
      return { sessionId, ...unavailable(reason), cuts: [] }
    }
    // While an operation runs the record is up to date, and the dock must not wait for its end.
    if (machine.stateOf(await records.read(sessionId)) !== 'idle' && !performer.workingOn(sessionId))
      await keepers.withKeeper(place, async () => {}).catch(onCode('TIMEOUT', () => {}))
    const { keeper, record } = await lookUp(place)
    const working = performer.workingOn(sessionId)
    const view = viewOf(place, await records.read(sessionId), keeper, record)
    return { ...view, ...methodFor(place.session), working }
  }

  return {
    conversation,
    ...performer.operations,
    async dismiss({ unsent }, caller) {
      const { place } = caller
      if (unsent) await records.apply((await keepers.keeperOf(place)).sessionId, machine.dropUnsent(unsent))
      else await records.apply(place.sessionId, machine.setAlert(undefined))
      return conversation({}, caller)
    },
    async prompt({ turn }, { place }) {
      const { keeper, record } = await lookUp(place)
      return promptOf(keeper, record, turn)
    },
    async attachment({ turn, unsent, index }, { place }) {
      const { keeper, record } = await lookUp(place)
      if (unsent) return readAttachment(ctx, record.unsent?.filter(({ id }) => id === unsent) ?? [], index)
      if (turn === undefined) throw refusal('BAD_REQUEST', 'turn is missing')
      return readAttachment(ctx, promptMessages(keeper, record, turn), index)
    },
  }
}
