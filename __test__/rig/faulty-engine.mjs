// Replaces engine/index.mjs in a test's own copy of the plugin. The test sets `globalThis.engineFault` inside DSH to
// `{ kind, only?, … }`, and reads the calls made from `globalThis.engineCalls`, and the signal of the last one that
// met the fault from `globalThis.engineSignal`.
import fs from 'node:fs'
import * as real from './real.mjs'

globalThis.engineCalls = []

/** Looks without yielding, so that no other work of DSH can make it miss a moment of the engine's threads. */
function catchMoment(look) {
  const deadline = Date.now() + 60_000
  while (Date.now() < deadline) {
    const seen = look()
    if (seen) return seen
  }
  throw new Error(`The engine never came to ${look}`)
}

/** Settles when the test calls `globalThis.resumeEngine()`. */
const resumed = () => new Promise((resume) => Object.assign(globalThis, { resumeEngine: resume }))

const FAULTS = {
  throws() {
    throw new TypeError('injected throw')
  },
  panics: () => Promise.reject(Object.assign(new Error('injected panic'), { code: 'INTERNAL' })),
  unavailable: () =>
    Promise.reject(Object.assign(new Error('injected: no binary'), { code: 'ENGINE_UNAVAILABLE' })),
  hangs: () => new Promise(() => {}),
  stalls: (proceed) => resumed().then(proceed),
  /** The call does its work, and later calls go on, but its reply waits. */
  answersLate: async (proceed) => (await Promise.all([proceed(), resumed()]))[0],
  /** A slow disk: the call runs, but stays unanswered at the first count that the engine reported for `phase`. */
  async lingers(proceed, workspace) {
    const { phase } = globalThis.engineFault
    const result = proceed()
    globalThis.engineProgress = catchMoment(() => {
      const report = workspace.progress()
      return report?.phase === phase && report.done > 0 && report
    })
    await Promise.allSettled([result, resumed()])
    delete globalThis.engineProgress
    return result
  },
  /** Kills DSH as soon as the call has replaced or removed `file`. */
  crashes(proceed) {
    const inode = () => fs.statSync(globalThis.engineFault.file, { throwIfNoEntry: false })?.ino
    const first = inode()
    proceed()
    catchMoment(() => inode() !== first)
    process.kill(process.pid, 'SIGKILL')
  },
}

function faultOf(name) {
  const { kind, only = [name] } = globalThis.engineFault ?? {}
  return only.includes(name) ? kind : undefined
}

const faulty =
  (name, method, workspace) =>
  (...args) => {
    const kind = faultOf(name)
    // `progress` is synchronous, so it can only throw.
    if (name === 'progress')
      return kind === 'throws' ? FAULTS.throws() : (globalThis.engineProgress ?? method())
    const call = { name, request: args[0] }
    globalThis.engineCalls.push(call)
    if (kind) globalThis.engineSignal = args.at(-1)?.signal
    const result = kind ? FAULTS[kind](() => method(...args), workspace) : method(...args)
    result.then(
      () => Object.assign(call, { isOver: true }),
      ({ code }) => Object.assign(call, { isOver: true, failure: { code } }),
    )
    return result
  }

export const checkSettings = faulty('checkSettings', real.checkSettings)
export const checkPatterns = faulty('checkPatterns', real.checkPatterns)
export const listStores = faulty('listStores', real.listStores)
export const deleteStore = faulty('deleteStore', real.deleteStore)
export const openWorkspace = faulty('openWorkspace', async (options) => {
  const workspace = await real.openWorkspace(options)
  // The real engine works in call order, so a stalled call holds up those behind it.
  let stall
  const inOrder = (name) => {
    const method = faulty(name, workspace[name].bind(workspace), workspace)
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
