// The checkpoints of all sessions that have worked in a session's folder.
import { useCallback } from 'react'
import { flushSync } from 'react-dom'
import type { Author, Timeline } from '../../host/wire.js'
import { nextFrame, scrollToTurn } from '../dsh/scroll.ts'
import { call } from '../state/api.ts'
import { type App, useApp, useText } from '../state/app.ts'
import { useCurrent } from '../state/current.ts'
import { useStore } from '../state/store.ts'

export const useFolderTimeline = (sessionId: string, wanted = true) =>
  useCurrent(
    useCallback(
      async () => (wanted ? call('timeline', { sessionId, brief: true, all: true }) : undefined),
      [sessionId, wanted],
    ),
  )

/** A fork has its origin's checkpoints as its own. */
const isOwn = (sessionId: string, timeline: Timeline | undefined, { id, session }: Author) =>
  session === sessionId || Boolean(timeline?.checkpoints.some((each) => each.id === id))

/** Names the session of a checkpoint, unless that is this one. */
export function useSessionName(sessionId: string, folder?: Timeline) {
  const app = useApp()
  const t = useText()
  const timeline = useStore(app.session(sessionId).timeline).value
  const { byId } = useStore(app.dsh.sessions.list)
  return (author: Author) =>
    isOwn(sessionId, timeline, author)
      ? undefined
      : (byId[author.session]?.displayTitle ??
        folder?.sessions?.[author.session]?.title ??
        t('session.other'))
}

/** Scrolls to the turn of a checkpoint, in its own session's chat. */
export async function showInChat(app: App, sessionId: string, author: Author) {
  const { sessions, uiWorkspace } = app.dsh
  const { turn, seq, kind } = author
  const own = isOwn(sessionId, app.session(sessionId).timeline.getSnapshot().value, author)
  if (!own) {
    if (!sessions.list.getSnapshot().byId[author.session]) await sessions.refresh()
    if (!sessions.list.getSnapshot().byId[author.session])
      return app.notify({ text: app.t('session.noChat') })
    flushSync(() => uiWorkspace.openSession(author.session))
    await nextFrame()
  }
  if (kind === 'turn' && turn !== undefined)
    await scrollToTurn(sessions, own ? sessionId : author.session, { turn, seq })
}
