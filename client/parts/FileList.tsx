import { IconChevronRightOutlineRegular, PathLabel } from '@deepseek-ai/dsh-client-ui-primitives'
import { useVirtualizer } from '@tanstack/react-virtual'
import { type ReactNode, useCallback, useRef, useState } from 'react'
import { useText } from '../state/app.ts'
import css from './files.module.css'

const ROW_HEIGHT = 32

export interface FileRow {
  /** Before the path: a tick. */
  lead?: ReactNode
  /** After it: counts and a tag. */
  trail: ReactNode
  /** A line below it. */
  remark?: ReactNode
  /** Drawn once the row is opened. Absent: it does not open. */
  diff?: ReactNode
  muted?: boolean
}

interface FileListProps<File> {
  files: File[]
  describe(file: File): FileRow
}

/** Only the rows in view are on the page, since one turn can change thousands of files. */
export function FileList<File extends { path: string }>({ files, describe }: FileListProps<File>) {
  const t = useText()
  const scroller = useRef<HTMLDivElement>(null)
  const [opened, setOpened] = useState<ReadonlySet<string>>(new Set())
  const virtualizer = useVirtualizer({
    count: files.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => files[index].path, [files]),
    estimateSize: () => ROW_HEIGHT,
    overscan: 12,
  })

  function toggle(path: string) {
    const next = new Set(opened)
    if (!next.delete(path)) next.add(path)
    setOpened(next)
  }

  return (
    <div ref={scroller} className={css.scroller} data-turnback="files">
      <ul className={css.list} style={{ height: virtualizer.getTotalSize() }} aria-label={t('files.label')}>
        {virtualizer.getVirtualItems().map(({ index, start }) => {
          const { path } = files[index]
          const { lead, trail, remark, diff, muted } = describe(files[index])
          const open = opened.has(path)
          return (
            <li
              key={path}
              ref={virtualizer.measureElement}
              data-index={index}
              data-muted={muted || undefined}
              className={lead ? `${css.row} ${css.withLead}` : css.row}
              style={{ transform: `translateY(${start}px)` }}
              aria-posinset={index + 1}
              aria-setsize={files.length}
            >
              <div className={css.head}>
                {lead && <span className={css.lead}>{lead}</span>}
                <button
                  type="button"
                  className={css.opener}
                  disabled={!diff}
                  aria-expanded={diff ? open : undefined}
                  onClick={() => toggle(path)}
                >
                  <PathLabel path={path} className={css.path} />
                  {trail}
                  <IconChevronRightOutlineRegular size={12} className={css.chevron} />
                </button>
              </div>
              {remark && <div className={css.remark}>{remark}</div>}
              {open && diff && <div className={css.opened}>{diff}</div>}
            </li>
          )
        })}
      </ul>
    </div>
  )
}
