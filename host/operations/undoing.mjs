/** @import { Outcome } from 'dsh-turnback/engine' */
/** @import { Needs, Operations, Place, PreviewRequest } from '../types.js' */
import { refusal } from '../../words/refusal.mjs'

/** A rewind's token has another, since it would restore its files and leave its conversation behind. */
const purpose = 'undo'

/**
 * The operations that restore files and leave the conversation as it is.
 * @param {Needs<'files' | 'guards' | 'rewinds'>} parts
 * @returns {Pick<Operations, 'preview' | 'preview-files' | 'undo' | 'recover' | 'stop'>}
 */
export function undoOperations({ files, guards, rewinds }) {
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
    async preview({ id: name, ...request }, { place, signal }) {
      if (!(name || request.net || request.between || request.version))
        throw refusal('BAD_REQUEST', 'id is missing')
      const asked = { ...request, name, purpose, explain: true }
      const { note, token, files: rows, warnings } = await files.preview(place, asked, signal)
      return { id: note.undo?.id, token, files: rows, warnings }
    },

    async 'preview-files'({ turn, commit, leave, scopes, writers }, { place, signal }) {
      for (const session of writers) guards.requireWritable({ ...place, session })
      const request = { ...(await requestFor(place, turn, commit)), leave, scopes, confined: true }
      return files.preview(place, { ...request, purpose, note: { rewind: { op: 'tool', turn } } }, signal)
    },

    async undo({ token }, { place, tool, signal }) {
      const except = (/** @type {unknown} */ agent) => agent === tool?.agent
      // A page that goes away just after its confirm still wants the restore.
      const options = { except, force: tool?.force, signal: tool && signal }
      const restored = await files.restore(place, token, { purpose }, options)
      const { checkpoint, written, deleted, outcome } = restored
      const { notable, warnings } = /** @type {Outcome} */ (outcome)
      // A model that restores its own session's files learns of it from the tool's result.
      if (place.sessionId !== tool?.agent.session.id) await rewinds.filesRestored(place, restored)
      const leftAlone = notable.filter((file) => file.leftAlone || file.lost)
      const scoped = notable.filter((file) => !file.leftAlone && !file.lost)
      const lists = Object.entries({ leftAlone, scoped, warnings: [...warnings, ...files.warnings(place)] })
      return {
        checkpoint,
        written,
        deleted,
        ...Object.fromEntries(lists.filter(([, list]) => list.length > 0)),
      }
    },

    async recover(_, { place }) {
      const recovered = await files.recover(place)
      await rewinds.recovered(place, recovered.files)
      return recovered
    },

    async stop({ target }, { place }) {
      await guards.stopOthers(place, target)
      return {}
    },
  }
}
