// Everything about a conversation that depends on DSH's version.
/** @import { Dsh } from '../types.js' */

import { describe } from '../../words/refusal.mjs'
import { isSubagent } from '../sessions.mjs'

const KNOWN_LOG_FORMAT = 4
const CATALOG_PACKAGE = '@deepseek-ai/dsh-session-format-catalog'

/** @type {Dsh} */
const catalog = await import(CATALOG_PACKAGE).then(
  (module) => module.sessionFormatCatalog,
  () => undefined,
)

/** @typedef {{ type: string, data: unknown, surfaceOp?: unknown, sourceEventSeqs?: number[] }} Draft */

/**
 * @param {Dsh} session
 * @returns {readonly Dsh[]}
 */
export const eventsOf = (session) => session.snapshotEvents()

/**
 * Why nothing may be appended to this log, if so.
 * @param {Dsh} session
 */
export function unknownFormat(session) {
  if (!catalog) return 'this DSH has no session loader to rehearse a cut on'
  const { version } = session.header
  return version === KNOWN_LOG_FORMAT ? undefined : `the session's log has format ${version}`
}

/**
 * Why DSH would not reopen the session with these events added, if so. `session.append` checks far less than the
 * loader, and a log that the loader refuses is lost for good.
 * @param {Dsh} session
 * @param {Draft[]} drafts
 */
export function rehearse(session, drafts) {
  const unknown = unknownFormat(session)
  if (unknown) return unknown
  const events = eventsOf(session)
  const added = drafts.map((draft, index) => ({ ...draft, seq: events.length + index, time: Date.now() }))
  try {
    const header = { ...session.header, delegationDepth: session.header.delegationDepth ?? 0 }
    const copy = catalog.createRestore(catalog.encodeCurrentHeader(header, session.inheritedEventCount), {
      validation: 'current',
      recovery: 'strict',
    })
    for (const event of [...events, ...added]) copy.decodeRow(catalog.encodeCurrentEvent(event))
    copy.finish()
    return undefined
  } catch (error) {
    return `DSH's loader refuses the change: ${describe(error).message}`
  }
}

/**
 * Appends the events with nothing in between, or returns why not.
 * @param {Dsh} session
 * @param {Draft[]} drafts
 */
export function appendRehearsed(session, drafts) {
  const refused = drafts.length > 0 ? rehearse(session, drafts) : undefined
  if (refused) return refused
  try {
    for (const { type, data, ...placement } of drafts) session.append(type, data, placement)
    return undefined
  } catch (error) {
    return describe(error).message
  }
}

/**
 * Newer DSH logs changes to the system prompt as deltas, which it does not send again after a cut.
 * @param {Dsh} event
 */
export const isPromptDelta = (event) =>
  event.type === 'system/message' && event.data.message.source?.sections !== undefined

/**
 * Newer DSH deletes a session's worktree when the session is archived.
 * @param {Dsh} session
 */
export const madeWorktree = (session) =>
  eventsOf(session).some(
    ({ type, data }) =>
      type === 'workspace-root/change' ||
      (type === 'working-directory/change' && /[\\/]worktrees[\\/]/.test(data.cwd)) ||
      (type === 'tool/call' && data.name === 'create_worktree'),
  )

/**
 * Tells a fork by its last inherited event, as newer DSH does not record the parent.
 * @param {readonly Dsh[]} events
 * @param {number} seq
 */
export const forkPoint = (events, seq) => `${seq} ${events[seq]?.type} ${events[seq]?.time}`

/**
 * The ids of the sessions that a new fork may have been made from.
 * @param {Dsh} ctx
 * @param {Dsh} child
 * @returns {string[]}
 */
export function possibleParents(ctx, child) {
  if (child.header.parentSession) return [child.header.parentSession]
  const seq = child.inheritedEventCount - 1
  const point = forkPoint(eventsOf(child), seq)
  /** @type {Dsh[]} */
  const agents = ctx.get('agents').list()
  const others = agents.map(({ session }) => session).filter((other) => other !== child && !isSubagent(other))
  return others.filter((other) => forkPoint(eventsOf(other), seq) === point).map(({ id }) => id)
}

/**
 * A service that a profile may lack, or may mount for each agent preset.
 * @param {Dsh} ctx
 * @param {Dsh} agent
 * @param {string} name
 */
export const serviceFor = (ctx, agent, name) =>
  ctx.get('agentPresets')?.serviceFor(agent, name) ?? ctx.get(name)

/**
 * Stops a subagent. Newer DSH has no call that also releases it, and does that itself once it is idle.
 * @type {(ctx: Dsh, id: string, parentId: string) => Promise<void>}
 */
export async function releaseSubagent(ctx, id, parentId) {
  const [agent, parent] = [ctx.agents.get(id), ctx.agents.get(parentId)]
  agent?.cancel({ kind: 'parent' })
  if (parent) await ctx.get('subagents')?.drainChildren?.(parent, [id])
  await agent?.whenIdle()
}

/** @type {(agent: Dsh) => string | undefined} The description that a subagent was started with. */
export const subagentLabel = ({ session }) =>
  eventsOf(session).findLast(({ type }) => type === 'subagent/descriptor')?.data.label
