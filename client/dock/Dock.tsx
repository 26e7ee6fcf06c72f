import { Button, IconBranchOutlineRegular } from '@deepseek-ai/dsh-client-ui-primitives'
import { useEffect, useRef } from 'react'
import type { ConversationAlert, ConversationView } from '../../host/wire.js'
import { HiddenRows } from '../chat/HiddenRows.tsx'
import { Contained } from '../dsh/contain.tsx'
import type { SessionProps } from '../dsh/types.ts'
import { ProgressBar } from '../parts/controls.tsx'
import { UndoIcon } from '../parts/icons.tsx'
import { Details, Note, RecoveryNote } from '../parts/Note.tsx'
import { call } from '../state/api.ts'
import { useApp, useText } from '../state/app.ts'
import { useStore } from '../state/store.ts'
import css from './dock.module.css'
import { KeptDrafts } from './KeptDrafts.tsx'
import { listPaths, Rewound } from './Rewound.tsx'
import { Unsent } from './Unsent.tsx'
import { isUpgradeNotice, UpgradeNotice } from './UpgradeNotice.tsx'

/** Keeps the composer and the session on screen in step with rewinds that a command or another tab made. */
function useFollowRewinds({ sessionId, useInput }: SessionProps, view: ConversationView | undefined) {
  const app = useApp()
  const { composer, busy } = app.session(sessionId)
  const working = useStore(busy) || Boolean(view?.working)
  // A command's text stays in the composer until it has run.
  const free = useInput(({ phase }) => phase === 'plain')
  useEffect(() => {
    if (view && free && !working) composer.follow(view.pending).catch((error) => app.report(error))
  }, [app, composer, view, free, working])

  // The fork can be there before the reply to the command that made it, and would take that text for a draft.
  const sending = useInput(({ phase }) => phase !== 'plain' && phase !== 'claimed')
  const previous = useRef(view)
  useEffect(() => {
    if (sending) return
    const fork = previous.current && !previous.current.rewoundIn && view?.rewoundIn
    previous.current = view
    if (fork && !busy.getSnapshot()) app.openSession(fork).catch((error) => app.report(error))
  }, [app, busy, view, sending])
}

function Alert({
  sessionId,
  alert: { code, message, paths = [] },
}: {
  sessionId: string
  alert: ConversationAlert
}) {
  const app = useApp()
  const t = useText()

  function dismiss() {
    call('dismiss', { sessionId }).then(
      (value) => app.session(sessionId).view.set({ value }),
      (error) => app.report(error),
    )
  }

  return (
    <Note
      tone="warning"
      actions={
        <Button variant="outline" size="sm" onClick={dismiss}>
          {t('action.dismiss')}
        </Button>
      }
    >
      {code === 'FILES_KEPT' ? t('alert.FILES_KEPT', { paths: listPaths(paths) }) : t(`alert.${code}`)}
      <Details message={message} />
    </Note>
  )
}

function Panels(props: SessionProps) {
  const { sessionId } = props
  const app = useApp()
  const t = useText()
  const session = app.session(sessionId)
  const view = useStore(session.view).value
  const { interrupted, warnings } = useStore(session.timeline).value ?? {}
  const upgraded = warnings?.some(isUpgradeNotice)
  const progress = useStore(session.progress)
  const drafts = useStore(session.composer.kept)
  const busy = useStore(session.busy)
  useFollowRewinds(props, view)

  const { pending, alert, working, rewoundIn, branchFiles, unsent } = view ?? {}
  const parts = [
    interrupted,
    upgraded,
    alert,
    progress,
    pending,
    working,
    rewoundIn,
    branchFiles,
    unsent,
    drafts.length,
  ]
  if (!parts.some(Boolean)) return null
  return (
    <div className={css.dock}>
      {upgraded && <UpgradeNotice sessionId={sessionId} />}
      {interrupted ? (
        <RecoveryNote sessionId={sessionId} />
      ) : (
        alert && <Alert sessionId={sessionId} alert={alert} />
      )}
      <div className={css.panel} data-turnback={pending || working ? 'dock' : undefined}>
        {progress && (
          <div className={css.row}>
            <ProgressBar progress={progress} />
          </div>
        )}
        {pending && <Rewound sessionId={sessionId} pending={pending} working={busy || Boolean(working)} />}
        {working && !pending && (
          <div className={css.row} role="status">
            <UndoIcon size={14} />
            <span className={css.title}>{t('dock.working')}</span>
          </div>
        )}
        {rewoundIn && !working && (
          <div className={css.row}>
            <IconBranchOutlineRegular size={14} />
            <span className={css.text}>{t('dock.rewoundElsewhere')}</span>
            <Button
              variant="outline"
              size="sm"
              onClick={() => app.openSession(rewoundIn).catch((error) => app.report(error))}
            >
              {t('dock.open')}
            </Button>
          </div>
        )}
        {branchFiles && !working && (
          <div className={css.row} data-turnback="branch-files">
            <IconBranchOutlineRegular size={14} />
            <span className={css.text}>{t('dock.branchFiles')}</span>
            <Button
              variant="outline"
              size="sm"
              disabled={busy}
              onClick={() => app.askOnlyIfNeeded(sessionId, { kind: 'redo' })}
            >
              {t('action.takeBack')}
            </Button>
          </div>
        )}
        {unsent?.map((prompt) => (
          <Unsent key={prompt.id} sessionId={sessionId} prompt={prompt} />
        ))}
        <KeptDrafts composer={session.composer} drafts={drafts} />
      </div>
    </div>
  )
}

/** Above the composer. It is mounted in every session, blank ones too, so it also carries the rules that hide rows. */
export function Dock(props: SessionProps) {
  return (
    <>
      <HiddenRows {...props} />
      <Contained app={useApp()}>
        <Panels {...props} />
      </Contained>
    </>
  )
}
