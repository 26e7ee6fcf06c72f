// The engine's patch, read into the two texts that it compares.
import type { Hunk } from '../../host/wire.js'

export type Side = 'before' | 'after'

/** One run of changed lines. `from` is the first line on each side, or the one that follows where it has none. */
export interface Change {
  from: Record<Side, number>
  count: Record<Side, number>
}

/** Lines are counted from 0, and keep their `\r`. Those that the patch does not have are holes. */
export interface Sheet extends Record<Side, string[]> {
  changes: Change[]
  /** The last line, where it has no line end. */
  unended: Partial<Record<Side, number>>
  /** It has no holes, and ends where the file does. */
  whole?: boolean
}

const SIDES_BY_SIGN: Record<string, Side[] | undefined> = {
  '-': ['before'],
  '+': ['after'],
  ' ': ['before', 'after'],
}

export const linesOf = (text: string) => (text ? text.replace(/\n$/, '').split('\n') : [])

export const sheetOf = (text: string): Sheet => ({
  before: [],
  after: linesOf(text),
  changes: [],
  unended: {},
  whole: true,
})

/** Several, where others edited the file between the steps of a change, so that their line numbers do not agree. */
export function readPatch(patch: string): Sheet[] {
  const sheets: Sheet[] = []
  let at = { before: 0, after: 0 }
  let sides: Side[] = []
  for (const line of patch.split('\n')) {
    const sheet = sheets.at(-1)
    const header = /^@@ -(\d+)(,0)?\S* \+(\d+)(,0)?/.exec(line)
    if (header) {
      const [before, after] = [1, 3].map((group) => Number(header[group]) - (header[group + 1] ? 0 : 1))
      if (!sheet || before < at.before || after - before !== at.after - at.before)
        sheets.push({ before: [], after: [], changes: [], unended: {} })
      at = { before, after }
    } else if (sheet && line[0] === '\\') {
      for (const side of sides) sheet.unended[side] = at[side] - 1
    } else if (sheet) {
      sides = SIDES_BY_SIGN[line[0]] ?? []
      if (sides.length === 1) changeAt(sheet, at).count[sides[0]]++
      for (const side of sides) sheet[side][at[side]++] = line.slice(1)
    }
  }
  return sheets
}

export const endOf = ({ from, count }: Change, side: Side) => from[side] + count[side]

function changeAt({ changes }: Sheet, at: Record<Side, number>): Change {
  const last = changes.at(-1)
  if (last && endOf(last, 'before') === at.before) return last
  changes.push({ from: { ...at }, count: { before: 0, after: 0 } })
  return changes[changes.length - 1]
}

/** Fills in the lines that the sides share, from as much of `before` as is given. */
function withShared(sheet: Sheet, before: string[]): Sheet {
  const after = sheet.after.slice()
  let [line, shift] = [0, 0]
  for (const change of [...sheet.changes, undefined]) {
    for (; line < (change?.from.before ?? before.length); line++)
      if (line in before) after[line + shift] = before[line]
    if (change) [line, shift] = [endOf(change, 'before'), endOf(change, 'after') - endOf(change, 'before')]
  }
  return { ...sheet, before, after }
}

/** The rest of a line may have been decoded otherwise. */
const asciiOf = (line: string) => line.replace(/[^ -~\n].*/s, '')

/** Nothing, if `text` is not the one that the patch was made from. */
export function withWholeText(sheet: Sheet, text: string): Sheet | undefined {
  const before = linesOf(text)
  const agrees = sheet.before.every((line, at) => asciiOf(line) === asciiOf(before[at] ?? '\n'))
  return agrees ? { ...withShared(sheet, before), whole: true } : undefined
}

/** All of a preview's hunks, where its patch has only those that are chosen. Each is numbered as the disk is now. */
export function readHunks(hunks: Hunk[]): Sheet {
  const sheet: Sheet = { before: [], after: [], changes: [], unended: {} }
  let shift = 0
  for (const { patch, oldStart, oldLines } of hunks) {
    const [own] = readPatch(patch)
    const [change] = own?.changes ?? []
    const added = change ? own.after.slice(change.from.after, endOf(change, 'after')) : []
    const from = { before: oldStart - 1, after: oldStart - 1 + shift }
    Object.assign(sheet.before, own?.before)
    for (const [at, line] of added.entries()) sheet.after[from.after + at] = line
    sheet.changes.push({ from, count: { before: oldLines, after: added.length } })
    shift += added.length - oldLines
    if (own?.unended.before !== undefined) sheet.unended.before = own.unended.before
    if (own?.unended.after !== undefined)
      sheet.unended.after = own.unended.after - change.from.after + from.after
  }
  return withShared(sheet, sheet.before)
}
