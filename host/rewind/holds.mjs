// A pending rewind has a hold on the checkpoints that it needs, so that they do not expire.
/** @import { Dsh } from '../types.js' */
/** @import { Needs, Pending } from './types.js' */
import { listStores } from '../../engine/index.mjs'

/** @param {Pending} [pending] Without one, it releases the hold. */
export const holdFor = (pending) => ({ checkpoints: pending?.restores, fromTurn: pending?.turn })

/** @param {Needs<'ctx' | 'settings' | 'errors' | 'sessions' | 'workspaces' | 'records'>} parts */
export function keepHolds({ ctx, settings, errors, sessions, workspaces, records }) {
  /** @type {(root: string, session: string, pending?: Pending) => Promise<unknown>} */
  const hold = (root, session, pending) =>
    errors.attempt('rewind', () => workspaces.at(root).hold({ session, ...holdFor(pending) }), session)

  records.onChange((sessionId, { pending: previous, transaction }, { pending }) => {
    const moved = pending?.id !== previous?.id || pending?.restores.length !== previous?.restores.length
    // A restore records the hold itself.
    if (!moved || transaction?.restores || !(previous || pending?.withFiles || pending?.restores.length))
      return
    const agent = ctx.agents.get(sessionId)
    const place = agent && sessions.placeOf(agent.session)
    // Not awaited, since a rewind of the chat must not wait for the engine.
    if (place) hold(place.root, sessionId, pending)
  })

  /** @param {Dsh} persistence DSH announces no deletion of a session, so this looks for them. */
  async function releaseDeleted(persistence) {
    const deleted = new Set()
    for (const id of await records.allPending())
      if (!ctx.agents.get(id) && !(await persistence.stat(id))) deleted.add(id)
    if (deleted.size === 0) return
    for (const { root, holds } of await listStores({ dataDir: settings().dataDir }))
      for (const sessionId of holds) if (deleted.has(sessionId)) await hold(root, sessionId)
  }
  ctx.inject(['sessionPersistence'], (/** @type {Dsh} */ inner) => {
    if (settings().enabled) errors.attempt('rewind', () => releaseDeleted(inner.sessionPersistence))
  })
}
