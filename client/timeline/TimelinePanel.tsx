import { SegmentedControl } from '@deepseek-ai/dsh-client-ui-primitives'
import { type KeyboardEvent, useEffect, useRef } from 'react'
import type { SessionProps } from '../dsh/types.ts'
import { take } from '../parts/keys.ts'
import { Changes } from '../review/Changes.tsx'
import { Compare } from '../review/Compare.tsx'
import { History } from '../review/History.tsx'
import { lastTakeBack } from '../review/source.ts'
import { useApp, useText } from '../state/app.ts'
import { PANEL_TABS } from '../state/session.ts'
import { type Store, useStore } from '../state/store.ts'
import { Timeline } from './Timeline.tsx'
import css from './timeline.module.css'

/** The arrow keys, Home and End walk from the search box through the cards. */
function walk(event: KeyboardEvent<HTMLElement>) {
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>('[data-stop]')]
  const at = stops.indexOf(event.target as HTMLElement)
  if (at < 0 || event.nativeEvent.isComposing) return
  const ends = at > 0 && { Home: stops[1], End: stops.at(-1) }
  const targets: Record<string, HTMLElement | undefined> = {
    ArrowUp: stops[at - 1],
    ArrowDown: stops[at + 1],
    ...ends,
  }
  if (!targets[event.key]) return
  event.preventDefault()
  targets[event.key]?.focus()
}

/** The time machine: the timeline, and the views beside it. */
export function TimelinePanel({ focusWanted, ...session }: SessionProps & { focusWanted: Store<boolean> }) {
  const { sessionId } = session
  const t = useText()
  const state = useApp().session(sessionId)
  const { tab } = useStore(state.panel)

  const panel = useRef<HTMLElement>(null)
  const find = (selector: string) => panel.current?.querySelector<HTMLElement>(selector)
  const focusView = () =>
    (find('[type=search], select, [data-opener]') ?? panel.current)?.focus({ preventScroll: true })
  const wantsFocus = useStore(focusWanted)
  useEffect(() => {
    if (!wantsFocus) return
    // The sidebar takes the focus for its pane as it opens.
    const frame = requestAnimationFrame(() => {
      focusView()
      focusWanted.set(false)
    })
    return () => cancelAnimationFrame(frame)
  })

  function onKeyDown(event: KeyboardEvent<HTMLElement>) {
    const searching = find('[type=search]') === event.target && (event.target as HTMLInputElement).value
    if (event.key === 'Escape' && !event.defaultPrevented && !searching) return state.composer.focus()
    walk(event)
    take(event, { z: lastTakeBack(state), j: () => find('[data-opener]')?.focus() })
  }

  return (
    <section
      ref={panel}
      className={css.panel}
      data-turnback="timeline"
      data-keys
      aria-label={t('timeline.title')}
      tabIndex={-1}
      onKeyDown={onKeyDown}
    >
      <SegmentedControl
        id="turnback-view"
        className={css.tabs}
        label={t('timeline.title')}
        value={tab}
        options={PANEL_TABS.map((value) => ({ value, label: t(`tab.${value}`) }))}
        onChange={(tab) => state.show({ tab })}
      />
      <div
        id={`turnback-view-${tab}-panel`}
        role="tabpanel"
        aria-labelledby={`turnback-view-${tab}`}
        className={css.view}
        data-tab={tab}
      >
        {tab === 'timeline' && <Timeline {...session} />}
        {tab === 'changes' && <Changes sessionId={sessionId} source={{}} />}
        {tab === 'history' && <History sessionId={sessionId} />}
        {tab === 'compare' && <Compare sessionId={sessionId} />}
      </div>
    </section>
  )
}
