// A rewind hides turns from the model only. DSH goes on drawing them, so a style sheet takes them off the page.
import { useEffect } from 'react'
import { createPortal } from 'react-dom'
import type { SessionProps } from '../dsh/types.ts'
import { useApp } from '../state/app.ts'
import { useStore } from '../state/store.ts'
import { hidesTurn, looseRowsIn, useHiddenRanges } from './hidden.ts'

/** Not `display: none`: DSH finds the turn in view by bisecting the rows' positions, so they must keep one. */
const HIDE = ['height:0', 'min-height:0', 'margin:0', 'padding:0', 'overflow:hidden', 'visibility:hidden']
  .concat('content-visibility:hidden')
  .map((declaration) => `${declaration}!important`)
  .join(';')

/** Keeps a pending rewind's rows from flashing up after a reload. It ends by itself if the host does not answer. */
const VEIL = (scope: string) =>
  `@keyframes turnback-veil{from,to{visibility:hidden}}${scope} [data-chat-flow]{animation:turnback-veil 1s}`

const TURNS_TO_SHOW = 8

const attribute = (name: string, value: string | number) => `[data-${name}="${CSS.escape(String(value))}"]`

export function HiddenRows(session: SessionProps) {
  const { sessionId, useChat, useSession, useProjection } = session
  const app = useApp()
  const ranges = useHiddenRanges(app, session)
  const view = useStore(app.session(sessionId).view)

  // Rows between turns, such as commands, carry no turn number.
  const looseRows = useChat((chat) =>
    ranges.length === 0
      ? ''
      : looseRowsIn(ranges, chat)
          .map((key) => attribute('chat-node-key', key))
          .join(),
  )

  // DSH opens a session on its last page of rows, and after a deep rewind all of those are hidden.
  const surviving = useProjection('turnOutline')?.filter(({ turn }) => !hidesTurn(ranges, turn)) ?? []
  const showFrom = ranges.length > 0 ? surviving.slice(-TURNS_TO_SHOW)[0]?.seq : undefined
  const canLoad = useSession(({ openState, hasMore }) => openState === 'open' && hasMore)
  useEffect(() => {
    if (canLoad && showFrom !== undefined)
      void app.dsh.sessions.binding(sessionId)?.session.loadThrough(showFrom)
  }, [app, sessionId, canLoad, showFrom])

  const turns = new Set<string>()
  for (const { fromTurn, toTurn } of ranges) {
    for (let turn = fromTurn; turn <= toTurn; turn++) turns.add(attribute('chat-turn', turn))
  }
  const rows = [...turns, looseRows].filter(Boolean)
  const scope = attribute('conversation-session', sessionId)
  const sheet =
    (rows.length > 0 ? `${scope} :is(${rows}){${HIDE}}` : '') +
    (view.value || view.failure ? '' : VEIL(scope))
  return createPortal(<style>{sheet}</style>, document.head)
}
