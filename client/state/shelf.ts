// A session's drafts in the browser's storage, which all its tabs share.
import type { Draft } from './draft.ts'

const PREFIX = 'dsh-turnback.drafts.'

export interface Shelf {
  /** Set aside, oldest first. */
  drafts: Draft[]
  /** What the composer holds. DSH stores only its text, and gives that out only while the session is on screen. */
  current?: Draft
  /** The pending rewind that the composer is in step with. */
  followed?: string
  /** The fork that last showed a pending rewind of this session. */
  fork?: string
  /** The ids of drafts that came from elsewhere, so that each comes once. */
  taken?: string[]
}

/** Those that the browser refused to store. */
const unsaved = new Map<string, Shelf>()

/** The first release stored a draft's text alone. */
const revive = ({ id, text, attachments = [], ...rest }: Draft): Draft => ({
  ...rest,
  id: id ?? text,
  text: text.toString(),
  attachments: attachments.filter(({ source }) => source),
})

export function readShelf(sessionId: string): Shelf {
  try {
    const shelf: Shelf = unsaved.get(sessionId) ?? JSON.parse(localStorage.getItem(PREFIX + sessionId) ?? '')
    return { ...shelf, drafts: shelf.drafts.map(revive), current: shelf.current && revive(shelf.current) }
  } catch {
    return { drafts: [] }
  }
}

/** Changes only these fields, since another tab may have written the others. */
export function writeShelf(sessionId: string, change: Partial<Shelf>) {
  const shelf = { ...readShelf(sessionId), ...change }
  const { drafts, current, followed, fork, taken } = shelf
  try {
    if (drafts.length > 0 || current || followed || fork || taken) {
      const stored = JSON.stringify({ ...shelf, version: 1 }, (key, value) =>
        key === 'file' ? undefined : value,
      )
      localStorage.setItem(PREFIX + sessionId, stored)
    } else {
      localStorage.removeItem(PREFIX + sessionId)
    }
    unsaved.delete(sessionId)
  } catch (error) {
    if (!unsaved.has(sessionId)) console.warn('[turnback] drafts are kept only until this page closes', error)
    unsaved.set(sessionId, shelf)
  }
}
