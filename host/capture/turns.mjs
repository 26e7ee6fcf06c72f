/** @import { Dsh, Host, Scope } from '../types.js' */
/** @import { Turn } from './types.js' */
import { eventsOf } from '../conversation/compat.mjs'
import { historyOf, isPrompt, textOf } from '../conversation/history.mjs'
import { refusal } from '../errors.mjs'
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
 * @param {Pick<Host, 'ctx' | 'sessions' | 'workspaces' | 'files' | 'rewinds' | 'events' | 'errors'>} parts
 * @param {import('./recorder.mjs').Recorder} recorder
 * @param {(root: string) => void} maintainAfterTurn
 */
export function watchTurns(
  { ctx, sessions, workspaces, files, rewinds, events, errors },
  recorder,
  maintainAfterTurn,
) {
  /** @type {WeakMap<Dsh, Turn>} */
  const latest = new WeakMap()

  /**
   * @param {Scope} scope
   * @param {Dsh} start the `turn/start` event
   */
  function track(scope, start) {
    const before = latest.get(scope.session)?.admitted ?? Promise.resolve()
    /** @type {Turn} */
    const turn = {
      scope,
      number: start.data.turn,
      seq: start.seq,
      time: start.time,
      admitted: before,
      begun: before,
      protection: 'protected',
      ended: false,
      release: () => {},
    }
    latest.set(scope.session, turn)
    return turn
  }

  /**
   * @param {Scope} scope
   * @param {Dsh} start
   */
  function begin(scope, start) {
    const turn = track(scope, start)
    turn.release = workspaces.keep(scope.root)
    // The turn claims its prompt from the inbox just after this event.
    const { nextStep = [], nextTurn = [] } = scope.agent.inbox
    turn.prompt = promptAmong([...nextStep, nextTurn[0]])
    turn.waiting = true
    turn.admitted = Promise.all([rewinds.turnMayBegin(scope.session), turn.admitted]).then(([{ skip }]) => {
      turn.waiting = false
      if (skip) turn.protection = 'skipped'
    })
    turn.begun = recorder.begin(turn)
  }

  /**
   * @param {Turn} turn
   * @param {string | undefined} outcome
   */
  function end(turn, outcome) {
    const { sessionId, root } = turn.scope
    turn.ended = true
    recorder
      .send(
        turn,
        turn.admitted,
        (workspace) => workspace.endTurn({ session: sessionId, turn: turn.number, outcome }),
        {
          wanted: () => turn.protection !== 'skipped',
        },
      )
      .then(() => {
        turn.release()
        events.changed(sessionId)
        if (turn.protection !== 'skipped') maintainAfterTurn(root)
      })
  }

  /**
   * A person may join a turn that a wake-up started.
   * @param {Turn} turn
   * @param {Dsh} message
   */
  function notePrompt(turn, message) {
    const prompt = promptAmong([message])
    if (prompt === undefined) return
    turn.prompt = prompt
    const session = turn.scope.sessionId
    recorder.send(
      turn,
      turn.begun,
      (workspace) => workspace.annotate({ session, turn: turn.number, prompt }),
      {
        onError: (error) => errors.record('snapshot', error, session),
      },
    )
  }

  /**
   * Takes up a turn that began before the plugin was loaded or switched on. It is protected if it has a checkpoint.
   * @param {Scope} scope
   */
  function adopt(scope) {
    const last = historyOf(scope.session).turns.at(-1)
    if (!last) return undefined
    const turn = track(scope, eventsOf(scope.session)[last.seq])
    turn.ended = true
    turn.begun = recorder.send(turn, turn.admitted, async () => {
      if (await files.find(scope, (checkpoint) => checkpoint.turn === turn.number)) return
      throw refusal('DISABLED', 'Turnback was off when the turn began')
    })
    return turn
  }

  ctx.on('session/event', (/** @type {Dsh} */ session, /** @type {Dsh} */ event) => {
    try {
      if (isSubagent(session)) return
      const turn = latest.get(session)
      if (event.type === 'turn/start') {
        const scope = sessions.scopeOf(session)
        if (scope && !workspaces.obstacle(scope.root)) begin(scope, event)
        else latest.delete(session)
      } else if (turn && !turn.ended) {
        if (event.type === 'turn/end') end(turn, event.data.reason?.kind)
        else if (event.type === 'user/message' && turn.prompt === undefined) notePrompt(turn, event.data)
      }
    } catch (error) {
      errors.record('snapshot', error, session.id)
    }
  })

  return {
    /** The running or last turn of the top-level session above `session`. @param {Dsh} session */
    current(session) {
      const scope = sessions.scopeOf(session)
      if (!scope) return undefined
      return latest.get(scope.session) ?? (workspaces.obstacle(scope.root) ? undefined : adopt(scope))
    },
  }
}
