/** @import { Files, Host, Scope } from './types.js' */
/** @import { Checkpoint, Preview, Restored } from './wire.js' */
import { join } from 'node:path'
import { refusal } from './errors.mjs'
import { contains, logOf, overlap } from './sessions.mjs'

/** Most checkpoints that are asked for are among this many of the newest. */
const RECENT_CHECKPOINTS = 10

/**
 * The engine's timeline, previews and restores, with what only the host knows added to them.
 * @param {Pick<Host, 'ctx' | 'sessions' | 'workspaces' | 'guards' | 'unprotectedTurns' | 'events' | 'errors'>} parts
 * @returns {Files}
 */
export function createFiles({ ctx, sessions, workspaces, guards, unprotectedTurns, events, errors }) {
  /** @type {Set<{ root: string, done: Promise<unknown> }>} */
  const restoring = new Set()
  /** @type {Set<string>} */
  const markedAbsent = new Set()

  /** @type {Files['warnings']} */
  function warnings({ session, root }) {
    const current = ctx.get('workingDirectory')?.get(session)
    if (!current || [root, session.header.cwd].some((folder) => folder && contains(folder, current)))
      return []
    return [
      {
        code: 'OUTSIDE_WORKSPACE',
        message: `the session works in ${current}, and only ${root} is protected`,
      },
    ]
  }

  /**
   * DSH's file tools go by what they last saw of a file. They refuse to write one that has since gone, and say that one
   * which has since come back is missing.
   * @param {Scope} scope
   * @param {Restored} restored
   */
  async function updateObservations({ root }, { written, deleted }) {
    const fs = ctx.get('fs')
    if (!fs) return
    const agents = sessions.sharing(root).flatMap(({ sessionId }) => sessions.agentsOf(sessionId))
    /** @type {(path: string, observation: object) => Promise<void>} */
    const observe = async (path, observation) => {
      // A parent that is a file again leaves nothing to resolve, and nothing that a tool could write.
      const target = await fs.resolve(path, { cwd: root }).catch(() => undefined)
      if (target) for (const agent of agents) ctx.emit('fs/observed', target, observation, { agent })
    }
    for (const path of deleted) {
      markedAbsent.add(join(root, path))
      await observe(path, { kind: 'absent' })
    }
    // No file has this version, so the tools ask for it to be read again.
    for (const path of written)
      if (markedAbsent.delete(join(root, path))) await observe(path, { kind: 'present', version: 'restored' })
  }

  /** @type {Files['guarded']} */
  async function guarded(scope, { force, except }, write) {
    if (!force) guards.requireWritable(scope)
    // Tools are held from before the check, so that a turn starting just after it cannot slip in.
    const done = guards.requireQuiet(scope, except).then(() => workspaces.use(scope.root, write))
    const entry = { root: scope.root, done }
    restoring.add(entry)
    try {
      return await done
    } finally {
      restoring.delete(entry)
      // A failure matters to the page too: it may have left a restore to recover.
      for (const { sessionId } of sessions.sharing(scope.root)) events.changed(sessionId)
    }
  }

  /** @type {Files['timeline']} */
  async function timeline(scope, { limit, allFiles, query } = {}) {
    const unrecorded = unprotectedTurns.of(scope)
    const stored = await workspaces.use(scope.root, (workspace) =>
      workspace.timeline({ session: scope.sessionId, limit, allFiles, query }),
    )
    const checkpoints = /** @type {Checkpoint[]} */ (stored.checkpoints)
    let { total } = stored
    for (const note of unrecorded) {
      const known = checkpoints.find(({ kind, turn }) => kind === 'turn' && turn === note.turn)
      if (known) {
        known.unprotected ??= note.unprotected
        known.protection = 'unprotected'
      }
      // The engine answers a search, and so finds such a turn once it has recorded it.
      if (known || query) continue
      const older = checkpoints.findIndex(({ seq }) => seq <= note.seq)
      checkpoints.splice(older < 0 ? checkpoints.length : older, 0, note)
      total += 1
    }
    return { checkpoints: checkpoints.slice(0, limit), total }
  }

  /** @type {Files['find']} */
  async function find(scope, matches) {
    const { checkpoints, total } = await timeline(scope, { limit: RECENT_CHECKPOINTS })
    const recent = checkpoints.find(matches)
    return recent || total === checkpoints.length ? recent : (await timeline(scope)).checkpoints.find(matches)
  }

  return {
    warnings,
    timeline,
    find,
    guarded,
    restoresOver: (root) =>
      Promise.allSettled([...restoring].filter((entry) => overlap(entry.root, root)).map(({ done }) => done)),

    async named(scope, name) {
      // An id has eight digits, which may all be decimal.
      const turn = Number(name.match(/^(?:turn-)?(\d{1,7})$/i)?.[1])
      const checkpoint = await find(scope, (candidate) =>
        turn ? candidate.kind === 'turn' && candidate.turn === turn : candidate.id === name.toLowerCase(),
      )
      if (checkpoint) return checkpoint
      if (turn) throw refusal('NO_POINT', `this session has no checkpoint of turn ${turn}`, { turn })
      throw refusal('NO_POINT', `this session has no checkpoint ${JSON.stringify(name)}`)
    },

    async preview(scope, request) {
      const { fromTurn = Infinity, exact, undo } = request
      const gap = unprotectedTurns
        .of(scope)
        .findLast(({ id, turn = 0 }) => undo?.includes(id) || (exact ? turn === fromTurn : turn >= fromTurn))
      if (gap) {
        throw refusal('NO_POINT', `turn ${gap.turn} was not protected: ${gap.unprotected?.message}`, {
          turn: gap.turn,
        })
      }
      const preview = /** @type {Preview} */ (
        await workspaces.use(scope.root, (workspace) =>
          workspace.previewCheckpoints({ ...request, session: scope.sessionId }),
        )
      )
      return { ...preview, warnings: [...preview.warnings, ...warnings(scope)] }
    },

    async restore(scope, token, options = {}) {
      const { sessionId } = scope
      const { also, data, seq = logOf(scope).seq } = options
      const { checkpoint, written, deleted } = await guarded(scope, options, (workspace) =>
        workspace.restore(token, { session: sessionId, seq, also, data }),
      )
      await updateObservations(scope, { written, deleted }).catch((error) =>
        errors.record('restore', error, sessionId),
      )
      return { ...(checkpoint && { checkpoint }), written, deleted }
    },
  }
}
