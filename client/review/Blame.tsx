import { type KeyboardEvent, useCallback, useMemo, useState } from 'react'
import type { Routes } from '../../host/wire.js'
import { fromLatin1 } from '../diff/contents.ts'
import { Remark, Secret } from '../diff/Diff.tsx'
import { sheetOf } from '../diff/sheet.ts'
import { TextView } from '../diff/TextView.tsx'
import { take } from '../parts/keys.ts'
import { FailureNote } from '../parts/Note.tsx'
import { call } from '../state/api.ts'
import { useApp, useText } from '../state/app.ts'
import { useCurrent } from '../state/current.ts'
import { showInChat, useSessionName } from '../timeline/folder.ts'
import { headingOf } from '../timeline/wording.ts'
import css from './review.module.css'

type Blamed = Routes['blame']['reply']

interface BlameProps {
  sessionId: string
  path: string
}

/** The first line of each run of lines that have one author. */
const startsOf = (lines: Blamed['lines']) =>
  lines.flatMap(({ checkpoint, others, uncertain }, at) => {
    const above = lines[at - 1]
    return above &&
      above.checkpoint === checkpoint &&
      above.others === others &&
      above.uncertain === uncertain
      ? []
      : [at]
  })

function Lines({
  sessionId,
  path,
  blamed: { lines, checkpoints, incomplete, latin1 },
}: BlameProps & { blamed: Blamed }) {
  const app = useApp()
  const t = useText()
  const nameOf = useSessionName(sessionId)
  const sheet = useMemo(
    () => ({ ...sheetOf(''), after: lines.map(({ text }) => (latin1 ? fromLatin1(text) : text)) }),
    [lines, latin1],
  )
  const starts = useMemo(() => startsOf(lines), [lines])
  const authors = useMemo(() => new Map(checkpoints.map((author) => [author.id, author])), [checkpoints])
  const [chosen, setChosen] = useState(0)
  const run = Math.min(chosen, starts.length - 1)
  const authorOf = (line: number) => authors.get(lines[line].checkpoint ?? '')

  function wordsFor(line: number): string {
    const author = authorOf(line)
    if (!author) return t(lines[line].others ? 'history.others' : 'history.unrecorded')
    const doubt = lines[line].uncertain && t('state.uncertain')
    const session = nameOf(author)
    const place = session && t('session.in', { session })
    return [headingOf(t, author), doubt, author.label ?? author.prompt, place, t.time(author.time)]
      .filter(Boolean)
      .join(' · ')
  }

  function go(line: number) {
    setChosen(starts.findLastIndex((start) => start <= line))
    const author = authorOf(line)
    if (author?.kind === 'turn') showInChat(app, sessionId, author).catch((error) => app.report(error))
  }

  const onKeyDown = (event: KeyboardEvent) =>
    take(event, {
      j: () => setChosen(Math.min(run + 1, starts.length - 1)),
      k: () => setChosen(Math.max(run - 1, 0)),
      enter: event.target === event.currentTarget && (() => go(starts[run])),
    })

  const margin = (line: number) => (
    <button
      type="button"
      className={css.author}
      tabIndex={-1}
      data-turn={authorOf(line)?.kind === 'turn' || undefined}
      data-first={starts.includes(line) || undefined}
      title={wordsFor(line)}
      onClick={() => go(line)}
    >
      {wordsFor(line)}
    </button>
  )

  return (
    <>
      {incomplete && <Remark>{t('history.incomplete')}</Remark>}
      <TextView
        path={path}
        sheet={sheet}
        margin={margin}
        current={[starts[run], starts[run + 1] ?? lines.length]}
        onKeyDown={onKeyDown}
      />
      <p className={css.prompt} aria-live="polite">
        {t('history.lineBy', { line: t.number(starts[run] + 1), who: wordsFor(starts[run]) })}
      </p>
      <p className={css.keys}>{t('keys.blame')}</p>
    </>
  )
}

/** The file as it is now, with the turn that wrote each line. */
export function Blame(props: BlameProps) {
  const { sessionId, path } = props
  const t = useText()
  const { value, failure } = useCurrent(
    useCallback(() => call('blame', { sessionId, path, latin1: true }), [sessionId, path]),
  )
  const hasNoText = failure?.code === 'BAD_REQUEST' || failure?.code === 'NO_POINT'
  if (hasNoText) return <p className={css.empty}>{t('history.noLines')}</p>
  if (failure) return <FailureNote failure={failure} />
  if (!value?.lines.length) return <p className={css.empty}>{t(value ? 'diff.empty' : 'loading')}</p>
  return (
    <div className={css.blame} data-turnback="blame">
      <Secret secret={value.secret}>
        <Lines {...props} blamed={value} />
      </Secret>
    </div>
  )
}
