// Rewinding a session's conversation with its files. A rewind is *pending* until the user's next prompt or `/compact`
// commits it: till then it is only a record of ours, and the session's messages are untouched.
/** @import { FileList } from '../conversation/model-messages.mjs' */
/** @import { Dsh, Place } from '../types.js' */
/** @import { Effect, Needs } from './types.js' */
import { cutsProjection } from '../conversation/projection.mjs'
import { logOf } from '../sessions.mjs'
import { rewindOperations } from './answers.mjs'
import { createApplier } from './apply.mjs'
import { followBranches } from './branches.mjs'
import { shadowCompact } from './compact.mjs'
import { createDryRuns } from './dry-runs.mjs'
import { createEndings } from './ending.mjs'
import { createForks } from './forks.mjs'
import { keepHolds } from './holds.mjs'
import { createKeepers } from './keeper.mjs'
import * as machine from './machine.mjs'
import { createNeighbours } from './neighbours.mjs'
import { createPerformer } from './perform.mjs'
import { createPlanner, filesBefore } from './plan.mjs'
import { createRecords } from './records.mjs'
import { watchSteps } from './steps.mjs'
import { createStopper } from './stop.mjs'
import { createTransactions } from './transactions.mjs'

/**
 * Builds each part of it from those before.
 * @param {Needs<'ctx' | 'settings' | 'events' | 'errors' | 'gate' | 'sessions' | 'workspaces' | 'capture' | 'guards' | 'files'>} parts
 */
export function createRewinds(parts) {
  const { ctx, settings, events, errors, gate, sessions, workspaces, capture, guards, files } = parts
  const records = createRecords({ ctx, settings, errors })
  const forks = createForks({ ctx, errors, sessions, workspaces, records })
  const neighbours = createNeighbours({ errors, sessions, workspaces, records })
  const transactions = createTransactions({ ctx, errors, workspaces, files, records, forks, neighbours })
  const endings = createEndings({ ctx, errors, files, records, forks, transactions })
  const keepers = createKeepers({ ctx, sessions, records, transactions, endings })
  const planner = createPlanner({ ctx, settings, capture, files })
  const dryRuns = createDryRuns({ settings, files })
  const stopper = createStopper({ ctx, sessions, capture })
  const applier = createApplier({ ctx, capture, files, records, forks, transactions })
  const performer = createPerformer({
    events,
    sessions,
    capture,
    guards,
    keepers,
    planner,
    dryRuns,
    stopper,
    applier,
  })
  keepHolds({ ctx, settings, errors, sessions, workspaces, records })
  watchSteps({ ctx, errors, gate, sessions, workspaces, capture, records, endings, keepers, performer })
  followBranches({ ctx, errors, sessions, records, forks, keepers })
  const shadows = shadowCompact({ ctx, errors, sessions, records, endings, keepers })

  records.onChange((sessionId, _, { pending }) => {
    for (const id of [sessionId, pending?.fork]) if (id) events.changed(id)
  })
  ctx.on('agent/disposed', (/** @type {Dsh} */ { agent }) => void records.forget(agent.id))
  ctx.inject(['sessionProjections'], (/** @type {Dsh} */ inner) => {
    errors.attempt('rewind', () => inner.sessionProjections.register(cutsProjection))
  })

  return {
    operations: rewindOperations({ ctx, settings, sessions, records, keepers, planner, performer }),

    /**
     * Follows a restore that was no rewind, for the model and the docks: an undo, a Take back, or the model's tool.
     * @type {(place: Place, checkpoint: string, restored: FileList, effect: Effect) => Promise<unknown>}
     */
    filesRestored(place, checkpoint, restored, effect) {
      async function follow() {
        await records.apply(place.sessionId, machine.tell({ restored }))
        await records.apply(place.sessionId, machine.restoredOtherwise(checkpoint, effect))
        await neighbours.tell(place, checkpoint, effect)
      }
      return errors.attempt('rewind', follow, place.sessionId)
    },

    /** Tells the model, and no dock in the folder still asks for it. @type {(place: Place, paths: string[]) => Promise<unknown>} */
    recovered({ root, sessionId }, paths) {
      async function follow() {
        await records.apply(sessionId, machine.tell({ restored: { paths } }))
        for (const other of sessions.sharing(root)) await records.apply(other.sessionId, machine.recovered)
      }
      return errors.attempt('rewind', follow, sessionId)
    },

    /** @type {(place: Place, turn: number) => Promise<import('../types.js').PreviewRequest>} */
    filesBefore: async (place, turn) => filesBefore(logOf(place), await records.read(place.sessionId), turn),

    /** Lets running operations end, and finishes writing. Await it before closing the workspaces. */
    async close() {
      await shadows.close()
      await keepers.drain()
      await records.drain()
    },
  }
}
