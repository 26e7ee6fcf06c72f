/** @import { Needs, Operations, Place } from '../types.js' */
import { dirname } from 'node:path'
import { asFailure, describe } from '../../words/refusal.mjs'
import { shellWord } from '../../words/text.mjs'
import { undismissed } from '../dismissals.mjs'
import { withCommands } from '../terminal/places.mjs'
import { terminalCommand } from '../terminal/whereabouts.mjs'

const LISTED_FILES = 100
/** A snapshot that succeeds says nothing about these: the next may be as late, or meet the same fault. */
const LASTING_FAULTS = new Set(['TIMEOUT', 'INTERNAL'])

/**
 * The operations that say how things stand. They answer even when the store cannot.
 * @param {Needs<'settings' | 'errors' | 'sessions' | 'workspaces' | 'unprotected' | 'guards' | 'files' | 'rewinds'>} parts
 * @returns {Pick<Operations, 'timeline' | 'folder-timeline' | 'status'>}
 */
export function reportOperations({
  settings,
  errors,
  sessions,
  workspaces,
  unprotected,
  guards,
  files,
  rewinds,
}) {
  /**
   * What both reports say of the store, with its own `state` if that can be read.
   * @param {Place} place
   * @param {{ signal?: AbortSignal }} [afresh] after a snapshot, so that it tells of now and not of the last turn
   */
  async function storeOf(place, afresh) {
    /** @type {import('../wire.js').Failure | undefined} */
    let problem
    /** @type {(error: unknown) => undefined} */
    function note(error) {
      problem = asFailure(error)
    }
    const state = await workspaces
      .use(place.root, async (workspace) => {
        if (afresh) await workspace.warmUp(undefined, afresh).catch(note)
        return workspace.status()
      })
      .catch(note)
    const turnback = `${terminalCommand(settings())} -C ${shellWord(place.root)}`
    return {
      state,
      problem,
      root: place.root,
      store: state && { dir: dirname(state.gitDir), bytes: state.bytes, checkpoints: state.checkpoints },
      warnings: withCommands(undismissed(settings().dataDir, state?.warnings), turnback),
      interrupted: state?.interrupted ?? false,
      readOnly: guards.isReadOnly(place),
    }
  }

  /** @param {Place} place */
  async function lastingFault(place) {
    const failure = (await files.newest(place, { kind: 'turn' }))?.unprotected
    return failure && LASTING_FAULTS.has(failure.code) ? failure : undefined
  }

  return {
    'folder-timeline': ({ root, ...request }, { signal }) =>
      workspaces.use(root, (workspace) => workspace.timeline(request, { signal })),

    async timeline({ sessionId, limit, query: typed, brief, all }, { tool, signal }) {
      const place = tool?.place ?? (await sessions.resolve(sessionId, { evenIfOff: true }))
      const query = typed?.trim() || undefined
      const [timeline, { state: _, ...store }] = await Promise.all([
        files.timeline(place, { limit, allFiles: !brief, query, all }, signal).catch((error) => {
          const known = query ? [] : unprotected.of(place)
          return { checkpoints: known.slice(0, limit), total: known.length, problem: asFailure(error) }
        }),
        storeOf(place),
      ])
      return {
        ...store,
        ...timeline,
        restoreFiles: settings().restoreFiles,
        sessions: all ? guards.titlesIn(place.root) : undefined,
      }
    },

    async status({ sessionId }, { tool, signal }) {
      const place = tool?.place ?? (await sessions.resolve(sessionId, { evenIfOff: true }))
      const [{ state, ...store }, turnProblem, { method, reason }] = await Promise.all([
        storeOf(place, { signal }),
        lastingFault(place).catch(asFailure),
        rewinds.operations.conversation({ sessionId }, {}).catch((error) => ({
          method: /** @type {const} */ ('unavailable'),
          reason: describe(error).message,
        })),
      ])
      const { covered, ignored, watching = false, scopes = [], skipped = [], uncovered = [] } = state ?? {}
      const problem = store.problem ?? state?.problem ?? turnProblem
      return {
        ...store,
        protection: state && !problem ? state.protection : 'unprotected',
        problem,
        covered,
        ignored,
        scopes,
        forgotten: state?.forgotten ?? [],
        watching,
        evidence: state?.evidence,
        skipped: skipped.slice(0, LISTED_FILES),
        skippedCount: skipped.length,
        uncovered: uncovered.slice(0, LISTED_FILES),
        uncoveredCount: uncovered.length,
        warnings: [...store.warnings, ...files.warnings(place)],
        conversation: { mode: method, reason },
        terminal: terminalCommand(settings()),
        errors: errors.recent().filter((error) => (error.sessionId ?? place.sessionId) === place.sessionId),
      }
    },
  }
}
