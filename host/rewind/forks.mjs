// A fork's beginning and end: it takes over its parent's cuts and checkpoints, and is archived once nothing shows it.
/** @import { Place } from '../types.js' */
/** @import { Needs, Plan } from './types.js' */
import { madeWorktree } from '../conversation/compat.mjs'
import { createFork, repeatCuts } from '../conversation/fork.mjs'
import { lastTurnOf } from '../conversation/history.mjs'

/** @param {Needs<'ctx' | 'errors' | 'sessions' | 'workspaces' | 'records'>} parts */
export function createForks({ ctx, errors, sessions, workspaces, records }) {
  /** Unless that would cost something: DSH refuses while it has reminders, jobs or subagents. @param {string} sessionId */
  async function archive(sessionId) {
    try {
      const { session } = await sessions.resolve(sessionId)
      if (!madeWorktree(session)) await ctx.get('workspaceRegistry')?.archiveSession(sessionId)
    } catch (error) {
      if (Object(error).name !== 'WorkspaceActiveSessionError') errors.record('archive', error, sessionId)
    }
  }

  /**
   * The engine works in the order of its calls, so the fork need not wait for it.
   * @type {(parent: Place, child: Place, length: number, restores?: string[]) => Promise<void>}
   */
  async function shareCheckpoints({ session, sessionId: from, root }, child, length, restores) {
    // A fork with every turn also gets the restores made since the last one.
    const belowSeq = lastTurnOf(child.session) === lastTurnOf(session) ? session.seq + 1 : length
    const { foreignRestores: guests } = await records.read(from)
    const request = { from, to: child.sessionId, belowSeq, restores, guests }
    errors.attempt('fork', () => workspaces.at(root).inherit(request), child.sessionId)
  }

  return {
    archive,
    shareCheckpoints,
    /** @type {(parent: Place, fork: NonNullable<Plan['fork']>) => Promise<Place>} */
    async make(parent, { length, reopened }) {
      const child = await createFork({ ctx, errors, sessions }, parent, length)
      try {
        if (!reopened) repeatCuts(ctx, parent.session, child.session)
        await ctx.get('sessions').flush(child.session)
      } catch (error) {
        await archive(child.sessionId)
        throw error
      }
      await shareCheckpoints(parent, child, length)
      return child
    },
  }
}
