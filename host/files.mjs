/** @import { Files, Host, Scope } from './types.js' */
/** @import { Checkpoint, Preview } from './wire.js' */
import { refusal } from './errors.mjs'
import { contains, overlap } from './sessions.mjs'

/**
 * The engine's timeline, previews and restores, with what only the host knows added to them.
 * @param {Host} host
 * @returns {Files}
 */
export function createFiles(host) {
  const { ctx } = host
  /** @type {Set<{ root: string, done: Promise<unknown> }>} */
  const restoring = new Set()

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
   * DSH's file tools refuse to write a file that they last saw present and that has since gone.
   * @param {Scope} scope
   * @param {string[]} paths
   */
  async function markAbsent({ root }, paths) {
    const fs = ctx.get('fs')
    if (!fs) return
    const agents = host.sessions.sharing(root).flatMap(({ sessionId }) => host.sessions.agentsOf(sessionId))
    for (const path of paths) {
      // A parent that is a file again leaves nothing to resolve, and nothing that a tool could write.
      const target = await fs.resolve(path, { cwd: root }).catch(() => undefined)
      if (target) for (const agent of agents) ctx.emit('fs/observed', target, { kind: 'absent' }, { agent })
    }
  }

  /** @type {Files['guarded']} */
  async function guarded(scope, { force, except }, write) {
    if (!force) host.guards.requireWritable(scope)
    // Tools are held from before the check, so that a turn starting just after it cannot slip in.
    const done = host.guards.requireQuiet(scope, except).then(() => host.workspaces.use(scope.root, write))
    const entry = { root: scope.root, done }
    restoring.add(entry)
    try {
      return await done
    } finally {
      restoring.delete(entry)
      // A failure matters to the page too: it may have left a restore to recover.
      for (const { sessionId } of host.sessions.sharing(scope.root)) host.events.changed(sessionId)
    }
  }

  return {
    warnings,
    guarded,
    restoresOver: (root) =>
      Promise.allSettled([...restoring].filter((entry) => overlap(entry.root, root)).map(({ done }) => done)),

    async timeline(scope, { limit, allFiles } = {}) {
      const unrecorded = host.capture.unrecorded(scope)
      const stored = await host.workspaces.use(scope.root, (workspace) =>
        workspace.timeline({ session: scope.sessionId, limit, allFiles }),
      )
      const checkpoints = /** @type {Checkpoint[]} */ (stored.checkpoints)
      let { total } = stored
      for (const note of unrecorded) {
        const known = checkpoints.find(({ kind, turn }) => kind === 'turn' && turn === note.turn)
        if (known) {
          known.unprotected ??= note.unprotected
          continue
        }
        const older = checkpoints.findIndex(({ seq }) => seq <= note.seq)
        checkpoints.splice(older < 0 ? checkpoints.length : older, 0, note)
        total += 1
      }
      return { checkpoints: checkpoints.slice(0, limit), total }
    },

    async preview(scope, request) {
      const { fromTurn = Infinity, exact, undo } = request
      const gap = host.capture
        .unrecorded(scope)
        .findLast(({ id, turn = 0 }) => undo?.includes(id) || (exact ? turn === fromTurn : turn >= fromTurn))
      if (gap) {
        throw refusal('NO_POINT', `turn ${gap.turn} was not protected: ${gap.unprotected?.message}`, {
          turn: gap.turn,
        })
      }
      const preview = /** @type {Preview} */ (
        await host.workspaces.use(scope.root, (workspace) =>
          workspace.previewCheckpoints({ ...request, session: scope.sessionId }),
        )
      )
      return { ...preview, warnings: [...preview.warnings, ...warnings(scope)] }
    },

    async restore(scope, token, options = {}) {
      const { sessionId, session } = scope
      const { also, data, seq = session.seq } = options
      const { checkpoint, written, deleted } = await guarded(scope, options, (workspace) =>
        workspace.restore(token, { session: sessionId, seq, also, data }),
      )
      await markAbsent(scope, deleted).catch((error) => host.errors.record('restore', error, sessionId))
      return { ...(checkpoint && { checkpoint }), written, deleted }
    },
  }
}
