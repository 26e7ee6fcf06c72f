// What the engine costs the process that hosts it: memory, and time on the event loop.
import { isolatedEngine } from '../contenders/isolated.mjs'
import { workingCopy } from '../copies.mjs'
import { scratch } from '../disk.mjs'

/** @import { Cost, Figure, Tree } from '../types.d.ts' */

const RESTORES = [10, 1000, 1000, 1000, 10_000]

/**
 * The worst of all steps, with the runners-up.
 * @type {(costs: [string, Cost][], field: 'peak' | 'resident' | 'heldMs') => { value: number, detail: string }}
 */
function worst(costs, field) {
  const ranked = costs.toSorted(([, a], [, b]) => b[field] - a[field])
  const distinct = ranked.filter(([title], at) => ranked.findIndex(([other]) => other === title) === at)
  const top = distinct.slice(0, 3).map(([title, cost]) => `${title}: ${cost[field].toFixed(1)}`)
  return { value: ranked[0][1][field], detail: top.join('; ') }
}

/** @type {(tree: Tree) => Promise<Figure[]>} */
export async function footprint(tree) {
  const [root, store] = [workingCopy(tree, 0), scratch('turnback')]
  const fresh = isolatedEngine(root, store)
  await fresh.load()
  await fresh.measure('first snapshot', 'snapshot')
  await fresh.measure('idle after the first snapshot', 'rest')
  for (const count of RESTORES) await fresh.editAndRestore(tree, Math.min(count, tree.editable.size))
  await fresh.measure('idle after restores', 'rest')
  await fresh.measure('full repack', 'maintain')
  await fresh.measure('idle after a repack', 'rest')
  await fresh.close()

  const restarted = isolatedEngine(root, store)
  await restarted.load()
  const coldStart = await restarted.measure('snapshot after a restart', 'snapshot')
  await restarted.measure('idle after a restart', 'rest')
  await restarted.close()

  const costs = [...fresh.costs, ...restarted.costs]
  const idle = costs.filter(([title]) => title.startsWith('idle'))
  // The probe collects garbage as it comes to rest, which holds the loop through no fault of the engine.
  const busy = costs.filter((cost) => !idle.includes(cost))
  const { name } = tree
  return [
    { tree: name, title: 'memory added, idle', unit: 'MiB', ...worst(idle, 'resident') },
    { tree: name, title: 'memory added, peak', unit: 'MiB', ...worst(busy, 'peak') },
    { tree: name, title: 'longest hold of the event loop', unit: 'ms', ...worst(busy, 'heldMs') },
    { tree: name, title: 'snapshot after a restart', unit: 'ms', value: coldStart.ms },
  ]
}
