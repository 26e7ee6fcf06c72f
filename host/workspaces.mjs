/** @import { Workspace } from 'dsh-turnback/engine' */
/** @import { Dsh, Needs, Settings, Workspaces } from './types.js' */
/** @import { Progress } from './wire.js' */
import { resolve } from 'node:path'
import { openWorkspace } from '../engine/index.mjs'
import { refusal } from '../words/refusal.mjs'
import { LONGEST_TIMER_MS } from './wait.mjs'

const IDLE_MS = 10 * 60_000
const PROGRESS_TICK_MS = 250
/** A short `timeoutMs` is about tools. It must not make a person's own request give up on a slow disk. */
const LEAST_PATIENCE_MS = 10_000

/**
 * @typedef {object} Entry
 * @property {string} root
 * @property {Promise<Workspace>} opened
 * @property {Workspace} [workspace]
 * @property {number} users unfinished calls and `keep`s
 * @property {Set<(error: Error) => void>} waiting rejects each caller that may give up on a silent engine
 * @property {number} silentMs
 * @property {Progress} [progress] as last pushed
 * @property {NodeJS.Timeout} [ticker]
 * @property {NodeJS.Timeout} [idleTimer]
 */

/** @param {Settings} settings */
function engineSettings(settings) {
  const { include, exclude, protect, maxFileBytes, maxFiles, merge, maxDiffChars, previewTtlMs } = settings
  const { maxStoreBytes, maxRecords, keepTurns, keepDays, autoMaintenance } = settings
  const files = { include, exclude, protect, maxFileBytes, maxFiles, merge, maxDiffChars, previewTtlMs }
  return { ...files, maxStoreBytes, maxRecords, keepTurns, keepDays, autoMaintenance, skipBadPatterns: true }
}

/**
 * One open engine workspace per folder, for as long as something needs it.
 * @param {Needs<'ctx' | 'settings' | 'sessions' | 'events' | 'errors'>} parts
 * @returns {Workspaces}
 */
export function createWorkspaces({ ctx, settings, sessions, events, errors }) {
  /** @type {Map<string, Entry>} */
  const entries = new Map()
  let closed = false

  /** @type {Workspaces['obstacle']} */
  function obstacle(root) {
    if (closed || !settings().enabled) return refusal('DISABLED', 'Turnback is switched off')
    const fs = ctx.get('fs')
    if (fs?.processPathFromHostPath && fs.processPathFromHostPath(root) !== resolve(root)) {
      return refusal('REMOTE_WORKSPACE', `${root} is not on the disk of the computer that runs DSH`)
    }
  }

  /** @param {string} root */
  function open(root) {
    const { dataDir, home } = settings()
    const location = { root, dataDir, never: [home], storeSettings: /** @type {const} */ ('write') }
    const opened = (async () => openWorkspace({ ...location, ...engineSettings(settings()) }))()
    /** @type {Entry} */
    const entry = { root, opened, users: 0, waiting: new Set(), silentMs: 0 }
    opened.then((workspace) => Object.assign(entry, { workspace })).catch(() => forget(entry))
    entries.set(root, entry)
    return entry
  }

  /** @param {Entry} entry */
  function forget(entry) {
    clearTimeout(entry.idleTimer)
    if (entries.get(entry.root) === entry) entries.delete(entry.root)
  }

  /** @param {Entry} entry */
  async function shut(entry) {
    forget(entry)
    await errors.attempt('closing a workspace', async () => (await entry.opened).close())
  }

  /** @param {Entry} entry */
  function retain(entry) {
    entry.users += 1
    clearTimeout(entry.idleTimer)
    return () => {
      entry.users -= 1
      if (entry.users > 0 || entries.get(entry.root) !== entry) return
      // Tokens live in the open workspace, and none is younger than its last use.
      const idleMs = Math.min(Math.max(IDLE_MS, settings().previewTtlMs), LONGEST_TIMER_MS)
      entry.idleTimer = setTimeout(() => shut(entry), idleMs).unref()
    }
  }

  /**
   * @param {Entry} entry
   * @param {Progress | undefined} progress
   */
  function report(entry, progress) {
    if (JSON.stringify(progress) === JSON.stringify(entry.progress)) return
    entry.progress = progress
    entry.silentMs = 0
    const places = sessions.sharing(entry.root).filter(({ root }) => root === entry.root)
    events.push({ type: 'progress', sessionIds: places.map(({ sessionId }) => sessionId), progress })
  }

  /** @param {Entry} entry */
  function tick(entry) {
    entry.silentMs += PROGRESS_TICK_MS
    errors.attempt('progress', () => report(entry, entry.workspace?.progress()))
    if (entry.silentMs < Math.max(settings().timeoutMs, LEAST_PATIENCE_MS)) return
    const message = `the store of ${entry.root} has not answered for ${Math.round(entry.silentMs / 1000)} s`
    for (const giveUp of entry.waiting) giveUp(refusal('TIMEOUT', message))
    // An open that hangs must not stand in the way of the next attempt.
    if (!entry.workspace) shut(entry)
  }

  /**
   * Settles as `result` does, unless the engine goes silent first. Progress is pushed meanwhile.
   * @template T
   * @param {Entry} entry
   * @param {Promise<T>} result
   * @returns {Promise<T>}
   */
  async function watch(entry, result) {
    /** @type {(error: Error) => void} */
    let giveUp = () => {}
    const answer = new Promise((resolve, reject) => {
      giveUp = reject
      result.finally(() => Object.assign(entry, { silentMs: 0 })).then(resolve, reject)
    })
    if (entry.waiting.size === 0) entry.ticker = setInterval(() => tick(entry), PROGRESS_TICK_MS).unref()
    entry.waiting.add(giveUp)
    return answer.finally(() => {
      entry.waiting.delete(giveUp)
      if (entry.waiting.size > 0) return
      clearInterval(entry.ticker)
      if (!closed) report(entry, undefined)
    })
  }

  /** A turn keeps its workspace in use, so its calls need not each ask DSH. @param {string} root */
  const inTheWay = (root) => (entries.get(root)?.users ? undefined : obstacle(root))

  /** @param {string} root */
  function entryFor(root) {
    const error = inTheWay(root)
    if (error) throw error
    return entries.get(root) ?? open(root)
  }

  /** @type {Workspaces['use']} */
  async function use(root, work, { patient = false } = {}) {
    const entry = entryFor(root)
    const result = entry.opened.then(work).finally(retain(entry))
    return patient ? result : watch(entry, result)
  }

  /** @type {Workspaces['at']} */
  function at(root, options) {
    /** @type {(name: string, ...args: unknown[]) => Promise<unknown>} */
    const call = (name, ...args) => use(root, (/** @type {Dsh} */ opened) => opened[name](...args), options)
    return new Proxy(/** @type {Dsh} */ ({}), { get: (_, name) => call.bind(undefined, String(name)) })
  }

  const shutAll = async () => void (await Promise.all([...entries.values()].map(shut)))

  return {
    obstacle,
    isOpen: (root) => entries.has(root),
    use,
    at,
    keep: (root) => (inTheWay(root) ? () => {} : retain(entryFor(root))),
    async release(root) {
      const entry = entries.get(root)
      if (entry) await shut(entry)
    },
    applySettings() {
      if (!settings().enabled) return void shutAll()
      for (const { opened } of entries.values())
        errors.attempt('settings', async () => (await opened).configure(engineSettings(settings())))
    },
    close() {
      closed = true
      return shutAll()
    },
  }
}
