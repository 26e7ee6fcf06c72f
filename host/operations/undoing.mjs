/** @import { Outcome } from 'dsh-turnback/engine' */
/** @import { Needs, Operations, Place, PreviewRequest } from '../types.js' */
import { refusal } from '../../words/refusal.mjs'
import { SCOPES } from '../../words/scopes.mjs'

/** A rewind's token has another, since it would restore its files and leave its conversation behind. */
const purpose = 'undo'

/**
 * The operations that restore files and leave the conversation as it is.
 * @param {Needs<'sessions' | 'files' | 'guards' | 'rewinds'>} parts
 * @returns {Pick<Operations, 'preview' | 'preview-files' | 'preview-diff' | 'undo' | 'recover' | 'stop'>}
 */
export function undoOperations({ sessions, files, guards, rewinds }) {
  /** @type {(place: Place, turn?: number, commit?: string) => Promise<PreviewRequest>} */
  async function requestFor(place, turn, commit) {
    // A checkpoint's own id stands for the moment before it.
    if (commit !== undefined && turn === undefined)
      return /^[0-9a-f]{8}$/.test(commit) ? { undo: [commit], exact: true } : { to: commit }
    if (commit !== undefined || turn === undefined)
      throw refusal('BAD_REQUEST', 'give exactly one of turn and commit')
    if (turn < 1) throw refusal('BAD_REQUEST', `turn must be 1 or more, not ${turn}`)
    return rewinds.filesBefore(place, turn)
  }

  return {
    async preview({ sessionId, id: name, ...request }, { signal }) {
      const place = await sessions.resolve(sessionId)
      const { id, kind, turn } = await files.named(place, name)
      const { call, exact, paths, skip, leave } = request
      const some = Boolean(paths || skip?.length || leave?.length) || undefined
      const note = { undo: { id, kind, turn, call, exact, some } }
      const scopes = kind === 'restore' && !exact ? SCOPES : request.scopes
      const preview = await files.preview(place, { ...request, undo: [id], scopes, purpose, note }, signal)
      return { id, token: preview.token, files: preview.files, warnings: preview.warnings }
    },

    async 'preview-files'({ place, turn, commit, leave, scopes, writers }, { signal }) {
      for (const session of writers) guards.requireWritable({ ...place, session })
      const request = { ...(await requestFor(place, turn, commit)), leave, scopes, confined: true }
      return files.preview(place, { ...request, purpose, note: { rewind: { op: 'tool', turn } } }, signal)
    },

    async 'preview-diff'({ sessionId, token, paths }, { signal }) {
      const place = await sessions.resolve(sessionId)
      return files.patches(place, token, paths, signal).catch(async (error) => {
        // A fork's dry run is planned for the session that keeps its rewind.
        if (error.code !== 'PREVIEW_EXPIRED') throw error
        return files.patches(await rewinds.keeperOf(place), token, paths, signal)
      })
    },

    async undo({ sessionId, token }, { tool, signal }) {
      const place = tool?.place ?? (await sessions.resolve(sessionId))
      const except = (/** @type {unknown} */ agent) => agent === tool?.agent
      // A page that goes away just after its confirm still wants the restore.
      const options = { except, force: tool?.force, signal: tool && signal }
      const { before, after, outcome, ...restored } = await files.restore(place, token, { purpose }, options)
      const { notable, warnings } = /** @type {Outcome} */ (outcome)
      // A model that restores its own session's files learns of it from the tool's result.
      if (place.sessionId !== tool?.agent.session.id) await rewinds.filesRestored(place, restored, outcome)
      const leftAlone = notable.filter((file) => file.leftAlone || file.lost)
      const scoped = notable.filter((file) => !file.leftAlone && !file.lost)
      const lists = Object.entries({ leftAlone, scoped, warnings: [...warnings, ...files.warnings(place)] })
      return { ...restored, ...Object.fromEntries(lists.filter(([, list]) => list.length > 0)) }
    },

    async recover({ sessionId }) {
      const place = await sessions.resolve(sessionId)
      const recovered = await files.recover(place)
      await rewinds.recovered(place, recovered.files)
      return recovered
    },

    async stop({ sessionId, target }) {
      await guards.stopOthers(await sessions.resolve(sessionId), target)
      return {}
    },
  }
}
