// A session's drafts in the browser's storage. Tabs answer the same push at the same moment and nothing locks the
// storage, so each draft and each note has a key of its own.
import type { Draft } from './draft.ts'

interface Notes {
  /** What the composer holds. DSH stores only its text, and gives that out only while the session is on screen. */
  current: Draft
  /** The pending rewind that the composer is in step with. */
  followed: string
  /** The fork that last showed a pending rewind of this session. */
  fork: string
  /** The ids of drafts that came from other sessions, so that each comes once. */
  taken: string[]
}

type Area = 'localStorage' | 'sessionStorage'

/** What the browser refused to store. */
const unsaved = new Map<string, string>()

function load<Value>(key: string, area: Area = 'localStorage'): Value | undefined {
  try {
    return JSON.parse(unsaved.get(key) ?? window[area].getItem(key) ?? '')
  } catch {
    return undefined
  }
}

function save(key: string, value: unknown, area: Area = 'localStorage') {
  const json = JSON.stringify(value, (name, inner) => (name === 'file' ? undefined : inner))
  unsaved.delete(key)
  try {
    if (value === undefined) window[area].removeItem(key)
    else window[area].setItem(key, json)
  } catch (error) {
    if (unsaved.size === 0) console.warn('[turnback] drafts are kept only until this page closes', error)
    if (value !== undefined) unsaved.set(key, json)
  }
}

function keysIn(area: Area): string[] {
  try {
    return Object.keys(window[area])
  } catch {
    return []
  }
}

/** A file that the user attached is gone with the page. */
const revive = (draft: Draft): Draft => ({
  ...draft,
  attachments: draft.attachments.filter(({ source }) => source),
})

const isDraft = (value: Partial<Draft> | undefined) =>
  typeof value?.text === 'string' && Array.isArray(value.attachments)

/** The rewound prompt is on offer only in the tab where something stood in its way. */
const areaOf = ({ rewound }: Draft): Area => (rewound ? 'sessionStorage' : 'localStorage')

export class Shelf {
  private readonly draftPrefix: string

  constructor(private readonly sessionId: string) {
    this.draftPrefix = `dsh-turnback.draft.${sessionId}.`
    this.takeOverList()
  }

  /** Those set aside, oldest first. */
  drafts(): Draft[] {
    const stored = (area: Area) =>
      [...keysIn(area), ...unsaved.keys()]
        .filter((key) => key.startsWith(this.draftPrefix))
        .map((key) => [key, load<Draft & { order: number }>(key, area)] as const)
    return [...new Map([...stored('localStorage'), ...stored('sessionStorage')]).values()]
      .flatMap((draft) => (draft && isDraft(draft) ? [draft] : []))
      .sort((left, right) => left.order - right.order)
      .map(revive)
  }

  add(draft: Draft) {
    const order = Date.now() + this.drafts().length
    save(this.draftPrefix + draft.id, { ...draft, order }, areaOf(draft))
  }

  remove(draft: Draft) {
    save(this.draftPrefix + draft.id, undefined, areaOf(draft))
  }

  current(): Draft | undefined {
    const draft = this.get('current')
    return draft && isDraft(draft) ? revive(draft) : undefined
  }

  get<Name extends keyof Notes>(name: Name): Notes[Name] | undefined {
    return load(`dsh-turnback.${name}.${this.sessionId}`)
  }

  set<Name extends keyof Notes>(name: Name, value: Notes[Name] | undefined) {
    save(`dsh-turnback.${name}.${this.sessionId}`, value)
  }

  /** The first release kept a session's drafts in one list. */
  private takeOverList() {
    const key = `dsh-turnback.drafts.${this.sessionId}`
    const drafts = load<{ drafts?: Draft[] }>(key)?.drafts
    if (!Array.isArray(drafts)) return
    for (const [at, draft] of drafts.entries()) this.add({ ...draft, id: `listed-${at}`, attachments: [] })
    save(key, undefined)
  }
}
