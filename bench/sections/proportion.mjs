// Each awkward workspace at two sizes, ten times apart. A ratio near 1 follows the change, and one near 10 the size.
import path from 'node:path'
import { run } from '../../scripts/lib/run.mjs'
import { AWKWARD } from '../awkward.mjs'
import { turnback } from '../contenders/turnback.mjs'
import { scratch } from '../disk.mjs'
import { quiet } from '../timing.mjs'

/** @import { Awkward, Plan, Proportion } from '../types.d.ts' */

/** @type {(awkward: Awkward, size: number) => Promise<Record<string, number>>} */
async function measureAt(awkward, size) {
  const [root, store] = ['work', 'store'].map((name) => scratch(path.join('awkward', name)))
  const engine = turnback(root, store)
  try {
    await quiet()
    return await awkward.run({ root, store, workspace: await engine.workspace() }, size)
  } finally {
    await engine.close()
    // Node cannot remove what lies deeper than the longest path.
    run('rm', ['-rf', root, store])
  }
}

/** @type {(plan: Plan) => Promise<Proportion[]>} */
export async function proportion({ shrink = 1 }) {
  const rows = []
  for (const awkward of AWKWARD) {
    const { title, counts } = awkward
    console.error(`proportion: ${title}`)
    const tenth = Math.ceil(awkward.size / shrink / 10)
    const [small, large] = [await measureAt(awkward, tenth), await measureAt(awkward, tenth * 10)]
    const sizes = `${tenth.toLocaleString('en')} and ${(tenth * 10).toLocaleString('en')} ${counts}`
    for (const cost of Object.keys(small))
      rows.push({ title, sizes, cost, small: small[cost], large: large[cost] })
  }
  return rows
}
