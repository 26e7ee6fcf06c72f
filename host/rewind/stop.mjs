// Stopping the work of rewound turns, and keeping an agent still while its rewind is made.
/** @import { Dsh, Place, Work } from '../types.js' */
/** @import { NamedWork } from '../conversation/wire.js' */
/** @import { Needs, Planned, Request } from './types.js' */
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, refusal } from '../../words/refusal.mjs'
import { releaseSubagent, serviceFor, subagentLabel } from '../conversation/compat.mjs'
import { stopAll, waitFor } from '../wait.mjs'
import { noticesInInbox } from './inbox.mjs'
import * as machine from './machine.mjs'
import { asksForFiles, requireNo } from './plan.mjs'

const PATIENCE_MS = 20_000
const POLL_MS = 20
const CAPTURE_PATIENCE_MS = 2_000

/** @type {(what: string, why?: string) => Error} */
const stillRunning = (what, why) =>
  refusal('SESSION_RUNNING', `${what} did not stop${why ? ` (${why})` : ''}. Nothing was rewound; try again.`)

/** @param {Needs<'ctx' | 'sessions' | 'capture' | 'guards' | 'records'>} parts */
export function createStopper({ ctx, sessions, capture, guards, records }) {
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

  /**
   * What a plan stops, and the older subagents in the way of its restore, which it stops only if asked to.
   * @param {Place} place
   * @param {Planned} planned
   * @param {Request} request
   */
  function survey({ agent, sessionId }, { plan, preview }, { stopOlder, stopOthers }) {
    const { stopFrom = Infinity, onSend } = plan
    const work = capture.work(sessionId)
    const own =
      (stopFrom < Infinity && agent.status === 'running') || work.some(({ turn }) => turn >= stopFrom)
    const mayWrite = asksForFiles(plan) && Boolean(own || preview?.writes)
    const inTheWay = work.filter(
      ({ kind, turn }) => mayWrite && !onSend && kind === 'subagent' && turn < stopFrom,
    )
    const olderToo = inTheWay.length > 0 && Boolean(stopOlder || stopOthers)
    /** @param {Work} work */
    const stops = ({ kind, turn }) => turn >= stopFrom || (olderToo && kind === 'subagent')
    const older = olderToo ? [] : inTheWay.map(named)
    return { busy: own || olderToo, olderToo, mayWrite, stops, older, stopped: work.filter(stops).map(named) }
  }

  /**
   * Moves notices from the inbox to the record, so that they start no turn: all, or those of the work that was stopped.
   * @type {(keeper: Place, stopFrom: number, all?: boolean) => Promise<void>}
   */
  async function deferNotices(keeper, stopFrom, all) {
    const notices = noticesInInbox(capture, keeper, stopFrom).filter(({ wakes }) => all || !wakes)
    await records.apply(keeper.sessionId, machine.defer(notices))
    for (const { message } of notices) keeper.agent.inbox.remove(message.id)
  }

  return {
    survey,
    deferNotices,

    /**
     * The restore checks all this again under its lock, but only after work has been stopped and a fork made. Here a
     * refusal costs nothing.
     * @type {(keeper: Place, planned: Planned, request: Request) => Promise<void>}
     */
    async requireFilesFree(keeper, planned, request) {
      const { plan, preview } = planned
      if (asksForFiles(plan) && !plan.onSend) requireNo('RECOVERY_NEEDED', preview)
      const { mayWrite, stops } = survey(keeper, planned, request)
      if (mayWrite) guards.requireWritable(keeper)
      if (!mayWrite || plan.onSend) return
      if (request.stopOthers) {
        requireNo('CONFLICT', preview)
        await guards.stopOthers(keeper)
      }
      const toStop = [keeper.agent, ...capture.work(keeper.sessionId).filter(stops)].map(({ id }) => id)
      guards.requireQuiet(keeper.root, preview?.elsewhere ?? [], ({ id }) => toStop.includes(id))
      requireNo('CONFLICT', preview)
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
     * Stops the jobs and subagents, and waits for the snapshots of what they did.
     * @type {(place: Place, stopFrom: number, surveyed: ReturnType<typeof survey>) => Promise<void>}
     */
    async stopWork(place, stopFrom, { stops, busy, olderToo }) {
      const { sessionId } = place
      // One that only waits for its own subagents is idle, and their end would wake it.
      const idle = sessions.agentsOf(sessionId).flatMap(({ id, status, session }) => {
        const turn = status === 'idle' ? capture.startedIn(sessionId, id) : undefined
        return turn
          ? [/** @type {Work} */ ({ kind: 'subagent', id, owner: session.header.parentSession, turn })]
          : []
      })
      const next = () => capture.work(sessionId).filter(stops)
      const stop = (/** @type {Work} */ work) => stopOne(sessionId, work)
      const first = [...idle.filter(stops), ...next()]
      const [late] = await stopAll(first, { next, stop, patienceMs: PATIENCE_MS, pauseMs: POLL_MS })
      if (late) throw stillRunning(`The ${late.kind} ${late.id}`)
      // Even if the plan turns out to be stale, what was stopped must not wake the agent to carry on.
      if (busy) await deferNotices(place, olderToo ? 0 : stopFrom)
      await waitFor(capture.settled(sessionId), CAPTURE_PATIENCE_MS)
    },
  }
}
