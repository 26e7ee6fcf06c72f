// The results as Markdown, padded so that they also read well in a terminal.
import { MIB } from '../disk.mjs'
import { median } from '../timing.mjs'

/** @import { Figure, Lap, Proportion, Results } from '../types.d.ts' */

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

/** @param {Lap} lap */
function lapRow(lap) {
  const { turnback, git, tuned, floor } = mediansOf(lap)
  const times = [turnback, git, tuned, floor].map((ms) => (ms ? rounded(ms) : ''))
  const against = [git, tuned].map((ms) => (ms ? `${rounded(ms / turnback)}×` : ''))
  return [lap.title, String(lap.samples.turnback?.length), ...times, ...against]
}

/** @param {Figure} figure */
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

const LAP_HEADING = [
  'median, ms',
  'rounds',
  'Turnback',
  'git',
  'tuned git',
  'lstat floor',
  'against git',
  'against tuned',
]
const FIGURE_HEADING = ['', 'measured', 'from']
const PROPORTION_HEADING = ['workspace', 'sizes', 'cost', 'smaller', 'larger', 'ratio']

/** @param {Results} results */
export function markdown({ machine, trees, laps, figures, proportions }) {
  const parts = trees.flatMap((tree) => {
    const tables = [
      [LAP_HEADING, ...laps.filter((lap) => lap.tree === tree.name).map(lapRow)],
      [FIGURE_HEADING, ...figures.filter((figure) => figure.tree === tree.name).map(figureRow)],
    ]
    return [`### ${treeTitle(tree)}`, ...tables.filter((rows) => rows.length > 1).map(table)]
  })
  if (proportions)
    parts.push('### Awkward workspaces', table([PROPORTION_HEADING, ...proportions.map(proportionRow)]))
  const facts = Object.entries(machine).map(([name, value]) => `- ${name}: ${value}`)
  return [...parts, '### Machine', facts.join('\n')].join('\n\n')
}
