import { createContext, useContext } from 'react'
import { flushSync } from 'react-dom'
import type { Push, Refusal, Restored, RewindReply } from '../../host/wire.js'
import { catchFocus, sessionBeingTypedIn } from '../dsh/focus.ts'
import { nextFrame, scrollToLatest } from '../dsh/scroll.ts'
import type { Services } from '../dsh/types.ts'
import { detailText } from '../parts/Note.tsx'
import { type Translate, translator } from '../text/index.ts'
import { leftToDo, whatWasDone } from './aftermath.ts'
import { call, refusalOf } from './api.ts'
import { type Choices, selectionOf, startingChoices } from './choices.ts'
import { Composer } from './composer.ts'
import { type Draft, draftOf } from './draft.ts'
import { Editor } from './editor.ts'
import { apply, asksNothing, type Intent, type Plan, plan, replacesSession } from './intent.ts'
import { type PanelView, SessionState } from './session.ts'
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
  /** What the user had chosen in the dialog that led to that failure. */
  choices?: Choices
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
  /** Counts the times that any session's checkpoints may have changed. */
  readonly revision = new Store(0)
  readonly stores = new Remote(() => call('stores', {}))
  readonly errors = new Remote(() => call('errors', {}))
  private readonly sessions = new Map<string, SessionState & { composer: Composer }>()
  private readonly editors: Editor[] = []
  private lastId = 0

  constructor(readonly dsh: Pick<Services, RequiredService>) {
    this.t = translator(dsh.locale)
  }

  session(sessionId: string) {
    const known = this.sessions.get(sessionId)
    if (known) return known
    const state = new SessionState(sessionId)
    const editor = new Editor(sessionId, this.dsh, (error) => this.report(error))
    this.editors.push(editor)
    const session = Object.assign(state, { composer: new Composer(sessionId, editor, state.view) })
    this.sessions.set(sessionId, session)
    return session
  }

  close() {
    for (const editor of this.editors) editor.close()
  }

  receive(push: Push) {
    if (push.type === 'changed' || push.type === 'stores' || push.type === 'hello')
      this.revision.set(this.revision.getSnapshot() + 1)
    if (push.type === 'changed') {
      this.sessions.get(push.sessionId)?.invalidate()
      this.stores.invalidate()
    }
    if (push.type === 'progress')
      for (const id of push.sessionIds) this.session(id).progress.set(push.progress)
    if (push.type === 'error' || push.type === 'errors' || push.type === 'hello') this.errors.invalidate()
    if (push.type === 'hello') for (const { progress } of this.sessions.values()) progress.set(undefined)
    if (push.type === 'stores' || push.type === 'hello') {
      this.stores.invalidate()
      for (const session of this.sessions.values()) session.invalidate()
    }
  }

  notify(notice: Omit<Notice, 'id'>) {
    this.notice.set({ ...notice, id: ++this.lastId })
  }

  showInPanel(sessionId: string, view: Partial<PanelView>) {
    this.session(sessionId).show(view)
    this.timelinePanel.getSnapshot()?.open()
  }

  /** Opens the dialog. */
  ask(sessionId: string, intent: Intent, failure?: Refusal, choices?: Choices) {
    this.dialog.set({ id: ++this.lastId, sessionId, intent, failure, choices })
  }

  /** At once, since the dialog hands the focus back as it closes. */
  closeDialog(sessionId: string) {
    if (this.dialog.getSnapshot()?.sessionId === sessionId) flushSync(() => this.dialog.set(undefined))
    if (!this.dialog.getSnapshot()) catchFocus(() => this.session(sessionId).composer.focus())
  }

  /** Applies at once, unless the user has something to decide. */
  async askOnlyIfNeeded(sessionId: string, intent: Intent) {
    const { busy, composer } = this.session(sessionId)
    if (busy.getSnapshot()) return
    const edited = composer.watchEdits()
    busy.set(true)
    try {
      const planned = await plan(sessionId, intent, selectionOf(startingChoices(intent)))
      if (asksNothing(planned)) await this.carryOut(sessionId, intent, planned, edited)
      else this.ask(sessionId, intent)
    } catch (error) {
      this.ask(sessionId, intent, refusalOf(error))
    } finally {
      busy.set(false)
    }
  }

  /** Applies a plan and shows the result. Rejects only when nothing was applied. */
  async carryOut(
    sessionId: string,
    intent: Intent,
    planned: Plan,
    edited = this.session(sessionId).composer.watchEdits(),
  ) {
    const { busy } = this.session(sessionId)
    busy.set(true)
    try {
      const reply = await apply(sessionId, intent, planned)
      this.notice.set(undefined)
      if (!('conversation' in reply) || reply.conversation === 'untouched') {
        this.closeDialog(sessionId)
        this.announceFiles(sessionId, planned, reply)
      } else {
        const text = reply.checkpoint && leftToDo(this.t, planned)
        if (text) this.notify({ text })
        await this.showConversation(sessionId, intent, reply, edited).catch((error) => {
          this.closeDialog(sessionId)
          this.report(error)
        })
      }
    } finally {
      busy.set(false)
    }
  }

  async openSession(sessionId: string) {
    await this.hearOf(sessionId)
    this.dsh.uiWorkspace.openSession(sessionId)
  }

  /** For a failure that has no place of its own on the page. */
  report(error: unknown) {
    this.notify({
      text: this.t('failure.aftermath', { detail: detailText(this.t, refusalOf(error).message) }),
    })
  }

  private announceFiles(sessionId: string, planned: Plan, { checkpoint: id }: Restored | RewindReply) {
    const text = whatWasDone(this.t, planned, id !== undefined)
    if (!id) return this.notify({ text })
    const redo: Intent = { kind: 'undo', checkpoint: { id, kind: 'restore', time: Date.now() } }
    const session = this.session(sessionId)
    const takeBack = () => {
      session.takeBack = undefined
      void this.askOnlyIfNeeded(sessionId, redo)
    }
    session.takeBack = takeBack
    this.notify({
      text,
      success: !planned.files.some((file) => file.lost) && !leftToDo(this.t, planned),
      action: { label: this.t('action.takeBack'), run: takeBack },
    })
  }

  /** The host made this session, and the page may not have heard of it yet. */
  private async hearOf(sessionId: string) {
    if (!this.dsh.sessions.list.getSnapshot().byId[sessionId]) await this.dsh.sessions.refresh()
  }

  private async showConversation(
    askedIn: string,
    intent: Intent,
    reply: RewindReply,
    edited: () => Draft | undefined,
  ) {
    const { sessionId, prompt } = reply
    const { view, composer, busy } = this.session(sessionId)
    busy.set(true)
    try {
      const viewed = view.refresh()
      const [draft] = await Promise.all([prompt && draftOf(prompt), this.hearOf(sessionId)])
      // Nothing is awaited from here until the composer has the focus, so no key can fall in between.
      const typing = edited()
      if (sessionId !== askedIn) {
        if (![undefined, askedIn, sessionId].includes(sessionBeingTypedIn())) {
          const run = () =>
            void this.showConversation(askedIn, intent, reply, edited).catch((error) => this.report(error))
          return this.notify({
            text: this.t('toast.elsewhere'),
            action: { label: this.t('toast.open'), run },
          })
        }
        const drafts = this.session(askedIn).composer.drafts()
        flushSync(() => this.dsh.uiWorkspace.openSession(sessionId))
        if (replacesSession(intent)) composer.adopt(drafts)
      }
      composer.receive(draft, typing)
      this.closeDialog(askedIn)
      composer.focus()
      await viewed
      composer.settle(!replacesSession(intent))
      await nextFrame()
      scrollToLatest(sessionId)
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
