/** @import { Needs, Place } from '../types.js' */
/** @import { Checkpoint, Failure } from '../wire.js' */
/** @import { Turn } from './types.js' */
import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { shorten } from '../../words/text.mjs'

const KEPT_NOTES = 1000
const SHOWN_PROMPT_LENGTH = 500

/**
 * @typedef {object} Note
 * @property {1} version
 * @property {string} root
 * @property {string} session
 * @property {number} turn
 * @property {number} seq
 * @property {number} time
 * @property {string} [prompt]
 * @property {Failure} unprotected
 */

/**
 * The store is often the very reason why a turn went unprotected. So each such turn is noted outside it, in a small
 * file under DSH's home, until the store has taken the mark.
 * @param {Needs<'settings' | 'workspaces' | 'errors'>} parts
 */
export function createUnprotectedTurns({ settings, workspaces, errors }) {
  const folder = join(settings().home, 'plugins', 'turnback-unprotected')
  /** By file name, oldest first. @type {Map<string, Note>} */
  const notes = new Map()
  /** @type {WeakSet<Note>} */
  const offered = new WeakSet()
  let disk = Promise.resolve()

  /** One step at a time. Where this disk fails too, the notes last until DSH stops. @param {() => Promise<void>} step */
  function onDisk(step) {
    disk = disk.then(step).catch((error) => {
      if (error.code !== 'ENOENT') errors.record('noting an unprotected turn', error)
    })
  }

  /** @param {string} name */
  function drop(name) {
    notes.delete(name)
    onDisk(() => rm(join(folder, name), { force: true }))
  }

  onDisk(async () => {
    /** @type {[string, Note][]} */
    const found = []
    for (const name of await readdir(folder)) {
      // A crash may have left half a file.
      const note = await readFile(join(folder, name), 'utf8')
        .then(JSON.parse)
        .catch(() => undefined)
      if (note?.version === 1 && note.unprotected) found.push([name, note])
    }
    for (const [name, note] of found.sort(([, one], [, other]) => one.time - other.time))
      notes.set(name, note)
  })

  /** Offers the folder's notes to its store, ahead of any later call. @param {string} root */
  function record(root) {
    for (const [name, note] of notes) {
      if (note.root !== root || offered.has(note)) continue
      const { session, turn, seq, prompt, unprotected } = note
      offered.add(note)
      workspaces
        .use(root, (workspace) => workspace.annotate({ session, turn, seq, prompt, unprotected }))
        .then(() => drop(name))
        // The note stays, and already says what is wrong with the store.
        .catch(() => offered.delete(note))
    }
  }

  return {
    record,
    saved: () => disk,

    /** @type {(turn: Turn, unprotected: Failure) => void} */
    add({ place, number, seq, time, prompt }, unprotected) {
      const { root, sessionId: session } = place
      const name = `${encodeURIComponent(session)}.${number}.json`
      /** @type {Note} */
      const note = { version: 1, root, session, turn: number, seq, time, prompt, unprotected }
      notes.set(name, note)
      onDisk(async () => {
        await mkdir(folder, { recursive: true, mode: 0o700 })
        await writeFile(join(folder, name), JSON.stringify(note), { mode: 0o600 })
      })
      if (notes.size > KEPT_NOTES) drop(notes.keys().next().value ?? name)
      record(root)
    },

    /**
     * The session's turns that the store has not yet recorded, newest first. They are offered to it again.
     * @type {(place: Place) => Checkpoint[]}
     */
    of({ root, sessionId }) {
      record(root)
      return [...notes.values()]
        .filter((note) => note.root === root && note.session === sessionId)
        .sort((one, other) => other.turn - one.turn)
        .map(({ session, turn, seq, time, prompt, unprotected }) => ({
          id: `turn-${turn}`,
          kind: 'turn',
          state: 'closed',
          session,
          turn,
          seq,
          time,
          ...(prompt !== undefined && { prompt: shorten(prompt, SHOWN_PROMPT_LENGTH) }),
          protection: 'unprotected',
          unprotected,
          gaps: [],
          gapCount: 0,
          lostCount: 0,
          files: [],
          fileCount: 0,
          additions: 0,
          deletions: 0,
          calls: [],
        }))
    },
  }
}
