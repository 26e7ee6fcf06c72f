/**
 * Tells the engine when turns, tool calls and jobs begin and end, and delays a tool until the state before it is stored.
 * Nothing here may throw into DSH or leave a promise rejected: the first fails a turn, the second ends the process.
 */
/** @import { Capture, Dsh, Needs } from '../types.js' */
import { isSubagent } from '../sessions.mjs'
import { watchCalls } from './calls.mjs'
import { createRecorder } from './recorder.mjs'
import { watchTurns } from './turns.mjs'
import { watchWork } from './work.mjs'

/**
 * @param {Needs<'ctx' | 'settings' | 'events' | 'errors' | 'gate' | 'sessions' | 'workspaces' | 'unprotected'>} parts
 * @returns {Capture}
 */
export function startCapture({ ctx, settings, events, errors, gate, sessions, workspaces, unprotected }) {
  const recorder = createRecorder({ settings, events, errors, gate, workspaces, unprotected })
  const turns = watchTurns({ ctx, errors, gate, sessions, workspaces }, recorder)
  const work = watchWork({ ctx, errors, sessions }, recorder, turns)
  watchCalls({ ctx, errors }, recorder, work)

  /** @param {Dsh} session */
  async function warmUp(session) {
    const root = isSubagent(session) ? undefined : sessions.placeOf(session)?.root
    if (!root || workspaces.obstacle(root) || workspaces.isOpen(root)) return
    await workspaces.at(root).warmUp()
    // A headless run ends with its turn, and may have ended before its store was tidy.
    recorder.tidyIfDue(root)
  }
  // DSH awaits what this listener returns, and opening a session must not wait for a snapshot.
  ctx.on('agent/created', (/** @type {Dsh} */ { agent }) => {
    errors.attempt('snapshot', () => warmUp(agent.session), agent.session.id)
  })

  return {
    settled: recorder.settled,
    work: work.unfinished,
    startedIn: work.startedIn,
    close: recorder.close,
  }
}
