import { addAbortListener } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'

/** The longest delay that `setTimeout` takes; a longer one fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1

/**
 * Waits until `promise` settles, either way, or the time is up, or `signal` aborts. The work itself goes on.
 * @param {Promise<unknown>} promise
 * @param {number} ms
 * @param {AbortSignal} [signal]
 * @returns {Promise<'settled' | 'late' | 'aborted'>}
 */
export async function waitFor(promise, ms, signal) {
  let timer
  /** @type {Disposable | undefined} */
  let listening
  const outcome = await new Promise((resolve) => {
    timer = setTimeout(resolve, Math.min(ms, LONGEST_TIMER_MS), 'late')
    listening = signal && addAbortListener(signal, () => resolve('aborted'))
    promise.catch(() => {}).then(() => resolve('settled'))
  })
  clearTimeout(timer)
  listening?.[Symbol.dispose]()
  return outcome
}

/**
 * Stops things round by round, since one may start or wake another before it ends.
 * @template T
 * @param {T[]} left those of the first round
 * @param {{ next(): T[], stop(one: T): Promise<unknown>, patienceMs: number, pauseMs: number }} how
 * @returns {Promise<T[]>} the round in which the time ran out, if it did
 */
export async function stopAll(left, { next, stop, patienceMs, pauseMs }) {
  for (const deadline = Date.now() + patienceMs; left.length > 0; left = next()) {
    const stopping = Promise.all(left.map(stop))
    if ((await waitFor(stopping, deadline - Date.now())) === 'late' || Date.now() > deadline) break
    await stopping
    await sleep(pauseMs)
  }
  return left
}

/** One line of work for each key. */
export function createQueues() {
  /** @type {Map<string, Promise<unknown>>} */
  const tails = new Map()
  return {
    /**
     * @template T
     * @param {string} key
     * @param {() => Promise<T>} work
     * @returns {Promise<T>}
     */
    run(key, work) {
      const result = (tails.get(key) ?? Promise.resolve()).then(work)
      const leave = () => tails.get(key) === tail && tails.delete(key)
      /** @type {Promise<unknown>} */
      const tail = result.then(leave, leave)
      tails.set(key, tail)
      return result
    },
    async drain() {
      while (tails.size > 0) await Promise.all(tails.values())
    },
  }
}
