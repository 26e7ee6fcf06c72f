/** @import { Host, Operations, Scope } from './types.js' */
/** @import { Timeline } from './wire.js' */
import { dirname } from 'node:path'
import { asFailure, describe } from './errors.mjs'
import { undismissed } from './scopes.mjs'

const LISTED_FILES = 100
/** A snapshot that succeeds says nothing about these: the next may be as late, or meet the same fault. */
const LASTING_FAULTS = new Set(['TIMEOUT', 'INTERNAL'])

/**
 * The operations that say how things stand. They answer even when the store cannot.
 * @param {Pick<Host, 'settings' | 'sessions' | 'workspaces' | 'files' | 'guards' | 'rewinds' | 'unprotectedTurns' | 'errors'>} parts
 * @returns {Pick<Operations, 'timeline' | 'folder-timeline' | 'status'>}
 */
export function createReports({
  settings,
  sessions,
  workspaces,
  files,
  guards,
  rewinds,
  unprotectedTurns,
  errors,
}) {
  /**
   * The store's own state, or why there is none to be had.
   * @param {Scope} scope
   * @param {{ afresh?: boolean }} [options] after a snapshot, so that it tells of now and not of the last turn
   */
  async function storeState({ root }, { afresh = false } = {}) {
    try {
      return await workspaces.use(root, async (workspace) => {
        const problem = afresh ? await workspace.warmUp().then(() => undefined, asFailure) : undefined
        const state = await workspace.status()
        return { state, dir: dirname(state.gitDir), problem }
      })
    } catch (error) {
      return { problem: asFailure(error), state: undefined, dir: undefined }
    }
  }

  /**
   * The timeline, or as much of it as is known without the store.
   * @param {Scope} scope
   * @param {{ limit?: number, allFiles?: boolean, query?: string }} options
   * @returns {Promise<Pick<Timeline, 'checkpoints' | 'total' | 'problem'>>}
   */
  function readableTimeline(scope, options) {
    return files.timeline(scope, options).catch((error) => {
      const checkpoints = options.query ? [] : unprotectedTurns.of(scope)
      return {
        checkpoints: checkpoints.slice(0, options.limit),
        total: checkpoints.length,
        problem: asFailure(error),
      }
    })
  }

  /** @param {Scope} scope */
  async function lastingFault(scope) {
    const failure = (await files.find(scope, ({ kind }) => kind === 'turn'))?.unprotected
    return failure && LASTING_FAULTS.has(failure.code) ? failure : undefined
  }

  return {
    'folder-timeline': ({ root, session, limit }) =>
      workspaces.use(root, (workspace) => workspace.timeline({ session, limit })),

    async timeline({ sessionId, limit, query, brief }, caller) {
      const scope = caller?.scope ?? (await sessions.resolve(sessionId, { evenIfOff: true }))
      const [timeline, { state, dir, problem }] = await Promise.all([
        readableTimeline(scope, { limit, allFiles: !brief, query: query?.trim() || undefined }),
        storeState(scope),
      ])
      return {
        ...timeline,
        root: scope.root,
        store: state && { dir, bytes: state.bytes },
        problem: timeline.problem ?? problem,
        warnings: undismissed(settings().dataDir, state?.warnings),
        interrupted: state?.interrupted ?? false,
        readOnly: guards.isReadOnly(scope),
        restoreFiles: settings().restoreFiles,
      }
    },

    async status({ sessionId }, caller) {
      const scope = caller?.scope ?? (await sessions.resolve(sessionId, { evenIfOff: true }))
      const [{ state, dir, problem: storeProblem }, turnProblem, { method, reason }] = await Promise.all([
        storeState(scope, { afresh: true }),
        lastingFault(scope).catch(asFailure),
        rewinds.conversation({ sessionId }).catch((error) => ({
          method: /** @type {const} */ ('unavailable'),
          reason: describe(error).message,
        })),
      ])
      const problem = storeProblem ?? state?.problem ?? turnProblem
      return {
        root: scope.root,
        store: state && { dir, bytes: state.bytes, checkpoints: state.checkpoints },
        protection: state && !problem ? state.protection : 'unprotected',
        problem,
        covered: state?.covered,
        ignored: state?.ignored,
        scopes: state?.scopes ?? [],
        interrupted: state?.interrupted ?? false,
        readOnly: guards.isReadOnly(scope),
        watching: state?.watching ?? false,
        skipped: state?.skipped.slice(0, LISTED_FILES) ?? [],
        skippedCount: state?.skipped.length ?? 0,
        warnings: [...undismissed(settings().dataDir, state?.warnings), ...files.warnings(scope)],
        conversation: { mode: method, reason },
        errors: errors.recent().filter((error) => (error.sessionId ?? scope.sessionId) === scope.sessionId),
      }
    },
  }
}
