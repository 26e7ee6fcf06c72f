import { Button } from '@deepseek-ai/dsh-client-ui-primitives'
import { useCallback } from 'react'
import type { Card, Checkpoint } from '../../host/wire.js'
import { ChangeSummary, hasChanges } from '../parts/ChangeSummary.tsx'
import { HistoryIcon } from '../parts/icons.tsx'
import { take } from '../parts/keys.ts'
import { Shortfalls } from '../parts/Shortfalls.tsx'
import { Changes } from '../review/Changes.tsx'
import { lastTakeBack } from '../review/source.ts'
import { Versions } from '../review/Versions.tsx'
import { call } from '../state/api.ts'
import { useApp, useText } from '../state/app.ts'
import { useLoaded, useStore } from '../state/store.ts'
import { useFolderTimeline } from '../timeline/folder.ts'
import { StateTags } from '../timeline/StateTags.tsx'
import { undoOffer } from '../timeline/undo.ts'
import { headingOf, summaryOf } from '../timeline/wording.ts'
import css from './chat.module.css'
import { Unprotected } from './TurnTail.tsx'

interface CommandCardProps {
  sessionId: string
  node: { args: string | null; outcome: { kind: 'success' | 'error'; text?: string } | null }
}

interface RowProps {
  sessionId: string
  card: Card
  checkpoint: Checkpoint
}

function RowButton({ sessionId, card, checkpoint }: RowProps) {
  const app = useApp()
  const t = useText()
  const { verb, checkpoints, scopes = [], source, path, ...choices } = card
  // A restore is always taken back whole.
  const ticked = checkpoint.kind === 'restore' ? undefined : scopes
  const offer =
    verb === 'preview'
      ? ({ label: 'card.review', intent: { kind: 'undo', checkpoint, scopes: ticked, ...choices } } as const)
      : undoOffer(checkpoint)
  if (!offer) return null
  return (
    <Button
      variant={verb === 'preview' ? 'primary' : 'outline'}
      size="sm"
      onClick={() => app.ask(sessionId, offer.intent)}
    >
      {t(offer.label)}
    </Button>
  )
}

function Row({ checkpoint: named, ...props }: RowProps) {
  const t = useText()
  const timeline = useStore(useApp().session(props.sessionId).timeline).value
  const checkpoint = timeline?.checkpoints.find(({ id }) => id === named.id) ?? named
  const { id, kind, label, time, protection, unprotected } = checkpoint
  const changed = hasChanges(checkpoint)
  const summary = [label, summaryOf(t, checkpoint)].filter(Boolean).join(' · ')
  return (
    <li className={css.point}>
      <div>
        <div className={css.pointLine}>
          <span className={css.pointHeading}>{headingOf(t, checkpoint)}</span>
          <StateTags checkpoint={checkpoint} />
          <span className={css.pointSummary} title={summary}>
            {summary}
          </span>
        </div>
        <div className={`${css.pointLine} ${css.pointFacts}`}>
          <code>{id}</code>
          <time>{t.time(time)}</time>
          {changed && <ChangeSummary checkpoint={checkpoint} />}
          {!changed && kind !== 'save' && protection === 'protected' && t('point.noChanges')}
        </div>
      </div>
      <RowButton {...props} checkpoint={checkpoint} />
      {props.card.verb === 'list' && protection !== 'protected' && (
        <div className={css.pointTrouble}>
          {unprotected ? <Unprotected failure={unprotected} /> : <Shortfalls checkpoint={checkpoint} />}
        </div>
      )}
    </li>
  )
}

/** A row takes the place of each checkpoint's line. Every other line stays, so the card says all that the text does. */
function List({ sessionId, card, text }: Omit<RowProps, 'checkpoint'> & { text: string }) {
  return (
    <ul className={css.points}>
      {text.split('\n').map((line) => {
        const checkpoint = card.checkpoints.find(({ id }) => line.startsWith(`${id} `))
        return checkpoint ? (
          <Row key={line} sessionId={sessionId} card={card} checkpoint={checkpoint} />
        ) : (
          <li key={line} role="none">
            {line}
          </li>
        )
      })}
    </ul>
  )
}

/** The views of the time machine, in the chat. They show how things stand now, like every card. */
function Review({ sessionId, card: { source, path } }: Omit<RowProps, 'checkpoint'>) {
  const t = useText()
  const session = useApp().session(sessionId)
  const { id, from, to } = source ?? {}
  const folder = useFolderTimeline(sessionId, id !== undefined).value
  const checkpoint = folder?.checkpoints.find((each) => each.id === id)
  if (id && !checkpoint) return null
  return (
    <section
      className={css.review}
      aria-label={t(path ? 'history.open' : 'tab.changes')}
      data-keys
      tabIndex={-1}
      onKeyDown={(event) => take(event, { z: lastTakeBack(session) })}
    >
      {path ? (
        <Versions sessionId={sessionId} path={path} />
      ) : (
        <Changes sessionId={sessionId} source={{ checkpoint, between: from ? { from, to } : undefined }} />
      )}
    </section>
  )
}

/** A `/time_machine` reply, with buttons for what it would otherwise have the user type. */
export function CommandCard({ sessionId, node: { args, outcome } }: CommandCardProps) {
  const app = useApp()
  const t = useText()
  const panel = useStore(app.timelinePanel)
  const text = outcome?.kind === 'success' ? outcome.text : undefined
  // Without its data the card still has the reply's text.
  const card = useLoaded(
    useCallback(
      async () => (text ? call('card', { sessionId, args: args ?? '', text }) : undefined),
      [sessionId, args, text],
    ),
  ).value
  const hasRows = card && card.checkpoints.length > 0

  return (
    <section className={css.card} data-turnback="card" data-failed={outcome?.kind === 'error' || undefined}>
      <header className={css.cardHead}>
        <HistoryIcon size={14} />
        <code>/time_machine{args}</code>
        {panel && (
          <Button size="sm" onClick={panel.open}>
            {t('timeline.open')}
          </Button>
        )}
      </header>
      {card?.source || card?.path ? (
        <Review sessionId={sessionId} card={card} />
      ) : text && hasRows && card.verb === 'list' ? (
        <List sessionId={sessionId} card={card} text={text} />
      ) : (
        <>
          <p className={css.reply}>{outcome ? outcome.text : t('card.running')}</p>
          {hasRows && (
            <ul className={css.points}>
              {card.checkpoints.map((checkpoint) => (
                <Row key={checkpoint.id} sessionId={sessionId} card={card} checkpoint={checkpoint} />
              ))}
            </ul>
          )}
        </>
      )}
    </section>
  )
}
