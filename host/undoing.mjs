/** @import { Host, Operations, PreviewRequest, Scope } from './types.js' */
/** @import { CheckpointData, Undone } from './wire.js' */
import { refusal } from './errors.mjs'
import { SCOPES } from './scopes.mjs'

/**
 * The operations that restore files and leave the conversation as it is.
 * @param {Pick<Host, 'settings' | 'sessions' | 'workspaces' | 'files' | 'guards' | 'rewinds' | 'errors'>} parts
 * @returns {Pick<Operations, 'preview' | 'preview-files' | 'preview-diff' | 'undo' | 'recover'>}
 */
export function createUndoing({ settings, sessions, workspaces, files, guards, rewinds, errors }) {
  /** By token. @type {Map<string, { expires: number, data: CheckpointData, stays: Pick<Undone, 'leftAlone' | 'warnings'> }>} */
  const previews = new Map()

  /**
   * @param {Scope} scope
   * @param {PreviewRequest} request
   * @param {CheckpointData} data for the restore's checkpoint
   */
  async function plan(scope, request, data) {
    const preview = await files.preview(scope, request)
    for (const [token, { expires }] of previews) if (expires < Date.now()) previews.delete(token)
    const { warnings } = preview
    const leftAlone = preview.files.filter((file) => file.leftAlone || file.lost)
    const stays = { ...(leftAlone.length > 0 && { leftAlone }), ...(warnings.length > 0 && { warnings }) }
    previews.set(preview.token, { expires: Date.now() + settings().previewTtlMs, data, stays })
    return preview
  }

  /**
   * @param {Scope} scope
   * @param {{ turn?: number, commit?: string }} target
   * @returns {Promise<PreviewRequest>}
   */
  async function requestFor(scope, { turn, commit }) {
    // A checkpoint's own id stands for the moment before it.
    if (commit !== undefined && turn === undefined)
      return /^[0-9a-f]{8}$/.test(commit) ? { undo: [commit], exact: true } : { to: commit }
    if (commit !== undefined || turn === undefined)
      throw refusal('BAD_REQUEST', 'give exactly one of turn and commit')
    if (turn < 1) throw refusal('BAD_REQUEST', `turn must be 1 or more, not ${turn}`)
    return rewinds.filesBefore(scope, turn)
  }

  return {
    async preview({ sessionId, id: name, call, exact, ...selection }) {
      const scope = await sessions.resolve(sessionId)
      const { id, kind, turn } = await files.named(scope, name)
      if (kind === 'restore' && !exact) selection.scopes = SCOPES
      const some = Boolean(selection.paths || selection.skip?.length) || undefined
      const data = { undo: { id, kind, turn, call, exact, some } }
      return { ...(await plan(scope, { undo: [id], call, exact, ...selection }, data)), id }
    },

    async 'preview-files'({ sessionId, turn, commit, skip }, caller) {
      const scope = caller?.scope ?? (await sessions.resolve(sessionId))
      const request = await requestFor(scope, { turn, commit })
      return plan(scope, { ...request, skip }, { rewind: { op: 'tool', turn } })
    },

    async 'preview-diff'({ sessionId, token, paths }) {
      const scope = await sessions.resolve(sessionId)
      return workspaces.use(scope.root, (workspace) =>
        workspace.previewDiff({ token, session: scope.sessionId, paths }),
      )
    },

    async undo({ sessionId, token }, caller) {
      const scope = caller?.scope ?? (await sessions.resolve(sessionId))
      if (!caller?.force) guards.requireWritable(scope)
      // A rewind's token would restore its files and leave its conversation behind.
      const preview = previews.get(token)
      if (!preview)
        throw refusal('PREVIEW_EXPIRED', `${JSON.stringify(token)} is not the token of a current preview`)
      const restored = await files.restore(scope, token, {
        data: preview.data,
        force: caller?.force,
        except: (agent) => agent === caller?.agent,
      })
      previews.delete(token)
      // A model that restores its own session's files learns of it from the tool's result.
      if (scope.sessionId !== caller?.agent.session.id) await rewinds.filesRestored(scope, restored)
      return { ...restored, ...preview.stays }
    },

    async recover({ sessionId }) {
      const scope = await sessions.resolve(sessionId)
      const recovered = await files.guarded(scope, {}, (workspace) => workspace.recover())
      const sharing = sessions.sharing(scope.root).map((other) => other.sessionId)
      errors.withdraw((error) => error.code === 'RECOVERY_NEEDED' && sharing.includes(error.sessionId ?? ''))
      await rewinds.filesRestored(scope, { written: recovered.files, deleted: [] })
      await rewinds.recovered(scope)
      return recovered
    },
  }
}
