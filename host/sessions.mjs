/** @import { Dsh, Needs, Place, Sessions } from './types.js' */
import { realpathSync } from 'node:fs'
import { realpath } from 'node:fs/promises'
import { isAbsolute, relative, sep } from 'node:path'
import { refusal } from '../words/refusal.mjs'
import { waitFor } from './wait.mjs'

const ROOT_PATIENCE_MS = 2000

/** @param {Dsh} session */
export const isSubagent = (session) => session.header.origin === 'subagent'

/** @param {Place} place */
export const logOf = ({ session, storedLog }) => storedLog ?? session

/**
 * Whether `path` is `folder` or lies inside it.
 * @param {string} folder
 * @param {string} path
 */
export function contains(folder, path) {
  const way = relative(folder, path)
  return way.split(sep)[0] !== '..' && !isAbsolute(way)
}

/** @type {(one: string, other: string) => boolean} */
export const overlap = (one, other) => contains(one, other) || contains(other, one)

/**
 * @param {Needs<'ctx' | 'settings' | 'errors'>} parts
 * @returns {Sessions}
 */
export function createSessions({ ctx, settings, errors }) {
  /** @type {WeakMap<Dsh, { given: string, real: string }>} */
  const roots = new WeakMap()
  /** A subagent may outlive the subagent that started it. @type {WeakMap<Dsh, string>} */
  const topLevelIds = new WeakMap()

  /** @type {(session: Dsh) => string} */
  const givenRoot = (session) =>
    ctx.get('sandboxPolicy')?.resolve({ session }).workspaceRoot ?? session.header.cwd ?? process.cwd()

  /** @param {Dsh} session */
  async function learnRoot(session) {
    const given = givenRoot(session)
    const known = { given, real: given }
    roots.set(session, known)
    known.real = await realpath(given)
  }
  // DSH awaits these listeners one by one, and this is our first, so the others find the root without a disk access.
  ctx.on('agent/created', async (/** @type {Dsh} */ { agent }) => {
    if (!isSubagent(agent.session)) await waitFor(learnRoot(agent.session), ROOT_PATIENCE_MS)
  })

  /**
   * The folder that the session may write, with links resolved so that two spellings share one workspace.
   * It reads the disk only for a session that was open before the plugin was, or whose root has moved.
   * @param {Dsh} session
   */
  function rootOf(session) {
    const given = givenRoot(session)
    const known = roots.get(session)
    if (known && known.given === given) return known.real
    try {
      const real = realpathSync.native(given)
      roots.set(session, { given, real })
      return real
    } catch {
      // A folder that is missing or remote: opening its workspace says which.
      return given
    }
  }

  /**
   * @param {Dsh} session
   * @returns {string | undefined}
   */
  function topLevelId(session) {
    if (!isSubagent(session)) return session.id
    const parent = ctx.agents.get(session.header.parentSession)
    const id = topLevelIds.get(session) ?? (parent && topLevelId(parent.session))
    if (id) topLevelIds.set(session, id)
    return id
  }

  /** @type {(agent: Dsh) => Place} */
  const placeOfAgent = (agent) => ({
    sessionId: agent.session.id,
    session: agent.session,
    agent,
    root: rootOf(agent.session),
  })

  /** @type {Sessions['placeOf']} */
  function placeOf(session) {
    const id = topLevelId(session)
    const agent = id && ctx.agents.get(id)
    return agent ? placeOfAgent(agent) : undefined
  }

  return {
    placeOf,
    ownPlace(agent) {
      try {
        return settings().enabled && !isSubagent(agent.session) ? placeOf(agent.session) : undefined
      } catch (error) {
        errors.record('rewind', error, agent.id)
      }
    },
    async resolve(sessionId, { evenIfOff = false } = {}) {
      if (!evenIfOff && !settings().enabled)
        throw refusal('DISABLED', 'Turnback is switched off by its `enabled` setting')
      const agent =
        ctx.agents.get(sessionId) ?? (await ctx.get('sessionController')?.resolveAgent(sessionId))?.agent
      const place = agent && placeOf(agent.session)
      if (!place)
        throw refusal('NO_SESSION', `there is no session ${JSON.stringify(sessionId)} that can be opened`)
      return place
    },
    sharing: (root) =>
      /** @type {Dsh[]} */ (ctx.agents.list())
        .filter((agent) => !isSubagent(agent.session))
        .map(placeOfAgent)
        .filter((place) => overlap(place.root, root)),
    agentsOf: (sessionId) =>
      /** @type {Dsh[]} */ (ctx.agents.list())
        .filter((agent) => topLevelId(agent.session) === sessionId)
        .sort((one, other) => Number(isSubagent(one.session)) - Number(isSubagent(other.session))),
  }
}
