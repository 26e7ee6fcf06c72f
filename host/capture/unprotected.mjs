/** @import { Needs, Place, PreviewRequest } from '../types.js' */
/** @import { Checkpoint, Failure } from '../wire.js' */
/** @import { Turn } from './types.js' */
import { join } from 'node:path'
import { refusal } from '../../words/refusal.mjs'
import { shorten } from '../../words/text.mjs'
import { glanceAtAll, replaceJson } from '../json-files.mjs'
import { createQueues } from '../wait.mjs'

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

/** @type {(note: Note) => Checkpoint} */
const asCheckpoint = ({ version, root, prompt, ...note }) => ({
  ...note,
  id: `turn-${note.turn}`,
  kind: 'turn',
  state: 'closed',
  prompt: prompt && shorten(prompt, SHOWN_PROMPT_LENGTH),
  protection: 'unprotected',
  gaps: [],
  gapCount: 0,
  lostCount: 0,
  files: [],
  fileCount: 0,
  additions: 0,
  deletions: 0,
  calls: [],
})

/**
 * The store is often the very reason why a turn went unprotected. So each such turn is noted outside it, in a small
 * file under DSH's home, until the store has taken the mark.
 * @param {Needs<'settings' | 'workspaces' | 'errors'>} parts
 */
export function createUnprotectedTurns({ settings, workspaces, errors }) {
  const folder = join(settings().home, 'plugins', 'turnback-unprotected')
  /** By file, oldest first. @type {Map<string, Note>} */
  const notes = new Map()
  /** @type {WeakSet<Note>} */
  const offered = new WeakSet()
  const disk = createQueues()

  /** @param {Note} note */
  const fileOf = ({ session, turn }) => join(folder, `${encodeURIComponent(session)}.${turn}.json`)

  /** One step at a time. Where this disk fails too, the notes last until DSH stops. @param {() => Promise<void>} step */
  const onDisk = (step) => errors.attempt('noting an unprotected turn', () => disk.run(folder, step))

  /** @param {string} file */
  function drop(file) {
    notes.delete(file)
    onDisk(() => replaceJson(file))
  }

  onDisk(async () => {
    const found = (await glanceAtAll(folder)).filter((note) => note.version === 1 && note.unprotected)
    for (const note of found.sort((one, other) => one.time - other.time)) notes.set(fileOf(note), note)
  })

  /** Offers the folder's notes to its store, ahead of any later call. @param {string} root */
  function record(root) {
    for (const [file, note] of notes) {
      if (note.root !== root || offered.has(note)) continue
      const { session, turn, seq, prompt, unprotected } = note
      offered.add(note)
      const marking = workspaces.at(root).annotate({ session, turn, seq, prompt, unprotected })
      // A note that stays already says what is wrong with the store.
      marking.then(() => drop(file)).catch(() => offered.delete(note))
    }
  }

  /** The session's turns that the store has not yet recorded, newest first. They are offered to it again. @param {Place} place */
  function of({ root, sessionId }) {
    record(root)
    const own = [...notes.values()].filter((note) => note.root === root && note.session === sessionId)
    return own.sort((one, other) => other.turn - one.turn).map(asCheckpoint)
  }

  return {
    record,
    of,
    saved: disk.drain,

    /** @type {(turn: Turn, unprotected: Failure) => void} */
    add({ place: { root, sessionId: session }, number: turn, seq, time, prompt }, unprotected) {
      /** @type {Note} */
      const note = { version: 1, root, session, turn, seq, time, prompt, unprotected }
      notes.set(fileOf(note), note)
      onDisk(() => replaceJson(fileOf(note), note))
      if (notes.size > KEPT_NOTES) drop([...notes.keys()][0])
      record(root)
    },

    /** Refuses a preview that reaches such a turn, without the engine. @type {(place: Place, request: PreviewRequest) => void} */
    requireNoneIn(place, { name = '', fromTurn = Infinity, exact }) {
      /** @param {Checkpoint} note */
      const isReached = ({ id, turn = 0 }) =>
        [id, String(turn)].includes(name) || (exact ? turn === fromTurn : turn >= fromTurn)
      const { turn, unprotected } = of(place).findLast(isReached) ?? {}
      if (unprotected)
        throw refusal('NO_POINT', `turn ${turn} was not protected: ${unprotected.message}`, { turn })
    },
  }
}
