// The engine, usable from plain Node. Types and docs are in index.d.ts; all decisions are made in Rust.
import { setImmediate as nextTurn } from 'node:timers/promises'
import { loadBinary } from './binary.mjs'

/** @import { Cancellable, Workspace } from './index.js' */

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
 * @param {(json: string, canceller: unknown) => Promise<string>} native
 * @param {unknown} [request]
 * @param {AbortSignal} [signal]
 */
async function call(native, request, signal) {
  if (signal?.aborted) throw Object.assign(new Error('The call was cancelled.'), { code: 'CANCELLED' })
  const canceller = signal && new (loadBinary().Canceller)()
  const cancel = () => canceller.cancel()
  const json = JSON.stringify(request ?? {}, portable)
  signal?.addEventListener('abort', cancel)
  const [first, ...pages] = (await native(json, canceller)).split('\n')
  const { ok, error } = JSON.parse(first)
  signal?.removeEventListener('abort', cancel)
  if (error) throw Object.assign(new Error(error.message), error)
  // Long lists come in pages, so that DSH can go on between them.
  for (const page of pages) {
    await nextTurn()
    const [field, ...items] = JSON.parse(page)
    ok[field].push(...items)
  }
  return ok ?? undefined
}

/** @type {(name: string) => (request: unknown) => Promise<any>} */
const standalone = (name) => async (request) => call(loadBinary()[name], request)

export const checkSettings = standalone('checkSettings')
export const checkPatterns = standalone('checkPatterns')
export const findWorkspace = standalone('findWorkspace')
export const listStores = standalone('listStores')
export const deleteStore = standalone('deleteStore')
export const adoptStore = standalone('adoptStore')

/**
 * @param {unknown} options
 * @returns {Promise<Workspace>}
 */
export async function openWorkspace(options) {
  const { Channel, open } = loadBinary()
  const channel = new Channel()
  /** @type {(name: string) => (request?: unknown, options?: Cancellable) => Promise<any>} */
  const bind = (name) => (request, options) => call(channel[name].bind(channel), request, options?.signal)
  /** @type {Promise<void> | undefined} */
  let closed
  const close = () => (closed ??= bind('close')())
  await call((json) => open(channel, json), options).catch(async (error) => {
    await close()
    throw error
  })
  const names = Object.getOwnPropertyNames(Channel.prototype).filter((name) => name !== 'constructor')
  return /** @type {Workspace} */ ({
    ...Object.fromEntries(names.map((name) => [name, bind(name)])),
    /** @type {Workspace['restore']} */
    restore: (token, record, options) => bind('restore')({ token, record, alone: options?.alone }, options),
    progress: () => JSON.parse(channel.progress() ?? 'null') ?? undefined,
    close,
  })
}
