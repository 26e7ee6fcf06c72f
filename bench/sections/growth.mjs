// How much a long session adds to the store.
import { git } from '../contenders/git.mjs'
import { workingCopy } from '../copies.mjs'
import { scratch, sizeOf } from '../disk.mjs'
import { recordedSession } from '../turns.mjs'

/** @import { Figure, Plan, Tree } from '../types.d.ts' */

/** @type {(tree: Tree, plan: Plan) => Promise<Figure[]>} */
export async function growth(tree, { turns = 200, sections }) {
  const { engine, takeTurn } = recordedSession(tree, workingCopy(tree, 0), scratch('turnback'))
  const closedSize = () => engine.close().then(() => sizeOf(engine.store))
  await engine.snapshot()
  const before = await closedSize()
  for (let turn = 0; turn < turns; turn++) await takeTurn()
  await (await engine.workspace()).maintain()
  const gitDir = await engine.gitDir()
  const after = await closedSize()
  if (sections.includes('fsck')) await git(gitDir, ['fsck', '--strict', '--full'])
  return [
    {
      tree: tree.name,
      title: `store growth after ${turns} turns of three edits, and maintenance`,
      value: after - before,
      unit: 'MiB',
      detail: `from ${before.toFixed(1)} MiB`,
    },
  ]
}
