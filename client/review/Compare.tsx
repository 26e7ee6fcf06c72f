import { useMemo } from 'react'
import type { Checkpoint } from '../../host/wire.js'
import { Select } from '../parts/controls.tsx'
import { FailureNote } from '../parts/Note.tsx'
import { useApp, useText } from '../state/app.ts'
import { useStore } from '../state/store.ts'
import { useFolderTimeline, useSessionName } from '../timeline/folder.ts'
import { headingOf, summaryOf } from '../timeline/wording.ts'
import { Changes } from './Changes.tsx'
import css from './review.module.css'

const SUMMARY_LENGTH = 40

/** Any two moments of the folder: before or after a checkpoint of any session, or now. */
export function Compare({ sessionId }: { sessionId: string }) {
  const t = useText()
  const session = useApp().session(sessionId)
  const own = useStore(session.timeline).value?.checkpoints
  const { value: folder, failure } = useFolderTimeline(sessionId)
  const nameOf = useSessionName(sessionId, folder)
  const view = useStore(session.panel)
  const usable = useMemo(() => folder?.checkpoints.filter(({ before }) => before), [folder])

  function momentsOf(checkpoint: Checkpoint): [string, string][] {
    const { id, kind, label, time, state } = checkpoint
    const summary = (label ?? summaryOf(t, checkpoint))?.slice(0, SUMMARY_LENGTH)
    const elsewhere = nameOf(checkpoint)
    const text = (heading: string) =>
      [heading, summary, t.time(time), elsewhere && t('session.in', { session: elsewhere })]
        .filter(Boolean)
        .join(' · ')
    const name = headingOf(t, checkpoint)
    if (kind === 'save') return [[id, text(name)]]
    const before: [string, string] = [`${id}^`, text(t('compare.before', { name }))]
    return state === 'open' ? [before] : [[id, text(t('compare.after', { name }))], before]
  }

  if (!usable?.length) {
    if (failure) return <FailureNote failure={failure} />
    return <p className={css.empty}>{t(usable ? 'timeline.empty' : 'loading')}</p>
  }
  const moments: [string, string][] = [['now', t('compare.now')], ...usable.flatMap(momentsOf)]
  const newest = usable.find(({ id }) => own?.some((each) => each.id === id)) ?? usable[0]
  const known = (moment?: string) => moments.find(([value]) => value === moment)?.[0]
  const from = known(view.from) ?? known(`${newest.id}^`) ?? newest.id
  const to = known(view.to) ?? 'now'
  return (
    <>
      <div className={css.fields}>
        <Select
          label={t('compare.from')}
          options={moments}
          value={from}
          onChange={(from) => session.show({ from })}
        />
        <Select
          label={t('compare.to')}
          options={moments}
          value={to}
          onChange={(to) => session.show({ to })}
        />
      </div>
      <Changes key={`${from} ${to}`} sessionId={sessionId} source={{ between: { from, to } }} />
    </>
  )
}
