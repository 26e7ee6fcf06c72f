// Catches up the forks that DSH makes by itself: the user's Branch, and a subagent that starts from its parent's turns.
/** @import { Dsh, Place } from '../types.js' */
/** @import { Needs } from './types.js' */
import { randomUUID } from 'node:crypto'
import { returnAgentState } from '../conversation/agent-state.mjs'
import { possibleParents } from '../conversation/compat.mjs'
import { cutsLoggedAfter, isOwnFork, repeatCuts } from '../conversation/fork.mjs'
import { findTurn } from '../conversation/history.mjs'
import { isSubagent } from '../sessions.mjs'
import * as machine from './machine.mjs'

/** @param {Needs<'ctx' | 'errors' | 'sessions' | 'records' | 'forks' | 'keepers'>} parts */
export function followBranches({ ctx, errors, sessions, records, forks, keepers }) {
  /** @param {Place} child It gets its parent's cuts, checkpoints and pending rewind. */
  async function adopt(child) {
    const candidates = possibleParents(ctx, child.session)
    if (candidates.length === 0) return
    const parent = await sessions.resolve(candidates[0])
    if (parent.sessionId !== candidates[0]) return
    const length = child.session.inheritedEventCount
    repeatCuts(ctx, parent.session, child.session)
    const record = await keepers.withKeeper(parent, () => records.read(parent.sessionId))
    const hasTarget =
      candidates.length === 1 && record.pending && findTurn(child.session, record.pending.turn)
    const pending = hasTarget ? record.pending : undefined
    const cuts = cutsLoggedAfter(parent.session, length)
    const restores = [...cuts, pending].flatMap((rewind) => rewind?.restores ?? [])
    await forks.shareCheckpoints(parent, child, length, restores)
    if (record.notice) await records.apply(child.sessionId, machine.tell(record.notice))
    if (pending?.fork) await records.apply(child.sessionId, machine.tell({ restored: pending.restored }))
    else if (pending) {
      child.agent.inbox.clear()
      const copy = {
        ...pending,
        id: randomUUID(),
        logLength: Math.min(pending.logLength, length),
        queued: [],
      }
      await records.apply(child.sessionId, machine.adopt({ pending: copy, trail: record.trail }))
    }
    const firstRewound = Math.min(pending?.turn ?? Infinity, ...cuts.map(({ fromTurn }) => fromTurn))
    const shownUntil = pending?.fork ? undefined : findTurn(child.session, firstRewound)?.seq
    if (shownUntil !== undefined) await returnAgentState({ ctx, errors }, child.agent, shownUntil)
    await ctx.get('sessions').flush(child.session)
  }

  /** @param {Dsh} agent */
  async function catchUp(agent) {
    const { session } = agent
    // It starts from its parent's last finished turn, and so before a cut that the running turn made.
    const parent = isSubagent(session) && ctx.agents.get(session.header.parentSession)
    if (parent) repeatCuts(ctx, parent.session, session)
    const place = sessions.ownPlace(agent)
    if (place && !isOwnFork(session)) await adopt(place)
  }

  ctx.on('agent/created', async (/** @type {Dsh} */ { agent, source }) => {
    if (source === 'startup' && agent.session.header.isSeeded)
      await errors.attempt('rewind', () => catchUp(agent), agent.id)
  })
}
