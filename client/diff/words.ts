// Which words of a changed line differ from the line that it replaces.
import type { Change, Sheet, Side } from './sheet.ts'

/** From and to, in UTF-16 units. */
export type Range = [number, number]

/** Chinese has no spaces, so each of its characters is a word. */
const WORD = /(?:(?!\p{sc=Han})[\p{L}\p{N}_])+|[ \t]+|./gsu
/** The most pairs of words, and of lines, that are compared. */
const LIMIT = { words: 40_000, lines: 400 }
/** Lines that have less than this in common are different lines, and marks in them only noise. */
const ALIKE = 0.35
export const LONGEST_LINE = 10_000

const wordsOf = (line: string): string[] => line.slice(0, LONGEST_LINE).match(WORD) ?? []
const weightOf = (words: string[]) => words.reduce((sum, word) => sum + word.trim().length, 0)

/** For each word of `own`, whether it is in a longest common subsequence. `first` breaks ties alike for both sides. */
function shared(own: string[], other: string[], first: boolean): boolean[] {
  const shorter = Math.min(own.length, other.length)
  let [head, tail] = [0, 0]
  while (head < shorter && own[head] === other[head]) head++
  while (head + tail < shorter && own.at(-1 - tail) === other.at(-1 - tail)) tail++
  const kept = own.map((_, at) => at < head || at >= own.length - tail)
  const [a, b] = [own, other].map((words) => words.slice(head, words.length - tail))
  if (a.length * b.length > LIMIT.words) return kept

  const best = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1))
  for (let i = a.length; i--; )
    for (let j = b.length; j--; )
      best[i][j] = a[i] === b[j] ? best[i + 1][j + 1] + 1 : Math.max(best[i + 1][j], best[i][j + 1])
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) {
      kept[head + i++] = true
      j++
    } else if (best[i + 1][j] + Number(first) > best[i][j + 1]) i++
    else j++
  }
  return kept
}

function likeness(left: string, right: string): number {
  const [own, other] = [wordsOf(left), wordsOf(right)]
  const spare = new Map<string, number>()
  for (const word of other) spare.set(word, (spare.get(word) ?? 0) + 1)
  const common = own.filter((word) => {
    const count = spare.get(word) ?? 0
    spare.set(word, count - 1)
    return count > 0
  })
  const all = weightOf(own) + weightOf(other)
  return all === 0 ? 1 : (2 * weightOf(common)) / all
}

const pairings = new WeakMap<Change, Record<Side, number[]>>()

/** For each line of a small change, the most alike on the other side, keeping their order. */
function pairUp(sheet: Sheet, change: Change): Record<Side, number[]> {
  const { from, count } = change
  const pairs: Record<Side, number[]> = { before: [], after: [] }
  for (let old = 0, free = 0; old < count.before; old++) {
    let best = ALIKE
    for (let candidate = free; candidate < count.after; candidate++) {
      const score = likeness(sheet.before[from.before + old], sheet.after[from.after + candidate])
      if (score > best) [best, pairs.before[old]] = [score, candidate]
    }
    if (old in pairs.before) {
      pairs.after[pairs.before[old]] = old
      free = pairs.before[old] + 1
    }
  }
  pairings.set(change, pairs)
  return pairs
}

export function changedWords(sheet: Sheet, change: Change, side: Side, line: number): Range[] {
  const { from, count } = change
  const otherSide = side === 'before' ? 'after' : 'before'
  const offset = line - from[side]
  const inStep = count.before === count.after || count.before * count.after > LIMIT.lines
  const partner = inStep ? offset : (pairings.get(change) ?? pairUp(sheet, change))[side][offset]
  if (!(partner < count[otherSide])) return []
  const [own, other] = [sheet[side][line], sheet[otherSide][from[otherSide] + partner]]
  if (likeness(own, other) < ALIKE) return []

  const words = wordsOf(own)
  const kept = shared(words, wordsOf(other), side === 'before')
  const ranges: Range[] = []
  let at = 0
  for (const [index, word] of words.entries()) {
    const last = ranges.at(-1)
    const bridges = !word.trim() && kept[index + 1] === false
    if (last?.[1] === at && (!kept[index] || bridges)) last[1] += word.length
    else if (!kept[index]) ranges.push([at, at + word.length])
    at += word.length
  }
  return ranges
}
