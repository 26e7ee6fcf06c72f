import { IconChevronRightOutlineRegular, PathLabel } from '@deepseek-ai/dsh-client-ui-primitives'
import { useVirtualizer } from '@tanstack/react-virtual'
import { type ReactNode, useCallback, useMemo, useRef, useState } from 'react'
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

interface RowProps<File> extends Pick<FileListProps<File>, 'describe'> {
  file: File
  open: boolean
  toggle(path: string): void
}

function RowContent<File extends { path: string }>({ file, describe, open, toggle }: RowProps<File>) {
  // Scrolling renders the list on every frame, and a row that stays in view has nothing new to draw.
  return useMemo(() => {
    const { lead, trail, remark, diff, muted } = describe(file)
    return (
      <div className={lead ? `${css.row} ${css.withLead}` : css.row} data-muted={muted || undefined}>
        <div className={css.head}>
          {lead && <span className={css.lead}>{lead}</span>}
          <button
            type="button"
            className={css.opener}
            disabled={!diff}
            aria-expanded={diff ? open : undefined}
            onClick={() => toggle(file.path)}
          >
            <PathLabel path={file.path} className={css.path} />
            {trail}
            <IconChevronRightOutlineRegular size={12} className={css.chevron} />
          </button>
        </div>
        {remark && <div className={css.remark}>{remark}</div>}
        {open && diff && <div className={css.opened}>{diff}</div>}
      </div>
    )
  }, [file, describe, open, toggle])
}

/** Only the rows in view are on the page, since one turn can change thousands of files. */
export function FileList<File extends { path: string }>({ files, describe }: FileListProps<File>) {
  const t = useText()
  const scroller = useRef<HTMLDivElement>(null)
  const [opened, setOpened] = useState<string[]>([])
  const toggle = useCallback(
    (path: string) =>
      setOpened((paths) =>
        paths.includes(path) ? paths.filter((other) => other !== path) : [...paths, path],
      ),
    [],
  )
  const virtualizer = useVirtualizer({
    count: files.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => files[index].path, [files]),
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
  })

  return (
    <div ref={scroller} className={css.scroller} data-turnback="files">
      <ul className={css.list} style={{ height: virtualizer.getTotalSize() }} aria-label={t('files.label')}>
        {virtualizer.getVirtualItems().map(({ index, start }) => {
          const file = files[index]
          return (
            <li
              key={file.path}
              ref={virtualizer.measureElement}
              data-index={index}
              style={{ transform: `translateY(${start}px)` }}
              aria-posinset={index + 1}
              aria-setsize={files.length}
            >
              <RowContent file={file} describe={describe} open={opened.includes(file.path)} toggle={toggle} />
            </li>
          )
        })}
      </ul>
    </div>
  )
}
