// Stopping the work of rewound turns, and keeping an agent still while its rewind is made.
/** @import { Dsh, Place, Work } from '../types.js' */
/** @import { NamedWork } from '../conversation/wire.js' */
/** @import { Needs, Planned, Request } from './types.js' */
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, refusal } from '../../words/refusal.mjs'
import { releaseSubagent, serviceFor, subagentLabel } from '../conversation/compat.mjs'
import { waitFor } from '../wait.mjs'
import { asksForFiles } from './plan.mjs'

const PATIENCE_MS = 20_000
const POLL_MS = 20

/** @type {(what: string, why?: string) => Error} */
const stillRunning = (what, why) =>
  refusal('SESSION_RUNNING', `${what} did not stop${why ? ` (${why})` : ''}. Nothing was rewound; try again.`)

/** @param {Needs<'ctx' | 'sessions' | 'capture'>} parts */
export function createStopper({ ctx, sessions, capture }) {
  /** @type {(work: Work) => NamedWork} */
  function named({ kind, id, owner }) {
    const label = kind === 'job' ? ctx.get('jobs').get(id, owner).label : subagentLabel(ctx.agents.get(id))
    return { kind, label: label ?? id }
  }

  /** @type {(sessionId: string, work: Work) => Promise<void>} */
  async function stopOne(sessionId, { kind, id, owner }) {
    try {
      if (kind === 'subagent') await releaseSubagent(ctx, id, owner)
      else if (ctx.get('jobs').get(id, owner).status === 'running')
        ctx.get('jobs').kill(id, owner, 'its turn was rewound')
    } catch (error) {
      const isThere = ctx.agents.get(id) || capture.work(sessionId).some((work) => work.id === id)
      if (isThere) throw stillRunning(`The ${kind} ${id}`, describe(error).message)
    }
  }

  return {
    /**
     * What a plan stops, and the older subagents in the way of its restore, which it stops only if asked to.
     * @param {Place} place
     * @param {Planned} planned
     * @param {Request} request
     */
    survey({ agent, sessionId }, { plan, preview }, { stopOlder, stopOthers }) {
      const { stopFrom = Infinity, onSend } = plan
      const work = capture.work(sessionId)
      const busy =
        (stopFrom < Infinity && agent.status === 'running') || work.some(({ turn }) => turn >= stopFrom)
      const mayWrite = asksForFiles(plan) && Boolean(busy || preview?.writes)
      const older = work.filter(
        ({ kind, turn }) => mayWrite && !onSend && kind === 'subagent' && turn < stopFrom,
      )
      const olderToo = older.length > 0 && Boolean(stopOlder || stopOthers)
      /** @param {Work} work */
      const stops = ({ kind, turn }) => turn >= stopFrom || (olderToo && kind === 'subagent')
      const stopped = work.filter(stops).map(named)
      return {
        busy: busy || olderToo,
        olderToo,
        mayWrite,
        stops,
        stopped,
        older: olderToo ? [] : older.map(named),
      }
    },

    /**
     * Stops the agent's turn and runs `work`. Prompts and wake-ups that arrive meanwhile wait in its inbox.
     * @type {<T>(agent: Dsh, work: () => Promise<T>) => Promise<T>}
     */
    async whileStopped(agent, work) {
      serviceFor(ctx, agent, 'goals')?.disarm(agent)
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
    },

    /**
     * Their farewells are in the inbox when it returns.
     * @type {(place: Place, stops: (work: Work) => boolean) => Promise<void>}
     */
    async stopWork({ sessionId }, stops) {
      const deadline = Date.now() + PATIENCE_MS
      // One that only waits for its own subagents is idle, and their end would wake it.
      const idle = sessions.agentsOf(sessionId).flatMap(({ id, status, session }) => {
        const turn = status === 'idle' ? capture.startedIn(sessionId, id) : undefined
        return turn
          ? [/** @type {Work} */ ({ kind: 'subagent', id, owner: session.header.parentSession, turn })]
          : []
      })
      // A subagent may start more work before it stops.
      let left = [...idle, ...capture.work(sessionId)].filter(stops)
      for (; left.length > 0; left = capture.work(sessionId).filter(stops)) {
        const stopping = Promise.all(left.map((work) => stopOne(sessionId, work)))
        const outcome = await waitFor(stopping, deadline - Date.now())
        if (outcome === 'late' || Date.now() > deadline)
          throw stillRunning(`The ${left[0].kind} ${left[0].id}`)
        await stopping
        await sleep(POLL_MS)
      }
    },
  }
}
