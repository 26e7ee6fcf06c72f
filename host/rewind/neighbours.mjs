// Sessions in one folder share their files, so any restore in one changes what all their docks must say.
/** @import { Restored } from 'dsh-turnback/engine' */
/** @import { Place } from '../types.js' */
/** @import { Effect, Needs, Transition } from './types.js' */
import { filesTold } from '../conversation/model-messages.mjs'
import * as machine from './machine.mjs'

/** None of its functions rejects. @param {Needs<'errors' | 'sessions' | 'workspaces' | 'records'>} parts */
export function createNeighbours({ errors, sessions, workspaces, records }) {
  /** @type {(sessionId: string, transition: Transition) => Promise<unknown>} */
  const change = (sessionId, transition) =>
    errors.attempt('rewind', () => records.apply(sessionId, transition), sessionId)

  /** @type {(place: Place, checkpoint: string, effect: Effect, owner?: string) => Promise<void>} */
  async function tell({ sessionId, root }, checkpoint, { undid = [], whole }, owner) {
    /** @param {string} other */
    async function tellOne(other) {
      const isTheirs = (await records.read(other)).trail?.restores.some(({ id }) => undid.includes(id))
      // Their later rewinds must know that their restore no longer stands.
      const shared = { from: sessionId, to: other, belowSeq: 0, also: [checkpoint] }
      if (isTheirs) await workspaces.at(root).inherit(shared)
      await records.apply(other, machine.restoredOtherwise(checkpoint, isTheirs ? { undid, whole } : {}))
    }
    const { origin, trail } = (await errors.attempt('rewind', () => records.read(sessionId), sessionId)) ?? {}
    const open = sessions.sharing(root).map((other) => other.sessionId)
    const related = [origin, owner, ...(trail?.restores.map(({ to }) => to.branch) ?? [])]
    for (const other of new Set([...open, ...related]))
      if (other && other !== sessionId) await errors.attempt('rewind', () => tellOne(other), other)
  }

  return {
    tell,
    /**
     * Follows a restore that was no rewind: an undo, a Take back, or the model's tool.
     * @type {(place: Place, restored: Restored) => Promise<void>}
     */
    async restored(place, restored) {
      const { checkpoint, outcome } = restored
      if (!checkpoint) return
      const { takenBack = {}, owner } = outcome ?? {}
      if (owner) await change(owner, machine.tell({ restored: filesTold(restored) }))
      await change(place.sessionId, machine.heardOf(restored))
      await tell(place, checkpoint, takenBack, owner)
    },
    /** Tells the model, and no dock in the folder still asks for it. @type {(place: Place, paths: string[]) => Promise<void>} */
    async recovered({ root, sessionId }, paths) {
      await change(sessionId, machine.tell({ restored: { paths } }))
      for (const { sessionId: other } of sessions.sharing(root)) {
        errors.withdraw((error) => error.code === 'RECOVERY_NEEDED' && error.sessionId === other)
        await change(other, machine.recovered)
      }
    },
  }
}
