// Sessions in one folder share their files, so a restore in one changes what the others' docks must say.
/** @import { Place } from '../types.js' */
/** @import { Effect, Needs } from './types.js' */
import * as machine from './machine.mjs'

/** @param {Needs<'errors' | 'sessions' | 'workspaces' | 'records'>} parts */
export const createNeighbours = ({ errors, sessions, workspaces, records }) => ({
  /** @type {(place: Place, checkpoint: string, effect: Effect) => Promise<void>} */
  async tell({ sessionId, root }, checkpoint, { undid = [], whole }) {
    /** @param {string} other */
    async function tellOne(other) {
      const isTheirs = (await records.read(other)).trail?.restores.some(({ id }) => undid.includes(id))
      // Their later rewinds must know that their restore no longer stands.
      const shared = { from: sessionId, to: other, belowSeq: 0, also: [checkpoint] }
      if (isTheirs) await workspaces.use(root, (workspace) => workspace.inherit(shared))
      await records.apply(other, machine.restoredOtherwise(checkpoint, isTheirs ? { undid, whole } : {}))
    }
    const { origin, trail } = await records.read(sessionId)
    const open = sessions.sharing(root).map((other) => other.sessionId)
    const related = [origin, ...(trail?.restores.map(({ to }) => to.branch) ?? [])]
    for (const other of new Set([...open, ...related]))
      if (other && other !== sessionId) await errors.attempt('rewind', () => tellOne(other), other)
  },
})
