// What a composer can hold, and how a prompt from the log becomes that again.
import type { PromptContent } from '../../host/wire.js'
import type { DraftText } from '../dsh/types.ts'
import { call } from './api.ts'

/** Where the host has an attachment. */
export interface Source {
  sessionId: string
  turn?: number
  unsent?: string
  index: number
}

/** With a source it outlives the page, and has no file until that is fetched. */
export interface Attachment {
  file?: File
  source?: Source
}

export interface Draft extends DraftText {
  /** Every edit makes a new one. */
  id: string
  attachments: Attachment[]
  /** A rewound prompt that the user has not edited. The chat still has it, so it may be replaced. */
  rewound?: boolean
}

export const EMPTY: Draft = { id: '', text: '', attachments: [] }

/** Not `randomUUID`, which a page served over plain HTTP lacks. */
export const newId = () => crypto.getRandomValues(new Uint32Array(2)).join('-')

export const isEmpty = ({ text, attachments }: Draft) => text.trim() === '' && attachments.length === 0

export const isTyped = (draft: Draft) => !isEmpty(draft) && !draft.rewound

export async function fetchFile(source: Source): Promise<File> {
  const { base64, name, mediaType } = await call('attachment', source)
  return new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], name, { type: mediaType })
}

/** The mentions of a prompt, as DSH's own `@` menu would have made them. */
export const referencesOf = ({ text, mentions = [] }: Pick<PromptContent, 'text' | 'mentions'>) =>
  mentions.map(({ offset, length, label, kind }) => {
    const ref = text.slice(offset, offset + length)
    return { source: 'reference', ref, clipboardText: ref, offset, length, label, appearance: kind }
  })

/** Never rejects: the composer tries a missing attachment again, and says so if that fails too. */
export async function draftOf(prompt: PromptContent): Promise<Draft> {
  const { sessionId, turn, text, attachments } = prompt
  const fetching = attachments.map(async (_, index) => {
    const source = { sessionId, turn, index }
    return { source, file: await fetchFile(source).catch(() => undefined) }
  })
  const references = referencesOf(prompt)
  return { id: newId(), text, references, attachments: await Promise.all(fetching), rewound: true }
}
