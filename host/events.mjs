/** @import { Dsh, Parts } from './types.js' */
/** @import { Push } from './wire.js' */

/** @returns {Parts['events']} */
export function createEvents() {
  /** @type {Set<(message: Push) => void>} */
  const listeners = new Set()
  /** @param {Push} message */
  function push(message) {
    for (const listener of listeners) listener(message)
  }
  return {
    push,
    changed: (sessionId) => push({ type: 'changed', sessionId }),
    subscribe(listener) {
      listeners.add(listener)
      return () => void listeners.delete(listener)
    },
  }
}

/**
 * Keeps a registration in place for as long as the settings want it and `ctx` lives.
 * @param {Dsh} ctx
 * @param {Parts['events']} events
 * @param {() => boolean} wanted
 * @param {() => (() => unknown)[]} register returns the disposers
 */
export function whileWanted(ctx, events, wanted, register) {
  /** @type {(() => unknown)[] | undefined} */
  let disposers
  function withdraw() {
    for (const dispose of disposers ?? []) dispose()
    disposers = undefined
  }
  function follow() {
    if (wanted()) disposers ??= register()
    else withdraw()
  }
  ctx.effect(() => {
    follow()
    const unsubscribe = events.subscribe(({ type }) => type === 'stores' && follow())
    return () => {
      unsubscribe()
      withdraw()
    }
  })
}
