// What a diff shows, from top to bottom. Each row has a fixed height, so that only those in view need drawing.
import { type Change, endOf, type Sheet, type Side } from './sheet.ts'

export const CONTEXT = 3

export type Cell =
  | { kind: 'added' | 'deleted'; side: Side; line: number; change: Change }
  /** `line` is of `after`, and `number` of the side that it is drawn on. */
  | { kind: 'context'; line: number; number: number }
  | { kind: 'agent'; text: string }
  | { kind: 'label'; version: 'mine' | 'beside' | 'agent' | 'earlier'; empty: boolean }
  | { kind: 'blank' }

export type Row =
  /** `hunk` is the index of the change that it belongs to. */
  | { kind: 'cells'; cells: Cell[]; hunk?: number }
  | { kind: 'bar'; hunk: number }
  /** Unchanged lines above change number `above`. How many is unknown at the end of a file that is not loaded. */
  | { kind: 'gap'; above: number; hidden?: number }

/** How many unchanged lines show after the previous change, and before the next. */
export type Margins = [number, number]

export interface Layout {
  split: boolean
  /** By the index of the change that follows. */
  margins: ReadonlyMap<number, Margins>
  hasBars: boolean
  /** Of a conflict: the lines as the agent left them. */
  agentLines(hunk: number): string[] | undefined
}

const times = <Item>(length: number, make: (at: number) => Item) =>
  Array.from({ length }, (_, at) => make(at))

function changeRows(sheet: Sheet, change: Change, hunk: number, { split, agentLines }: Layout): Row[] {
  const cellsOf = (kind: 'added' | 'deleted', side: Side) =>
    times<Cell>(change.count[side], (at) => ({ kind, side, line: change.from[side] + at, change }))
  let columns = [cellsOf('deleted', 'before'), cellsOf('added', 'after')]
  const written = agentLines(hunk)
  if (written) {
    const agent = written.map((text): Cell => ({ kind: 'agent', text }))
    // Two columns that read the same need a word on why they collide.
    const same =
      sheet.before.slice(change.from.before, endOf(change, 'before')).join('\n') === written.join('\n')
    const versions = [same ? 'beside' : 'mine', 'agent', 'earlier'] as const
    columns = [columns[0], agent, columns[1]].map((cells, at) => [
      { kind: 'label', version: versions[at], empty: cells.length === 0 },
      ...cells,
    ])
  }
  if (!split) return columns.flat().map((cell) => ({ kind: 'cells', cells: [cell], hunk }))
  return times(Math.max(...columns.map(({ length }) => length)), (at) => ({
    kind: 'cells',
    cells: columns.map((cells) => cells[at] ?? { kind: 'blank' }),
    hunk,
  }))
}

export const marginsOf = ({ changes }: Sheet, margins: Layout['margins'], above: number): Margins =>
  margins.get(above) ?? [above > 0 ? CONTEXT : 0, above < changes.length ? CONTEXT : 0]

function contextRows(sheet: Sheet, above: number, { split, margins }: Layout): Row[] {
  const { changes, after, whole } = sheet
  const [previous, next] = [changes[above - 1], changes[above]]
  const start = previous ? endOf(previous, 'after') : 0
  const shift = previous ? endOf(previous, 'before') - start : next.from.before - next.from.after
  const end = next ? next.from.after : Math.max(after.length, start)
  const [top, bottom] = marginsOf(sheet, margins, above)
  let [first, last] = [start, end]
  while (first < Math.min(start + top, end) && first in after) first++
  while (last > Math.max(end - bottom, first) && last - 1 in after) last--

  const rowsOf = (from: number, to: number) =>
    times<Row>(to - from, (at) => {
      const line = from + at
      const numbers = split ? [line + shift, line] : [line]
      return { kind: 'cells', cells: numbers.map((number) => ({ kind: 'context', line, number })) }
    })
  // A patch has less than its full context only where the file ends.
  const mayGoOn = !next && !whole && end - start >= CONTEXT
  const gap: Row[] =
    last > first || mayGoOn ? [{ kind: 'gap', above, hidden: mayGoOn ? undefined : last - first }] : []
  return [...rowsOf(start, first), ...gap, ...rowsOf(last, end)]
}

export function rowsOf(sheet: Sheet, layout: Layout): Row[] {
  if (sheet.changes.length === 0) return []
  const rows = sheet.changes.flatMap((change, hunk): Row[] => [
    ...contextRows(sheet, hunk, layout),
    ...(layout.hasBars ? [{ kind: 'bar', hunk } as const] : []),
    ...changeRows(sheet, change, hunk, layout),
  ])
  return rows.concat(contextRows(sheet, sheet.changes.length, layout))
}
