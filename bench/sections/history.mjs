// A store with a long history against one with a short history, side by side.
import assert from 'node:assert/strict'
import { workingCopy } from '../copies.mjs'
import { scratch } from '../disk.mjs'
import { inTurn, median, quiet, timed } from '../timing.mjs'
import { recordedSession } from '../turns.mjs'

/** @import { Figure, Plan, Tree } from '../types.d.ts' */

const EARLY = 20
const STEPS = /** @type {const} */ ([
  ['take', 'to take'],
  ['list', `to list the newest ${EARLY}`],
  ['preview', 'to preview'],
])

/** @type {(tree: Tree, plan: Plan) => Promise<Figure[]>} */
export async function history(tree, { turns = 2000, rounds = 11 }) {
  const sides = [EARLY, turns].map((length, at) => ({
    length,
    ...recordedSession(tree, workingCopy(tree, at), scratch(`history-${at}`)),
    samples: /** @type {Record<string, number[]>} */ ({ take: [], list: [], preview: [], listAll: [] }),
  }))
  for (const { length, takeTurn } of sides) for (let turn = 1; turn < length; turn++) await takeTurn()

  for (let round = 0; round < rounds; round++) {
    for (const { length, session, engine, takeTurn, samples } of inTurn(sides, round)) {
      const workspace = await engine.workspace()
      await quiet()
      const { id, ms } = await takeTurn()
      await quiet()
      const list = await timed(() => workspace.timeline({ session, limit: EARLY }))
      const preview = await timed(() => workspace.previewCheckpoints({ session, undo: [id] }))
      const listAll = await timed(() => workspace.timeline({ session }))
      assert.equal(listAll.value.checkpoints.length, length + round, 'Checkpoints are missing')
      assert.equal(preview.value.files.length, 3, 'The preview is not of three files')
      for (const [step, cost] of Object.entries({ take: { ms }, list, preview, listAll }))
        samples[step].push(cost.ms)
    }
  }
  for (const { engine } of sides) await engine.close()

  const late = turns.toLocaleString('en')
  /** @type {Figure[]} */
  const ratios = STEPS.map(([step, title]) => {
    const [earlyMs, lateMs] = sides.map(({ samples }) => median(samples[step]))
    return {
      tree: tree.name,
      title: `checkpoint ${late} against checkpoint ${EARLY}, ${title}`,
      value: lateMs / earlyMs,
      unit: '×',
      detail: `${lateMs.toFixed(2)} ms against ${earlyMs.toFixed(2)}`,
    }
  })
  const value = median(sides[1].samples.listAll)
  return [...ratios, { tree: tree.name, title: `listing all ${late} checkpoints`, value, unit: 'ms' }]
}
