/** @import { CheckpointPreview, RestoreRecord, Workspace } from 'dsh-turnback/engine' */
/** @import { Needs, Place, PreviewRequest, WriteOptions } from './types.js' */
/** @import { Warning } from './wire.js' */
import { resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { joinFiles } from './conversation/model-messages.mjs'
import { contains, logOf } from './sessions.mjs'

const NOTICE_PATIENCE_MS = 2_000

/**
 * The engine's previews and restores, with what only the host knows added to them.
 * @param {Needs<'ctx' | 'events' | 'errors' | 'gate' | 'sessions' | 'workspaces' | 'unprotected' | 'guards'>} parts
 */
export function createFiles({ ctx, events, errors, gate, sessions, workspaces, unprotected, guards }) {
  /** @type {Set<string>} */
  const markedAbsent = new Set()

  /** @type {(place: Place) => Warning[]} What a person should know about the session's folder. */
  function warnings({ session, root }) {
    const current = ctx.get('workingDirectory')?.get(session)
    if (!current || [root, session.header.cwd].some((folder) => folder && contains(folder, current)))
      return []
    const message = `the session works in ${current}, and only ${root} is protected`
    return [{ code: 'OUTSIDE_WORKSPACE', message }]
  }

  /** @type {(place: Place, preview: CheckpointPreview) => CheckpointPreview} */
  const withWarnings = (place, preview) => ({
    ...preview,
    warnings: [...preview.warnings, ...warnings(place)],
  })

  /**
   * DSH's file tools go by what they last saw of a file. They refuse to write one that has since gone, and say that one
   * which has since come back is missing. A path outside the workspace is absolute.
   * @type {(root: string, restored: { written: string[], deleted: string[] }) => Promise<void>}
   */
  async function updateObservations(root, { written, deleted }) {
    const fs = ctx.get('fs')
    const agents = sessions.sharing(root).flatMap(({ sessionId }) => sessions.agentsOf(sessionId))
    /** @type {(path: string, observation: object) => Promise<void>} */
    const observe = async (path, observation) => {
      // A parent that is a file again leaves nothing to resolve, and nothing that a tool could write.
      const target = await fs?.resolve(path, { cwd: root }).catch(() => undefined)
      if (target) for (const agent of agents) ctx.emit('fs/observed', target, observation, { agent })
    }
    for (const path of deleted) {
      markedAbsent.add(resolve(root, path))
      await observe(path, { kind: 'absent' })
    }
    // No file has this version, so the tools ask for it to be read again.
    for (const path of written)
      if (markedAbsent.delete(resolve(root, path)))
        await observe(path, { kind: 'present', version: 'restored' })
  }

  /**
   * Runs one engine call that writes workspace files. The host answers for its own agents, and the engine for those of
   * other processes. Tools wait from the moment of the check, so that a turn starting just after it cannot slip in.
   * @type {<T>(place: Place, options: WriteOptions, call: (workspace: Workspace) => Promise<T>) => Promise<T>}
   */
  async function write(place, { force, except }, call) {
    const { root } = place
    if (!force) guards.requireWritable(place)
    guards.requireQuiet(root, [], except)
    try {
      return await gate.during(root, workspaces.use(root, call))
    } catch (error) {
      const elsewhere = Object(error).sessions
      if (elsewhere) guards.requireQuiet(root, elsewhere, except)
      throw error
    } finally {
      // A failure matters to the page too: it may have left a restore to recover.
      for (const { sessionId } of sessions.sharing(root)) events.changed(sessionId)
    }
  }

  return {
    warnings,
    updateObservations,

    /**
     * It serves only the notice to the model, so it is empty rather than late when the engine does not answer.
     * @type {(place: Place, sinceSeq?: number) => Promise<ReturnType<typeof joinFiles>>}
     */
    async changedSince({ root, sessionId: session }, sinceSeq) {
      const reading = workspaces.at(root).timeline({ session, sinceSeq })
      const read = await Promise.race([reading, sleep(NOTICE_PATIENCE_MS, null, { ref: false })]).catch(
        () => null,
      )
      const lists = read?.checkpoints.map(({ files, scoped, fileCount }) => ({
        paths: [...files, ...(scoped?.files ?? [])].map(({ path }) => path),
        more: fileCount > files.length,
      }))
      return joinFiles(...(lists ?? []))
    },

    /** No guard applies. @type {(place: Place, request: PreviewRequest, signal?: AbortSignal) => Promise<CheckpointPreview>} */
    async preview(place, request, signal) {
      unprotected.requireNoneIn(place, request)
      const asked = { ...request, session: place.sessionId }
      return withWarnings(place, await workspaces.at(place.root).previewCheckpoints(asked, { signal }))
    },

    /** @type {(place: Place, token: string, purpose: string) => Promise<CheckpointPreview>} */
    recall: async (place, token, purpose) =>
      withWarnings(
        place,
        await workspaces.at(place.root).recall({ token, purpose, session: place.sessionId }),
      ),

    /**
     * It does not tell the model.
     * @param {Place} place
     * @param {string} token
     * @param {Partial<RestoreRecord>} record By default its place in the log is the end.
     * @param {WriteOptions} options
     */
    async restore(place, token, record, options) {
      const { sessionId: session, root } = place
      const whole = { ...record, session, seq: record.seq ?? logOf(place).seq }
      const restored = await write(place, options, (workspace) =>
        workspace.restore(token, whole, { alone: true, signal: options.signal }),
      )
      await errors.attempt('restore', () => updateObservations(root, restored), session)
      return restored
    },

    /** @param {Place} place */
    recover: (place) => write(place, {}, (workspace) => workspace.recover({ alone: true })),
  }
}
