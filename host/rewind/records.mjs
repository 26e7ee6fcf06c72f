// What we know of each session beyond its log: one small JSON file, replaced atomically and durably.
/** @import { Dsh } from '../types.js' */
/** @import { Needs, SessionRecord, Transition } from './types.js' */
import { createHash } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { describe, refusal } from '../../words/refusal.mjs'
import { historyOf, lastTurnOf } from '../conversation/history.mjs'
import { glanceAtAll, replaceJson } from '../json-files.mjs'
import { contains } from '../sessions.mjs'
import { createQueues } from '../wait.mjs'
import { followLog } from './machine.mjs'

const VERSION = 1

/** @typedef {(sessionId: string, before: SessionRecord, after: SessionRecord) => void} Listener */

/** @param {Needs<'ctx' | 'settings' | 'events' | 'errors'>} parts */
export function createRecords({ ctx, settings, events, errors }) {
  const { dataDir, home } = settings()
  const folder = join(dataDir, 'sessions')
  /** @type {Listener[]} */
  const listeners = []
  /** @type {Map<string, SessionRecord>} */
  const loaded = new Map()
  const queues = createQueues()

  /** @param {string} sessionId Any text, so it cannot be a file name itself. */
  const fileOf = (sessionId) => join(folder, `${createHash('sha256').update(sessionId).digest('hex')}.json`)

  /** @type {<T>(sessionId: string, work: (current: SessionRecord, file: string) => Promise<T>) => Promise<T>} */
  function withRecord(sessionId, work) {
    const file = fileOf(sessionId)
    return queues.run(file, async () => {
      const stored =
        loaded.get(file) ?? (await readRecord(file, (error) => errors.record('rewind', error, sessionId)))
      loaded.set(file, stored)
      const session = ctx.agents.get(sessionId)?.session
      if (!session) return work(stored, file)
      const { messageIds } = historyOf(session)
      return work(followLog({ has: (id) => messageIds.has(id), lastTurn: lastTurnOf(session) })(stored), file)
    })
  }

  ctx.on('agent/disposed', (/** @type {Dsh} */ { agent }) => {
    const file = fileOf(agent.id)
    queues.run(file, async () => loaded.delete(file))
  })

  return {
    /** @param {string} sessionId */
    read: (sessionId) => withRecord(sessionId, async (record) => record),
    /**
     * Without a transition, it saves what the log has changed. What has happened holds while DSH runs even if it
     * cannot be saved; a transaction that cannot be saved is refused.
     * @param {string} sessionId
     * @param {Transition} [transition]
     */
    apply: (sessionId, transition) =>
      withRecord(sessionId, async (before, file) => {
        const after = transition?.(before) ?? before
        if (isSame(after, loaded.get(file))) return
        try {
          await writeRecord(file, { sessionId, home }, after)
        } catch (error) {
          const message = `The rewind could not be saved: ${describe(error).message}`
          const failure = refusal('IO', message, { path: file })
          if (after.transaction !== before.transaction && after.transaction) throw failure
          errors.record('rewind', failure, sessionId)
        }
        loaded.set(file, after)
        for (const id of [sessionId, after.pending?.fork]) if (id) events.changed(id)
        for (const listener of listeners) listener(sessionId, before, after)
      }),
    /** @param {Listener} listener */
    onChange: (listener) => void listeners.push(listener),
    /** The sessions of this DSH home that have a rewind pending. Several homes may share one data folder. */
    async allPending() {
      /** @param {Dsh} record */
      const isOurs = (record) => (record.home ? record.home === home : contains(home, dataDir))
      return (await glanceAtAll(folder))
        .filter((one) => one.pending && isOurs(one))
        .map((one) => one.sessionId)
    },
    drain: queues.drain,
  }
}

/** @type {(one: unknown, other: unknown) => boolean} */
const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other)

/**
 * @param {string} file
 * @param {(error: Error) => void} reportDamage
 * @returns {Promise<SessionRecord>}
 */
async function readRecord(file, reportDamage) {
  let stored
  try {
    stored = JSON.parse(new TextDecoder().decode(await readFile(file)))
  } catch (error) {
    const { code, message } = describe(error)
    if (code === 'ENOENT' || code === 'ENOTDIR') return {}
    if (!(error instanceof SyntaxError)) throw refusal('IO', message, { path: file })
  }
  const { version, sessionId: _, home: __, intent, ...record } = Object(stored)
  const newer = `A newer dsh-turnback wrote ${file}. Upgrade the plugin.`
  if (version > VERSION) throw refusal('CONVERSATION_UNAVAILABLE', newer, { path: file })
  if (version === VERSION) return { ...record, transaction: intent }
  reportDamage(refusal('STORE_CORRUPT', `${file} is damaged, so any pending rewind of this session is lost.`))
  return {}
}

/**
 * @param {string} file
 * @param {{ sessionId: string, home: string }} owner
 * @param {SessionRecord} record
 */
function writeRecord(file, owner, { transaction, ...rest }) {
  const record = { ...rest, intent: transaction }
  const isEmpty = Object.values(record).every((value) => value === undefined)
  return replaceJson(file, isEmpty ? undefined : { version: VERSION, ...owner, ...record })
}
