// What we know of each session beyond its log: one small JSON file, replaced atomically and durably.
/** @import { Host } from '../types.js' */
/** @import { SessionRecord, Transition } from './types.js' */
import { createHash, randomUUID } from 'node:crypto'
import { mkdir, open, readFile, rename, rm } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { historyOf, lastTurnOf } from '../conversation/history.mjs'
import { describe, refusal } from '../errors.mjs'
import { followLog } from './machine.mjs'
import { createQueues } from './queues.mjs'

const VERSION = 1

/** @typedef {ReturnType<typeof createRecords>} Records */

/** @param {Host} host */
export const recordsFolder = (host) => join(host.settings().dataDir, 'sessions')

/**
 * @param {Host} host
 * @param {(sessionId: string, before: SessionRecord, after: SessionRecord) => void} onChange
 */
export function createRecords(host, onChange) {
  /** @type {Map<string, SessionRecord>} */
  const loaded = new Map()
  const queues = createQueues()

  /** @param {string} sessionId Any text, so it cannot be a file name itself. */
  const fileOf = (sessionId) =>
    join(recordsFolder(host), `${createHash('sha256').update(sessionId).digest('hex')}.json`)

  /** @type {<T>(sessionId: string, work: (current: SessionRecord, file: string) => Promise<T>) => Promise<T>} */
  function withRecord(sessionId, work) {
    const file = fileOf(sessionId)
    return queues.run(file, async () => {
      const stored =
        loaded.get(file) ??
        (await readRecord(file, (error) => host.errors.record('rewind', error, sessionId)))
      loaded.set(file, stored)
      const session = host.ctx.agents.get(sessionId)?.session
      if (!session) return work(stored, file)
      const { messageIds } = historyOf(session)
      return work(followLog({ has: (id) => messageIds.has(id), lastTurn: lastTurnOf(session) })(stored), file)
    })
  }

  return {
    /** @param {string} sessionId */
    read: (sessionId) => withRecord(sessionId, async (record) => record),
    /**
     * Without a transition, it saves what the log has changed. What has happened holds while DSH runs even if it
     * cannot be saved; an intent that cannot be saved is refused.
     * @param {string} sessionId
     * @param {Transition} [transition]
     */
    apply: (sessionId, transition) =>
      withRecord(sessionId, async (before, file) => {
        const after = transition?.(before) ?? before
        if (isSame(after, loaded.get(file))) return
        try {
          await writeRecord(file, { sessionId, home: host.settings().home }, after)
        } catch (error) {
          const message = `The rewind could not be saved: ${describe(error).message}`
          const failure = refusal('IO', message, { path: file })
          if (after.intent !== before.intent && after.intent) throw failure
          host.errors.record('rewind', failure, sessionId)
        }
        loaded.set(file, after)
        onChange(sessionId, before, after)
      }),
    /** @param {string} sessionId */
    forget(sessionId) {
      const file = fileOf(sessionId)
      return queues.run(file, async () => void loaded.delete(file))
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
  const { version, sessionId: _, home: __, ...record } = Object(stored)
  if (version > VERSION) {
    throw refusal('CONVERSATION_UNAVAILABLE', `A newer dsh-turnback wrote ${file}. Upgrade the plugin.`, {
      path: file,
    })
  }
  if (version === VERSION) return record
  reportDamage(refusal('STORE_CORRUPT', `${file} is damaged, so any pending rewind of this session is lost.`))
  return {}
}

/**
 * @param {string} file
 * @param {{ sessionId: string, home: string }} owner
 * @param {SessionRecord} record
 */
async function writeRecord(file, owner, record) {
  const folder = dirname(file)
  await mkdir(folder, { recursive: true, mode: 0o700 })
  if (Object.values(record).every((value) => value === undefined)) await rm(file, { force: true })
  else await replaceFile(file, `${JSON.stringify({ version: VERSION, ...owner, ...record }, undefined, 2)}\n`)
  // Windows cannot open a folder to sync it.
  if (process.platform === 'win32') return
  const handle = await open(folder)
  await handle.sync().finally(() => handle.close())
}

/**
 * @param {string} file
 * @param {string} text
 */
async function replaceFile(file, text) {
  const temporary = `${file}.${randomUUID()}.tmp`
  try {
    const handle = await open(temporary, 'wx', 0o600)
    try {
      await handle.writeFile(text)
      await handle.sync()
    } finally {
      await handle.close()
    }
    await rename(temporary, file)
  } catch (error) {
    await rm(temporary, { force: true })
    throw error
  }
}
