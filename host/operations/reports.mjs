/** @import { Failure, Status, StatusRequest, Timeline } from 'dsh-turnback/engine' */
/** @import { Caller, Dsh, Needs, Operations } from '../types.js' */
import { asFailure, describe } from '../../words/refusal.mjs'
import { shellWord } from '../../words/text.mjs'
import { undismissed } from '../dismissals.mjs'
import { unavailable } from '../rewind/view.mjs'
import { withCommands } from '../terminal/places.mjs'
import { terminalCommand } from '../terminal/whereabouts.mjs'

const LISTED_FILES = 100

/** What is said of a store that cannot be read. @type {Dsh} */
const UNREADABLE = {
  protection: 'unprotected',
  interrupted: false,
  watching: false,
  scopes: [],
  forgotten: [],
  skipped: [],
  skippedCount: 0,
  uncovered: [],
  uncoveredCount: 0,
}

/**
 * The operations that say how things stand. They answer even when the store cannot.
 * @param {Needs<'settings' | 'errors' | 'workspaces' | 'unprotected' | 'guards' | 'files' | 'rewinds'>} parts
 * @returns {Pick<Operations, 'timeline' | 'status'>}
 */
export function reportOperations({ settings, errors, workspaces, unprotected, guards, files, rewinds }) {
  /** @param {StatusRequest} request @param {Caller} caller */
  async function stateOf(request, { place, signal }) {
    const asking = workspaces.at(place.root).status({ ...request, limit: LISTED_FILES }, { signal })
    /** @type {Omit<Status, 'store'> & Partial<Status>} */
    const state = await asking.catch((error) => ({ ...UNREADABLE, problem: asFailure(error) }))
    const turnback = `${terminalCommand(settings())} -C ${shellWord(place.root)}`
    const warnings = withCommands(undismissed(settings().dataDir, state.warnings), turnback)
    return { ...state, warnings, root: place.root, readOnly: guards.isReadOnly(place) }
  }

  /** @type {(request: Parameters<Operations['timeline']>[0], caller: Caller) => Promise<Timeline & { problem?: Failure }>} */
  async function list({ limit, query, brief, all }, { place, signal }) {
    const unrecorded = unprotected.of(place)
    const request = { limit, query, unrecorded, allFiles: !brief, session: all ? undefined : place.sessionId }
    try {
      return await workspaces.at(place.root).timeline(request, { signal })
    } catch (error) {
      const known = query?.trim() ? [] : unrecorded
      return { checkpoints: known.slice(0, limit), total: known.length, problem: asFailure(error) }
    }
  }

  return {
    async timeline(request, caller) {
      const [listed, state] = await Promise.all([list(request, caller), stateOf({}, caller)])
      const { root, store, problem, warnings, interrupted, readOnly } = state
      const ofStore = { root, store, problem: store ? undefined : problem, warnings, interrupted, readOnly }
      const sessions = request.all ? guards.titlesIn(root) : undefined
      return { ...ofStore, ...listed, sessions, restoreFiles: settings().restoreFiles }
    },

    async status(_, caller) {
      const { sessionId, root } = caller.place
      unprotected.record(root)
      const [state, { method, reason }] = await Promise.all([
        stateOf({ afresh: true, session: sessionId }, caller),
        rewinds.operations.conversation({}, caller).catch((error) => unavailable(describe(error).message)),
      ])
      const { gitDir, bytes, checkpoints, turnsSinceMaintenance, bytesAfterRepack, ...shown } = state
      return {
        ...shown,
        warnings: [...state.warnings, ...files.warnings(caller.place)],
        conversation: { mode: method, reason },
        terminal: terminalCommand(settings()),
        errors: errors.recent().filter((error) => (error.sessionId ?? sessionId) === sessionId),
      }
    },
  }
}
