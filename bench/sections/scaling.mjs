// Ten times the files. The trees are generated, so that they differ in nothing else.
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { isolatedEngine } from '../contenders/isolated.mjs'
import { scratch } from '../disk.mjs'
import { median } from '../timing.mjs'
import { describeTree } from '../trees.mjs'

/** @import { Cost, Figure, Plan, Tree } from '../types.d.ts' */

const FILES_PER_FOLDER = 16
const FOLDERS_PER_FOLDER = 20
/** @type {[step: string, title: string, field: 'ms' | 'peak' | 'resident'][]} */
const MEASURES = [
  ['first snapshot', 'first snapshot', 'ms'],
  ['nothing changed', 'nothing changed', 'ms'],
  ['10 files changed', 'ten files changed', 'ms'],
  ['restore of 10 files', 'restore of 10 files', 'ms'],
  ['first snapshot', 'peak memory', 'peak'],
  ['idle', 'idle memory', 'resident'],
]

/** @param {number} count */
function generate(count) {
  const root = scratch(`generated-${count}`)
  for (let file = 0; file < count; file++) {
    const leaf = Math.floor(file / FILES_PER_FOLDER)
    const folder = path.join(root, `part${Math.floor(leaf / FOLDERS_PER_FOLDER)}`, `module${leaf}`)
    if (file % FILES_PER_FOLDER === 0) fs.mkdirSync(folder, { recursive: true })
    const digits = createHash('shake128', { outputLength: 512 }).update(String(file)).digest('hex')
    fs.writeFileSync(
      path.join(folder, `file${file}.c`),
      digits.replace(/.{16}/g, 'const long value = 0x$&;\n'),
    )
  }
  return describeTree('folder', root)
}

/** @type {(tree: Tree, plan: Plan) => Promise<Figure[]>} */
export async function scaling(tree, { rounds = 3 }) {
  const tenth = Math.max(Math.round(tree.files / 10), 10)
  const sides = []
  for (const count of [tenth, tenth * 10]) {
    sides.push({ generated: await generate(count), costs: /** @type {[string, Cost][]} */ ([]) })
  }
  for (let round = 0; round < rounds; round++) {
    for (const { generated, costs } of sides) {
      const engine = isolatedEngine(generated.source, scratch('turnback'))
      await engine.load()
      await engine.measure('first snapshot', 'snapshot')
      await engine.editAndRestore(generated, 10)
      await engine.measure('idle', 'rest')
      await engine.close()
      costs.push(...engine.costs)
    }
  }
  const counts = sides.map(({ generated }) => generated.files.toLocaleString('en'))
  const measured = sides.map(({ costs }) => costs)
  return MEASURES.map(([step, title, field]) => {
    const [few, many] = measured.map((costs) =>
      median(costs.filter(([name]) => name === step).map(([, cost]) => cost[field])),
    )
    const unit = field === 'ms' ? 'ms' : 'MiB'
    return {
      tree: tree.name,
      title: `ten times the files, ${title}`,
      value: many / few,
      unit: '×',
      detail: `${many.toFixed(1)} ${unit} for ${counts[1]} generated files, ${few.toFixed(1)} for ${counts[0]}`,
    }
  })
}
