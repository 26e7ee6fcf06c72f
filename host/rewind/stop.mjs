// Stopping the work of rewound turns, and keeping an agent still while its rewind is made.
/** @import { Dsh, Host, Scope, Work } from '../types.js' */
/** @import { NamedWork } from '../conversation/wire.js' */
import { setTimeout as sleep } from 'node:timers/promises'
import { releaseSubagent, serviceFor, subagentLabel } from '../conversation/compat.mjs'
import { describe, refusal } from '../errors.mjs'
import { waitFor } from '../wait.mjs'

const PATIENCE_MS = 20_000
const POLL_MS = 20

/** @typedef {(work: Work) => boolean} Stops Which jobs and subagents a rewind stops. */

/** @type {(host: Host, scope: Scope, stops: Stops) => Work[]} */
export const workOf = (host, scope, stops) => host.capture.work(scope.sessionId).filter(stops)

/** @type {(host: Host, work: Work) => NamedWork} */
export function named({ ctx }, { kind, id, owner }) {
  const label = kind === 'job' ? ctx.get('jobs').get(id, owner).label : subagentLabel(ctx.agents.get(id))
  return { kind, label: label ?? id }
}

/** @type {(what: string, why?: string) => Error} */
const stillRunning = (what, why) =>
  refusal('SESSION_RUNNING', `${what} did not stop${why ? ` (${why})` : ''}. Nothing was rewound; try again.`)

/**
 * Stops the agent's turn and runs `work`. Prompts and wake-ups that arrive meanwhile wait in its inbox.
 * @type {<T>(host: Host, agent: Dsh, work: () => Promise<T>) => Promise<T>}
 */
export async function whileStopped(host, agent, work) {
  serviceFor(host.ctx, agent, 'goals')?.disarm(agent)
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; ) {
    agent.cancel({ kind: 'user' }, { keepInbox: true })
    await waitFor(agent.whenIdle(), deadline - Date.now())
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
 * Their farewells are in the inbox when it returns.
 * @type {(host: Host, scope: Scope, stops: Stops) => Promise<void>}
 */
export async function stopWork(host, scope, stops) {
  const { ctx } = host
  const deadline = Date.now() + PATIENCE_MS
  // One that only waits for its own subagents is idle, and their end would wake it.
  const idle = host.sessions.agentsOf(scope.sessionId).flatMap(({ id, status, session }) => {
    const turn = status === 'idle' ? host.capture.startedIn(scope.sessionId, id) : undefined
    return turn
      ? [/** @type {Work} */ ({ kind: 'subagent', id, owner: session.header.parentSession, turn })]
      : []
  })
  /** @param {Work} work */
  async function stop({ kind, id, owner }) {
    try {
      if (kind === 'subagent') await releaseSubagent(ctx, id, owner)
      else if (ctx.get('jobs').get(id, owner).status === 'running')
        ctx.get('jobs').kill(id, owner, 'its turn was rewound')
    } catch (error) {
      const isThere = ctx.agents.get(id) || workOf(host, scope, (work) => work.id === id).length > 0
      if (isThere) throw stillRunning(`The ${kind} ${id}`, describe(error).message)
    }
  }
  // A subagent may start more work before it stops.
  let left = [...idle.filter(stops), ...workOf(host, scope, stops)]
  for (; left.length > 0; left = workOf(host, scope, stops)) {
    const stopping = Promise.all(left.map(stop))
    const outcome = await waitFor(stopping, deadline - Date.now())
    if (outcome === 'late' || Date.now() > deadline) throw stillRunning(`The ${left[0].kind} ${left[0].id}`)
    await stopping
    await sleep(POLL_MS)
  }
}
