/** @import { CheckpointPreview, RestoreRecord, TimelineRequest, Workspace } from 'dsh-turnback/engine' */
/** @import { Needs, Place, PreviewRequest, WriteOptions } from './types.js' */
/** @import { Checkpoint, Warning } from './wire.js' */
import { resolve } from 'node:path'
import { refusal } from '../words/refusal.mjs'
import { joinFiles } from './conversation/model-messages.mjs'
import { contains, logOf } from './sessions.mjs'
import { waitFor } from './wait.mjs'

const NOTICE_PATIENCE_MS = 2_000

/**
 * The engine's timeline, previews and restores, with what only the host knows added to them.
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

  /** @type {(place: Place, ask: (workspace: Workspace) => Promise<CheckpointPreview>) => Promise<CheckpointPreview>} */
  async function withWarnings(place, ask) {
    const preview = await workspaces.use(place.root, ask)
    return { ...preview, warnings: [...preview.warnings, ...warnings(place)] }
  }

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

  /**
   * Newest first, with the unprotected turns that the store could not record.
   * @type {(place: Place, request: TimelineRequest & { all?: boolean }, signal?: AbortSignal) => Promise<{ checkpoints: Checkpoint[], total: number }>}
   */
  async function timeline(place, { all, ...request }, signal) {
    const { limit, query, id, data, turn, redoable } = request
    const notes = unprotected.of(place).filter((note) => note.turn === (turn ?? note.turn))
    let { checkpoints, total } = await workspaces.use(place.root, (workspace) =>
      workspace.timeline({ ...request, session: all ? undefined : place.sessionId }, { signal }),
    )
    for (const note of notes) {
      const known = checkpoints.find(
        ({ turn, session }) => turn === note.turn && (!all || session === place.sessionId),
      )
      if (known)
        Object.assign(known, {
          protection: 'unprotected',
          unprotected: known.unprotected ?? note.unprotected,
        })
      // The engine answers a search, and so finds such a turn once it has recorded it.
      if (known || query || id || data || redoable) continue
      const older = checkpoints.findIndex(({ seq, time }) => (all ? time <= note.time : seq <= note.seq))
      checkpoints.splice(older < 0 ? checkpoints.length : older, 0, note)
      total += 1
    }
    return { checkpoints: checkpoints.slice(0, limit), total }
  }

  /** @type {(place: Place, request: TimelineRequest & { all?: boolean }) => Promise<Checkpoint | undefined>} */
  const newest = async (place, request) => (await timeline(place, { ...request, limit: 1 })).checkpoints[0]

  return {
    warnings,
    timeline,
    newest,
    updateObservations,

    /**
     * It serves only the notice to the model, so it is empty rather than late when the engine does not answer.
     * @type {(place: Place, sinceSeq?: number) => Promise<ReturnType<typeof joinFiles>>}
     */
    async changedSince(place, sinceSeq) {
      const reading = timeline(place, { sinceSeq }).catch(() => undefined)
      const read = (await waitFor(reading, NOTICE_PATIENCE_MS)) === 'settled' ? await reading : undefined
      const lists = read?.checkpoints.map(({ files, scoped, fileCount }) => ({
        paths: [...files, ...(scoped?.files ?? [])].map(({ path }) => path),
        more: fileCount > files.length,
      }))
      return joinFiles(...(lists ?? []))
    },

    /** By its id, or by its turn's number. @type {(place: Place, name: string, all?: boolean) => Promise<Checkpoint>} */
    async named(place, name, all) {
      // An id has eight digits, which may all be decimal.
      const turn = Number(name.match(/^(?:turn-)?(\d{1,7})$/i)?.[1])
      const checkpoint = await newest(place, turn ? { turn } : { id: name.toLowerCase(), all })
      if (checkpoint) return checkpoint
      if (turn) throw refusal('NO_POINT', `this session has no checkpoint of turn ${turn}`, { turn })
      throw refusal('NO_POINT', `this session has no checkpoint ${JSON.stringify(name)}`)
    },

    /** No guard applies. @type {(place: Place, request: PreviewRequest, signal?: AbortSignal) => Promise<CheckpointPreview>} */
    async preview(place, request, signal) {
      const { fromTurn = Infinity, exact, undo } = request
      const { turn, unprotected: why } =
        unprotected
          .of(place)
          .findLast(
            ({ id, turn = 0 }) => undo?.includes(id) || (exact ? turn === fromTurn : turn >= fromTurn),
          ) ?? {}
      if (why) throw refusal('NO_POINT', `turn ${turn} was not protected: ${why.message}`, { turn })
      const session = place.sessionId
      return withWarnings(place, (workspace) =>
        workspace.previewCheckpoints({ ...request, session }, { signal }),
      )
    },

    /** @type {(place: Place, token: string, purpose: string) => Promise<CheckpointPreview>} */
    recall: (place, token, purpose) =>
      withWarnings(place, (workspace) => workspace.recall({ token, purpose, session: place.sessionId })),

    /** @type {(place: Place, request: Parameters<Workspace['previewDiff']>[0], signal?: AbortSignal) => ReturnType<Workspace['previewDiff']>} */
    patches: ({ root, sessionId: session }, request, signal) =>
      workspaces.use(root, (workspace) => workspace.previewDiff({ ...request, session }, { signal })),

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
    async recover(place) {
      const recovered = await write(place, {}, (workspace) => workspace.recover({ alone: true }))
      const sharing = sessions.sharing(place.root).map((other) => other.sessionId)
      errors.withdraw((error) => error.code === 'RECOVERY_NEEDED' && sharing.includes(error.sessionId ?? ''))
      return recovered
    },
  }
}
