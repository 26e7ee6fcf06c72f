import { createContext, useContext } from 'react'
import type { Push, Refusal, Restored, RewindReply } from '../../host/wire.js'
import { nextFrame, scrollToLatest } from '../dsh/scroll.ts'
import type { Services } from '../dsh/types.ts'
import { type Translate, translator } from '../text/index.ts'
import { call, refusalOf } from './api.ts'
import { Composer } from './composer.ts'
import { apply, type Intent, isWritten, needsDecision, plan, replacesSession } from './intent.ts'
import { SessionState } from './session.ts'
import { Remote, Store, useStore } from './store.ts'

export const REQUIRED_SERVICES = ['slots', 'locale', 'sessions', 'conversation', 'uiWorkspace'] as const
export type RequiredService = (typeof REQUIRED_SERVICES)[number]

export interface DialogRequest {
  /** Tells one opening from the next. */
  id: number
  sessionId: string
  intent: Intent
  /** Why the same thing, tried at one click, did not go through. */
  failure?: Refusal
}

export interface Notice {
  id: number
  text: string
  success?: boolean
  action?: { label: string; run(): void }
}

/** The state and the actions that all parts of the page share. */
export class App {
  readonly t: Translate
  readonly dialog = new Store<DialogRequest | undefined>(undefined)
  readonly notice = new Store<Notice | undefined>(undefined)
  /** Set while DSH has a sidebar to show the timeline in. */
  readonly timelinePanel = new Store<{ open(): void } | undefined>(undefined)
  readonly stores = new Remote(() => call('stores', {}))
  readonly errors = new Remote(() => call('errors', {}))
  private readonly sessions = new Map<string, SessionState & { composer: Composer }>()
  private lastId = 0

  constructor(readonly dsh: Pick<Services, RequiredService>) {
    this.t = translator(dsh.locale)
  }

  session(sessionId: string) {
    const session =
      this.sessions.get(sessionId) ??
      Object.assign(new SessionState(sessionId), { composer: new Composer(sessionId, this.dsh) })
    this.sessions.set(sessionId, session)
    return session
  }

  receive(push: Push) {
    if (push.type === 'changed') {
      this.sessions.get(push.sessionId)?.invalidate()
      this.stores.invalidate()
    }
    if (push.type === 'progress')
      for (const id of push.sessionIds) this.session(id).progress.set(push.progress)
    if (push.type === 'error' || push.type === 'hello') this.errors.invalidate()
    if (push.type === 'hello') for (const { progress } of this.sessions.values()) progress.set(undefined)
    if (push.type === 'stores' || push.type === 'hello') {
      this.stores.invalidate()
      for (const session of this.sessions.values()) session.invalidate()
    }
  }

  notify(notice: Omit<Notice, 'id'>) {
    this.notice.set({ ...notice, id: ++this.lastId })
  }

  /** Opens the dialog. */
  ask(sessionId: string, intent: Intent, failure?: Refusal) {
    this.dialog.set({ id: ++this.lastId, sessionId, intent, failure })
  }

  /** Applies at once, unless the user has something to decide. */
  async askOnlyIfNeeded(sessionId: string, intent: Intent) {
    const { busy } = this.session(sessionId)
    if (busy.getSnapshot()) return
    busy.set(true)
    try {
      const { files, token } = await plan(sessionId, intent)
      if (files.some(needsDecision)) this.ask(sessionId, intent)
      else await this.carryOut(sessionId, intent, token)
    } catch (error) {
      this.ask(sessionId, intent, refusalOf(error))
    } finally {
      busy.set(false)
    }
  }

  /** Applies a plan and shows the result. Rejects only when nothing was applied. */
  async carryOut(sessionId: string, intent: Intent, token: string) {
    const { busy } = this.session(sessionId)
    busy.set(true)
    try {
      const reply = await apply(sessionId, intent, token)
      this.notice.set(undefined)
      if (this.dialog.getSnapshot()?.sessionId === sessionId) this.dialog.set(undefined)
      if (!('conversation' in reply) || reply.conversation === 'untouched')
        this.announceFiles(sessionId, reply)
      else await this.showConversation(sessionId, intent, reply).catch((error) => this.report(error))
    } finally {
      busy.set(false)
    }
  }

  async openSession(sessionId: string) {
    // The host made this session, and the page may not have heard of it yet.
    if (!this.dsh.sessions.list.getSnapshot().byId[sessionId]) await this.dsh.sessions.refresh()
    this.dsh.uiWorkspace.openSession(sessionId)
  }

  /** For a failure that has no place of its own on the page. */
  report(error: unknown) {
    this.notify({ text: this.t('failure.aftermath', { detail: refusalOf(error).message }) })
  }

  private announceFiles(sessionId: string, reply: Restored | RewindReply) {
    const n =
      'files' in reply ? reply.files.filter(isWritten).length : reply.written.length + reply.deleted.length
    const id = reply.checkpoint
    if (!id) return this.notify({ text: this.t('toast.nothing') })
    const redo: Intent = { kind: 'undo', checkpoint: { id, kind: 'restore', time: Date.now() } }
    this.notify({
      text: this.t('toast.restored', { n }),
      success: true,
      action: { label: this.t('action.takeBack'), run: () => void this.askOnlyIfNeeded(sessionId, redo) },
    })
  }

  private async showConversation(askedIn: string, intent: Intent, { sessionId, prompt }: RewindReply) {
    const { view, composer, busy } = this.session(sessionId)
    busy.set(true)
    try {
      await view.refresh()
      if (sessionId !== askedIn) {
        const drafts = this.session(askedIn).composer.drafts()
        await this.openSession(sessionId)
        if (replacesSession(intent)) composer.adopt(drafts)
      }
      // The dialog hands the focus back as it closes, and a fork's composer has yet to mount.
      await nextFrame()
      const receiving = composer.receive(view.getSnapshot().value?.pending, prompt)
      composer.focus()
      await nextFrame()
      scrollToLatest(sessionId)
      await receiving
    } finally {
      busy.set(false)
    }
  }
}

export const AppContext = createContext<App | undefined>(undefined)

export function useApp(): App {
  const app = useContext(AppContext)
  if (!app) throw new Error('A component of dsh-turnback was rendered outside `contained`.')
  return app
}

/** Also renders the component again when the language changes. */
export function useText(): Translate {
  const app = useApp()
  useStore(app.dsh.locale)
  return app.t
}
