/** The longest delay that `setTimeout` takes; a longer one fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1

/**
 * Waits until `promise` settles, either way, or the time is up, or `signal` aborts. The work itself goes on.
 * @param {Promise<unknown>} promise
 * @param {number} ms
 * @param {AbortSignal} [signal]
 * @returns {Promise<'settled' | 'late' | 'aborted'>}
 */
export function waitFor(promise, ms, signal) {
  return new Promise((resolve) => {
    const timer = setTimeout(() => finish('late'), Math.min(ms, LONGEST_TIMER_MS))
    const abort = () => finish('aborted')
    const settle = () => finish('settled')
    /** @param {'settled' | 'late' | 'aborted'} outcome */
    function finish(outcome) {
      clearTimeout(timer)
      signal?.removeEventListener('abort', abort)
      resolve(outcome)
    }
    promise.then(settle, settle)
    if (signal?.aborted) abort()
    else signal?.addEventListener('abort', abort)
  })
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
