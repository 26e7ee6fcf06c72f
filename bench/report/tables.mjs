// The results as Markdown, padded so that they also read well in a terminal.
import { MIB } from '../disk.mjs'
import { TITLES } from '../rows.mjs'
import { median } from '../timing.mjs'
import { confusionTables } from './confusion.mjs'

/** @import { Figure, Lap, PageFigure, Proportion, Results } from '../types.d.ts' */

/** About three significant digits. @param {number} value */
export function rounded(value) {
  const digits = Math.abs(value) >= 100 ? 0 : Math.abs(value) >= 10 ? 1 : 2
  return value.toLocaleString('en', { minimumFractionDigits: digits, maximumFractionDigits: digits })
}

/** @param {Lap} lap */
export const mediansOf = (lap) =>
  /** @type {Partial<Record<keyof Lap['samples'], number>> & { turnback: number }} */ (
    Object.fromEntries(Object.entries(lap.samples).map(([name, samples]) => [name, median(samples)]))
  )

/** @param {Results['trees'][number]} tree */
export const treeTitle = ({ files, bytes }) =>
  `${files.toLocaleString('en')} files, ${rounded(bytes / MIB)} MiB`

/** @param {string[][]} rows the first is the heading */
function table(rows) {
  const widths = rows[0].map((_, column) => Math.max(3, ...rows.map((row) => row[column].length)))
  const [heading, ...body] = rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column])))
  const lines = [heading, widths.map((width) => '-'.repeat(width)), ...body]
  return lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n')
}

/** Each of the others has its time, and in brackets that over ours. @param {Lap[]} laps */
function lapTable(laps) {
  const titles = Object.entries({ ...TITLES, floor: 'lstat floor' })
  const columns = titles.filter(([name]) => laps.some((lap) => name in lap.samples))
  const rows = laps.map((lap) => {
    const medians = /** @type {Record<string, number>} */ (mediansOf(lap))
    const cells = columns.map(([name]) => {
      if (!medians[name]) return ''
      const ratio = name === 'turnback' ? '' : ` (${rounded(medians[name] / medians.turnback)}×)`
      return rounded(medians[name]) + ratio
    })
    return [lap.title, String(lap.samples.turnback?.length), ...cells]
  })
  return [['median, ms', 'rounds', ...columns.map(([, title]) => title)], ...rows]
}

/** @param {Figure | PageFigure} figure */
const figureRow = ({ title, value, unit, detail = '' }) => [
  title,
  rounded(value) + (unit === '×' ? unit : ` ${unit}`),
  detail,
]

/** @type {(row: Proportion, at: number, rows: Proportion[]) => string[]} */
function proportionRow({ title, sizes, cost, small, large }, at, rows) {
  const workspace = rows[at - 1]?.title === title ? ['', ''] : [title, sizes]
  return [...workspace, cost, rounded(small), rounded(large), `${rounded(large / small)}×`]
}

const FIGURE_HEADING = ['', 'measured', 'from']
const PROPORTION_HEADING = ['workspace', 'sizes', 'cost', 'smaller', 'larger', 'ratio']

/** @param {Results} results */
export function markdown({ machine, trees, laps, figures, proportions, page, authorship = [] }) {
  const parts = trees.flatMap((tree) => {
    const tables = [
      lapTable(laps.filter((lap) => lap.tree === tree.name)),
      [FIGURE_HEADING, ...figures.filter((figure) => figure.tree === tree.name).map(figureRow)],
    ]
    return [`### ${treeTitle(tree)}`, ...tables.filter((rows) => rows.length > 1).map(table)]
  })
  if (proportions)
    parts.push('### Awkward workspaces', table([PROPORTION_HEADING, ...proportions.map(proportionRow)]))
  if (page) parts.push('### The page', table([FIGURE_HEADING, ...page.map(figureRow)]))
  for (const [title, ...tables] of confusionTables(authorship))
    parts.push(`### ${title}`, ...tables.map(table))
  const facts = Object.entries(machine).map(([name, value]) => `- ${name}: ${value}`)
  return [...parts, '### Machine', facts.join('\n')].join('\n\n')
}
