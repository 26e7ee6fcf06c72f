/** @import { Calls } from 'dsh-turnback/engine' */
/** @import { Caller, Dsh, Needs, Operations, Place } from '../types.js' */
/** @import { ReviewRoutes } from '../wire.js' */
import { SCOPES } from '../../words/scopes.mjs'
import { turnsToExpect } from '../conversation/history.mjs'
import { logOf } from '../sessions.mjs'

/**
 * The operations that look at changes. Their replies hold the contents of files, so only the page gets them whole.
 * @param {Needs<'events' | 'sessions' | 'workspaces' | 'files' | 'rewinds'>} parts
 * @returns {Pick<Operations, keyof ReviewRoutes | 'checkpoint-id'>}
 */
export function reviewOperations({ events, sessions, workspaces, files, rewinds }) {
  /** @type {(place: Place, call: keyof Calls, request: object, caller: Caller) => Promise<Dsh>} */
  const ask = ({ root }, call, request, { signal }) =>
    workspaces.use(root, (/** @type {Dsh} */ workspace) => workspace[call](request, { signal }))

  /** @type {typeof ask} */
  const askOfSession = (place, call, request, caller) =>
    ask(place, call, { ...request, session: place.sessionId, scopes: SCOPES }, caller)

  /** @type {(call: keyof Calls, send?: typeof ask) => (request: Dsh, caller: Caller) => Promise<Dsh>} */
  const passing =
    (call, send = ask) =>
    async ({ sessionId, ...request }, caller) =>
      send(await sessions.resolve(sessionId), call, request, caller)

  return {
    async changes({ sessionId, ...request }, caller) {
      const place = await sessions.resolve(sessionId)
      return askOfSession(
        place,
        'changes',
        { ...request, expectTurns: turnsToExpect(logOf(place), 1) },
        caller,
      )
    },
    patch: passing('patch', askOfSession),
    async content({ sessionId, ...request }, caller) {
      const read = (/** @type {Place} */ place) => askOfSession(place, 'content', request, caller)
      return rewinds.withToken(await sessions.resolve(sessionId), read)
    },
    'file-history': passing('fileHistory'),
    'compare-versions': passing('compareVersions'),
    blame: passing('blame'),

    'checkpoint-id': async ({ sessionId, name }) =>
      (await files.named(await sessions.resolve(sessionId), name, true)).id,

    async 'mark-reviewed'({ sessionId, ...marks }) {
      const { root, sessionId: session } = await sessions.resolve(sessionId)
      await workspaces.use(root, (workspace) => workspace.markReviewed({ ...marks, session }))
      events.changed(session)
      return {}
    },
  }
}
