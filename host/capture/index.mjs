/**
 * Tells the engine when turns, tool calls and jobs begin and end, and holds a tool until the state before it is stored.
 * Nothing here may throw into DSH or leave a promise rejected: the first fails a turn, the second ends the process.
 */
/** @import { Capture, Dsh, Host } from '../types.js' */
import { isSubagent } from '../sessions.mjs'
import { watchCalls } from './calls.mjs'
import { createMaintenance } from './maintenance.mjs'
import { createRecorder } from './recorder.mjs'
import { watchTurns } from './turns.mjs'
import { createUnprotectedTurns } from './unprotected.mjs'
import { watchWork } from './work.mjs'

/**
 * @param {Host} host
 * @returns {Capture}
 */
export function startCapture(host) {
  const unprotected = createUnprotectedTurns(host)
  const recorder = createRecorder(host, unprotected)
  const turns = watchTurns(host, recorder, createMaintenance(host))
  const work = watchWork(host, recorder, turns)
  watchCalls(host, recorder, work)

  /** @param {Dsh} session */
  async function warmUp(session) {
    const root = isSubagent(session) ? undefined : host.sessions.scopeOf(session)?.root
    if (!root || host.workspaces.obstacle(root) || host.workspaces.isOpen(root)) return
    await host.workspaces.use(root, (workspace) => workspace.warmUp())
  }
  // DSH awaits what this listener returns, and opening a session must not wait for a snapshot.
  host.ctx.on('agent/created', (/** @type {Dsh} */ { agent }) => {
    warmUp(agent.session).catch((error) => host.errors.record('snapshot', error, agent.session.id))
  })

  return {
    settled: recorder.settled,
    unrecorded: unprotected.of,
    work: work.unfinished,
    startedIn: work.startedIn,
    async close() {
      await Promise.all([recorder.close(), unprotected.saved()])
    },
  }
}
