import type { ConversationView, PendingRewind } from '../../host/wire.js'
import type { Observable } from '../dsh/types.ts'
import { call } from './api.ts'
import { type Draft, draftOf, EMPTY, isEmpty, isTyped } from './draft.ts'
import type { Editor } from './editor.ts'
import { Shelf } from './shelf.ts'
import { type Loaded, Store } from './store.ts'

/** Stands for a rewind made in this tab until the host has named it. */
const UNNAMED = 'unnamed'

/**
 * Decides what one session's composer holds. Two rules: what the user typed is in the composer or in `kept`, and
 * nothing is written over what they are typing.
 */
export class Composer {
  readonly kept: Store<Draft[]>
  private readonly shelf: Shelf
  private followed?: string

  constructor(
    private readonly sessionId: string,
    private readonly editor: Editor,
    private readonly view: Observable<Loaded<ConversationView>>,
  ) {
    this.shelf = new Shelf(sessionId)
    this.kept = new Store(this.shelf.drafts())
    this.followed = this.shelf.get('followed')
  }

  /** From now on, gives what the composer holds if the user has changed it, even to nothing. */
  watchEdits(): () => Draft | undefined {
    const { id } = this.editor.read()
    return () => {
      const draft = this.editor.read()
      return draft.id === id ? undefined : draft
    }
  }

  /** All that the user typed here and has not sent. */
  drafts(): Draft[] {
    return [...this.shelved(), this.editor.read()].filter(isTyped)
  }

  /** Takes over the drafts of a session that this one replaces. Gives those that are new here. */
  adopt(drafts: Draft[]): Draft[] {
    const taken = this.shelf.get('taken') ?? []
    const offered = drafts.filter(({ id }) => !taken.includes(id))
    if (offered.length > 0) this.shelf.set('taken', [...taken, ...offered.map(({ id }) => id)])
    const own = this.drafts()
    const adopted = offered.filter((draft) => !own.some((other) => covers(other, draft)))
    for (const draft of adopted) this.keep(draft)
    return adopted
  }

  discard(draft: Draft) {
    this.shelf.remove(draft)
    this.kept.set(this.shelved())
  }

  /** Swaps a kept draft with what is in the composer. */
  putBack(draft: Draft) {
    const current = this.editor.read()
    if (!this.editor.write(draft)) return
    this.discard(draft)
    if (!isEmpty(current)) this.keep(current)
    this.focus()
  }

  focus() {
    this.editor.focus()
  }

  /**
   * Shows the result of a rewind made in this tab, all at once. Without a prompt, the rewind was taken back. `typing`
   * is what the user has made of the composer since the click, here or in the session that this one replaces.
   */
  receive(prompt: Draft | undefined, typing: Draft | undefined) {
    // The user has gone to another session; `follow` catches up on their return.
    if (!this.editor.onScreen) return
    this.dropPrompts()
    if (typing) {
      if (!isEmpty(typing) && typing.id !== this.editor.read().id) this.place(typing)
      if (prompt) this.keep(prompt)
    } else if (prompt) {
      this.place(prompt)
    } else {
      this.release()
    }
    this.markFollowed(prompt && UNNAMED)
  }

  /** Ends `receive`, once the view is up to date. A rewind that a quick prompt has already committed is left to `follow`. */
  settle(isBranch: boolean) {
    const pending = this.view.getSnapshot().value?.pending
    if (this.followed === UNNAMED && (pending || isBranch)) this.markFollowed(pending?.id)
  }

  /** After a rewind made elsewhere, and once any has ended. Never displaces what was typed. */
  async follow(pending: PendingRewind | undefined) {
    const edited = this.watchEdits()
    this.kept.set(this.shelved())
    const inherited = this.inherit(pending)
    if (this.followed === pending?.id && (pending || inherited.length === 0)) return
    this.followed = pending?.id
    this.dropPrompts()
    if (!pending) {
      this.markFollowed(undefined)
      return this.release()
    }
    // The page has moved here from under a draft that was being typed.
    const typing = inherited.findLast(({ wasCurrent }) => wasCurrent)?.draft
    if (typing && isEmpty(this.editor.read())) this.place(typing)
    const prompt = await draftOf(await call('prompt', { sessionId: this.sessionId, turn: pending.turn }))
    if (this.followed !== pending.id) return
    this.markFollowed(pending.id)
    const current = this.editor.read()
    if (edited() || (isTyped(current) && !covers(prompt, current)) || !this.editor.write(prompt))
      this.keep(prompt)
  }

  /** A fork and its origin each end up archived when the other goes on, whoever asked for that. */
  private inherit(pending: PendingRewind | undefined): { draft: Draft; wasCurrent: boolean }[] {
    const origin = pending?.origin ?? this.sessionId
    const shownIn = pending?.origin ? this.sessionId : this.view.getSnapshot().value?.rewoundIn
    const fork = new Shelf(origin).get('fork')
    if (pending?.origin || fork !== shownIn) new Shelf(origin).set('fork', pending?.origin && shownIn)
    return [origin, fork].flatMap((other) => {
      if (!other || other === this.sessionId || other === shownIn) return []
      const shelf = new Shelf(other)
      const current = shelf.current() ?? EMPTY
      const adopted = this.adopt([...shelf.drafts(), current].filter(isTyped))
      return adopted.map((draft) => ({ draft, wasCurrent: draft === current }))
    })
  }

  private place(draft: Draft) {
    const current = this.editor.read()
    this.discard(draft)
    if (!this.editor.write(draft)) this.keep(draft)
    else if (isTyped(current)) this.keep(current)
  }

  /** The rewind has ended: its prompt goes, and the newest kept draft returns if there is room. */
  private release() {
    const current = this.editor.read()
    const draft = this.shelved().at(-1)
    if (isTyped(current)) return
    if (draft) this.place(draft)
    else if (current.rewound) this.editor.write(EMPTY)
  }

  private markFollowed(followed: string | undefined) {
    this.followed = followed
    this.shelf.set('followed', followed)
  }

  private dropPrompts() {
    for (const draft of this.shelved()) if (!isTyped(draft)) this.discard(draft)
  }

  private keep(draft: Draft) {
    this.shelf.add(draft)
    this.kept.set(this.shelved([draft]))
  }

  /** Other tabs add and remove drafts too. Only this tab has the files that were attached in it. */
  private shelved(added: Draft[] = []): Draft[] {
    const own = [...added, ...this.kept.getSnapshot()]
    return this.shelf.drafts().map((draft) => own.find(({ id }) => id === draft.id) ?? draft)
  }
}

/** Whether `draft` holds all that `other` does. */
const covers = (draft: Draft, other: Draft) =>
  draft.text === other.text && draft.attachments.length >= other.attachments.length
