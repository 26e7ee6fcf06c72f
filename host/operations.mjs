/** @import { Host, Scope } from './types.js' */
/** @import { Checkpoint, CheckpointData, Routes } from './wire.js' */
import { dirname } from 'node:path'
import { describe, refusal } from './errors.mjs'
import { createStoreOperations } from './stores.mjs'

const LISTED_FILES = 100
const LABEL_LENGTH = 200

/** @typedef {{ [Name in keyof Routes]: (request: Routes[Name]['request']) => Promise<Routes[Name]['reply']> }} All */
/** @typedef {Omit<All, 'card'>} Operations */

/**
 * @param {Checkpoint} checkpoint
 * @param {string} query in lower case
 */
function matches({ prompt, label, files }, query) {
  const texts = [prompt, label, ...files.flatMap(({ path, oldPath }) => [path, oldPath])]
  return texts.some((text) => text?.toLowerCase().includes(query))
}

/** @param {unknown} error */
function asFailure(error) {
  const { code, message } = describe(error)
  return { code, message }
}

/** @param {string | undefined} label */
function checkedLabel(label) {
  if (label && label.length > LABEL_LENGTH) {
    throw refusal('BAD_REQUEST', `label is longer than ${LABEL_LENGTH} characters`)
  }
  return label?.trim().toWellFormed()
}

/**
 * Everything that a person or a model can ask for. The command, the tools and the routes only translate.
 * @param {Host} host
 * @returns {Operations}
 */
export function createOperations(host) {
  const { sessions, workspaces, files, guards, rewinds } = host
  /** What each live token of `preview` undoes. @type {Map<string, { expires: number, data: CheckpointData }>} */
  const previews = new Map()

  /**
   * @param {Scope} scope
   * @param {string} id
   */
  async function findCheckpoint(scope, id) {
    const checkpoint = await files.find(scope, (candidate) => candidate.id === id.toLowerCase())
    if (!checkpoint) throw refusal('NO_POINT', `this session has no checkpoint ${JSON.stringify(id)}`)
    return checkpoint
  }

  /**
   * The store's own state, or why there is none to be had.
   * @param {Scope} scope
   */
  async function storeState({ root }) {
    try {
      const state = await workspaces.use(root, (workspace) => workspace.status())
      return { state, dir: dirname(state.gitDir) }
    } catch (error) {
      return { problem: asFailure(error) }
    }
  }

  /**
   * The timeline, or as much of it as is known without the store.
   * @param {Scope} scope
   * @param {{ limit?: number, allFiles?: boolean }} options
   * @returns {Promise<Pick<Routes['timeline']['reply'], 'checkpoints' | 'total' | 'problem'>>}
   */
  function readableTimeline(scope, options) {
    return files.timeline(scope, options).catch((error) => {
      const checkpoints = host.capture.unrecorded(scope)
      return {
        checkpoints: checkpoints.slice(0, options.limit),
        total: checkpoints.length,
        problem: asFailure(error),
      }
    })
  }

  return {
    ...createStoreOperations(host),
    conversation: (request) => rewinds.conversation(request),
    rewind: (request) => rewinds.rewind(request),
    redo: (request) => rewinds.redo(request),
    branch: (request) => rewinds.branch(request),
    reopen: (request) => rewinds.reopen(request),
    prompt: (request) => rewinds.prompt(request),
    attachment: (request) => rewinds.attachment(request),
    dismiss: (request) => rewinds.dismiss(request),
    errors: async () => ({ errors: host.errors.recent() }),
    language: async ({ language }) => ({ language: host.language.set(language) }),

    async timeline({ sessionId, limit, query, brief }) {
      const scope = await sessions.resolve(sessionId, { evenIfOff: true })
      const wanted = query?.trim().toLowerCase()
      const [timeline, { state, dir, problem }] = await Promise.all([
        readableTimeline(scope, wanted ? { allFiles: true } : { limit, allFiles: !brief }),
        storeState(scope),
      ])
      const found = wanted
        ? timeline.checkpoints.filter((checkpoint) => matches(checkpoint, wanted))
        : timeline.checkpoints
      return {
        checkpoints: found
          .slice(0, limit)
          .map((checkpoint) =>
            brief ? { ...checkpoint, files: checkpoint.files.slice(0, LISTED_FILES) } : checkpoint,
          ),
        total: wanted ? found.length : timeline.total,
        root: scope.root,
        store: state && { dir, bytes: state.bytes },
        problem: timeline.problem ?? problem,
        interrupted: state?.interrupted ?? false,
        readOnly: guards.isReadOnly(scope),
        restoreFiles: host.settings().restoreFiles,
      }
    },

    async status({ sessionId }) {
      const scope = await sessions.resolve(sessionId, { evenIfOff: true })
      const [{ state, dir, problem }, lastTurnProblem, { method, reason }] = await Promise.all([
        storeState(scope),
        files.find(scope, ({ kind }) => kind === 'turn').then((turn) => turn?.unprotected, asFailure),
        rewinds.conversation({ sessionId }).catch((error) => ({
          method: /** @type {const} */ ('unavailable'),
          reason: describe(error).message,
        })),
      ])
      return {
        root: scope.root,
        store: state && { dir, bytes: state.bytes, checkpoints: state.checkpoints },
        protection: problem || lastTurnProblem ? 'unprotected' : 'protected',
        problem: problem ?? lastTurnProblem,
        interrupted: state?.interrupted ?? false,
        readOnly: guards.isReadOnly(scope),
        watching: state?.watching ?? false,
        skipped: state?.skipped.slice(0, LISTED_FILES) ?? [],
        skippedCount: state?.skipped.length ?? 0,
        warnings: [...(state?.warnings ?? []), ...files.warnings(scope)],
        conversation: { mode: method, reason },
        errors: host.errors
          .recent()
          .filter((error) => (error.sessionId ?? scope.sessionId) === scope.sessionId),
      }
    },

    async diff({ sessionId, id, call, paths }) {
      const scope = await sessions.resolve(sessionId)
      return workspaces.use(scope.root, (workspace) =>
        workspace.checkpointDiff({ session: scope.sessionId, id, call, paths }),
      )
    },

    async preview({ sessionId, id, call, exact, ...selection }) {
      const scope = await sessions.resolve(sessionId)
      const target = await findCheckpoint(scope, id)
      const preview = await files.preview(scope, { undo: [target.id], call, exact, ...selection })
      for (const [token, { expires }] of previews) if (expires < Date.now()) previews.delete(token)
      const undo = { id: target.id, kind: target.kind, turn: target.turn, call, exact }
      previews.set(preview.token, { expires: Date.now() + host.settings().previewTtlMs, data: { undo } })
      return preview
    },

    async 'preview-diff'({ sessionId, token, paths }) {
      const scope = await sessions.resolve(sessionId)
      return workspaces.use(scope.root, (workspace) =>
        workspace.previewDiff({ token, session: scope.sessionId, paths }),
      )
    },

    async undo({ sessionId, token }) {
      const scope = await sessions.resolve(sessionId)
      guards.requireWritable(scope)
      // A rewind's token would restore its files and leave its conversation behind.
      const preview = previews.get(token)
      if (!preview)
        throw refusal('PREVIEW_EXPIRED', `${JSON.stringify(token)} is not the token of a current preview`)
      const restored = await files.restore(scope, token, { data: preview.data })
      previews.delete(token)
      await rewinds.filesRestored(scope, restored)
      return restored
    },

    async name({ sessionId, id, label }) {
      const scope = await sessions.resolve(sessionId)
      const request = {
        session: scope.sessionId,
        label: checkedLabel(label),
        id: (await findCheckpoint(scope, id)).id,
      }
      const checkpoint = await workspaces.use(scope.root, (workspace) => workspace.annotate(request))
      host.events.changed(scope.sessionId)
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
      host.events.changed(scope.sessionId)
      return { checkpoint }
    },

    async recover({ sessionId }) {
      const scope = await sessions.resolve(sessionId)
      const recovered = await files.guarded(scope, {}, (workspace) => workspace.recover())
      await rewinds.filesRestored(scope, { written: recovered.files, deleted: [] })
      return recovered
    },

    async stop({ sessionId, target }) {
      await guards.stopOthers(await sessions.resolve(sessionId), target)
      return {}
    },
  }
}
