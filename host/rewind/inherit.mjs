// What a fork takes over from its parent: cuts, checkpoints and, for DSH's own Branch, the pending rewind.
/** @import { Dsh, Host, Scope } from '../types.js' */
/** @import { Keepers } from './keeper.mjs' */
/** @import { Records } from './records.mjs' */
/** @import { Plan } from './types.js' */
import { randomUUID } from 'node:crypto'
import { returnAgentState } from '../conversation/agent-state.mjs'
import { possibleParents } from '../conversation/compat.mjs'
import { archiveIfUnused, createFork, cutsLoggedAfter, repeatCuts } from '../conversation/fork.mjs'
import { findTurn, historyOf, lastTurnOf } from '../conversation/history.mjs'
import * as machine from './machine.mjs'

/** @type {(host: Host, records: Records, parent: Scope, fork: NonNullable<Plan['fork']>) => Promise<Scope>} */
export async function forkSession(host, records, parent, { length, reopened }) {
  const child = await createFork(host, parent, length)
  try {
    if (!reopened) repeatCuts(host.ctx, parent.session, child.session)
    await host.ctx.get('sessions').flush(child.session)
  } catch (error) {
    await archiveIfUnused(host, child.sessionId)
    throw error
  }
  await inheritCheckpoints(host, records, parent, child, length, [])
  return child
}

/**
 * Catches up a fork that DSH has just made for the user.
 * @type {(host: Host, records: Records, keepers: Keepers, child: Scope) => Promise<void>}
 */
export async function adoptBranch(host, records, { withKeeper }, child) {
  const candidates = possibleParents(host.ctx, child.session)
  if (candidates.length === 0) return
  const parent = await host.sessions.resolve(candidates[0])
  if (parent.sessionId !== candidates[0]) return
  const length = child.session.inheritedEventCount
  repeatCuts(host.ctx, parent.session, child.session)
  const record = await withKeeper(parent, () => records.read(parent.sessionId))
  const target = candidates.length === 1 && record.pending && findTurn(child.session, record.pending.turn)
  const pending = target ? record.pending : undefined
  const rewinds = [...cutsLoggedAfter(parent.session, length), ...(pending ? [pending] : [])]
  await inheritCheckpoints(host, records, parent, child, length, rewinds)
  if (record.notice) await records.apply(child.sessionId, machine.tell(record.notice))
  if (pending?.fork) await records.apply(child.sessionId, machine.tell({ restored: pending.restored }))
  else if (pending && target) {
    child.agent.inbox.clear()
    const copy = { ...pending, id: randomUUID(), logLength: Math.min(pending.logLength, length), queued: [] }
    await records.apply(child.sessionId, machine.adopt({ pending: copy, trail: record.trail }))
  }
  const [first] = rewinds.map(turnRewoundTo).sort((a, b) => a - b)
  const shownUntil = pending?.fork ? undefined : findTurn(child.session, first)?.seq
  if (shownUntil !== undefined) await returnAgentState(host, child.agent, shownUntil)
  await host.ctx.get('sessions').flush(child.session)
}

/** @param {{ turn: number } | { fromTurn: number }} rewind */
const turnRewoundTo = (rewind) => ('turn' in rewind ? rewind.turn : rewind.fromTurn)

/**
 * The engine works in the order of its calls, so the fork need not wait for it.
 * @param {Host} host
 * @param {Records} records
 * @param {Scope} parent
 * @param {Scope} child
 * @param {number} length
 * @param {{ restores: string[], logLength: number }[]} rewinds Whose restores the fork gets too.
 */
async function inheritCheckpoints(host, records, parent, child, length, rewinds) {
  // A fork with every turn also gets the restores made since the last one.
  const belowSeq = lastTurnOf(child.session) === lastTurnOf(parent.session) ? parent.session.seq + 1 : length
  const also = rewinds.flatMap(({ restores }) => restores)
  host.workspaces
    .use(parent.root, (workspace) =>
      workspace.inherit({ from: parent.sessionId, to: child.sessionId, belowSeq, also }),
    )
    .catch((error) => host.errors.record('fork', error, child.sessionId))
  const undidOtherTurns = rewinds.filter(({ logLength }) =>
    ranToolsBetween(parent.session, child.session, logLength),
  )
  const { foreignRestores = [] } = await records.read(parent.sessionId)
  const foreign = [...foreignRestores, ...undidOtherTurns.flatMap(({ restores }) => restores)]
  await records.apply(child.sessionId, machine.passOver(foreign))
}

/**
 * Whether the parent ran tools after the fork's last turn, within its first `length` events.
 * @type {(parent: Dsh, child: Dsh, length: number) => boolean}
 */
const ranToolsBetween = (parent, child, length) =>
  historyOf(parent).turns.some(
    ({ turn, seq, ranTool }) => ranTool && turn > lastTurnOf(child) && seq < length,
  )
