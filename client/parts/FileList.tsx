import { IconChevronRightOutlineRegular, PathLabel } from '@deepseek-ai/dsh-client-ui-primitives'
import { useVirtualizer } from '@tanstack/react-virtual'
import {
  type KeyboardEvent,
  type ReactNode,
  useCallback,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from 'react'
import { useText } from '../state/app.ts'
import { type Listed, SECTIONS, type Section, sectionOf } from '../state/scopes.ts'
import css from './files.module.css'
import { GitWords } from './GitWords.tsx'
import { type Keys, take, Walk } from './keys.ts'

const ROW_HEIGHT = 32

export interface FileRow {
  /** Before the path: a tick. */
  lead?: ReactNode
  /** After it: counts and a tag. */
  trail: ReactNode
  /** Buttons at its end. */
  actions?: ReactNode
  /** For while the focus is in the row or its diff. */
  keys?: Keys
  /** A line below it. */
  remark?: ReactNode
  /** Drawn once the row is opened. Absent: it does not open. */
  diff?: ReactNode
  muted?: boolean
}

interface FileListProps<File> {
  files: File[]
  describe(file: File): FileRow
  /** The rows say what an undo does, not what was done. */
  undo?: boolean
  /** Sections to put first, where a long list would hide them. */
  urgent?: Section[]
  /** A row that starts open. */
  open?: string
}

/** Whether a row is a text that can be compared, as a branch is not. */
export const hasLines = ({ git }: Listed) => !git || git.kind === 'config' || git.kind === 'hook'

/** The rows under their headings. Ordinary files alone need none. */
function inSections<File extends Listed>(files: File[], urgent: Section[] = []): (File | Section)[] {
  if (files.every((file) => sectionOf(file) === 'files')) return files
  return [...new Set([...urgent, ...SECTIONS])].flatMap((section) => {
    const own = files.filter((file) => sectionOf(file) === section)
    return own.length > 0 ? [section, ...own] : []
  })
}

/** No path has a NUL. */
const keyOf = (item: Listed | Section) => (typeof item === 'string' ? `\0${item}` : item.path)

/** The row that J or K has led to. */
interface Step {
  path: string
  backwards: boolean
  taken?: boolean
}

interface RowProps<File> extends Pick<FileListProps<File>, 'describe' | 'undo'> {
  file: File
  open: boolean
  step?: Step
  toggle(path: string): void
}

function RowContent<File extends Listed>({ file, describe, undo, open, step, toggle }: RowProps<File>) {
  const opener = useRef<HTMLButtonElement>(null)
  useLayoutEffect(() => {
    if (!step || step.taken) return
    step.taken = true
    opener.current?.focus()
  }, [step])
  const walk = useMemo(
    () => step && { backwards: step.backwards, arrives: () => document.activeElement === opener.current },
    [step],
  )

  // Scrolling renders the list on every frame, and a row that stays in view has nothing new to draw.
  return useMemo(() => {
    const { lead, trail, actions, remark, diff, muted } = describe(file)
    return (
      <div className={lead ? `${css.row} ${css.withLead}` : css.row} data-muted={muted || undefined}>
        <div className={css.head}>
          {lead && <span className={css.lead}>{lead}</span>}
          <button
            type="button"
            ref={opener}
            className={css.opener}
            data-opener
            disabled={!diff}
            aria-expanded={diff ? open : undefined}
            onClick={() => toggle(file.path)}
          >
            {file.git ? (
              <GitWords path={file.path} git={file.git} undo={undo} />
            ) : (
              <PathLabel path={file.path} className={css.path} />
            )}
            {trail}
            <IconChevronRightOutlineRegular size={12} className={css.chevron} />
          </button>
          {actions}
        </div>
        {remark && <div className={css.remark}>{remark}</div>}
        {open && diff && (
          <div className={css.opened}>
            <Walk.Provider value={walk}>{diff}</Walk.Provider>
          </div>
        )}
      </div>
    )
  }, [file, describe, undo, open, walk, toggle])
}

/** Only the rows in view are on the page, since one turn can change thousands of files. */
export function FileList<File extends Listed>({ files, describe, undo, urgent, open }: FileListProps<File>) {
  const t = useText()
  const items = useMemo(() => inSections(files, urgent), [files, urgent])
  const scroller = useRef<HTMLDivElement>(null)
  const [opened, setOpened] = useState(open === undefined ? [] : [open])
  const [step, setStep] = useState<Step>()
  const toggle = useCallback((path: string) => {
    setStep(undefined)
    setOpened((paths) => (paths.includes(path) ? paths.filter((other) => other !== path) : [...paths, path]))
  }, [])
  const virtualizer = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => keyOf(items[index]), [items]),
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
  })

  function onKeyDown(event: KeyboardEvent<HTMLElement>, file: File, index: number) {
    function walk(from: number, by: number) {
      for (let at = from; at in items; at += by) {
        const item = items[at]
        if (typeof item === 'string' || !describe(item).diff) continue
        if (!opened.includes(item.path)) setOpened([...opened, item.path])
        setStep({ path: item.path, backwards: by < 0 })
        return virtualizer.scrollToIndex(at)
      }
    }
    const diff = event.currentTarget.querySelector('[data-turnback=diff]')
    const hasOwnAhead = diff ? !diff.contains(event.target as Node) : !opened.includes(file.path)
    take(event, {
      j: () => walk(hasOwnAhead ? index : index + 1, 1),
      k: () => walk(index - 1, -1),
      ...describe(file).keys,
    })
  }

  return (
    <div ref={scroller} className={css.scroller} data-turnback="files">
      <ul className={css.list} style={{ height: virtualizer.getTotalSize() }} aria-label={t('files.label')}>
        {virtualizer.getVirtualItems().map(({ index, start }) => {
          const item = items[index]
          return (
            <li
              key={keyOf(item)}
              ref={virtualizer.measureElement}
              data-index={index}
              style={{ transform: `translateY(${start}px)` }}
              aria-posinset={index + 1}
              aria-setsize={items.length}
              onKeyDown={(event) => typeof item !== 'string' && onKeyDown(event, item, index)}
            >
              {typeof item === 'string' ? (
                <h3 className={css.section}>{t(`section.${item}`)}</h3>
              ) : (
                <RowContent
                  file={item}
                  describe={describe}
                  undo={undo}
                  open={opened.includes(item.path)}
                  step={step?.path === item.path ? step : undefined}
                  toggle={toggle}
                />
              )}
            </li>
          )
        })}
      </ul>
    </div>
  )
}
