/** @import { Dsh, Guards, Host, Scope } from './types.js' */
/** @import { BusyAgent } from './wire.js' */
import { setTimeout as sleep } from 'node:timers/promises'
import { subagentLabel } from './conversation/compat.mjs'
import { refusal } from './errors.mjs'
import { isSubagent } from './sessions.mjs'
import { waitFor } from './wait.mjs'

const STOP_PATIENCE_MS = 15_000
/** A stopped subagent wakes its parent a moment later. */
const WAKE_UP_DELAY_MS = 50

/**
 * @param {Host} host
 * @returns {Guards}
 */
export function createGuards(host) {
  const { ctx } = host

  /** @param {Scope} scope */
  const runningAgents = (scope) =>
    host.sessions.agentsOf(scope.sessionId).filter((agent) => agent.status === 'running')

  /** @param {Scope} scope */
  function asBusy(scope) {
    const { sessionId, session } = scope
    const title = ctx.get('sessionTitle')?.get(session)?.title
    const subagents = runningAgents(scope)
      .filter((agent) => isSubagent(agent.session))
      .map((agent) => subagentLabel(agent) ?? agent.id)
    return { sessionId, ...(title && { title }), stoppable: true, ...(subagents.length > 0 && { subagents }) }
  }

  /** @param {BusyAgent[]} agents */
  function stillRunning(agents) {
    const names = agents.map(({ sessionId, title, stoppable }) => {
      const name = title ? `${JSON.stringify(title)} (${sessionId})` : sessionId
      return stoppable ? name : `${name}, in another DSH process`
    })
    return refusal('SESSION_RUNNING', `an agent is at work in this folder: ${names.join('; ')}`, { agents })
  }

  /** @type {Guards['isReadOnly']} */
  const isReadOnly = ({ session }) =>
    host.settings().respectSandboxPolicy &&
    ctx.get('sandboxPolicy')?.resolve({ session }).mode === 'read-only'

  return {
    isReadOnly,
    requireWritable(scope) {
      if (isReadOnly(scope)) throw refusal('READ_ONLY_SESSION', `session ${scope.sessionId} is read-only`)
    },
    async requireRecovered({ root }) {
      const { interrupted } = await host.workspaces.use(root, (workspace) => workspace.status())
      if (interrupted)
        throw refusal('RECOVERY_NEEDED', 'an earlier restore was interrupted. Run recover first.')
    },
    async requireQuiet(scope, except = () => false) {
      const elsewhere = await host.workspaces.use(scope.root, (workspace) => workspace.activity())
      const here = host.sessions
        .sharing(scope.root)
        .filter((other) => !runningAgents(other).every((agent) => except(agent)))
      const busy = [
        ...here.map(asBusy),
        ...[...new Set(elsewhere.map(({ session }) => session))].map((sessionId) => ({
          sessionId,
          stoppable: false,
        })),
      ]
      if (busy.length > 0) throw stillRunning(busy)
    },
    async stopOthers(scope, only) {
      const targets = host.sessions
        .sharing(scope.root)
        .filter(({ sessionId }) => (only ? sessionId === only : sessionId !== scope.sessionId))
      if (only && targets.length === 0) {
        throw refusal(
          'NO_SESSION',
          `no session ${JSON.stringify(only)} of this DSH process works in this folder`,
        )
      }
      const deadline = Date.now() + STOP_PATIENCE_MS
      for (
        let running = targets.flatMap(runningAgents);
        running.length > 0;
        running = targets.flatMap(runningAgents)
      ) {
        if (Date.now() > deadline)
          throw stillRunning(targets.filter((target) => runningAgents(target).length).map(asBusy))
        // Queued prompts stay, as they do with DSH's own Stop button.
        for (const agent of running)
          agent.cancel({ kind: isSubagent(agent.session) ? 'parent' : 'user' }, { keepInbox: true })
        await waitFor(
          Promise.all(running.map((/** @type {Dsh} */ agent) => agent.whenIdle())),
          deadline - Date.now(),
        )
        await sleep(WAKE_UP_DELAY_MS)
      }
      await Promise.all(targets.map(({ sessionId }) => host.capture.settled(sessionId)))
    },
  }
}
