import { IconWarningOutlineRegular } from '@deepseek-ai/dsh-client-ui-primitives'
import { useRef } from 'react'
import type { Checkpoint, Timeline } from '../../host/wire.js'
import type { ChatTurn, SessionProps } from '../dsh/types.ts'
import { ChangeSummary, TextButton } from '../parts/controls.tsx'
import { whatHappened, whatToDo } from '../parts/Note.tsx'
import { useApp, useText } from '../state/app.ts'
import { checkpointOfTurn, standingUndo } from '../state/session.ts'
import { useStore } from '../state/store.ts'
import css from './chat.module.css'
import { hidesTurn, useHiddenRanges } from './hidden.ts'
import { RewindButton } from './RewindButton.tsx'

const replyIdOf = ({ data }: ChatTurn) => data.get('turn-tail')?.closing?.finalNode.messageId

function AfterButton({ turn, ...session }: SessionProps & { turn: number }) {
  const app = useApp()
  const hidden = useHiddenRanges(app, session)
  const timeline = useStore(app.session(session.sessionId).timeline).value
  // A turn that a job or a subagent woke has no prompt to go back before. One of images alone has an empty one.
  const latest = session
    .useProjection('turnOutline')
    ?.filter((later) => later.turn > turn && !hidesTurn(hidden, later.turn))
    .every((later) => !later.prompt && checkpointOfTurn(timeline, later.turn)?.prompt === undefined)
  return <RewindButton sessionId={session.sessionId} turn={turn} after latest={latest} />
}

/** In the strip of actions under a reply. */
export function ReplyButton({ messageId, ...session }: SessionProps & { messageId: string }) {
  // The selector runs for every token of every later reply, so it searches only once.
  const found = useRef<number>()
  const turn = session.useChat(({ timeline }) => {
    found.current ??= [...timeline.turns.values()].find((turn) => replyIdOf(turn) === messageId)?.turn
    return found.current
  })
  return turn === undefined ? null : <AfterButton {...session} turn={turn} />
}

interface ChangeLineProps {
  sessionId: string
  turn: number
  timeline: Timeline
  checkpoint: Checkpoint
}

function ChangeLine({ sessionId, turn, timeline, checkpoint }: ChangeLineProps) {
  const app = useApp()
  const t = useText()
  const { unprotected } = checkpoint
  if (unprotected) {
    const why = t('will.two', { first: whatHappened(t, unprotected), second: whatToDo(t, unprotected) })
    return (
      <details className={css.unprotected} data-turnback="unprotected">
        <summary>
          <IconWarningOutlineRegular size={14} className={css.warning} />
          {t('turn.unprotected', { why })}
        </summary>
        {unprotected.message}
      </details>
    )
  }
  const undo = standingUndo(timeline, checkpoint)
  return (
    <span data-turnback="changes">
      <ChangeSummary {...checkpoint} />
      {undo ? ` · ${t('turn.undone')} · ` : ' · '}
      <TextButton
        aria-label={undo ? undefined : t('turn.undoLabel', { turn })}
        onClick={() => app.ask(sessionId, { kind: 'undo', checkpoint: undo ?? checkpoint })}
      >
        {t(undo ? 'turn.redo' : 'turn.undo')}
      </TextButton>
    </span>
  )
}

/** Under a turn: what it changed. A turn stopped before any reply has no strip of actions, so its button goes here. */
export function TurnTail({ turn: chatTurn, ...session }: SessionProps & { turn: ChatTurn }) {
  const { sessionId } = session
  const { turn } = chatTurn
  const timeline = useStore(useApp().session(sessionId).timeline).value
  const checkpoint = checkpointOfTurn(timeline, turn)
  const hasLine = timeline && checkpoint && (checkpoint.unprotected || checkpoint.fileCount > 0)
  const hasStrip = replyIdOf(chatTurn) !== undefined
  if (!hasLine && hasStrip) return null
  return (
    <div className={css.tail}>
      {hasLine && (
        <ChangeLine sessionId={sessionId} turn={turn} timeline={timeline} checkpoint={checkpoint} />
      )}
      {!hasStrip && <AfterButton {...session} turn={turn} />}
    </div>
  )
}
