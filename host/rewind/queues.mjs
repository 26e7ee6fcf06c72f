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
