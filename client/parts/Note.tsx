import {
  Button,
  IconInfoOutlineRegular,
  IconWarningOutlineRegular,
} from '@deepseek-ai/dsh-client-ui-primitives'
import type { ReactNode } from 'react'
import type { Failure, Head, Refusal, Warning } from '../../host/wire.js'
import { detailInChinese } from '../../words/zh-details.mjs'
import { call } from '../state/api.ts'
import { useApp, useText } from '../state/app.ts'
import { useAction } from '../state/store.ts'
import type { Translate } from '../text/index.ts'
import { shortCommit } from './GitWords.tsx'
import css from './note.module.css'

const NAMES_IN_A_LINE = 3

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

/** The host's own words, which often name a path or a setting. */
export function detailText(t: Translate, message: string): string {
  return t('language') === 'zh' ? detailInChinese(message) : message
}

/** The first few of `count` names, in one line. */
export function namesOf(t: Translate, names: string[], count = names.length): string {
  const shown = names.slice(0, NAMES_IN_A_LINE)
  if (shown.length === 0) return t('names.more', { n: count })
  const list = shown.join(t('names.separator'))
  return count > shown.length ? t('names.andMore', { list, n: count - shown.length }) : list
}

function headText(t: Translate, { commit, branch }: Head = {}): string {
  const at = shortCommit(t, commit)
  return branch ? t('git.branchAt', { branch, at }) : at
}

export function warningText(
  t: Translate,
  { code, message, from, to, paths = [], store, command }: Warning,
): string {
  if (code === 'HEAD_MOVED' && (from || to))
    return t('git.moved', { from: headText(t, from), to: headText(t, to) })
  const detail = detailText(t, message)
  return t.optional(`warning.${code}`, { detail, names: namesOf(t, paths), store, command }) ?? detail
}

export function Details({ label, message }: { label?: string; message: string }) {
  const t = useText()
  return (
    <details className={css.details}>
      <summary>{t('failure.details')}</summary>
      {label && `${label}: `}
      {detailText(t, message)}
    </details>
  )
}

export function FailureNote({ failure, actions }: { failure: Refusal; actions?: ReactNode }) {
  const t = useText()
  return (
    <Note tone="error" actions={actions}>
      {t('will.two', { first: whatHappened(t, failure), second: whatToDo(t, failure) })}
      {failure.path && <div>{t('failure.path', { path: failure.path })}</div>}
      <Details label={failure.code} message={failure.message} />
    </Note>
  )
}

export function RecoveryNote({ sessionId, onRecovered }: { sessionId: string; onRecovered?(): void }) {
  const app = useApp()
  const t = useText()
  const { run, busy, failure } = useAction()

  async function recover() {
    const { files, spared } = await call('recover', { sessionId })
    app.session(sessionId).invalidate()
    const first = t('recover.done', { n: files.length })
    const second = t('recover.spared', { names: namesOf(t, spared) })
    app.notify(
      spared.length > 0 ? { text: t('will.two', { first, second }) } : { text: first, success: true },
    )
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
