// Follows what the `turnback` command does to the folders of our sessions, also while DSH was not running.
/** @import { Dsh, Place } from '../types.js' */
/** @import { Checkpoint } from '../wire.js' */
/** @import { Needs } from '../rewind/types.js' */
/** @import { Bell, terminalNote } from './places.mjs' */
import { existsSync, unwatchFile, watchFile } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { filesTold } from '../conversation/model-messages.mjs'
import * as machine from '../rewind/machine.mjs'
import { createQueues, waitFor } from '../wait.mjs'
import { bellFile } from './places.mjs'

/** Polled, since the data folder may not exist yet, or lie on a network drive. */
const BELL_INTERVAL_MS = 500
const STEP_PATIENCE_MS = 5_000

/** @param {Checkpoint} restore */
function pathsOf({ files, scoped }) {
  const all = [...files.filter(({ status }) => status !== 'uncovered'), ...(scoped?.files ?? [])]
  return {
    written: all.flatMap(({ path, status }) => (status === 'deleted' ? [] : [path])),
    deleted: all.flatMap(({ path, oldPath, status }) => (status === 'deleted' ? [path] : (oldPath ?? []))),
  }
}

/** @param {Needs<'ctx' | 'settings' | 'events' | 'errors' | 'sessions' | 'workspaces' | 'files' | 'records' | 'neighbours'>} parts */
export function followTerminal({
  ctx,
  settings,
  events,
  errors,
  sessions,
  workspaces,
  files,
  records,
  neighbours,
}) {
  const bell = bellFile(settings().dataDir)
  const queues = createQueues()

  /** @type {(place: Place, restore: Checkpoint) => Promise<void>} */
  async function hear({ root, sessionId }, restore) {
    const { id, time, data = {} } = restore
    const { rows, warnings } = /** @type {ReturnType<typeof terminalNote>} */ (data.terminal)
    const takenBack = data.undo?.kind === 'restore' && !data.undo.exact ? [data.undo.id] : data.rewind?.undid
    const [first] = Array.isArray(takenBack) ? takenBack : []
    const earlier = first && (await workspaces.use(root, (workspace) => workspace.timeline({ id: first })))
    const effect = first ? { undid: [first], whole: earlier.checkpoints[0]?.undone === 'wholly' } : {}
    const { written, deleted } = pathsOf(restore)
    const restored = filesTold([...written, ...deleted], rows, warnings, restore.rejected && id)
    await records.apply(sessionId, machine.restoredInTerminal({ id, time }, effect, { restored }))
    await files.updateObservations(root, { written, deleted })
  }

  /** @param {Place} place */
  async function catchUp(place) {
    const { root, session, sessionId } = place
    if (!existsSync(bell) || workspaces.obstacle(root)) return
    const { heardUntil = session.header.createdAt } = await records.read(sessionId)
    const request = {
      kind: /** @type {const} */ ('restore'),
      data: { fromTerminal: true },
      sinceTime: heardUntil + 1,
    }
    const { checkpoints } = await workspaces.use(root, (workspace) =>
      workspace.timeline({ ...request, allFiles: true }),
    )
    for (const restore of checkpoints.toReversed()) await hear(place, restore)
  }

  /** It never rejects. @param {Place} place */
  const follow = (place) =>
    errors.attempt('rewind', () => queues.run(place.sessionId, () => catchUp(place)), place.sessionId)

  async function answerBell() {
    // It may be half written, or have been rung again, so every session looks for itself.
    /** @type {Partial<Bell>} */
    const { root, recovered } = await readFile(bell, 'utf8')
      .then(JSON.parse)
      .catch(() => ({}))
    const places = /** @type {Dsh[]} */ (ctx.agents.list()).flatMap((agent) => sessions.ownPlace(agent) ?? [])
    for (const place of places) {
      if (recovered && place.root === root) {
        await neighbours.recovered(place, recovered)
        errors.withdraw((error) => error.code === 'RECOVERY_NEEDED' && error.sessionId === place.sessionId)
      }
      if (workspaces.isOpen(place.root) || place.root === root) await follow(place)
      events.changed(place.sessionId)
    }
    events.push({ type: 'stores' })
  }

  ctx.effect(() => {
    const listener = () => void (existsSync(bell) && errors.attempt('terminal', answerBell))
    watchFile(bell, { interval: BELL_INTERVAL_MS, persistent: false }, listener)
    return () => unwatchFile(bell, listener)
  })
  ctx.on('agent/created', (/** @type {Dsh} */ { agent }) => {
    const place = sessions.ownPlace(agent)
    if (place) follow(place)
  })

  return {
    /** Before a turn's first step, so that the notice does not depend on the bell. @param {Place} place */
    beforeTurn: (place) => waitFor(follow(place), STEP_PATIENCE_MS),
    drain: queues.drain,
  }
}
