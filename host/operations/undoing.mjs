/** @import { Outcome } from 'dsh-turnback/engine' */
/** @import { Needs, Operations, Place, PreviewRequest } from '../types.js' */
import { refusal } from '../../words/refusal.mjs'
import { SCOPES } from '../../words/scopes.mjs'

/** A rewind's token has another, since it would restore its files and leave its conversation behind. */
const purpose = 'undo'

/** @type {(request: PreviewRequest) => PreviewRequest} */
function ofReview(request) {
  const { net, between, version, paths } = request
  const of = net ? 'changes' : between ? 'comparison' : version && 'version'
  if (!of) throw refusal('BAD_REQUEST', 'id is missing')
  const path = version?.as ?? version?.path ?? (paths?.length === 1 ? paths[0] : undefined)
  return { ...request, note: { review: { of, path } } }
}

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

  /** @type {(place: Place, name: string, request: PreviewRequest) => Promise<PreviewRequest>} */
  async function ofCheckpoint(place, name, request) {
    const { call, exact, paths, skip, leave, hunks, anySession } = request
    const { id, kind, turn, session } = await files.named(place, name, anySession)
    const some = Boolean(paths || hunks || skip?.length || leave?.length) || undefined
    const other = anySession && session !== place.sessionId ? session : undefined
    const note = { undo: { id, kind, turn, call, exact, some, session: other } }
    return { ...request, undo: [id], scopes: kind === 'restore' && !exact ? SCOPES : request.scopes, note }
  }

  return {
    async preview({ sessionId, id: name, ...request }, { signal }) {
      const place = await sessions.resolve(sessionId)
      const asked = name === undefined ? ofReview(request) : await ofCheckpoint(place, name, request)
      const { token, warnings, ...preview } = await files.preview(place, { ...asked, purpose }, signal)
      return { id: asked.undo?.[0], token, files: preview.files, warnings }
    },

    async 'preview-files'({ place, turn, commit, leave, scopes, writers }, { signal }) {
      for (const session of writers) guards.requireWritable({ ...place, session })
      const request = { ...(await requestFor(place, turn, commit)), leave, scopes, confined: true }
      return files.preview(place, { ...request, purpose, note: { rewind: { op: 'tool', turn } } }, signal)
    },

    async 'preview-diff'({ sessionId, ...request }, { signal }) {
      const place = await sessions.resolve(sessionId)
      return rewinds.withToken(place, (owner) => files.patches(owner, request, signal))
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
