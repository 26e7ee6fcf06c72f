/** @import { Calls } from 'dsh-turnback/engine' */
/** @import { Caller, Dsh, Needs, Operations } from '../types.js' */
/** @import { ReviewRoutes } from '../wire.js' */
import { SCOPES } from '../../words/scopes.mjs'

/**
 * The operations that look at changes. Their replies hold the contents of files, so only the page gets them whole.
 * @param {Needs<'events' | 'sessions' | 'workspaces' | 'files'>} parts
 * @returns {Pick<Operations, keyof ReviewRoutes | 'checkpoint-id'>}
 */
export function reviewOperations({ events, sessions, workspaces, files }) {
  /** @type {(call: keyof Calls, ofSession?: boolean) => (request: { sessionId: string }, caller: Caller) => Promise<Dsh>} */
  const passing =
    (call, ofSession) =>
    async ({ sessionId, ...request }, { signal }) => {
      const { root, sessionId: session } = await sessions.resolve(sessionId)
      const whole = ofSession ? { ...request, session, scopes: SCOPES } : request
      return workspaces.use(root, (/** @type {Dsh} */ workspace) => workspace[call](whole, { signal }))
    }

  return {
    changes: passing('changes', true),
    patch: passing('patch', true),
    content: passing('content', true),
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
