/** @import { Dsh, Needs, Place } from '../types.js' */
/** @import { Turn } from './types.js' */
import { eventsOf } from '../conversation/compat.mjs'
import { historyOf, isPrompt, textOf } from '../conversation/history.mjs'
import { isSubagent } from '../sessions.mjs'

/** @typedef {ReturnType<typeof watchTurns>} Turns */

/**
 * What a person wrote among these messages. DSH sends its own notices as user messages too.
 * @param {Dsh[]} messages
 */
function promptAmong(messages) {
  const message = messages.find((candidate) => candidate && isPrompt(candidate))
  return message && textOf(message)
}

/**
 * Gives each turn of a top-level session its checkpoint. The model's request goes out without waiting for it.
 * @param {Needs<'ctx' | 'errors' | 'gate' | 'sessions' | 'workspaces'>} parts
 * @param {import('./recorder.mjs').Recorder} recorder
 */
export function watchTurns({ ctx, errors, gate, sessions, workspaces }, recorder) {
  /** @type {WeakMap<Dsh, Turn>} */
  const latest = new WeakMap()

  /**
   * @param {Place} place
   * @param {Dsh} start the `turn/start` event
   */
  function track(place, start) {
    const before = latest.get(place.session)?.admitted ?? Promise.resolve()
    /** @type {Turn} */
    const turn = {
      place,
      number: start.data.turn,
      seq: start.seq,
      time: start.time,
      admitted: before,
      begun: before,
      protection: 'protected',
      ended: false,
      release: () => {},
    }
    latest.set(place.session, turn)
    return turn
  }

  /**
   * @param {Place} place
   * @param {Dsh} start
   */
  function begin(place, start) {
    const turn = track(place, start)
    turn.release = workspaces.keep(place.root)
    // The turn claims its prompt from the inbox just after this event.
    const { nextStep = [], nextTurn = [] } = place.agent.inbox
    turn.prompt = promptAmong([...nextStep, nextTurn[0]])
    turn.waiting = true
    turn.admitted = Promise.all([gate.admission(place.sessionId), turn.admitted]).then(([skip]) => {
      turn.waiting = false
      if (skip) turn.protection = 'skipped'
    })
    turn.begun = recorder.begin(turn)
  }

  /**
   * For a turn that began before the plugin was loaded or switched on.
   * @param {Place} place
   */
  function adopt(place) {
    const last = historyOf(place.session).turns.at(-1)
    if (!last) return undefined
    const turn = track(place, eventsOf(place.session)[last.seq])
    turn.ended = true
    turn.begun = recorder.adopt(turn)
    return turn
  }

  /** @type {(session: Dsh, event: Dsh) => void} */
  function follow(session, event) {
    const turn = latest.get(session)
    if (event.type === 'turn/start') {
      const place = sessions.placeOf(session)
      if (place && !workspaces.obstacle(place.root)) begin(place, event)
      else latest.delete(session)
    } else if (event.type === 'turn/end' && turn && !turn.ended) {
      turn.ended = true
      errors.attempt('snapshot', () => recorder.end(turn, event.data.reason?.kind), session.id)
    } else if (event.type === 'user/message' && turn && !turn.ended && turn.prompt === undefined) {
      turn.prompt = promptAmong([event.data])
      if (turn.prompt !== undefined) recorder.notePrompt(turn)
    }
  }
  ctx.on('session/event', (/** @type {Dsh} */ session, /** @type {Dsh} */ event) => {
    errors.attempt('snapshot', () => isSubagent(session) || follow(session, event), session.id)
  })

  return {
    /** The running or last turn of the top-level session above `session`. @param {Dsh} session */
    current(session) {
      if (latest.has(session)) return latest.get(session)
      const place = sessions.placeOf(session)
      if (!place) return undefined
      return latest.get(place.session) ?? (workspaces.obstacle(place.root) ? undefined : adopt(place))
    },
  }
}
