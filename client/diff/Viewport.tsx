import type { Virtualizer } from '@tanstack/react-virtual'
import { useVirtualizer } from '@tanstack/react-virtual'
import {
  type ComponentProps,
  type CSSProperties,
  type ReactNode,
  type RefObject,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from 'react'
import css from './diff.module.css'
import type { Sheet } from './sheet.ts'
import { LONGEST_LINE } from './words.ts'

export const LINE_HEIGHT = 20

export function useWidth(element: RefObject<HTMLElement>): number {
  const [width, setWidth] = useState(0)
  useLayoutEffect(() => {
    const node = element.current
    if (!node) return
    setWidth(node.clientWidth)
    const observer = new ResizeObserver(() => setWidth(node.clientWidth))
    observer.observe(node)
    return () => observer.disconnect()
  }, [element])
  return width
}

/** `heightOf` must change whenever a height does. */
export function useRows(element: RefObject<HTMLElement>, count: number, heightOf: (index: number) => number) {
  return useVirtualizer({
    count,
    getScrollElement: () => element.current,
    estimateSize: heightOf,
    // A new function makes it ask for the heights again.
    getItemKey: useMemo(() => (index: number) => index, [heightOf]),
    initialRect: { width: 0, height: 400 },
    overscan: 6,
  })
}

/** In characters. A tab is at most four wide, and what is not ASCII at most two. */
function longestLine(lines: string[]): number {
  return lines.reduce((longest, whole) => {
    const line = whole.slice(0, LONGEST_LINE)
    if (line.length * 4 <= longest) return longest
    return Math.max(longest, line.replaceAll('\t', '    ').replace(/[^ -~]/g, '  ').length)
  }, 0)
}

interface ViewportProps extends Omit<ComponentProps<'section'>, 'children' | 'ref'> {
  element: RefObject<HTMLElement>
  rows: Virtualizer<HTMLElement, Element>
  sheet: Sheet
  /** The most cells that a row has. */
  columns: number
  width: number
  /** Pixels that a row has before its line number. */
  margin?: number
  children(index: number): ReactNode
}

/** Draws the rows in view. Sideways only the code moves, all columns together, so that numbers and buttons stay. */
export function Viewport({
  element,
  rows,
  sheet,
  columns,
  width,
  margin = 0,
  children,
  ...props
}: ViewportProps) {
  const frame = useRef<HTMLDivElement>(null)
  const longest = useMemo(() => Math.max(longestLine(sheet.before), longestLine(sheet.after)), [sheet])
  const digits = String(Math.max(sheet.before.length, sheet.after.length, 10)).length + 1
  const items = rows.getVirtualItems()
  const size = {
    height: rows.getTotalSize(),
    width: `calc(${longest + digits + 4}ch + ${margin + width - width / columns}px)`,
    '--digits': `${digits}ch`,
  } as CSSProperties
  return (
    <section
      ref={element}
      className={css.diff}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and takes keys
      tabIndex={0}
      onScroll={({ currentTarget }) =>
        frame.current?.style.setProperty('--scrolled', `${-currentTarget.scrollLeft}px`)
      }
      {...props}
    >
      <div className={css.sheet} style={size}>
        <div ref={frame} className={css.frame} style={{ width, translate: `0 ${items[0]?.start ?? 0}px` }}>
          {items.map(({ index }) => children(index))}
        </div>
      </div>
    </section>
  )
}
