// What we know of each session beyond its log: one small JSON file, replaced atomically and durably.
/** @import { Host } from '../types.js' */
/** @import { SessionRecord } from './types.js' */
import { createHash, randomUUID } from 'node:crypto'
import { mkdir, open, readFile, rename, rm } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { describe, refusal } from '../errors.mjs'
import { createQueues } from './waiting.mjs'

const VERSION = 1

/** @typedef {(record: SessionRecord) => Partial<SessionRecord>} Change Fields to set; `undefined` removes one. */

/** @param {Host} host */
export function createRecords(host) {
  /** @type {Map<string, SessionRecord>} */
  const loaded = new Map()
  const queues = createQueues()

  /** @param {string} sessionId Any text, so it cannot be a file name itself. */
  const fileOf = (sessionId) =>
    join(host.settings().dataDir, 'sessions', `${createHash('sha256').update(sessionId).digest('hex')}.json`)

  /**
   * @param {string} sessionId
   * @param {string} file
   * @returns {Promise<SessionRecord>}
   */
  async function load(sessionId, file) {
    const record =
      loaded.get(file) ?? (await readRecord(file, (error) => host.errors.record('rewind', error, sessionId)))
    loaded.set(file, record)
    return record
  }

  /**
   * @param {string} sessionId
   * @param {Change} change
   * @param {boolean} happened
   */
  function write(sessionId, change, happened) {
    const file = fileOf(sessionId)
    return queues.run(file, async () => {
      const before = await load(sessionId, file)
      const after = { ...before, ...change(before) }
      if (JSON.stringify(after) === JSON.stringify(before)) return
      try {
        await writeRecord(file, sessionId, after)
      } catch (error) {
        const failure = refusal('IO', `The rewind could not be saved: ${describe(error).message}`, {
          path: file,
        })
        if (!happened) throw failure
        host.errors.record('rewind', failure, sessionId)
      }
      loaded.set(file, after)
      host.events.changed(sessionId)
    })
  }

  return {
    /** @param {string} sessionId */
    read(sessionId) {
      const file = fileOf(sessionId)
      return queues.run(file, () => load(sessionId, file))
    },
    /**
     * For what has yet to happen: if it cannot be saved, nothing changes.
     * @param {string} sessionId
     * @param {Change} change
     */
    promise: (sessionId, change) => write(sessionId, change, false),
    /**
     * For what has happened: if it cannot be saved, it holds while DSH runs.
     * @param {string} sessionId
     * @param {Change} change
     */
    note: (sessionId, change) => write(sessionId, change, true),
    /** @param {string} sessionId */
    forget(sessionId) {
      const file = fileOf(sessionId)
      return queues.run(file, async () => void loaded.delete(file))
    },
    drain: queues.drain,
  }
}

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
  const { version, sessionId: _, ...record } = Object(stored)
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
 * @param {string} sessionId
 * @param {SessionRecord} record
 */
async function writeRecord(file, sessionId, record) {
  const folder = dirname(file)
  await mkdir(folder, { recursive: true, mode: 0o700 })
  if (Object.values(record).every((value) => value === undefined)) await rm(file, { force: true })
  else
    await replaceFile(file, `${JSON.stringify({ version: VERSION, sessionId, ...record }, undefined, 2)}\n`)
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
