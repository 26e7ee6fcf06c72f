// The engine, usable from plain Node. Types and docs are in index.d.ts; all decisions are made in Rust.
import { openChannel } from './binary.mjs'

/** @import { Channel } from './binary.mjs' */

/** The workspace's methods that take one object, or nothing. */
const METHODS = [
  'snapshot',
  'diff',
  'preview',
  'recover',
  'maintain',
  'status',
  'configure',
  'warmUp',
  'beginTurn',
  'endTurn',
  'beginCall',
  'endCall',
  'annotate',
  'save',
  'timeline',
  'checkpointDiff',
  'activity',
  'inherit',
  'hold',
  'previewCheckpoints',
  'previewDiff',
]

/**
 * JSON would turn NaN into "not given", and Rust cannot read half of a surrogate pair.
 * @param {string} _key
 * @param {unknown} value
 */
function portable(_key, value) {
  if (typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value)))
    return String(value)
  return typeof value === 'string' ? value.replace(/\p{Surrogate}/gu, '\ufffd') : value
}

/**
 * @param {Channel} channel
 * @param {string} method
 * @param {unknown} request
 */
async function call(channel, method, request) {
  const { ok, error } = JSON.parse(await channel.call(method, JSON.stringify(request ?? {}, portable)))
  if (error) throw Object.assign(new Error(error.message), error)
  return ok ?? undefined
}

/**
 * @param {string} method
 * @returns {(request: unknown) => Promise<any>}
 */
const standalone = (method) => async (request) => {
  const channel = openChannel()
  try {
    return await call(channel, method, request)
  } finally {
    await call(channel, 'close', {})
  }
}

export const checkSettings = standalone('checkSettings')
export const listStores = standalone('listStores')
export const deleteStore = standalone('deleteStore')

/** @param {unknown} options */
export async function openWorkspace(options) {
  const channel = openChannel()
  /** @type {Promise<void> | undefined} */
  let closed
  const close = () => (closed ??= call(channel, 'close', {}))
  await call(channel, 'open', options).catch(async (error) => {
    await close()
    throw error
  })
  /** @param {string} method */
  const bind = (method) => [method, (/** @type {unknown} */ request) => call(channel, method, request)]
  return {
    ...Object.fromEntries(METHODS.map(bind)),
    /** @type {(token: string, record?: unknown) => Promise<unknown>} */
    restore: (token, record) => call(channel, 'restore', { token, record }),
    progress: () => JSON.parse(channel.progress() ?? 'null') ?? undefined,
    close,
  }
}
