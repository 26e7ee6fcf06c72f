import { IconWarningOutlineRegular } from '@deepseek-ai/dsh-client-ui-primitives'
import { useRef } from 'react'
import type { Checkpoint, Failure } from '../../host/wire.js'
import type { ChatTurn, SessionProps } from '../dsh/types.ts'
import { ChangeSummary } from '../parts/ChangeSummary.tsx'
import { TextButton } from '../parts/controls.tsx'
import { detailText, whatHappened, whatToDo } from '../parts/Note.tsx'
import { Shortfalls } from '../parts/Shortfalls.tsx'
import { useApp, useText } from '../state/app.ts'
import { checkpointOfTurn } from '../state/session.ts'
import { useStore } from '../state/store.ts'
import { undoOffer } from '../timeline/undo.ts'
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

export function Unprotected({ failure }: { failure: Failure }) {
  const t = useText()
  const why = t('will.two', { first: whatHappened(t, failure), second: whatToDo(t, failure) })
  return (
    <details className={css.unprotected} data-turnback="unprotected">
      <summary>
        <IconWarningOutlineRegular size={14} className={css.warning} />
        {t('turn.unprotected', { why })}
      </summary>
      {detailText(t, failure.message)}
    </details>
  )
}

function ChangeLine({
  sessionId,
  turn,
  checkpoint,
}: {
  sessionId: string
  turn: number
  checkpoint: Checkpoint
}) {
  const app = useApp()
  const t = useText()
  const { unprotected, undone } = checkpoint
  if (unprotected) return <Unprotected failure={unprotected} />
  const offer = undoOffer(checkpoint)
  return (
    <div data-turnback="changes">
      {offer && (
        <div>
          <ChangeSummary checkpoint={checkpoint} />
          {undone ? ` · ${t(`undone.${undone}`)} · ` : ' · '}
          <TextButton
            aria-label={undone ? undefined : t('turn.undoLabel', { turn })}
            onClick={() => app.ask(sessionId, offer.intent)}
          >
            {t(undone ? offer.label : 'turn.undo')}
          </TextButton>
        </div>
      )}
      <Shortfalls checkpoint={checkpoint} />
    </div>
  )
}

/** Under a turn: what it changed. A turn stopped before any reply has no strip of actions, so its button goes here. */
export function TurnTail({ turn: chatTurn, ...session }: SessionProps & { turn: ChatTurn }) {
  const { sessionId } = session
  const { turn } = chatTurn
  const timeline = useStore(useApp().session(sessionId).timeline).value
  const checkpoint = checkpointOfTurn(timeline, turn)
  const hasLine = checkpoint && (checkpoint.protection !== 'protected' || undoOffer(checkpoint) !== undefined)
  const hasStrip = replyIdOf(chatTurn) !== undefined
  if (!hasLine && hasStrip) return null
  return (
    <div className={css.tail}>
      {hasLine && <ChangeLine sessionId={sessionId} turn={turn} checkpoint={checkpoint} />}
      {!hasStrip && <AfterButton {...session} turn={turn} />}
    </div>
  )
}
