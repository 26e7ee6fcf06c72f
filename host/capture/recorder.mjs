/** @import { BeginCall, Workspace } from 'dsh-turnback/engine' */
/** @import { Needs } from '../types.js' */
/** @import { Span, Turn } from './types.js' */
import { asFailure, refusal } from '../../words/refusal.mjs'
import { excerpt } from '../../words/text.mjs'
import { waitFor } from '../wait.mjs'

const SUMMARY_LENGTH = 200
/** A failure that delayed a tool this long, or for all of `timeoutMs`, counts towards backing off. */
const COSTLY_FAILURE_MS = 2000
const FAILURES_BEFORE_BACKING_OFF = 2
/** Snapshots are still tried while backing off, and the first one that is in time ends it. */
const BACKED_OFF_WAIT_MS = 250

/** As the engine names it. @param {Turn} turn */
const named = ({ place, number }) => ({ session: place.sessionId, turn: number })

/** @typedef {ReturnType<typeof createRecorder>} Recorder */

/**
 * Capture's only way to the engine. Here a failure or a delay becomes an unprotected turn, and goes no further.
 * @param {Needs<'settings' | 'events' | 'errors' | 'gate' | 'workspaces' | 'unprotected'>} parts
 */
export function createRecorder({ settings, events, errors, gate, workspaces, unprotected }) {
  /** @type {Map<Promise<unknown>, Turn>} */
  const unfinished = new Map()
  /** Costly failures in a row, by root. @type {Map<string, number>} */
  const failures = new Map()
  /** @type {Promise<unknown>} */
  let tidying = Promise.resolve()
  let spanCount = 0
  let closed = false

  /**
   * @param {Turn} turn
   * @param {unknown} error
   */
  function fail(turn, error) {
    // The engine itself closes what a shutdown leaves open.
    if (closed || turn.protection !== 'protected') return
    turn.protection = 'unprotected'
    unprotected.add(turn, asFailure(error))
    errors.record('snapshot', error, turn.place.sessionId)
    events.changed(turn.place.sessionId)
  }

  /** For a failure that leaves the turn protected. @type {(turn: Turn) => (error: unknown) => void} */
  const onlyRecord = (turn) => (error) => errors.record('snapshot', error, turn.place.sessionId)

  /**
   * Runs `work` on the turn's workspace once `after` resolves, unless `wanted` is false by then. Never rejects.
   * @param {Turn} turn
   * @param {Promise<unknown>} after
   * @param {(workspace: Workspace) => Promise<unknown>} work
   * @param {{ wanted?: () => boolean, onError?: (error: unknown) => void }} [options]
   */
  function send(turn, after, work, options = {}) {
    const { wanted = () => turn.protection === 'protected', onError = (error) => fail(turn, error) } = options
    const done = after
      .then(() => (wanted() ? workspaces.use(turn.place.root, work) : undefined))
      .catch(onError)
    unfinished.set(done, turn)
    done.then(() => unfinished.delete(done))
    return done
  }

  /** @param {string} root */
  const isBackingOff = (root) => (failures.get(root) ?? 0) >= FAILURES_BEFORE_BACKING_OFF

  /** @param {string} root */
  const patience = (root) =>
    Math.min(settings().timeoutMs, isBackingOff(root) ? BACKED_OFF_WAIT_MS : Infinity)

  /** @param {string} root */
  function tidyIfDue(root) {
    if (workspaces.obstacle(root)) return
    const tidy = () => workspaces.at(root, { patient: true }).maintainIfDue()
    tidying = Promise.all([tidying, errors.attempt('maintenance', tidy)]).then(() => {})
  }

  return {
    tidyIfDue,

    /** Takes the turn's first snapshot. @param {Turn} turn */
    begin(turn) {
      const { place, seq } = turn
      // First, because the timeline is in the order of recording.
      unprotected.record(place.root)
      return send(turn, turn.admitted, async (workspace) => {
        const started = performance.now()
        await workspace.beginTurn({ ...named(turn), seq, prompt: turn.prompt })
        if (performance.now() - started < settings().timeoutMs) failures.delete(place.root)
        events.changed(place.sessionId)
      })
    },

    /** Takes up a turn that began without us. It is protected if it has a checkpoint. @param {Turn} turn */
    adopt(turn) {
      unprotected.record(turn.place.root)
      return send(turn, turn.admitted, async (workspace) => {
        const { total } = await workspace.timeline({ ...named(turn), limit: 0 })
        if (total === 0) throw refusal('DISABLED', 'Turnback was off when the turn began')
      })
    },

    /** A person has joined a turn that a wake-up started. @param {Turn} turn */
    notePrompt(turn) {
      const request = { ...named(turn), prompt: turn.prompt }
      send(turn, turn.begun, (workspace) => workspace.annotate(request), { onError: onlyRecord(turn) })
    },

    /** Takes the turn's last snapshot. @type {(turn: Turn, outcome?: string) => Promise<void>} */
    async end(turn, outcome) {
      const wanted = () => turn.protection !== 'skipped'
      await send(turn, turn.admitted, (workspace) => workspace.endTurn({ ...named(turn), outcome }), {
        wanted,
      })
      turn.release()
      events.changed(turn.place.sessionId)
      if (wanted()) tidyIfDue(turn.place.root)
    },

    /**
     * @param {Turn} turn
     * @param {{ id: string } & Omit<BeginCall, 'session' | 'turn' | 'call'>} call
     * @returns {Span}
     */
    open(turn, { id, paths, summary, ...more }) {
      const { sessionId: session, root } = turn.place
      // Providers reuse call ids, and one call may have several spans.
      const call = `${id}~${++spanCount}`
      const request = { ...more, ...named(turn), call, summary: summary && excerpt(summary, SUMMARY_LENGTH) }
      const release = workspaces.keep(root)
      let told = false
      let latest = turn.begun
      /** @param {string[]} [paths] */
      function claim(paths) {
        latest = send(turn, latest, (workspace) => {
          told = true
          return workspace.beginCall({ ...request, paths })
        })
        return latest
      }
      async function close() {
        // What a job wrote was never certain, so losing its end does not unprotect the turn that started it.
        const options = { wanted: () => told, onError: more.kind === 'job' ? onlyRecord(turn) : undefined }
        await send(turn, latest, (workspace) => workspace.endCall({ session, call, early: true }), options)
        release()
        if (turn.ended) events.changed(session)
      }
      return { opened: claim(paths), claim, close }
    },

    /**
     * Delays a tool until `ready`, and until any restore in its folder is over. If that takes too long the tool runs,
     * and the turn is unprotected.
     * @param {Turn} turn
     * @param {Promise<unknown>} ready
     * @param {AbortSignal} [signal]
     */
    async delay(turn, ready, signal) {
      const { root } = turn.place
      const { timeoutMs } = settings()
      const started = performance.now()
      const restores = gate.restoresAround(root)
      if (restores.length > 0) await waitFor(Promise.allSettled(restores), timeoutMs, signal)
      if (turn.protection !== 'protected') return
      const outcome = await waitFor(ready, patience(root) - (performance.now() - started), signal)
      if (outcome === 'late') {
        const message = isBackingOff(root)
          ? 'snapshots keep failing or outlasting timeoutMs, so tools no longer wait for them'
          : `the snapshot took longer than timeoutMs (${timeoutMs} ms)`
        fail(turn, refusal('TIMEOUT', message))
      }
      const costly = outcome === 'late' || performance.now() - started >= COSTLY_FAILURE_MS
      if (costly && turn.protection !== 'protected') failures.set(root, (failures.get(root) ?? 0) + 1)
    },

    /**
     * Delays a tool's result until the state after it has been read, so that the next hand edit is not taken for the tool's.
     * @param {Turn} turn
     * @param {Promise<unknown>} closing
     * @param {AbortSignal} [signal]
     */
    async linger(turn, closing, signal) {
      if (turn.protection === 'protected') await waitFor(closing, patience(turn.place.root), signal)
    },

    /** @param {string} sessionId */
    async settled(sessionId) {
      // A turn that is not let in yet has done nothing, and may be waiting for the very rewind that asks.
      const own = [...unfinished].filter(([, turn]) => turn.place.sessionId === sessionId && !turn.waiting)
      await waitFor(Promise.all(own.map(([done]) => done)), settings().timeoutMs)
    },

    async close() {
      closed = true
      await Promise.all([...unfinished.keys(), unprotected.saved()])
      await tidying
    },
  }
}
