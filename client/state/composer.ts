import type { PendingRewind, PromptContent } from '../../host/wire.js'
import type { ComposerInput, Conversation, DraftText, Sessions } from '../dsh/types.ts'
import { call } from './api.ts'
import { Store } from './store.ts'

export interface Draft extends DraftText {
  files: File[]
}

const STORAGE_PREFIX = 'dsh-turnback.drafts.'
const EMPTY: Draft = { text: '', files: [] }

const isEmpty = (draft: Draft) => draft.text.trim() === '' && draft.files.length === 0

/** The text outlives a reload. Attachments do not, as with any draft in DSH. */
function loadDrafts(sessionId: string): Draft[] {
  try {
    const { drafts } = JSON.parse(localStorage.getItem(STORAGE_PREFIX + sessionId) ?? '{"drafts":[]}')
    return drafts.map(({ text, references }: DraftText) => ({ text: text.toString(), references, files: [] }))
  } catch {
    return []
  }
}

function saveDrafts(sessionId: string, drafts: Draft[]) {
  const key = STORAGE_PREFIX + sessionId
  const texts = drafts.filter(({ text }) => text !== '').map(({ text, references }) => ({ text, references }))
  try {
    if (texts.length === 0) localStorage.removeItem(key)
    else localStorage.setItem(key, JSON.stringify({ version: 1, drafts: texts }))
  } catch (error) {
    console.warn('[turnback] the draft is kept only until this page closes', error)
  }
}

async function fetchAttachments({ sessionId, turn, attachments }: PromptContent): Promise<File[]> {
  return Promise.all(
    attachments.map(async (_, index) => {
      const { base64, name, mediaType } = await call('attachment', { sessionId, turn, index })
      return new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], name, {
        type: mediaType,
      })
    }),
  )
}

/**
 * One session's composer. DSH's `setDraft` destroys what was typed, so whatever stands in a prompt's way is set aside
 * in `kept`, and comes back when the composer is free again.
 */
export class Composer {
  readonly kept: Store<Draft[]>
  /** The rewound prompt, which is ours to replace for as long as the user has not edited it. */
  private placed?: Draft
  private followedRewind?: string

  constructor(
    private readonly sessionId: string,
    private readonly dsh: { sessions: Sessions; conversation: Conversation },
  ) {
    this.kept = new Store(loadDrafts(sessionId))
  }

  /** All that the user typed here and has not sent. */
  drafts(): Draft[] {
    const typed = this.typed()
    return [...this.kept.getSnapshot(), ...(typed ? [typed] : [])]
  }

  /** Takes over the drafts of a session that this one replaces. */
  adopt(drafts: Draft[]) {
    const own = this.drafts()
    for (const draft of drafts) if (!own.some(({ text }) => text === draft.text)) this.keep(draft)
  }

  discard(draft: Draft) {
    this.setKept(this.kept.getSnapshot().filter((other) => other !== draft))
  }

  /** Swaps a kept draft with what is in the composer. */
  putBack(draft: Draft) {
    const current = this.read()
    this.discard(draft)
    if (!isEmpty(current)) this.keep(current)
    this.write(draft)
    this.focus()
  }

  focus() {
    this.input()?.focus()
  }

  /** After a rewind made in this tab. Without a prompt, the rewind was taken back. */
  async receive(pending: PendingRewind | undefined, prompt: PromptContent | undefined) {
    // The user has gone to another session; `follow` catches up on their return.
    if (!this.input()) return
    this.followedRewind = pending?.id
    if (!prompt) return this.release()
    const typed = this.typed()
    if (typed) this.keep(typed)
    await this.place(prompt)
  }

  /** After a rewind made elsewhere or before a reload, and once it has ended. Never displaces what was typed. */
  async follow(pending: PendingRewind | undefined) {
    if (this.followedRewind === pending?.id) return
    this.followedRewind = pending?.id
    if (!pending) return this.release()
    const prompt = await call('prompt', { sessionId: this.sessionId, turn: pending.turn })
    const typed = this.typed()
    // After a reload DSH has brought the prompt's text back, but not its attachments.
    const reloaded = typed?.text === prompt.text && typed.files.length === 0
    if (this.followedRewind === pending.id && (!typed || reloaded)) await this.place(prompt)
  }

  private async place(prompt: PromptContent) {
    const placed: Draft = { text: prompt.text, files: [] }
    this.placed = placed
    this.write(placed)
    const files = await fetchAttachments(prompt)
    if (this.placed !== placed) return
    placed.files = files
    this.attach(files)
  }

  private release() {
    if (!this.typed()) {
      const draft = this.kept.getSnapshot().at(-1)
      if (draft) this.discard(draft)
      if (draft || this.isPlaced(this.read())) this.write(draft ?? EMPTY)
    }
    this.placed = undefined
  }

  private typed(): Draft | undefined {
    const draft = this.read()
    return isEmpty(draft) || this.isPlaced(draft) ? undefined : draft
  }

  private keep(draft: Draft) {
    this.setKept([...this.kept.getSnapshot(), draft])
  }

  private isPlaced({ text, files }: Draft): boolean {
    const { placed } = this
    return text === placed?.text && files.every((file) => placed.files.includes(file))
  }

  private setKept(drafts: Draft[]) {
    this.kept.set(drafts)
    saveDrafts(this.sessionId, drafts)
  }

  private input(): ComposerInput | undefined {
    const binding = this.dsh.sessions.binding(this.sessionId)
    return binding && this.dsh.conversation.input.for(binding.ctx)
  }

  private read(): Draft {
    const input = this.input()
    if (!input) return EMPTY
    const { draft, attachmentIds } = input.state.getSnapshot()
    const files = this.dsh.conversation.resolveDraftAttachments(attachmentIds).map(({ file }) => file)
    return { text: draft, references: input.draftSnapshot?.references, files }
  }

  private write({ text, references, files }: Draft) {
    const input = this.input()
    if (!input) return
    for (const id of input.state.getSnapshot().attachmentIds) {
      if (input.removeAttachment(id)) this.dsh.conversation.releaseDraftAttachment(id)
    }
    input.setDraft(references?.length ? { text, references } : text)
    this.attach(files)
  }

  private attach(files: File[]) {
    this.input()?.addAttachments(
      this.dsh.conversation.createDrafts(this.sessionId, files).map(({ id }) => id),
    )
  }
}
