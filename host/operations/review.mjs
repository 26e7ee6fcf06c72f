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
  /** @type {(call: keyof Calls, ofSession?: boolean) => (request: Dsh, caller: Caller) => Promise<Dsh>} */
  const passing =
    (call, ofSession) =>
    async ({ sessionId, ...request }, { signal }) => {
      const { root, sessionId: session } = await sessions.resolve(sessionId)
      const whole = ofSession ? { ...request, session, scopes: SCOPES } : request
      return workspaces.use(root, (/** @type {Dsh} */ workspace) => workspace[call](whole, { signal }))
    }

  return {
    async changes(request, caller) {
      const expectTurns = turnsToExpect(logOf(await sessions.resolve(request.sessionId)), 1)
      return passing('changes', true)({ ...request, expectTurns }, caller)
    },
    patch: passing('patch', true),
    async content({ sessionId, ...request }, caller) {
      const read = (/** @type {Place} */ place) =>
        passing('content', true)({ ...request, sessionId: place.sessionId }, caller)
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
