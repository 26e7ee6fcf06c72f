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
import { watchWork } from './work.mjs'

/**
 * @param {Pick<Host, 'ctx' | 'settings' | 'sessions' | 'workspaces' | 'files' | 'rewinds' | 'unprotectedTurns' | 'events' | 'errors'>} parts
 * @returns {Capture}
 */
export function startCapture(parts) {
  const { ctx, sessions, workspaces, unprotectedTurns, errors } = parts
  const maintenance = createMaintenance(parts)
  const recorder = createRecorder(parts)
  const turns = watchTurns(parts, recorder, maintenance.runIfDue)
  const work = watchWork(parts, recorder, turns)
  watchCalls(parts, recorder, work)

  /** @param {Dsh} session */
  async function warmUp(session) {
    const root = isSubagent(session) ? undefined : sessions.scopeOf(session)?.root
    if (!root || workspaces.obstacle(root) || workspaces.isOpen(root)) return
    await workspaces.use(root, (workspace) => workspace.warmUp())
    // A headless run ends with its turn, and may have ended before its store was tidy.
    maintenance.runIfDue(root)
  }
  // DSH awaits what this listener returns, and opening a session must not wait for a snapshot.
  ctx.on('agent/created', (/** @type {Dsh} */ { agent }) => {
    warmUp(agent.session).catch((error) => errors.record('snapshot', error, agent.session.id))
  })

  return {
    settled: recorder.settled,
    work: work.unfinished,
    startedIn: work.startedIn,
    async close() {
      await Promise.all([recorder.close(), unprotectedTurns.saved()])
      await maintenance.finished()
    },
  }
}
