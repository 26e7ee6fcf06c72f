// To-dos, goal, plan mode and working directory live in the log but outside the messages, so a cut leaves them be.
/** @import { Dsh, Needs } from '../types.js' */
import { isDeepStrictEqual } from 'node:util'
import { refusal } from '../../words/refusal.mjs'
import { appendRehearsed, eventsOf, serviceFor } from './compat.mjs'

/**
 * @param {Dsh} session
 * @param {number} length How much of the log counts.
 */
function stateAt(session, length) {
  /** @type {{ todos: Dsh[], goal?: Dsh, planning: boolean, cwd?: string }} */
  const state = { todos: [], planning: false, cwd: session.header.cwd }
  for (const { type, data } of eventsOf(session).slice(0, length)) {
    if (type === 'turn/start') state.todos = []
    else if (type === 'todo/write') state.todos = data.todos
    else if (type === 'goal/change') state.goal = data.goal
    else if (type === 'plan/mode') state.planning = data.active
    else if (type === 'working-directory/change') state.cwd = data.cwd
  }
  return state
}

/** @type {(session: Dsh, todos: Dsh[]) => void} */
function setTodos(session, todos) {
  const refused = appendRehearsed(session, [{ type: 'todo/write', data: { todos } }])
  if (refused) throw refusal('CONVERSATION_UNAVAILABLE', `The to-dos were not put back: ${refused}.`)
}

/** @param {Dsh} goal */
const gist = (goal) => goal && [goal.objective, goal.phase, goal.maxGoalRounds]

/**
 * Leaves the goal disarmed, so that it starts no turn by itself.
 * @param {Dsh} goals
 * @param {Dsh} agent
 * @param {Dsh} wanted
 */
function setGoal(goals, agent, wanted) {
  const current = goals.get(agent)
  if (isDeepStrictEqual(gist(current), gist(wanted))) return
  if (current) goals.clear(agent, current)
  if (!wanted) return
  const created = goals.create(agent, { objective: wanted.objective, maxGoalRounds: wanted.maxGoalRounds })
  goals.disarm(agent)
  if (wanted.phase === 'paused') goals.pause(agent, created)
  else if (wanted.phase === 'complete') goals.complete(agent, created)
  else if (wanted.phase === 'blocked') goals.block(agent, created, wanted.blockedReason)
}

/**
 * Puts all four back to what they were when the log had `length` events. One that fails, such as a folder that is
 * gone, is recorded and does not stop the others.
 * @param {Needs<'ctx' | 'errors'>} parts
 * @param {Dsh} agent
 * @param {number} length
 */
export async function returnAgentState({ ctx, errors }, agent, length) {
  const { session, inbox } = agent
  const wanted = stateAt(session, length)
  const current = stateAt(session, session.seq)
  /** @type {[boolean, () => unknown][]} */
  const steps = [
    [!isDeepStrictEqual(wanted.todos, current.todos), () => setTodos(session, wanted.todos)],
    [wanted.goal !== current.goal, () => setGoal(serviceFor(ctx, agent, 'goals'), agent, wanted.goal)],
    // Always: a switch made during the stopped turn may be waiting, unlogged, for the next step.
    [true, () => serviceFor(ctx, agent, 'planMode')?.set(agent, wanted.planning)],
    [wanted.cwd !== current.cwd, () => serviceFor(ctx, agent, 'workingDirectory').set(agent, wanted.cwd)],
  ]
  const waiting = new Set(inbox.nextStep.map((/** @type {Dsh} */ message) => message.id))
  for (const [needed, step] of steps) if (needed) await errors.attempt('rewind', step, session.id)
  // DSH announces each switch to the model, which will not remember the state that was left.
  for (const { id, source } of inbox.nextStep) {
    if (!waiting.has(id) && ['plan-mode', 'working-directory'].includes(source.kind)) inbox.remove(id)
  }
}
