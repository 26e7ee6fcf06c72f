import {
  Button,
  IconChevronRightOutlineRegular,
  IconCompareSplitOutlineRegular,
  IconEditOutlineRegular,
  IconPinOutlineRegular,
} from '@deepseek-ai/dsh-client-ui-primitives'
import { useRef, useState } from 'react'
import type { Checkpoint } from '../../host/wire.js'
import { titleOf } from '../dialog/wording.ts'
import { baseName, ChangeSummary, hasChanges } from '../parts/ChangeSummary.tsx'
import { IconButton, LinesBar } from '../parts/controls.tsx'
import { UndoIcon } from '../parts/icons.tsx'
import { FailureNote } from '../parts/Note.tsx'
import { Shortfalls } from '../parts/Shortfalls.tsx'
import { call } from '../state/api.ts'
import { useApp, useText } from '../state/app.ts'
import type { Intent } from '../state/intent.ts'
import { useStore } from '../state/store.ts'
import { CheckpointDetails } from './CheckpointDetails.tsx'
import { NameForm } from './NameForm.tsx'
import { StateTags } from './StateTags.tsx'
import css from './timeline.module.css'
import { undoOffer } from './undo.ts'
import { headingOf, summaryOf } from './wording.ts'

const PATHS_SHOWN = 3

interface CardProps {
  sessionId: string
  checkpoint: Checkpoint
  /** `pending`: rewound, and can still be restored in place. */
  standing?: 'pending' | 'rewound'
  /** Names the session that it belongs to, where that is another. */
  elsewhere?: string
  current: boolean
  onShow(): void
}

function Actions({ sessionId, checkpoint, standing, elsewhere }: Omit<CardProps, 'current' | 'onShow'>) {
  const app = useApp()
  const t = useText()
  const { kind, turn } = checkpoint
  const busy = useStore(app.session(sessionId).busy)
  const offer = undoOffer(checkpoint)
  const titleIn = (session: string, intent: Intent) =>
    t('title.elsewhere', { title: titleOf(t, intent), session })
  if (standing === 'pending') {
    return (
      <Button
        variant="outline"
        size="sm"
        disabled={busy}
        onClick={() => app.askOnlyIfNeeded(sessionId, { kind: 'redo', turn })}
      >
        {t('dock.restoreToHere')}
      </Button>
    )
  }
  return (
    <>
      {kind === 'turn' && turn !== undefined && standing !== 'rewound' && !elsewhere && (
        <Button
          variant="outline"
          size="sm"
          icon={<UndoIcon size={13} />}
          aria-label={t('rewind.before', { turn })}
          onClick={() => app.ask(sessionId, { kind: 'rewind', turn, mode: 'all' })}
        >
          {t('point.rewind')}
        </Button>
      )}
      {offer && (
        <Button
          variant={kind === 'save' ? 'outline' : 'ghost'}
          size="sm"
          onClick={() =>
            app.ask(sessionId, { ...offer.intent, title: elsewhere && titleIn(elsewhere, offer.intent) })
          }
        >
          {t(offer.label)}
        </Button>
      )}
    </>
  )
}

export function CheckpointCard({ current, onShow, ...props }: CardProps) {
  const { sessionId, checkpoint, standing, elsewhere } = props
  const app = useApp()
  const { id, kind, label, unprotected, undone, files, fileCount, scoped } = checkpoint
  const t = useText()
  const head = useRef<HTMLButtonElement>(null)
  const [naming, setNaming] = useState(false)
  const [open, setOpen] = useState(false)
  const summary = summaryOf(t, checkpoint)
  const changed = hasChanges(checkpoint)
  const paths = files
    .filter(({ scope, status }) => !scope && status !== 'uncovered')
    .slice(0, PATHS_SHOWN)
    .map(({ path }) => baseName(path))
  const hasMore = paths.length === PATHS_SHOWN && (scoped?.ordinary ?? fileCount) > PATHS_SHOWN

  return (
    <li
      className={css.card}
      data-kind={kind}
      data-standing={standing ?? (undone === 'wholly' ? 'undone' : undefined)}
      aria-current={current || undefined}
    >
      <button ref={head} type="button" className={css.head} data-stop onClick={onShow}>
        <span className={css.headline}>
          <span className={css.heading}>{headingOf(t, checkpoint)}</span>
          <StateTags checkpoint={checkpoint} rewound={standing !== undefined} />
          <time className={css.time}>{t.time(checkpoint.time)}</time>
        </span>
        {elsewhere && <span className={css.paths}>{t('session.in', { session: elsewhere })}</span>}
        {label && (
          <span className={css.label}>
            <IconPinOutlineRegular size={13} />
            {label}
          </span>
        )}
        {summary && <span className={css.summary}>{summary}</span>}
      </button>
      {unprotected && <FailureNote failure={unprotected} />}
      {changed && (
        <button type="button" className={css.changes} aria-expanded={open} onClick={() => setOpen(!open)}>
          <IconChevronRightOutlineRegular size={12} className={css.chevron} />
          <span className={css.amounts}>
            <ChangeSummary checkpoint={checkpoint} />
          </span>
          <LinesBar {...checkpoint} />
          {!open && <span className={css.paths}>{paths.join(', ') + (hasMore ? ', …' : '')}</span>}
        </button>
      )}
      {open && changed && <CheckpointDetails sessionId={sessionId} checkpoint={checkpoint} />}
      {checkpoint.protection === 'partial' && (
        <div className={css.shortfalls}>
          <Shortfalls checkpoint={checkpoint} />
        </div>
      )}
      {naming ? (
        <NameForm
          initial={label}
          submit={(label) => call('name', { sessionId, id, label })}
          onDone={() => {
            setNaming(false)
            head.current?.focus()
          }}
        />
      ) : (
        <div className={css.buttons}>
          <Actions {...props} />
          <span className={css.spacer} />
          {checkpoint.after && (
            <IconButton
              label={t('compare.withNow')}
              onClick={() => app.showInPanel(sessionId, { tab: 'compare', from: id, to: 'now' })}
            >
              <IconCompareSplitOutlineRegular size={14} />
            </IconButton>
          )}
          {!elsewhere && (
            <IconButton label={t('point.name')} onClick={() => setNaming(true)}>
              <IconEditOutlineRegular size={14} />
            </IconButton>
          )}
        </div>
      )}
    </li>
  )
}
