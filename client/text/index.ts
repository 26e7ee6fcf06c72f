// The dictionary: every sentence of the page, with its English and its Chinese side by side.
import type { Dispose, Locale } from '../dsh/types.ts'
import { authors } from './authors.ts'
import { chat } from './chat.ts'
import { dialog } from './dialog.ts'
import { dock } from './dock.ts'
import { drafts } from './drafts.ts'
import { files } from './files.ts'
import { git } from './git.ts'
import { review } from './review.ts'
import { scopes } from './scopes.ts'
import { settings } from './settings.ts'
import { timeline } from './timeline.ts'
import { trouble } from './trouble.ts'

const NAMESPACE = 'turnback'

/** `one` is the English for when `{n}` is 1. */
interface Entry {
  en: string
  one?: string
  zh: string
}

const dictionary = {
  ...authors,
  ...chat,
  ...dialog,
  ...dock,
  ...drafts,
  ...files,
  ...git,
  ...review,
  ...scopes,
  ...settings,
  ...timeline,
  ...trouble,
} satisfies Record<string, Entry>

type Dictionary = typeof dictionary
type Key = keyof Dictionary
type Holes<Text> = Text extends `${string}{${infer Name}}${infer Rest}` ? Name | Holes<Rest> : never
type HolesOf<K extends Key> = Holes<Dictionary[K]['en' | 'zh']>

/** The keys of sentences that take no values. */
export type PlainKey = { [K in Key]: [HolesOf<K>] extends [never] ? K : never }[Key]

export interface Translate {
  <K extends Key>(
    key: K,
    ...values: [HolesOf<K>] extends [never] ? [] : [Record<HolesOf<K>, string | number>]
  ): string
  /** For a key that is made from a code of the host, which may be newer than this page. */
  optional(key: string, values?: object): string | undefined
  /** Joins those that are there. Chinese puts no space between sentences. */
  sentences(parts: (string | false | undefined)[]): string
  number(value: number): string
  time(milliseconds: number, withSeconds?: boolean): string
}

export function registerDictionary(locale: Locale): Dispose {
  const en: Record<string, string> = {}
  const zh: Record<string, string> = {}
  for (const [key, entry] of Object.entries<Entry>(dictionary)) {
    en[key] = entry.en
    zh[key] = entry.zh
    if (entry.one) {
      en[`${key}.one`] = entry.one
      zh[`${key}.one`] = entry.zh
    }
  }
  return locale.register(NAMESPACE, { en, zh })
}

export function translator(locale: Locale): Translate {
  const lookUp = locale.bind(NAMESPACE)
  const language = () => locale.getSnapshot().active
  const number = (value: number) => value.toLocaleString(language())

  function translate(key: string, values?: { n?: unknown }): string {
    if (typeof values?.n !== 'number') return lookUp(key, values)
    const singular = values.n === 1 && 'one' in dictionary[key as Key]
    return lookUp(singular ? `${key}.one` : key, { ...values, n: number(values.n) })
  }

  return Object.assign(translate, {
    number,
    sentences: (parts: (string | false | undefined)[]) =>
      parts.filter(Boolean).join(language().startsWith('zh') ? '' : ' '),
    optional: (key: string, values?: object) => (key in dictionary ? translate(key, values) : undefined),
    time(milliseconds: number, withSeconds?: boolean) {
      const date = new Date(milliseconds)
      const today = date.toDateString() === new Date().toDateString()
      const day = today ? {} : ({ month: 'short', day: 'numeric' } as const)
      return date.toLocaleString(language(), {
        ...day,
        hour: '2-digit',
        minute: '2-digit',
        second: withSeconds ? '2-digit' : undefined,
        hourCycle: 'h23',
      })
    },
  }) as Translate
}
