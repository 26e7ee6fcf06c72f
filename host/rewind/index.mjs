// Rewinding a session's conversation with its files. A rewind is *pending* until the user's next prompt or `/compact`
// commits it: till then it is only a record of ours, and the session's messages are untouched.
/** @import { Dsh, Place } from '../types.js' */
/** @import { Needs } from './types.js' */
import { cutsProjection } from '../conversation/projection.mjs'
import { onCode } from '../errors.mjs'
import { logOf } from '../sessions.mjs'
import { followTerminal } from '../terminal/follower.mjs'
import { rewindOperations } from './answers.mjs'
import { createApplier } from './apply.mjs'
import { followBranches } from './branches.mjs'
import { shadowCompact } from './compact.mjs'
import { createDryRuns } from './dry-runs.mjs'
import { createEndings } from './ending.mjs'
import { createForks } from './forks.mjs'
import { keepHolds } from './holds.mjs'
import { createKeepers } from './keeper.mjs'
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
  const common = { ctx, errors, sessions, workspaces }
  const records = createRecords({ ctx, settings, events, errors })
  const forks = createForks({ ...common, records })
  const neighbours = createNeighbours({ errors, sessions, workspaces, records })
  const transactions = createTransactions({ ctx, errors, workspaces, files, records, forks, neighbours })
  const endings = createEndings({ ctx, errors, files, records, forks, transactions })
  const keepers = createKeepers({ ctx, sessions, records, transactions, endings })
  const planner = createPlanner({ ctx, settings, workspaces, capture, files })
  const dryRuns = createDryRuns({ settings, files })
  const stopper = createStopper({ ctx, sessions, capture, guards, records })
  const applier = createApplier({ ctx, files, records, forks, transactions, stopper })
  const performer = createPerformer({ events, sessions, keepers, planner, dryRuns, stopper, applier })
  keepHolds({ ...common, settings, records })
  const terminal = followTerminal({ ...common, settings, events, files, records, neighbours })
  watchSteps({ ...common, settings, gate, capture, records, endings, keepers, performer, terminal })
  followBranches({ ctx, errors, sessions, records, forks, keepers })
  const shadows = shadowCompact({ ctx, errors, sessions, records, endings, keepers })

  ctx.inject(['sessionProjections'], (/** @type {Dsh} */ inner) => {
    errors.attempt('rewind', () => inner.sessionProjections.register(cutsProjection))
  })

  return {
    operations: rewindOperations({ ctx, settings, sessions, records, keepers, planner, performer }),
    /**
     * A fork's dry run is planned for the session that keeps its rewind, so its token may be that one's.
     * @type {<T>(place: Place, read: (owner: Place) => Promise<T>) => Promise<T>}
     */
    withToken: (place, read) =>
      read(place).catch(onCode('PREVIEW_EXPIRED', () => keepers.keeperOf(place).then(read))),

    filesRestored: neighbours.restored,
    recovered: neighbours.recovered,
    /** @type {(place: Place, turn: number) => Promise<import('../types.js').PreviewRequest>} */
    filesBefore: async (place, turn) => filesBefore(logOf(place), await records.read(place.sessionId), turn),

    /** Lets running operations end, and finishes writing. Await it before closing the workspaces. */
    async close() {
      await shadows.close()
      for (const part of [terminal, keepers, records]) await part.drain()
    },
  }
}
