import { Button } from '@deepseek-ai/dsh-client-ui-primitives'
import { useCallback } from 'react'
import type { Card } from '../../host/wire.js'
import { ChangeSummary } from '../parts/controls.tsx'
import { HistoryIcon } from '../parts/icons.tsx'
import { call } from '../state/api.ts'
import { useApp, useText } from '../state/app.ts'
import { useLoaded, useStore } from '../state/store.ts'
import { headingOf, summaryOf, undoLabelOf } from '../timeline/wording.ts'
import css from './chat.module.css'

interface CommandCardProps {
  sessionId: string
  node: { args: string | null; outcome: { kind: 'success' | 'error'; text?: string } | null }
}

function CheckpointRows({ sessionId, card }: { sessionId: string; card: Card }) {
  const app = useApp()
  const t = useText()
  const previewed = card.verb === 'preview'
  return (
    <ul className={css.points}>
      {card.checkpoints.map((checkpoint) => (
        <li key={checkpoint.id} className={css.point}>
          <code>{checkpoint.id}</code>
          <span className={css.pointHeading}>{headingOf(t, checkpoint)}</span>
          <span className={css.pointSummary}>{checkpoint.label ?? summaryOf(t, checkpoint)}</span>
          {checkpoint.fileCount > 0 && <ChangeSummary {...checkpoint} />}
          {(checkpoint.kind === 'save' || checkpoint.fileCount > 0) && (
            <Button
              variant={previewed ? 'primary' : 'outline'}
              size="sm"
              onClick={() => app.ask(sessionId, { kind: 'undo', checkpoint, paths: card.paths })}
            >
              {t(previewed ? 'card.review' : undoLabelOf(checkpoint))}
            </Button>
          )}
        </li>
      ))}
    </ul>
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
      async () => text && call('card', { sessionId, args: args ?? '', text }),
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
      {!(hasRows && card.verb === 'list') && (
        <p className={css.reply}>{outcome ? outcome.text : t('card.running')}</p>
      )}
      {hasRows && <CheckpointRows sessionId={sessionId} card={card} />}
    </section>
  )
}
