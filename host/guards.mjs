/** @import { Dsh, Needs, Place } from './types.js' */
/** @import { BusyAgent } from './wire.js' */
import { refusal } from '../words/refusal.mjs'
import { subagentLabel } from './conversation/compat.mjs'
import { isSubagent } from './sessions.mjs'
import { stopAll } from './wait.mjs'

const STOP_PATIENCE_MS = 15_000
/** A stopped subagent wakes its parent a moment later. */
const WAKE_UP_DELAY_MS = 50

/** Queued prompts stay, as they do with DSH's own Stop button. @param {Dsh} agent */
async function stop(agent) {
  agent.cancel({ kind: isSubagent(agent.session) ? 'parent' : 'user' }, { keepInbox: true })
  await agent.whenIdle()
}

/** @param {Needs<'ctx' | 'settings' | 'sessions' | 'capture'>} parts */
export function createGuards({ ctx, settings, sessions, capture }) {
  /** @param {Place} place */
  const runningAgents = (place) =>
    sessions.agentsOf(place.sessionId).filter((agent) => agent.status === 'running')

  /** @param {Place} place */
  function asBusy(place) {
    const { sessionId, session } = place
    const subagents = runningAgents(place)
      .filter((agent) => isSubagent(agent.session))
      .map((agent) => subagentLabel(agent) ?? agent.id)
    return { sessionId, title: titleOf(session), stoppable: true, ...(subagents.length > 0 && { subagents }) }
  }

  /** @type {(session: Place['session']) => string | undefined} */
  const titleOf = (session) => ctx.get('sessionTitle')?.get(session)?.title

  /** @param {BusyAgent[]} agents */
  function stillRunning(agents) {
    const names = agents.map(({ sessionId, title, stoppable }) => {
      const name = title ? `${JSON.stringify(title)} (${sessionId})` : sessionId
      return stoppable ? name : `${name}, in another DSH process`
    })
    return refusal('SESSION_RUNNING', `an agent is at work in this folder: ${names.join('; ')}`, { agents })
  }

  /** @param {Pick<Place, 'session'>} place */
  const isReadOnly = ({ session }) =>
    settings().respectSandboxPolicy && ctx.get('sandboxPolicy')?.resolve({ session }).mode === 'read-only'

  return {
    isReadOnly,
    /** Of the open sessions that share a folder, by id. @param {string} root */
    titlesIn: (root) =>
      Object.fromEntries(
        sessions.sharing(root).map(({ sessionId, session }) => [sessionId, { title: titleOf(session) }]),
      ),
    /** @param {Place} place */
    requireWritable(place) {
      if (isReadOnly(place)) throw refusal('READ_ONLY_SESSION', `session ${place.sessionId} is read-only`)
    },
    /**
     * SESSION_RUNNING if an agent is at work in the folder. Background jobs do not count.
     * @param {string} root
     * @param {string[]} elsewhere The sessions that the engine has seen at work in other processes.
     * @param {(agent: Dsh) => boolean} except Those that the caller is about to stop, or is itself.
     */
    requireQuiet(root, elsewhere, except = () => false) {
      const here = sessions
        .sharing(root)
        .filter((other) => !runningAgents(other).every((agent) => except(agent)))
      const busy = [...here.map(asBusy), ...elsewhere.map((sessionId) => ({ sessionId, stoppable: false }))]
      if (busy.length > 0) throw stillRunning(busy)
    },
    /**
     * Stops the turns and subagents of the other sessions in the folder, or of `only` that one, and waits for them.
     * @type {(place: Place, only?: string) => Promise<void>}
     */
    async stopOthers(place, only) {
      const targets = sessions
        .sharing(place.root)
        .filter(({ sessionId }) => (only ? sessionId === only : sessionId !== place.sessionId))
      const unknown = `no session ${JSON.stringify(only)} of this DSH process works in this folder`
      if (only && targets.length === 0) throw refusal('NO_SESSION', unknown)
      const next = () => targets.flatMap(runningAgents)
      await stopAll(next(), { next, stop, patienceMs: STOP_PATIENCE_MS, pauseMs: WAKE_UP_DELAY_MS })
      const busy = targets.filter((target) => runningAgents(target).length > 0)
      if (busy.length > 0) throw stillRunning(busy.map(asBusy))
      await Promise.all(targets.map(({ sessionId }) => capture.settled(sessionId)))
    },
  }
}
