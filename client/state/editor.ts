import type { ComposerInput, Conversation, Sessions } from '../dsh/types.ts'
import { type Attachment, type Draft, EMPTY, fetchFile, isEmpty, newId, type Source } from './draft.ts'
import { Shelf } from './shelf.ts'

const sources = new WeakMap<File, Source>()

const isSame = (left: Draft, right: Draft) =>
  left.text === right.text &&
  left.attachments.length === right.attachments.length &&
  left.attachments.every(({ file }, at) => file === right.attachments[at].file)

/**
 * DSH's text box of one session, as whole drafts. DSH drops the box with its attachments whenever the session leaves
 * the screen, so this remembers what it held.
 */
export class Editor {
  private readonly shelf: Shelf
  private watched?: ComposerInput
  private held?: Draft
  /** Attachments of the draft whose files are on their way. */
  private awaited: Attachment[] = []
  private writing = false
  private unwatch?: () => void
  private closed = false

  constructor(
    private readonly sessionId: string,
    private readonly dsh: { sessions: Sessions; conversation: Conversation },
    private readonly report: (error: unknown) => void,
  ) {
    this.shelf = new Shelf(sessionId)
  }

  get onScreen(): boolean {
    return this.input() !== undefined
  }

  /** Off screen, what it last held. */
  read(): Draft {
    this.input()
    return this.held ?? this.shelf.current() ?? EMPTY
  }

  /** Destroys what was there. False if the box is off screen or is sending a command. */
  write(draft: Draft): boolean {
    const input = this.input()
    if (!input || !['plain', 'claimed'].includes(input.state.getSnapshot().phase)) return false
    const { text, references } = draft
    this.quietly(input, draft, () => {
      for (const id of input.state.getSnapshot().attachmentIds) {
        if (input.removeAttachment(id)) this.dsh.conversation.releaseDraftAttachment(id)
      }
      input.setDraft(references?.length ? { text, references } : text)
      this.attach(input, draft.attachments)
    })
    return true
  }

  focus() {
    this.input()?.focus()
  }

  /** The box outlives the plugin, whose services are gone once it is switched off. */
  close() {
    this.closed = true
    this.unwatch?.()
  }

  private input(): ComposerInput | undefined {
    if (this.closed) return undefined
    const binding = this.dsh.sessions.binding(this.sessionId)
    const input = binding && this.dsh.conversation.input.for(binding.ctx)
    if (input && input !== this.watched) this.watch(input)
    return input
  }

  private watch(input: ComposerInput) {
    this.watched = input
    this.awaited = []
    const found = this.contentOf(input)
    const stored = this.shelf.current() ?? EMPTY
    const unedited = found.text === stored.text
    this.quietly(input, unedited ? stored : found, () => {
      if (found.attachments.length === 0 && (unedited || found.text)) this.attach(input, stored.attachments)
    })
    this.unwatch?.()
    this.unwatch = input.state.subscribe(() => {
      // A box that DSH is taking down has not been emptied by the user.
      if (!this.writing && this.input() === input) this.noticeEdit(input)
    })
  }

  private noticeEdit(input: ComposerInput) {
    if (this.held?.text && !input.state.getSnapshot().draft) this.awaited = []
    const content = this.contentOf(input)
    if (!this.held || !isSame(content, this.held)) this.hold(content)
  }

  /** Makes a change that is no edit of the user's, after which the box holds `draft`. */
  private quietly(input: ComposerInput, { id, rewound }: Draft, change: () => void) {
    this.writing = true
    try {
      change()
    } finally {
      this.writing = false
      this.hold({ ...this.contentOf(input), id, rewound })
    }
  }

  private hold(draft: Draft) {
    this.held = draft
    this.shelf.set('current', isEmpty(draft) ? undefined : draft)
  }

  private contentOf(input: ComposerInput): Draft {
    const { draft, attachmentIds } = input.state.getSnapshot()
    const attached = this.dsh.conversation
      .resolveDraftAttachments(attachmentIds)
      .map(({ file }) => ({ file, source: sources.get(file) }))
    const references = input.draftSnapshot?.references
    return { id: newId(), text: draft, references, attachments: [...attached, ...this.awaited] }
  }

  private attach(input: ComposerInput, attachments: Attachment[]) {
    for (const { file, source } of attachments) if (file && source) sources.set(file, source)
    const files = attachments.flatMap(({ file }) => file ?? [])
    input.addAttachments(this.dsh.conversation.createDrafts(this.sessionId, files).map(({ id }) => id))
    this.awaited = attachments.filter(({ file }) => !file)
    if (this.awaited.length > 0) void this.fetchAwaited(input, this.awaited)
  }

  private async fetchAwaited(input: ComposerInput, awaited: Attachment[]) {
    const fetched = await Promise.all(
      awaited.map(async ({ source }) => ({
        source,
        file: source && (await fetchFile(source).catch(this.report)),
      })),
    )
    if (this.input() !== input || this.awaited !== awaited) return
    const arrived = fetched.flatMap(({ source, file }) => (file ? { source, file } : []))
    this.quietly(input, this.read(), () => this.attach(input, arrived))
  }
}
