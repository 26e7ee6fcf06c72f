// Replaces engine/index.mjs in a test's own copy of the plugin. The test sets `globalThis.engineFault` inside DSH to
// `{ kind, only? }`, and reads the calls made from `globalThis.engineCalls`.
import * as real from './real.mjs'

globalThis.engineCalls = []

const FAULTS = {
  throws() {
    throw new TypeError('injected throw')
  },
  panics: () => Promise.reject(Object.assign(new Error('injected panic'), { code: 'INTERNAL' })),
  unavailable: () =>
    Promise.reject(Object.assign(new Error('injected: no binary'), { code: 'ENGINE_UNAVAILABLE' })),
  hangs: () => new Promise(() => {}),
  /** Waits until the test calls `globalThis.resumeEngine()`. */
  stalls: (proceed) =>
    new Promise((resume) => Object.assign(globalThis, { resumeEngine: resume })).then(proceed),
}

function faultOf(name) {
  const { kind, only = [name] } = globalThis.engineFault ?? {}
  return only.includes(name) ? kind : undefined
}

const faulty =
  (name, method) =>
  (...args) => {
    const kind = faultOf(name)
    // `progress` is synchronous, so it can only throw.
    if (name === 'progress')
      return kind === 'throws' ? FAULTS.throws() : (globalThis.engineProgress ?? method())
    globalThis.engineCalls.push({ name, request: args[0] })
    return kind ? FAULTS[kind](() => method(...args)) : method(...args)
  }

export const checkSettings = faulty('checkSettings', real.checkSettings)
export const listStores = faulty('listStores', real.listStores)
export const deleteStore = faulty('deleteStore', real.deleteStore)
export const openWorkspace = faulty('openWorkspace', async (options) => {
  const workspace = await real.openWorkspace(options)
  // The real engine works in call order, so a stalled call holds up those behind it.
  let stall
  const inOrder = (name) => {
    const method = faulty(name, workspace[name].bind(workspace))
    return (...args) => {
      if (name === 'progress') return method()
      if (stall) return stall.then(() => method(...args))
      const result = method(...args)
      if (faultOf(name) === 'stalls') {
        stall = result.catch(() => {}).then(() => (stall = undefined))
      }
      return result
    }
  }
  return Object.fromEntries(Object.keys(workspace).map((name) => [name, inOrder(name)]))
})
