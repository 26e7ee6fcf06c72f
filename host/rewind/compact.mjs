// `/compact` would summarise the rewound turns, and its `command/run` event comes too late to stop that. So an agent
// with a pending rewind gets a command of the same name, which commits the rewind and then runs DSH's own.
/** @import { Dsh } from '../types.js' */
/** @import { Needs, SessionRecord } from './types.js' */
import { describe } from '../../words/refusal.mjs'
import { isSubagent } from '../sessions.mjs'
import { releaseWakeUps } from './inbox.mjs'
import { stateOf } from './machine.mjs'

/** @param {Needs<'ctx' | 'errors' | 'sessions' | 'records' | 'endings' | 'keepers'>} parts */
export function shadowCompact({ ctx, errors, sessions, records, endings, keepers }) {
  /** @type {Map<Dsh, Dsh>} The Cordis fibers of our commands, by agent. They hang on the agent, so they would outlive us. */
  const shadows = new Map()

  /** @type {(agent: Dsh, stock: Dsh, invocation: Dsh) => Promise<Dsh>} */
  async function compact(agent, stock, invocation) {
    const place = sessions.ownPlace(agent)
    // With arguments DSH only prints the usage.
    if (!place || invocation.rawInput.trim()) return stock.handler(invocation)
    try {
      await keepers.withKeeper(place, async (keeper, { pending }) => {
        if (pending) await agent.runMaintenance(() => endings.goOn(keeper, place, pending))
      })
    } catch (error) {
      const text = `Nothing was compacted, as a rewind is still pending. ${describe(error).message}`
      return { kind: 'error', text }
    }
    try {
      return await stock.handler(invocation)
    } finally {
      releaseWakeUps(agent, await records.read(place.sessionId))
    }
  }

  /** @type {(agent: Dsh, record: SessionRecord) => void} */
  function shadow(agent, record) {
    if (!agent || stateOf(record) === 'idle' || shadows.has(agent)) return
    const stock = ctx.get('commands')?.find(agent, 'compact')
    const handler = (/** @type {Dsh} */ invocation) => compact(agent, stock, invocation)
    const register = (/** @type {Dsh} */ inner) => void inner.commands.register({ ...stock, handler })
    shadows.set(agent, stock && agent.ctx.inject(['commands'], register))
  }

  /** @param {Dsh} agent */
  const meet = (agent) =>
    errors.attempt(
      'rewind',
      async () => isSubagent(agent.session) || shadow(agent, await records.read(agent.id)),
      agent.id,
    )

  records.onChange((sessionId, _, after) => shadow(ctx.agents.get(sessionId), after))
  ctx.on('agent/created', async (/** @type {Dsh} */ { agent }) => void (await meet(agent)))
  ctx.on('agent/disposed', (/** @type {Dsh} */ { agent }) => void shadows.delete(agent))
  for (const agent of ctx.agents.list()) meet(agent)

  return { close: () => Promise.allSettled([...shadows.values()].map((fiber) => fiber?.dispose())) }
}
