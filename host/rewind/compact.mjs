// `/compact` would summarise the rewound turns, and its `command/run` event comes too late to stop that. So an agent
// with a pending rewind gets a command of the same name, which commits the rewind and then runs DSH's own.
/** @import { Dsh, Host } from '../types.js' */
/** @import { Endings } from './ending.mjs' */
/** @import { Keepers } from './keeper.mjs' */
/** @import { Records } from './records.mjs' */
import { describe } from '../errors.mjs'
import { releaseWakeUps } from './inbox.mjs'
import { ownScope } from './steps.mjs'

/**
 * Gives the Cordis fiber that holds the command, if the agent has a `/compact`.
 * @type {(host: Host, records: Records, keepers: Keepers, endings: Endings, agent: Dsh) => Dsh}
 */
export function shadowCompact(host, records, { withKeeper }, endings, agent) {
  const stock = host.ctx.get('commands')?.find(agent, 'compact')
  if (!stock) return undefined

  /** @param {Dsh} invocation */
  async function handler(invocation) {
    const scope = ownScope(host, agent)
    // With arguments DSH only prints the usage.
    if (!scope || invocation.rawInput.trim()) return stock.handler(invocation)
    try {
      await withKeeper(scope, async (keeper, { pending }) => {
        if (pending) await agent.runMaintenance(() => endings.goOn(keeper, scope, pending))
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
      releaseWakeUps(agent, await records.read(scope.sessionId))
    }
  }

  return agent.ctx.inject(
    ['commands'],
    (/** @type {Dsh} */ ctx) => void ctx.commands.register({ ...stock, handler }),
  )
}
