// The race as an SVG: a panel for each tree, and a group of bars for each row.
import { PEERS, TITLES } from '../rows.mjs'
import { mediansOf, rounded, treeTitle } from './tables.mjs'

/** @import { Lap, Results } from '../types.d.ts' */

const SERIES = /** @type {const} */ (['turnback', ...PEERS]).map(
  (name) => /** @type {const} */ ([name, TITLES[name]]),
)
const MARGIN = 24
const PANEL_WIDTH = 392
const PANEL_GAP = 40
const PANELS_TOP = 96
const LONGEST_BAR = 316
const BAR_PITCH = 15
const GROUP_HEIGHT = 35 + SERIES.length * BAR_PITCH

// The chart has its own background, so it stays legible where the page's theme is not the system's.
const STYLE = `
svg { --paper: #fff; --edge: #d1d9e0; --ink: #1f2328; --faint: #59636e; --ours: #0969da; --git: #6e7781; --tuned: #afb8c1 }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --edge: #3d444d; --ink: #f0f6fc; --faint: #9198a1; --ours: #4493f8; --git: #9198a1; --tuned: #59636e }
}
text { font: 13px system-ui, sans-serif; fill: var(--ink) }
.paper { fill: var(--paper); stroke: var(--edge) }
.heading { font-size: 15px; font-weight: 600 }
.note { font-size: 12px; fill: var(--faint) }
.ratio { font-weight: 600; fill: var(--ours); text-anchor: end }
.turnback { fill: var(--ours) }
.git { fill: var(--git) }
.tuned { fill: var(--tuned) }
.monitored { fill: #bf8700 }
.jj { fill: #a475f9 }
`

/** @type {(x: number, y: number, content: string, style?: string) => string} */
const text = (x, y, content, style) =>
  `<text x="${x}" y="${y}"${style ? ` class="${style}"` : ''}>${content}</text>`

/** @type {(x: number, y: number, width: number, series: string) => string} */
const bar = (x, y, width, series) =>
  `<rect x="${x}" y="${y}" width="${width}" height="11" rx="2" class="${series}"/>`

/** @type {(lap: Lap, x: number, y: number) => string[]} */
function group(lap, x, y) {
  const medians = mediansOf(lap)
  const slowest = Math.max(...SERIES.map(([name]) => medians[name] ?? 0))
  const bars = SERIES.filter(([name]) => medians[name]).flatMap(([name], at) => {
    const ms = Number(medians[name])
    const [top, width] = [y + 9 + at * BAR_PITCH, Math.max(2, Math.round((ms / slowest) * LONGEST_BAR))]
    return [bar(x, top, width, name), text(x + width + 6, top + 10, `${rounded(ms)} ms`, 'note')]
  })
  const ratio = medians.git
    ? [text(x + PANEL_WIDTH, y, `${(medians.git / medians.turnback).toFixed(1)}×`, 'ratio')]
    : []
  return [text(x, y, lap.title), ...ratio, ...bars]
}

/** @param {Results} results */
export function chart({ trees, laps }) {
  const panels = trees.map((tree) => ({ tree, rows: laps.filter((lap) => lap.tree === tree.name) }))
  const width = 2 * MARGIN + panels.length * (PANEL_WIDTH + PANEL_GAP) - PANEL_GAP
  const height = PANELS_TOP + 20 + Math.max(...panels.map(({ rows }) => rows.length)) * GROUP_HEIGHT
  const legend = SERIES.filter(([name]) => laps.some((lap) => name in lap.samples)).flatMap(
    ([name, label], at) => {
      const x = MARGIN + at * 130
      return [bar(x, 24, 16, name), text(x + 22, 34, label)]
    },
  )
  const drawn = panels.flatMap(({ tree, rows }, column) => {
    const x = MARGIN + column * (PANEL_WIDTH + PANEL_GAP)
    const groups = rows.flatMap((lap, at) => group(lap, x, PANELS_TOP + 28 + at * GROUP_HEIGHT))
    return [text(x, PANELS_TOP, treeTitle(tree), 'heading'), ...groups]
  })
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img">`,
    '<title>Time taken by Turnback, git and Jujutsu to take and restore snapshots</title>',
    `<style>${STYLE}</style>`,
    `<rect x="0.5" y="0.5" width="${width - 1}" height="${height - 1}" rx="8" class="paper"/>`,
    ...legend,
    text(MARGIN, 58, 'Medians, each row on its own scale. × is our speed against git.', 'note'),
    ...drawn,
    '</svg>\n',
  ].join('\n')
}
