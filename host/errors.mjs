/** @import { Needs } from './types.js' */
/** @import { LoggedError, Refusal } from './wire.js' */
import { asFailure, describe } from '../words/refusal.mjs'

const KEPT_ERRORS = 50
/** Something went wrong, as against a request that was rightly refused. */
const FAULTS = new Set(['IO', 'STORE_CORRUPT', 'TIMEOUT', 'INTERNAL'])

/**
 * For `catch`: recovers from the errors with this code, and throws the others on.
 * @type {<T>(code: string, recover: (error: Error) => T) => (error: Error) => T}
 */
export const onCode = (code, recover) => (error) => {
  if (describe(error).code !== code) throw error
  return recover(error)
}

/**
 * DSH shows a plugin's log nowhere, so recent failures are kept for `status` and the settings card.
 * @param {Needs<'ctx' | 'settings' | 'events'>} parts
 */
export function createErrorLog({ ctx, settings, events }) {
  /** @type {LoggedError[]} */
  let recent = []

  /** For a failure that no caller will see. @type {(during: string, error: unknown, sessionId?: string) => void} */
  function record(during, error, sessionId) {
    const { code, message } = asFailure(error)
    const entry = { time: Date.now(), during, code, message, sessionId }
    // A fault that repeats at every tool call must not push out all the others.
    const others = recent.filter(
      (old) => old.during !== during || old.message !== message || old.sessionId !== sessionId,
    )
    recent = [entry, ...others].slice(0, KEPT_ERRORS)
    if (settings().log) ctx.logger.warn('%s', `${during}: ${code}: ${message}`)
    events.push({ type: 'error', error: entry })
  }

  return {
    record,
    recent: () => recent,
    /**
     * Starts `work` at once, and only records its failure: DSH exits on an unhandled rejection, and fails the turn or
     * the session whose listener throws.
     * @type {<T>(during: string, work: () => T, sessionId?: string) => Promise<Awaited<T> | undefined>}
     */
    async attempt(during, work, sessionId) {
      try {
        return await work()
      } catch (error) {
        record(during, error, sessionId)
      }
    },
    /** What a front answers with. A fault is recorded too. @type {(...failed: Parameters<typeof record>) => Refusal} */
    explain(during, error, sessionId) {
      const refused = describe(error)
      if (FAULTS.has(refused.code)) record(during, error, sessionId)
      return refused
    },
    /** Takes those off the list whose cause has been put right. @param {(error: LoggedError) => boolean} isOver */
    withdraw(isOver) {
      if (!recent.some(isOver)) return
      recent = recent.filter((error) => !isOver(error))
      events.push({ type: 'errors' })
    },
  }
}
