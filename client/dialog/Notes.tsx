import { Button } from '@deepseek-ai/dsh-client-ui-primitives'
import type { NamedWork, Refusal } from '../../host/wire.js'
import { FailureNote, Note, RecoveryNote, warningText } from '../parts/Note.tsx'
import { useApp, useText } from '../state/app.ts'
import type { Intent } from '../state/intent.ts'
import type { PlainKey } from '../text/index.ts'
import css from './dialog.module.css'
import type { Confirmation } from './useConfirm.ts'

const FILES_OUT_OF_REACH = [
  'NO_POINT',
  'READ_ONLY_SESSION',
  'STORE_CORRUPT',
  'REMOTE_WORKSPACE',
  'ENGINE_UNAVAILABLE',
]

/** What can still be done after a refusal. */
function waysOut(intent: Intent, { code, turn }: Refusal): [PlainKey, Intent][] {
  if (intent.kind === 'rewind' && code === 'CONVERSATION_UNAVAILABLE') {
    return [['option.filesInstead', { ...intent, mode: 'files', branch: false }]]
  }
  if (!FILES_OUT_OF_REACH.includes(code)) return [['action.retry', intent]]
  if (intent.kind === 'undo') return []
  const chatOnly: [PlainKey, Intent] = ['option.chatInstead', { ...intent, mode: 'chat' }]
  // A gap after the target spoils the sum of the changes, but not the target's own snapshot.
  const targetExists =
    intent.kind === 'rewind' && !intent.exact && code === 'NO_POINT' && (turn ?? 0) > intent.turn
  return targetExists ? [chatOnly, ['option.exactInstead', { ...intent, exact: true }]] : [chatOnly]
}

function Trouble({ sessionId, failure, flow }: { sessionId: string; failure: Refusal; flow: Confirmation }) {
  const app = useApp()
  const t = useText()
  const { intent, change, agents } = flow

  if (failure.code === 'PREVIEW_STALE') return <Note tone="warning">{t('note.stale')}</Note>
  if (failure.code === 'PREVIEW_EXPIRED') return <Note tone="warning">{t('note.expired')}</Note>
  if (failure.code === 'RECOVERY_NEEDED')
    return <RecoveryNote sessionId={sessionId} onRecovered={() => change(intent)} />
  if (agents.length > 0) {
    const { byId } = app.dsh.sessions.list.getSnapshot()
    const names = agents.map(({ sessionId: id, title }) =>
      id === sessionId ? t('failure.thisSession') : `“${byId[id]?.displayTitle ?? title ?? id}”`,
    )
    const first = t('failure.agents', { names: names.join(', ') })
    return <Note tone="warning">{t('will.two', { first, second: t('remedy.stop') })}</Note>
  }
  const buttons = waysOut(intent, failure).map(([label, next]) => (
    <Button key={label} variant="outline" size="sm" onClick={() => change(next)}>
      {t(label)}
    </Button>
  ))
  return <FailureNote failure={failure} actions={buttons.length > 0 && buttons} />
}

function WorkNote({ lead, work }: { lead: PlainKey; work: NamedWork[] }) {
  const t = useText()
  if (work.length === 0) return null
  return (
    <Note tone="warning">
      {t(lead)}
      <ul className={css.work} data-turnback="stopped">
        {work.map(({ kind, label }, index) => (
          <li key={index} title={label}>
            {t(`work.${kind}`, { label })}
          </li>
        ))}
      </ul>
    </Note>
  )
}

/** Whatever the user should read before confirming. */
export function Notes({ sessionId, flow }: { sessionId: string; flow: Confirmation }) {
  const t = useText()
  const { failure, stops, running, agents, preview } = flow
  const { stopped = [], olderSubagents = [] } = preview.shown ?? {}
  const stopsTurn = stops && agents.length === 0 && (running || stopped.length + olderSubagents.length === 0)
  const forkNote = t.optional(`note.fork.${preview.shown?.forkReason}`)
  return (
    <>
      {failure && <Trouble sessionId={sessionId} failure={failure} flow={flow} />}
      {stopsTurn && <Note tone="warning">{t('note.stops')}</Note>}
      <WorkNote lead="note.stopped" work={stopped} />
      <WorkNote lead="note.olderSubagents" work={olderSubagents} />
      {forkNote && <Note tone="info">{forkNote}</Note>}
      {preview.shown?.warnings.map((warning) => (
        <Note key={warning.code + warning.message} tone="warning">
          {warningText(t, warning)}
        </Note>
      ))}
    </>
  )
}
