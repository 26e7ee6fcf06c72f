import { fork } from 'node:child_process'
import { once } from 'node:events'
import { editFiles, pickFiles } from '../copies.mjs'
import { quiet } from '../timing.mjs'

/** @import { Cost, Tree } from '../types.d.ts' */

/**
 * The engine in a process of its own, where the benchmark's memory and work cannot be taken for its.
 * @param {string} root
 * @param {string} store
 */
export function isolatedEngine(root, store) {
  const child = fork(new URL('probe.mjs', import.meta.url), { execArgv: ['--expose-gc'] })
  const exited = once(child, 'exit')
  /** Every call so far, by its title. @type {[string, Cost][]} */
  const costs = []

  /** @type {(title: string, call: string, argument?: unknown) => Promise<Cost>} */
  async function measure(title, call, argument) {
    await quiet()
    child.send({ call, argument })
    const [cost] = await Promise.race([once(child, 'message'), exited.then(() => [])])
    if (!cost) throw new Error(`The engine's process ended during: ${title}`)
    costs.push([title, cost])
    return cost
  }

  return {
    costs,
    measure,
    load: () => measure('loading', 'load', { root, store }),
    /** Edits files, and takes the edits back. @param {Tree} tree @param {number} count */
    async editAndRestore(tree, count) {
      const { value: before } = await measure('nothing changed', 'snapshot')
      editFiles(root, pickFiles(tree, count, costs.length), `step ${costs.length}`)
      const files = `${count.toLocaleString('en')} files`
      const { value: after } = await measure(`${files} changed`, 'snapshot')
      await measure(`restore of ${files}`, 'restore', { before, after })
      const { value: now } = await measure('snapshot after a restore', 'snapshot', { quick: true })
      if (after === before || now !== before) throw new Error(`The restore of ${files} did not do its work.`)
    },
    async close() {
      await measure('closing', 'close')
      child.disconnect()
      await exited
    },
  }
}
