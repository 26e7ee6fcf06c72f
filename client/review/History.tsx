import { IconSearchOutlineRegular, Input, SegmentedControl } from '@deepseek-ai/dsh-client-ui-primitives'
import { type FormEvent, useEffect, useId, useMemo, useState } from 'react'
import { useApp, useText } from '../state/app.ts'
import { useStore } from '../state/store.ts'
import { useFolderTimeline } from '../timeline/folder.ts'
import { Blame } from './Blame.tsx'
import css from './review.module.css'
import { Versions } from './Versions.tsx'

const SUGGESTIONS = 30
const VIEWS = ['versions', 'blame'] as const

/** One file's past. It need not exist any more, and any session may have changed it. */
export function History({ sessionId }: { sessionId: string }) {
  const t = useText()
  const session = useApp().session(sessionId)
  const { path = '' } = useStore(session.panel)
  const [typed, setTyped] = useState(path)
  useEffect(() => setTyped(path), [path])
  const [view, setView] = useState<(typeof VIEWS)[number]>('versions')
  const id = useId()

  const folder = useFolderTimeline(sessionId).value
  const known = useMemo(() => {
    const files =
      folder?.checkpoints.flatMap(({ files, scoped }) => [...files, ...(scoped?.files ?? [])]) ?? []
    const stored = files.filter(
      ({ kind, git, status }) => kind !== 'folder' && !git && status !== 'uncovered',
    )
    return [...new Set(stored.map(({ path }) => path))]
  }, [folder])
  const words = typed.trim().toLowerCase()
  const matches = known.filter((each) => each.toLowerCase().includes(words)).slice(0, SUGGESTIONS)

  function onSubmit(event: FormEvent) {
    event.preventDefault()
    session.show({ path: known.includes(typed) ? typed : typed.trim() })
  }

  return (
    <>
      <form className={css.fields} onSubmit={onSubmit}>
        <Input
          type="search"
          className={css.pathField}
          icon={<IconSearchOutlineRegular size={14} />}
          aria-label={t('history.path')}
          placeholder={t('history.path')}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
      </form>
      {path && typed === path ? (
        <>
          <SegmentedControl
            id={id}
            className={css.views}
            label={t('history.open')}
            value={view}
            options={VIEWS.map((value) => ({ value, label: t(`history.${value}`) }))}
            onChange={(view) => setView(view)}
          />
          {view === 'versions' ? (
            <Versions key={path} sessionId={sessionId} path={path} />
          ) : (
            <Blame key={path} sessionId={sessionId} path={path} />
          )}
        </>
      ) : (
        <div className={css.scroller}>
          {matches.map((match) => (
            <button
              key={match}
              type="button"
              className={css.suggestion}
              onClick={({ currentTarget }) => {
                currentTarget.closest<HTMLElement>('[data-turnback=timeline]')?.focus()
                setTyped(match)
                session.show({ path: match })
              }}
            >
              {match}
            </button>
          ))}
          <p className={css.empty}>{t('history.hint')}</p>
        </div>
      )}
    </>
  )
}
