// `/compact` would summarise the rewound turns, and its `command/run` event comes too late to stop that. So an agent
// with a pending rewind gets a command of the same name, which commits the rewind and then runs DSH's own.
/** @import { Dsh } from '../types.js' */
/** @import { Rewinder } from './types.js' */
import { describe } from '../errors.mjs'
import { commit, letGo } from './ending.mjs'
import { releaseWakeUps } from './outbox.mjs'
import { withKeeper } from './pending.mjs'
import { ownScope } from './steps.mjs'

/**
 * @param {Rewinder} rewinder
 * @param {Dsh} agent
 * @returns {Dsh} The Cordis fiber that holds the command, if the agent has a `/compact`.
 */
export function shadowCompact(rewinder, agent) {
  const stock = rewinder.host.ctx.get('commands')?.find(agent, 'compact')
  if (!stock) return undefined

  /** @param {Dsh} invocation */
  async function handler(invocation) {
    const scope = ownScope(rewinder, agent)
    // With arguments DSH only prints the usage.
    if (!scope || invocation.rawInput.trim()) return stock.handler(invocation)
    try {
      await withKeeper(rewinder, scope, async (keeper, { pending }) => {
        if (!pending) return
        if (pending.fork && pending.fork !== scope.sessionId) await letGo(rewinder, keeper, pending)
        else await agent.runMaintenance(() => commit(rewinder, keeper, scope, pending))
      })
    } catch (error) {
      return {
        kind: 'error',
        text: `Nothing was compacted, as a rewind is still pending. ${describe(error).message}`,
      }
    }
    try {
      return await stock.handler(invocation)
    } finally {
      await releaseWakeUps(rewinder, scope)
    }
  }

  return agent.ctx.inject(
    ['commands'],
    (/** @type {Dsh} */ ctx) => void ctx.commands.register({ ...stock, handler }),
  )
}
