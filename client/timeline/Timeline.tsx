import {
  Button,
  IconChevronDownOutlineRegular,
  IconChevronUpOutlineRegular,
  IconPinOutlineRegular,
  IconSearchOutlineRegular,
  Input,
  Switch,
} from '@deepseek-ai/dsh-client-ui-primitives'
import { useCallback, useRef, useState } from 'react'
import type { Checkpoint } from '../../host/wire.js'
import { hidesTurn, useHiddenRanges } from '../chat/hidden.ts'
import { isUpgradeNotice } from '../dock/UpgradeNotice.tsx'
import { firstTurnInView, scrollToLatest, scrollToTurn } from '../dsh/scroll.ts'
import type { SessionProps } from '../dsh/types.ts'
import { FailureNote, Note, warningText } from '../parts/Note.tsx'
import { call } from '../state/api.ts'
import { useApp, useText } from '../state/app.ts'
import { checkpointOfTurn } from '../state/session.ts'
import { settle, useLoaded, useStore } from '../state/store.ts'
import { CheckpointCard } from './CheckpointCard.tsx'
import { showInChat, useFolderTimeline, useSessionName } from './folder.ts'
import { NameForm } from './NameForm.tsx'
import css from './timeline.module.css'

const PAGE = 30

/** A card for each checkpoint of the session, or of all sessions in its folder. */
export function Timeline(session: SessionProps) {
  const { sessionId } = session
  const app = useApp()
  const t = useText()
  const state = app.session(sessionId)
  const { value: timeline, failure } = useStore(state.timeline)
  const pending = useStore(state.view).value?.pending
  const hidden = useHiddenRanges(app, session)
  const turns = (session.useProjection('turnOutline') ?? []).filter(({ turn }) => !hidesTurn(hidden, turn))
  const [query, setQuery] = useState('')
  const [shown, setShown] = useState(PAGE)
  const [saving, setSaving] = useState(false)
  const [current, setCurrent] = useState<string>()

  const tools = useRef<HTMLDivElement>(null)
  const focusSearch = () => tools.current?.querySelector('input')?.focus({ preventScroll: true })

  const { all = false } = useStore(state.panel)
  const folder = useFolderTimeline(sessionId, all)
  const nameOf = useSessionName(sessionId, folder.value)
  const listed = folder.value ?? timeline

  // The host searches, since the page has only the first paths of each checkpoint.
  const words = query.trim()
  const found = useLoaded(
    useCallback(
      async (signal) =>
        listed && words
          ? settle(signal).then(() => call('timeline', { sessionId, brief: true, query: words, all }))
          : undefined,
      [sessionId, words, listed, all],
    ),
  )
  const checkpoints = ((words && found.value) || listed)?.checkpoints
  const problem = failure ?? folder.failure ?? found.failure ?? timeline?.problem

  /** A restore or a saved point lies in the last turn that started before it. */
  function show(checkpoint: Checkpoint) {
    if (nameOf(checkpoint)) return showInChat(app, sessionId, checkpoint).catch((error) => app.report(error))
    setCurrent(checkpoint.id)
    const target = turns.findLast(({ seq }) => seq <= checkpoint.seq) ?? turns[0]
    if (target) void scrollToTurn(app.dsh.sessions, sessionId, target)
  }

  function showPreviousTurn() {
    const from = firstTurnInView(sessionId)
    const target = turns.findLast(({ turn }) => turn < from)
    if (!target) return
    setCurrent(checkpointOfTurn(timeline, target.turn)?.id)
    void scrollToTurn(app.dsh.sessions, sessionId, target)
  }

  function showLatest() {
    setCurrent(undefined)
    scrollToLatest(sessionId)
  }

  function standingOf(checkpoint: Checkpoint) {
    const { kind, turn = -1 } = checkpoint
    if (nameOf(checkpoint)) return undefined
    if (kind === 'turn' && pending?.turns.some((rewound) => rewound.turn === turn)) return 'pending'
    return kind === 'turn' && hidesTurn(hidden, turn) ? 'rewound' : undefined
  }

  return (
    <>
      <div ref={tools} className={css.tools}>
        <Input
          type="search"
          data-stop
          className={css.search}
          icon={<IconSearchOutlineRegular size={14} />}
          aria-label={t('timeline.search')}
          placeholder={t('timeline.search')}
          value={query}
          onChange={(event) => setQuery(event.target.value)}
        />
        <div className={css.buttons}>
          <Button
            variant="outline"
            size="sm"
            icon={<IconPinOutlineRegular size={14} />}
            onClick={() => setSaving(true)}
          >
            {t('timeline.save')}
          </Button>
          <span className={css.spacer} />
          <Button size="sm" icon={<IconChevronUpOutlineRegular size={14} />} onClick={showPreviousTurn}>
            {t('timeline.previous')}
          </Button>
          <Button size="sm" icon={<IconChevronDownOutlineRegular size={14} />} onClick={showLatest}>
            {t('timeline.latest')}
          </Button>
        </div>
        {/* biome-ignore lint/a11y/noLabelWithoutControl: the switch is a button */}
        <label className={css.allSessions}>
          <Switch label={t('timeline.all')} checked={all} onChange={(all) => state.show({ all })} />
          <span aria-hidden="true">{t('timeline.all')}</span>
        </label>
        {saving && (
          <NameForm
            submit={(label) => call('save', { sessionId, label: label || undefined })}
            onDone={() => {
              setSaving(false)
              focusSearch()
            }}
          />
        )}
        {problem && <FailureNote failure={problem} />}
        {timeline?.warnings
          .filter((warning) => !isUpgradeNotice(warning))
          .map((warning) => (
            <Note key={warning.message} tone="warning">
              {warningText(t, warning)}
            </Note>
          ))}
      </div>
      <div className={css.scroller}>
        <ol className={css.cards}>
          {checkpoints?.slice(0, shown).map((checkpoint) => (
            <CheckpointCard
              key={checkpoint.id}
              sessionId={sessionId}
              checkpoint={checkpoint}
              standing={standingOf(checkpoint)}
              elsewhere={nameOf(checkpoint)}
              current={checkpoint.id === current}
              onShow={() => show(checkpoint)}
            />
          ))}
        </ol>
        {!problem && !checkpoints?.length && (
          <p className={css.empty}>
            {t(checkpoints ? (words ? 'timeline.noMatch' : 'timeline.empty') : 'loading')}
          </p>
        )}
        {checkpoints && checkpoints.length > shown && (
          <Button size="sm" data-stop className={css.earlier} onClick={() => setShown(shown + PAGE)}>
            {t('timeline.earlier')}
          </Button>
        )}
      </div>
    </>
  )
}
