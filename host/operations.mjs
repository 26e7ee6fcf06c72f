/** @import { Host, Operations } from './types.js' */
import { refusal } from './errors.mjs'
import { findBadPatterns } from './patterns.mjs'
import { createReports } from './reports.mjs'
import { createStoreOperations } from './stores.mjs'
import { createUndoing } from './undoing.mjs'

const LABEL_LENGTH = 200

/** @param {string | undefined} label */
function checkedLabel(label) {
  if (label && label.length > LABEL_LENGTH) {
    throw refusal('BAD_REQUEST', `label is longer than ${LABEL_LENGTH} characters`)
  }
  return label?.trim().toWellFormed()
}

/**
 * Everything that a person or a model can ask for. The command, the tools and the routes only translate.
 * @param {Omit<Host, 'ctx' | 'capture'>} parts
 * @returns {Operations}
 */
export function createOperations(parts) {
  const { sessions, workspaces, files, guards, rewinds, events, errors, language } = parts
  return {
    ...createReports(parts),
    ...createUndoing(parts),
    ...createStoreOperations(parts),
    conversation: (request) => rewinds.conversation(request),
    rewind: (request) => rewinds.rewind(request),
    redo: (request) => rewinds.redo(request),
    branch: (request) => rewinds.branch(request),
    reopen: (request) => rewinds.reopen(request),
    prompt: (request) => rewinds.prompt(request),
    attachment: (request) => rewinds.attachment(request),
    dismiss: (request) => rewinds.dismiss(request),
    errors: async () => ({ errors: errors.recent() }),
    language: async (request) => ({ language: language.set(request.language) }),
    'check-patterns': async (lists) => ({ bad: await findBadPatterns(lists) }),

    async diff({ sessionId, id, call, paths, scopes }) {
      const scope = await sessions.resolve(sessionId)
      return workspaces.use(scope.root, (workspace) =>
        workspace.checkpointDiff({ session: scope.sessionId, id, call, paths, scopes }),
      )
    },

    async name({ sessionId, id, label }) {
      const scope = await sessions.resolve(sessionId)
      const request = {
        session: scope.sessionId,
        label: checkedLabel(label),
        id: (await files.named(scope, id)).id,
      }
      const checkpoint = await workspaces.use(scope.root, (workspace) => workspace.annotate(request))
      events.changed(scope.sessionId)
      return { checkpoint }
    },

    async save({ sessionId, label }) {
      const scope = await sessions.resolve(sessionId)
      const request = {
        session: scope.sessionId,
        seq: scope.session.seq,
        label: checkedLabel(label) || undefined,
      }
      const checkpoint = await workspaces.use(scope.root, (workspace) => workspace.save(request))
      events.changed(scope.sessionId)
      return { checkpoint }
    },

    async stop({ sessionId, target }) {
      await guards.stopOthers(await sessions.resolve(sessionId), target)
      return {}
    },
  }
}
