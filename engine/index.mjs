// The engine, usable from plain Node. Types and docs are in index.d.ts; all decisions are made in Rust.
import { openChannel } from './binary.mjs'

/** @import { Channel } from './binary.mjs' */
/** @import { Workspace } from './index.js' */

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

let calls = 0

/**
 * @param {Channel} channel
 * @param {string} method
 * @param {unknown} request
 * @param {AbortSignal} [signal]
 */
async function call(channel, method, request, signal) {
  if (signal?.aborted) throw Object.assign(new Error('The call was cancelled.'), { code: 'CANCELLED' })
  const number = ++calls >>> 0
  const cancel = () => channel.cancel(number)
  signal?.addEventListener('abort', cancel)
  const reply = await channel.call(method, JSON.stringify(request ?? {}, portable), number)
  signal?.removeEventListener('abort', cancel)
  const { ok, error } = JSON.parse(reply)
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

/**
 * @param {unknown} options
 * @returns {Promise<Workspace>}
 */
export async function openWorkspace(options) {
  const channel = openChannel()
  /** @type {Promise<void> | undefined} */
  let closed
  const close = () => (closed ??= call(channel, 'close', {}))
  await call(channel, 'open', options).catch(async (error) => {
    await close()
    throw error
  })
  /** @type {(method: string) => (request: unknown, options?: { signal?: AbortSignal }) => Promise<unknown>} */
  const bind = (method) => (request, options) => call(channel, method, request, options?.signal)
  return /** @type {Workspace} */ ({
    ...Object.fromEntries(METHODS.map((method) => [method, bind(method)])),
    /** @type {(token: string, record?: unknown, options?: { alone?: boolean, signal?: AbortSignal }) => Promise<unknown>} */
    restore: (token, record, options) => bind('restore')({ token, record, alone: options?.alone }, options),
    progress: () => JSON.parse(channel.progress() ?? 'null') ?? undefined,
    close,
  })
}
