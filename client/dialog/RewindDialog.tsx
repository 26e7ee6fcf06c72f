import { Button, Checkbox, Modal, SegmentedControl } from '@deepseek-ai/dsh-client-ui-primitives'
import { useEffect } from 'react'
import type { RewindMode } from '../../host/wire.js'
import { ProgressBar, TextButton } from '../parts/controls.tsx'
import { type DialogRequest, useApp, useText } from '../state/app.ts'
import { isWritten, replacesSession } from '../state/intent.ts'
import { useStore } from '../state/store.ts'
import css from './dialog.module.css'
import { Notes } from './Notes.tsx'
import { PlanFiles } from './PlanFiles.tsx'
import { type Confirmation, useConfirm } from './useConfirm.ts'
import { outcomeOf, titleOf, verbOf } from './wording.ts'

function Modes({ flow: { intent, change, applying } }: { flow: Confirmation }) {
  const t = useText()
  if (intent.kind === 'undo' || intent.kind === 'redo' || (intent.kind === 'rewind' && intent.latest))
    return null
  const modes: RewindMode[] = intent.kind === 'reopen' ? ['all', 'chat'] : ['all', 'files', 'chat']

  function choose(mode: RewindMode) {
    if (intent.kind === 'rewind') {
      change({
        ...intent,
        mode,
        branch: intent.branch && mode !== 'files',
        exact: intent.exact && mode !== 'chat',
      })
    } else if (intent.kind === 'reopen' && mode !== 'files') {
      change({ ...intent, mode })
    }
  }

  return (
    <SegmentedControl
      id="turnback-mode"
      className={css.modes}
      label={t('mode.label')}
      value={intent.mode}
      options={modes.map((value) => ({ value, label: t(`mode.${value}`) }))}
      onChange={choose}
      disabled={applying}
    />
  )
}

function Options({ flow: { intent, change, applying } }: { flow: Confirmation }) {
  const t = useText()
  if (intent.kind === 'redo' || intent.kind === 'reopen') return null
  if (intent.kind === 'undo' && (intent.checkpoint?.kind !== 'turn' || intent.call || intent.hunk))
    return null
  if (intent.kind === 'rewind' && intent.latest) {
    const { turn } = intent
    return (
      <div className={css.options}>
        <TextButton onClick={() => change({ kind: 'rewind', turn, mode: 'all' })}>
          {t('option.beforeInstead', { turn })}
        </TextButton>
      </div>
    )
  }
  return (
    <div className={css.options}>
      {intent.kind === 'rewind' && (
        <Checkbox
          className={css.option}
          label={t('option.branch')}
          checked={Boolean(intent.branch)}
          disabled={applying || intent.mode === 'files'}
          onChange={(branch) => change({ ...intent, branch })}
        />
      )}
      <Checkbox
        className={css.option}
        label={t(intent.kind === 'rewind' ? 'option.exact' : 'option.exactTurn')}
        checked={Boolean(intent.exact)}
        disabled={applying || (intent.kind === 'rewind' && intent.mode === 'chat')}
        onChange={(exact) => change({ ...intent, exact })}
      />
    </div>
  )
}

/** The one dialog behind every rewind, undo, redo and branch. */
export function RewindDialog({ request }: { request: DialogRequest }) {
  const app = useApp()
  const t = useText()
  const flow = useConfirm(request)
  const { intent, preview, conflicts, applying } = flow
  const progress = useStore(app.session(request.sessionId).progress)
  const close = () => app.closeDialog(request.sessionId)
  // A button that changes the plan may go away with it, or be disabled meanwhile.
  useEffect(() => {
    const holder = document.activeElement
    if (holder === document.body || holder?.matches(':disabled'))
      document.querySelector<HTMLElement>('[data-turnback=confirm]')?.focus()
  })

  const planned = preview.listed && preview.shown
  const outcome = planned ? outcomeOf(t, intent, planned, preview.files) : !preview.failure && t('will.check')
  const changesSomething = replacesSession(intent) || preview.files.some(isWritten)
  const hint =
    conflicts > 0
      ? t('hint.conflicts', { n: conflicts })
      : flow.enabled && changesSomething && t('hint.reversible')

  const footer = (
    <>
      <span className={css.hint} data-blocking={conflicts > 0 || undefined}>
        {applying ? t('dock.working') : hint}
      </span>
      <Button variant="outline" onClick={close}>
        {t(applying ? 'action.close' : 'action.cancel')}
      </Button>
      {/* Not `disabled`: it has to hold the focus from the start, for a click and Enter. */}
      <Button
        variant="primary"
        className={css.confirm}
        data-turnback="confirm"
        data-modal-autofocus
        aria-disabled={!flow.enabled}
        aria-describedby="turnback-outcome"
        onClick={flow.confirm}
        onKeyDown={(event) => event.repeat && event.key === 'Enter' && event.preventDefault()}
      >
        {t(`${flow.stops ? 'stopAnd' : 'confirm'}.${verbOf(intent)}`)}
      </Button>
    </>
  )

  return (
    <Modal
      open
      onClose={close}
      title={titleOf(t, intent)}
      closeLabel={t('action.close')}
      className={css.dialog}
      contentClassName={css.content}
      footer={footer}
    >
      <div className={css.body}>
        <p id="turnback-outcome" className={css.outcome} aria-live="polite">
          {outcome}
        </p>
        <Modes flow={flow} />
        <Notes sessionId={request.sessionId} flow={flow} />
        {preview.files.length > 0 && (
          <PlanFiles sessionId={request.sessionId} preview={preview} disabled={applying || !preview.listed} />
        )}
        {progress && <ProgressBar progress={progress} />}
        <Options flow={flow} />
      </div>
    </Modal>
  )
}
