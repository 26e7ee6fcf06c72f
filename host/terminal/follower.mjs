// Follows what the `turnback` command does to the folders of our sessions, also while DSH was not running.
/** @import { Dsh, Place } from '../types.js' */
/** @import { Needs } from '../rewind/types.js' */
/** @import { Bell } from './places.mjs' */
import { existsSync, unwatchFile, watchFile } from 'node:fs'
import { glanceAt } from '../json-files.mjs'
import * as machine from '../rewind/machine.mjs'
import { createQueues, waitFor } from '../wait.mjs'
import { bellFile } from './places.mjs'

/** Polled, since the data folder may not exist yet, or lie on a network drive. */
const BELL_INTERVAL_MS = 500
const STEP_PATIENCE_MS = 5_000

/** @param {Needs<'ctx' | 'settings' | 'events' | 'errors' | 'sessions' | 'workspaces' | 'files' | 'records' | 'neighbours'>} parts */
export function followTerminal(parts) {
  const { ctx, settings, events, errors, sessions, workspaces, files, records, neighbours } = parts
  const bell = bellFile(settings().dataDir)
  const queues = createQueues()

  /** @param {Place} place */
  async function catchUp({ root, session, sessionId }) {
    if (!existsSync(bell) || workspaces.obstacle(root)) return
    const { heardUntil = session.header.createdAt } = await records.read(sessionId)
    const request = { data: { fromTerminal: true }, sinceTime: heardUntil + 1 }
    for (const restored of await workspaces.at(root).restores(request)) {
      await records.apply(sessionId, machine.heardOf(restored))
      await files.updateObservations(root, restored)
    }
  }

  /** It never rejects. @param {Place} place */
  const follow = (place) =>
    errors.attempt('rewind', () => queues.run(place.sessionId, () => catchUp(place)), place.sessionId)

  async function answerBell() {
    // It may be half written, or have been rung again, so every session looks for itself.
    /** @type {Partial<Bell>} */
    const { root, recovered } = (await glanceAt(bell)) ?? {}
    const places = /** @type {Dsh[]} */ (ctx.agents.list()).flatMap((agent) => sessions.ownPlace(agent) ?? [])
    for (const place of places) {
      if (recovered && place.root === root) await neighbours.recovered(place, recovered)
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
