import {
  Button,
  IconInfoOutlineRegular,
  IconWarningOutlineRegular,
} from '@deepseek-ai/dsh-client-ui-primitives'
import type { ReactNode } from 'react'
import type { Failure, Refusal } from '../../host/wire.js'
import { call } from '../state/api.ts'
import { useApp, useText } from '../state/app.ts'
import { useAction } from '../state/store.ts'
import type { Translate } from '../text/index.ts'
import css from './note.module.css'

interface NoteProps {
  tone: 'info' | 'warning' | 'error'
  actions?: ReactNode
  children: ReactNode
}

export function Note({ tone, actions, children }: NoteProps) {
  const Icon = tone === 'info' ? IconInfoOutlineRegular : IconWarningOutlineRegular
  return (
    <div className={css.note} data-tone={tone} role={tone === 'error' ? 'alert' : 'status'}>
      <Icon size={14} className={css.icon} />
      <div className={css.text}>{children}</div>
      {actions && <div className={css.actions}>{actions}</div>}
    </div>
  )
}

export function whatHappened(t: Translate, { code, turn }: Refusal): string {
  if (code === 'NO_POINT' && turn !== undefined) return t('failure.noPointForTurn', { turn })
  return t.optional(`failure.${code}`) ?? t('failure.INTERNAL')
}

export function whatToDo(t: Translate, { code }: Failure): string {
  return t.optional(`remedy.${code}`) ?? t('remedy.INTERNAL')
}

/** The host's own words, which are English and often name a path or a setting. */
export function Details({ message }: { message: string }) {
  const t = useText()
  return (
    <details className={css.details}>
      <summary>{t('failure.details')}</summary>
      {message}
    </details>
  )
}

export function FailureNote({ failure, actions }: { failure: Refusal; actions?: ReactNode }) {
  const t = useText()
  return (
    <Note tone="error" actions={actions}>
      {t('will.two', { first: whatHappened(t, failure), second: whatToDo(t, failure) })}
      {failure.path && <div>{t('failure.path', { path: failure.path })}</div>}
      <Details message={`${failure.code}: ${failure.message}`} />
    </Note>
  )
}

export function RecoveryNote({ sessionId, onRecovered }: { sessionId: string; onRecovered?(): void }) {
  const app = useApp()
  const t = useText()
  const { run, busy, failure } = useAction()

  async function recover() {
    const { files } = await call('recover', { sessionId })
    app.session(sessionId).invalidate()
    app.notify({ text: t('recover.done', { n: files.length }), success: true })
    onRecovered?.()
  }

  const button = (
    <Button variant="primary" size="sm" disabled={busy} onClick={() => run(recover)}>
      {t('recover.action')}
    </Button>
  )
  if (failure) return <FailureNote failure={failure} actions={button} />
  return (
    <Note tone="error" actions={button}>
      {t('will.two', { first: t('failure.RECOVERY_NEEDED'), second: t('remedy.RECOVERY_NEEDED') })}
    </Note>
  )
}
