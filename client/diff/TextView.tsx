import { type ComponentProps, type ReactNode, useEffect, useRef } from 'react'
import { useText } from '../state/app.ts'
import { Code } from './Code.tsx'
import css from './diff.module.css'
import type { Sheet } from './sheet.ts'
import { useColours } from './useColours.ts'
import { LINE_HEIGHT, useRows, useWidth, Viewport } from './Viewport.tsx'

const WIDEST_MARGIN = 260
const lineHeight = () => LINE_HEIGHT

interface TextViewProps extends Pick<ComponentProps<'section'>, 'onKeyDown'> {
  path: string
  sheet: Sheet
  /** What stands before a line. */
  margin?(line: number): ReactNode
  /** The lines to mark and to bring into view: from and to. */
  current?: [number, number]
}

/** A whole file. */
export function TextView({ path, sheet, margin, current: [from, to] = [0, 0], onKeyDown }: TextViewProps) {
  const t = useText()
  const element = useRef<HTMLElement>(null)
  const width = useWidth(element)
  const rows = useRows(element, sheet.after.length, lineHeight)
  const coloursOf = useColours(path, sheet)
  const marginWidth = margin ? Math.min(WIDEST_MARGIN, width * 0.35) : 0
  useEffect(() => rows.scrollToIndex(from), [rows, from])
  return (
    <Viewport
      element={element}
      rows={rows}
      sheet={sheet}
      columns={1}
      width={width}
      margin={marginWidth}
      aria-label={t('diff.text', { path })}
      data-turnback="text"
      onKeyDown={onKeyDown}
    >
      {(line) => (
        <div key={line} className={css.row} data-current={(line >= from && line < to) || undefined}>
          {margin && (
            <div className={css.margin} style={{ width: marginWidth }}>
              {margin(line)}
            </div>
          )}
          <div className={css.cell}>
            <span className={css.number}>{line + 1}</span>
            <span className={css.sign} />
            <Code line={sheet.after[line]} colours={coloursOf('after', line)} />
          </div>
        </div>
      )}
    </Viewport>
  )
}
