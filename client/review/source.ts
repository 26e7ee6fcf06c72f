// Which changes a view shows, and how it takes some of them back.
import type { Checkpoint } from '../../host/wire.js'
import { keepFocusNear } from '../dsh/focus.ts'
import type { App } from '../state/app.ts'
import type { UndoIntent } from '../state/intent.ts'
import type { SessionState } from '../state/session.ts'

/** One checkpoint or one of its calls, what lies between two moments, or with neither the session's net change. */
export interface Source {
  checkpoint?: UndoIntent['checkpoint']
  call?: Checkpoint['calls'][number]
  between?: { from: string; to?: string }
}

export const requestOf = (sessionId: string, { checkpoint, call, between }: Source) => ({
  sessionId,
  id: checkpoint?.id,
  call: call?.id,
  ...between,
})

export const intentOf = ({ checkpoint, call, between }: Source): UndoIntent =>
  checkpoint
    ? { kind: 'undo', checkpoint, call }
    : { kind: 'undo', other: between ? { between } : { net: true } }

/** At one click, unless there is something to decide. */
export function undoIn(app: App, sessionId: string, source: Source, path: string, hunk?: UndoIntent['hunk']) {
  keepFocusNear()
  const title = app.t(hunk ? 'title.undoHunk' : 'title.undoFile', { path })
  return app.askOnlyIfNeeded(sessionId, { ...intentOf(source), paths: [path], hunk, title })
}

/** What the key Z does, if there is a restore to take back. */
export const lastTakeBack = ({ takeBack }: SessionState) =>
  takeBack &&
  (() => {
    keepFocusNear()
    takeBack()
  })
