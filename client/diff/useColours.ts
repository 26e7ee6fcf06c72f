import { languageForPath, type Span, useCodeHighlighter } from '@deepseek-ai/dsh-client-ui-primitives'
import { useEffect, useMemo, useReducer } from 'react'
import type { Sheet, Side } from './sheet.ts'

/** DSH's highlighter holds the page while it works, so it gets a few lines at a time, and none during a fast scroll. */
const PIECE = 12
const PAUSE_MS = 20
const LONGEST_COLOURED = 300

/** Where to start for `first`: a comment or a string is least likely to be open at an unindented line after a blank one. */
function leadIn(lines: string[], first: number): number {
  for (let at = first; at >= Math.max(first - PIECE, 0) && at in lines; at--)
    if (!lines[at - 1]?.trim() && /^\S/.test(lines[at])) return at
  return first
}

/** Gives a line's syntax colours, and renders again once those that were missing are there. */
export function useColours(path: string, sheet: Sheet) {
  const highlight = useCodeHighlighter(languageForPath(path))
  const done = useMemo(() => new Map<string, Span[][] | undefined>(), [highlight, sheet])
  const [, redraw] = useReducer((count) => count + 1, 0)
  let wanted: { key: string; side: Side; first: number } | undefined

  useEffect(() => {
    if (!wanted) return
    const { key, side, first } = wanted
    const timer = setTimeout(() => {
      const start = leadIn(sheet[side], first)
      const lines = Array.from(sheet[side].slice(start, first + PIECE), (line = '') =>
        line.length > LONGEST_COLOURED ? '' : line.replace(/\r$/, ''),
      )
      done.set(key, highlight(lines.join('\n'))?.slice(first - start))
      redraw()
    }, PAUSE_MS)
    return () => clearTimeout(timer)
  })

  return (side: Side, line: number): Span[] | undefined => {
    const first = line - (line % PIECE)
    const key = side + first
    if (!done.has(key)) wanted ??= { key, side, first }
    return done.get(key)?.[line - first]
  }
}
