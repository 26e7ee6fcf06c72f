import {
  type KeyboardEvent,
  type ReactNode,
  useCallback,
  useContext,
  useEffect,
  useMemo,
  useRef,
  useState,
} from 'react'
import { TextButton } from '../parts/controls.tsx'
import { type Keys, keyOf, take, Walk } from '../parts/keys.ts'
import { FailureNote } from '../parts/Note.tsx'
import { Refused } from '../state/api.ts'
import { useText } from '../state/app.ts'
import { useAction } from '../state/store.ts'
import { Code } from './Code.tsx'
import css from './diff.module.css'
import { type Cell, CONTEXT, type Margins, marginsOf, type Row, rowsOf } from './rows.ts'
import { type Sheet, withWholeText } from './sheet.ts'
import { useColours } from './useColours.ts'
import { LINE_HEIGHT, useRows, useWidth, Viewport } from './Viewport.tsx'
import { changedWords } from './words.ts'

const SIDE_BY_SIDE_FROM = 680
const BAR_HEIGHT = 28
const MORE_LINES = 20
const SIGNS = { added: '+', deleted: '−', context: '' }

/** What can be done with one change of a diff. */
export interface HunkOffer {
  controls: ReactNode
  keys: Keys
  /** It is left out, or already undone. */
  muted?: boolean
}

export interface Hunks {
  offer(hunk: number): HunkOffer
  /** Of a conflict. It must be the same function for as long as the diff is the same. */
  agentLines?(hunk: number): string[] | undefined
}

interface DiffViewProps {
  path: string
  sheet: Sheet
  /** All of the text that the patch starts from. */
  loadText?(): Promise<string>
  hunks?: Hunks
}

const noAgentLines = () => undefined

function useContextLines(patched: Sheet, loadText: DiffViewProps['loadText']) {
  const none = useMemo(() => ({ patched, sheet: patched, margins: new Map<number, Margins>() }), [patched])
  const [expanded, setExpanded] = useState(none)
  const { sheet, margins } = expanded.patched === patched ? expanded : none
  const { run, failure } = useAction()

  /** `more`: by the index of the change that follows. */
  const expand = (more: Record<number, Margins>) =>
    run(async () => {
      const whole = sheet.whole || !loadText ? sheet : withWholeText(sheet, await loadText())
      if (!whole) throw new Refused({ code: 'PREVIEW_STALE', message: 'The file has changed since.' })
      const wider = new Map(margins)
      for (const [key, [top, bottom]] of Object.entries(more)) {
        const now = marginsOf(sheet, margins, Number(key))
        wider.set(Number(key), [now[0] + top, now[1] + bottom])
      }
      setExpanded({ patched, sheet: whole, margins: wider })
    })
  return { sheet, margins, expand, failure }
}

export function DiffView({ path, sheet: patched, loadText, hunks }: DiffViewProps) {
  const t = useText()
  const element = useRef<HTMLElement>(null)
  const width = useWidth(element)
  const { sheet, margins, expand, failure } = useContextLines(patched, loadText)
  const { changes } = sheet
  const agentLines = hunks?.agentLines ?? noAgentLines
  const hasBars = hunks !== undefined
  const hasConflict = useMemo(() => changes.some((_, hunk) => agentLines(hunk)), [changes, agentLines])
  const split = width >= SIDE_BY_SIDE_FROM && patched.before.length > 0 && patched.after.length > 0
  const rows = useMemo(
    () => rowsOf(sheet, { split, margins, hasBars, agentLines }),
    [sheet, split, margins, hasBars, agentLines],
  )
  const heightOf = useCallback((at: number) => (rows[at].kind === 'cells' ? LINE_HEIGHT : BAR_HEIGHT), [rows])
  const scroller = useRows(element, rows.length, heightOf)
  const coloursOf = useColours(path, sheet)
  const [chosen, setCurrent] = useState(0)
  const current = Math.min(chosen, changes.length - 1)

  function show(hunk: number) {
    setCurrent(hunk)
    const first = rows.findIndex((row) => row.kind !== 'gap' && row.hunk === hunk)
    scroller.scrollToIndex(Math.max(0, first - CONTEXT), { align: 'start' })
    element.current?.focus({ preventScroll: true })
    element.current?.scrollIntoView({ block: 'nearest' })
  }

  const walk = useContext(Walk)
  useEffect(() => {
    if (width > 0 && walk?.arrives()) show(walk.backwards ? changes.length - 1 : 0)
  }, [walk, width > 0])

  function onKeyDown(event: KeyboardEvent) {
    const step = (to: number) => (to in changes ? () => show(to) : undefined)
    const own = hunks?.offer(current).keys[keyOf(event)]
    take(event, {
      j: step(current + 1),
      k: step(current - 1),
      e: loadText && (() => expand({ [current]: [0, MORE_LINES], [current + 1]: [MORE_LINES, 0] })),
      // Never a hunk that is out of sight.
      ...(own && { [keyOf(event)]: () => (isInView(current) ? own() : show(current)) }),
    })
  }

  function isInView(hunk: number) {
    const { startIndex = 0, endIndex = 0 } = scroller.range ?? {}
    return rows.slice(startIndex, endIndex + 1).some((row) => row.kind !== 'gap' && row.hunk === hunk)
  }

  function drawCell(cell: Cell) {
    if (cell.kind === 'blank') return null
    if (cell.kind === 'label') return t(`hunk.${cell.version}`) + (cell.empty ? t('hunk.noLines') : '')
    if (cell.kind === 'agent') return <Code line={cell.text} />
    const { kind, line } = cell
    const side = kind === 'context' ? 'after' : cell.side
    const ends = (['before', 'after'] as const).filter((each) => each in sheet.unended)
    return (
      <>
        <span className={css.number}>{(kind === 'context' ? cell.number : line) + 1}</span>
        <span className={css.sign}>{SIGNS[kind]}</span>
        <Code
          line={sheet[side][line]}
          colours={coloursOf(side, line)}
          marks={kind === 'context' ? undefined : changedWords(sheet, cell.change, side, line)}
          unended={ends.length === 1 && sheet.unended[side] === line}
        />
      </>
    )
  }

  function drawGap({ above, hidden }: Row & { kind: 'gap' }) {
    const text = hidden ? t('diff.unchanged', { n: hidden }) : t('diff.rest')
    if (!loadText) return text
    const button = (label: string, more: Margins) => (
      <TextButton
        onClick={() => {
          // The button may go with the gap.
          element.current?.focus({ preventScroll: true })
          void expand({ [above]: more })
        }}
      >
        {label}
      </TextButton>
    )
    const many = !hidden || hidden > MORE_LINES
    return (
      <>
        {button(text, [Number.POSITIVE_INFINITY, 0])}
        {many && above > 0 && button(t('diff.moreBelow', { n: MORE_LINES }), [MORE_LINES, 0])}
        {many && above < changes.length && button(t('diff.moreAbove', { n: MORE_LINES }), [0, MORE_LINES])}
      </>
    )
  }

  const place = (hunk: number) => t('hunk.place', { at: t.number(hunk + 1), n: changes.length })

  function drawRow(index: number) {
    const row = rows[index]
    if (row.kind === 'gap')
      return (
        <div key={`gap ${row.above}`} className={css.gap}>
          {drawGap(row)}
        </div>
      )
    const { hunk } = row
    const offer = hunk === undefined ? undefined : hunks?.offer(hunk)
    const state = {
      'data-current': hunk === current || undefined,
      onPointerDown: hunk === undefined ? undefined : () => setCurrent(hunk),
    }
    if (row.kind === 'bar')
      return (
        <fieldset
          key={`bar ${hunk}`}
          className={css.bar}
          aria-label={place(row.hunk)}
          onFocus={() => setCurrent(row.hunk)}
          {...state}
        >
          <span className={css.place}>{place(row.hunk)}</span>
          {offer?.controls}
        </fieldset>
      )
    return (
      <div key={index} className={css.row} data-muted={offer?.muted || undefined} {...state}>
        {row.cells.map((cell, column) => (
          <div key={column} className={css.cell} data-kind={cell.kind}>
            {drawCell(cell)}
          </div>
        ))}
      </div>
    )
  }

  return (
    <>
      <Viewport
        element={element}
        rows={scroller}
        sheet={sheet}
        columns={split ? (hasConflict ? 3 : 2) : 1}
        width={width}
        aria-label={t('diff.label', { path })}
        aria-keyshortcuts="j k e"
        data-turnback="diff"
        data-split={split || undefined}
        onKeyDown={onKeyDown}
      >
        {drawRow}
      </Viewport>
      <span className={css.spoken} aria-live="polite">
        {place(current)}
      </span>
      {failure && <FailureNote failure={failure} />}
    </>
  )
}
