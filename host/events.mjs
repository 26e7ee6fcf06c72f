/** @import { Dsh, Parts } from './types.js' */

const PUSH = 'turnback/push'

/** What the pages are to hear, as an event of Cordis's. @type {(ctx: Dsh) => Parts['events']} */
export const createEvents = (ctx) => ({
  push: (message) => ctx.emit(PUSH, message),
  changed: (sessionId) => ctx.emit(PUSH, { type: 'changed', sessionId }),
  subscribe: (listener) => ctx.on(PUSH, listener),
})

/**
 * Keeps a registration in place for as long as the settings want it and `ctx` lives.
 * @param {Dsh} ctx
 * @param {() => boolean} wanted
 * @param {() => (() => unknown)[]} register returns the disposers
 */
export function whileWanted(ctx, wanted, register) {
  /** @type {(() => unknown) | undefined} */
  let withdraw
  function follow() {
    if (wanted()) withdraw ??= ctx.effect(register)
    else {
      withdraw?.()
      withdraw = undefined
    }
  }
  follow()
  ctx.on(PUSH, (/** @type {Dsh} */ { type }) => type === 'stores' && follow())
}
