// The results as Markdown, padded so that they also read well in a terminal.
import { MIB } from '../disk.mjs'
import { median } from '../timing.mjs'

/** @import { Figure, Lap, Results } from '../types.d.ts' */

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

/** @param {boolean} isMet */
const verdict = (isMet) => (isMet ? 'met' : '**missed**')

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
  /** @type {(peer: number | undefined, target: number | undefined) => string[]} */
  const against = (peer, target) => {
    if (!peer) return ['', '']
    return [`${rounded(peer / turnback)}×`, target ? `${target}×: ${verdict(peer / turnback >= target)}` : '']
  }
  const times = [turnback, git, tuned, floor].map((ms) => (ms ? rounded(ms) : ''))
  const rounds = String(lap.samples.turnback?.length)
  return [lap.title, rounds, ...times, ...against(git, lap.target), ...against(tuned, lap.target && 1)]
}

/** @param {Figure} figure */
function figureRow({ title, value, unit, atMost, detail = '' }) {
  const suffix = unit === '×' ? unit : ` ${unit}`
  const target = atMost ? `at most ${atMost}${suffix}: ${verdict(value <= atMost)}` : ''
  return [title, rounded(value) + suffix, target, detail]
}

const LAP_HEADING = [
  'median, ms',
  'rounds',
  'Turnback',
  'git',
  'tuned git',
  'lstat floor',
  'against git',
  'target',
  'against tuned',
  'target',
]
const FIGURE_HEADING = ['', 'measured', 'target', 'from']

/** @param {Results} results */
export function markdown({ machine, trees, laps, figures }) {
  const parts = trees.flatMap((tree) => {
    const tables = [
      [LAP_HEADING, ...laps.filter((lap) => lap.tree === tree.name).map(lapRow)],
      [FIGURE_HEADING, ...figures.filter((figure) => figure.tree === tree.name).map(figureRow)],
    ]
    return [`### ${treeTitle(tree)}`, ...tables.filter((rows) => rows.length > 1).map(table)]
  })
  const facts = Object.entries(machine).map(([name, value]) => `- ${name}: ${value}`)
  return [...parts, '### Machine', facts.join('\n')].join('\n\n')
}
