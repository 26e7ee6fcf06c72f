/** @import { Capture, Dsh, Needs } from '../types.js' */
/** @import { Call, Span, Turn } from './types.js' */
import { isSubagent } from '../sessions.mjs'
import { processesOf } from './tool-kinds.mjs'

const REMEMBERED = 10_000
/** Jobs that only run agents, whose calls are captured one by one. */
const DELEGATING_JOBS = new Set(['workflow', 'subagent'])

/** @typedef {ReturnType<typeof watchWork>} Work */
/** @typedef {{ id: string, kind: string, label: string, owner: string, turn: Turn, span?: Span }} Job */

/**
 * Knows which top-level turn each subagent and background job works for, however long they outlive it.
 * @param {Needs<'ctx' | 'sessions' | 'errors'>} parts
 * @param {import('./recorder.mjs').Recorder} recorder
 * @param {import('./turns.mjs').Turns} turns
 */
export function watchWork({ ctx, sessions, errors }, recorder, turns) {
  /** By job id or subagent session id, oldest first. @type {Map<string, Turn>} */
  const origins = new Map()
  /** @type {Map<string, Job>} */
  const jobs = new Map()
  /** Kept by `watchCalls`. @type {Set<Call>} */
  const calls = new Set()
  /** Subagents that run outside DSH, by run id. @type {Map<string, Span>} */
  const external = new Map()

  /** @type {(id: string, turn: Turn | undefined) => void} */
  function assign(id, turn) {
    if (!turn) return
    origins.delete(id)
    origins.set(id, turn)
    if (origins.size > REMEMBERED) origins.delete(origins.keys().next().value ?? id)
  }

  /** @param {string} sessionId */
  const isCalling = (sessionId) => [...calls].some(({ exec }) => exec.agent.session.id === sessionId)

  /** @param {Dsh} session */
  const turnOf = (session) => (isSubagent(session) && origins.get(session.id)) || turns.current(session)

  /** @param {Dsh} child a new session */
  function noteSubagent(child) {
    const parentId = child.header.parentSession
    const parent = isSubagent(child) && ctx.agents.get(parentId)
    if (!parent || origins.has(child.id)) return
    // A workflow in the background starts its agents while the parent is idle, or in a later turn.
    const workflow = [...jobs.values()].findLast(
      ({ owner, kind }) => owner === parentId && kind === 'workflow',
    )
    assign(child.id, workflow && !isCalling(parentId) ? workflow.turn : turnOf(parent.session))
    // Settles its top-level session while every agent between them is alive.
    sessions.placeOf(child)
  }

  /**
   * Every shell command is a job. It needs a span of its own only once it outlives the call that started it.
   * @param {string} owner
   */
  function watchJobsOf(owner) {
    if (isCalling(owner)) return
    for (const job of jobs.values()) {
      if (job.owner !== owner || DELEGATING_JOBS.has(job.kind)) continue
      const { id, kind: tool, label: summary, turn } = job
      job.span ??= recorder.open(turn, {
        id,
        tool,
        kind: 'job',
        summary,
        processes: processesOf(tool, owner),
      })
    }
  }

  /** @param {Dsh} event */
  function noteJob({ type, job }) {
    if (type === 'settled') {
      jobs.get(job.id)?.span?.close()
      jobs.delete(job.id)
    } else if (type === 'registered') {
      const owner = job.owner && ctx.agents.get(job.owner)
      const turn = owner && turnOf(owner.session)
      if (!turn) return
      assign(job.id, turn)
      jobs.set(job.id, { id: job.id, kind: job.kind, label: job.label, owner: job.owner, turn })
      watchJobsOf(job.owner)
    }
  }

  /**
   * An agent in another program writes without any call that we could see, as a job does.
   * @param {Dsh} run
   */
  function noteRun({ runId, provider, local }) {
    const caller = local === false && [...calls].at(-1)
    const turn = caller && turnOf(caller.exec.agent.session)
    if (turn) external.set(runId, recorder.open(turn, { id: runId, tool: provider, kind: 'job' }))
  }

  /**
   * A subagent that is given more to do works for the sender's turn from then on. The delivery tells who that is, since
   * the way `send_message` names its recipient differs between versions of DSH.
   * @param {Dsh} recipient a session
   * @param {Dsh} event
   */
  function noteDelivery(recipient, { type, data }) {
    if (type !== 'agent/inbox/spliced' || !isSubagent(recipient)) return
    const sending = [...calls].filter(({ exec }) => exec.name === 'send_message')
    for (const { source } of data.inserted ?? []) {
      const senderId = source?.senderSessionId ?? recipient.header.parentSession
      const sender = sending.map(({ exec }) => exec.agent.session).find(({ id }) => id === senderId)
      if (sender && sender.header.parentSession !== recipient.id) assign(recipient.id, turnOf(sender))
    }
  }

  /** @param {Dsh} run */
  function noteRunEnded({ runId }) {
    external.get(runId)?.close()
    external.delete(runId)
  }

  /** @type {(listener: (one: Dsh, other: Dsh) => unknown) => (one: Dsh, other: Dsh) => void} */
  const safely = (listener) => (one, other) => void errors.attempt('snapshot', () => listener(one, other))
  /** @param {Dsh} inner */
  const followJobs = (inner) => inner.jobs.events.subscribe({ owners: 'all' }, safely(noteJob))

  ctx.on('session/created', safely(noteSubagent))
  ctx.on('session/event', safely(noteDelivery))
  ctx.on('subagent/start', safely(noteRun))
  ctx.on('subagent/end', safely(noteRunEnded))
  ctx.inject(['jobs'], safely(followJobs))

  return {
    turnOf,
    calls,
    watchJobsOf,

    /** @type {Capture['startedIn']} */
    startedIn(sessionId, id) {
      const turn = origins.get(id)
      return turn?.place.sessionId === sessionId ? turn.number : undefined
    },

    /** @type {Capture['work']} */
    unfinished(sessionId) {
      const ownJobs = [...jobs.values()]
        .filter(({ turn }) => turn.place.sessionId === sessionId)
        .map(({ id, owner, turn }) => ({ kind: /** @type {const} */ ('job'), id, owner, turn: turn.number }))
      const subagents = sessions.agentsOf(sessionId).flatMap(({ session, status }) => {
        const turn = isSubagent(session) && status === 'running' && turnOf(session)
        if (!turn) return []
        const owner = session.header.parentSession
        return [{ kind: /** @type {const} */ ('subagent'), id: session.id, owner, turn: turn.number }]
      })
      return [...ownJobs, ...subagents]
    },
  }
}
