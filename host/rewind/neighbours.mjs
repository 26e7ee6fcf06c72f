// Sessions in one folder share their files, so any restore in one changes what all their docks must say.
/** @import { Outcome } from 'dsh-turnback/engine' */
/** @import { Place } from '../types.js' */
/** @import { CheckpointData, Restored } from '../wire.js' */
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
      if (isTheirs) await workspaces.use(root, (workspace) => workspace.inherit(shared))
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
     * @type {(place: Place, restored: Restored, outcome?: Outcome) => Promise<void>}
     */
    async restored(place, { checkpoint, written, deleted }, outcome) {
      if (!checkpoint || !outcome) return
      const { undo } = /** @type {CheckpointData} */ (outcome.note)
      const isTakeBack = undo?.kind === 'restore' && !undo.exact
      const effect = isTakeBack ? { undid: [undo.id], whole: outcome.undid.includes(undo.id) } : {}
      const restored = filesTold(
        [...written, ...deleted],
        outcome.notable,
        outcome.warnings,
        outcome.rejected && checkpoint,
      )
      await change(place.sessionId, machine.tell({ restored }))
      // A turn that was run from the terminal has no model.
      const owner = /^terminal(-\d+)?$/.test(undo?.session ?? '') ? undefined : undo?.session
      if (owner) await change(owner, machine.tell({ restored }))
      await change(place.sessionId, machine.restoredOtherwise(checkpoint, effect))
      await tell(place, checkpoint, effect, owner)
    },
    /** Tells the model, and no dock in the folder still asks for it. @type {(place: Place, paths: string[]) => Promise<void>} */
    async recovered({ root, sessionId }, paths) {
      await change(sessionId, machine.tell({ restored: { paths } }))
      for (const other of sessions.sharing(root)) await change(other.sessionId, machine.recovered)
    },
  }
}
