// Stopping the work of rewound turns, and keeping an agent still while its rewind is made.
/** @import { Dsh, Host, Scope, Work } from '../types.js' */
import { setTimeout as sleep } from 'node:timers/promises'
import { serviceFor } from '../conversation/compat.mjs'
import { historyOf, promptsClaimedBy } from '../conversation/history.mjs'
import { refusal } from '../errors.mjs'
import { inboxOf } from './outbox.mjs'
import { unless } from './waiting.mjs'

const PATIENCE_MS = 20_000
const POLL_MS = 20

/**
 * @param {Host} host
 * @param {Scope} scope
 * @param {number} fromTurn
 */
export const workFrom = (host, scope, fromTurn) =>
  host.capture.work(scope.sessionId).filter(({ turn }) => turn >= fromTurn)

/**
 * Whether an agent is the session's own, or a subagent that a rewind to `fromTurn` stops.
 * @param {Host} host
 * @param {Scope} scope
 * @param {number} fromTurn
 * @returns {(agent: Dsh) => boolean}
 */
export const stoppedBy = (host, scope, fromTurn) => (agent) =>
  agent === scope.agent || workFrom(host, scope, fromTurn).some(({ id }) => id === agent.id)

/** @param {string} what */
const stillRunning = (what) =>
  refusal('SESSION_RUNNING', `${what} did not stop. Nothing was rewound; try again.`)

/**
 * Stops the agent's turn and runs `work`. Prompts and wake-ups that arrive meanwhile wait in its inbox.
 * @template T
 * @param {Host} host
 * @param {Dsh} agent
 * @param {() => Promise<T>} work
 * @returns {Promise<T>}
 */
export async function whileStopped(host, agent, work) {
  serviceFor(host.ctx, agent, 'goals')?.disarm(agent)
  const patience = AbortSignal.timeout(PATIENCE_MS)
  while (!patience.aborted) {
    agent.cancel({ kind: 'user' }, { keepInbox: true })
    await unless(patience, agent.whenIdle())
    try {
      // Not awaited: only the immediate refusal, when a wake-up got in first, is for this `catch`.
      return agent.runMaintenance(work)
    } catch {
      await sleep(POLL_MS)
    }
  }
  throw stillRunning('The running turn')
}

/**
 * DSH loses a prompt whose turn is stopped before its first step. This queues those of the turns since `seq` again.
 * @param {Scope} scope
 * @param {number} seq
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

/**
 * Stops the jobs and subagents of the turns from `fromTurn` on. Their farewells are in the inbox when it returns.
 * @param {Host} host
 * @param {Scope} scope
 * @param {number} fromTurn
 */
export async function stopWork(host, scope, fromTurn) {
  const patience = AbortSignal.timeout(PATIENCE_MS)
  // One that only waits for its own subagents is idle, and their end would wake it.
  const waiting = host.sessions
    .agentsOf(scope.sessionId)
    .filter(
      ({ id, status }) => status === 'idle' && (host.capture.startedIn(scope.sessionId, id) ?? 0) >= fromTurn,
    )
    .map(({ id, session }) =>
      stopOne(host.ctx, { kind: 'subagent', id, owner: session.header.parentSession }),
    )
  await unless(patience, Promise.allSettled(waiting))
  // A subagent may start more work before it stops.
  for (let left = workFrom(host, scope, fromTurn); left.length > 0; left = workFrom(host, scope, fromTurn)) {
    if (patience.aborted) throw stillRunning(`The ${left[0].kind} ${left[0].id}`)
    await unless(patience, Promise.allSettled(left.map((work) => stopOne(host.ctx, work))))
    await sleep(POLL_MS)
  }
}

/**
 * @param {Dsh} ctx
 * @param {Omit<Work, 'turn'>} work
 */
async function stopOne(ctx, { kind, id, owner }) {
  const agents = ctx.get('agents')
  if (kind === 'job') {
    const jobs = ctx.get('jobs')
    if (jobs.get(id, owner).status === 'running') jobs.kill(id, owner, 'its turn was rewound')
    return
  }
  agents.get(id)?.cancel({ kind: 'parent' })
  await ctx.get('subagents')?.drainChildren(agents.get(owner), [id])
}
