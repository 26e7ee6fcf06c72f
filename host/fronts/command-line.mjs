// Reads what follows `/time_machine`, for the command and for the card of its reply.
/** @import { Dsh } from '../types.js' */
/** @import { Card } from '../wire.js' */
import { refusal } from '../../words/refusal.mjs'
import { scopesNamed } from '../../words/scopes.mjs'
import { excerpt } from '../../words/text.mjs'

export const LISTED = 20
export const MOST_LISTED = 200

const FILE_OPTIONS = ['keep', 'overwrite', 'skip', 'scopes']
const OPTIONS = [...FILE_OPTIONS, 'exact', 'stop']

// Curly quotes are what a Chinese input method types. A quote counts only around a whole word.
const WORD = /--(?:skip|scopes)=|(?:("(?:\\.|[^"\\])*")|"([^"]*)"|'([^']*)'|“([^”]*)”)(?=\s|$)|\S+/gi

/** How many checkpoints to list. What is no number stays, for the request's check to name. @param {Dsh} asked */
export const listLimit = (asked = LISTED) =>
  typeof asked === 'number' ? Math.min(asked, MOST_LISTED) : asked

/** @param {string} word a path as a person typed it */
export function workspacePath(word) {
  const path = process.platform === 'win32' ? word.replaceAll('\\', '/') : word
  return path.replace(/^(\.\/)+(?=.)|(?<=.)\/+$/g, '')
}

/** An input method may type full-width letters and digits. @param {string} word */
const plain = (word) => word.normalize('NFKC').toLowerCase()

/** Leaves anything but digits as it is. @param {string} [word] */
const asNumber = (word) => (word && /^\d+$/.test(plain(word)) ? Number(plain(word)) : word)

/** A label is the rest of the line, less any quotes around all of it. Nothing typed is no label. @param {string} label */
const unwrap = (label) => (label ? label.replace(/^"([^"]*)"$|^“([^”]*)”$/, '$1$2') : undefined)

/** @param {string} line */
const splitFirstWord = (line) =>
  line
    .trim()
    .match(/^(\S*)\s*(.*)$/s)
    ?.slice(1) ?? []

/**
 * Undoes `quotePath`. No Windows name holds a character that needs an escape, so there `\` is itself.
 * @param {string} quoted
 */
function unquote(quoted) {
  try {
    return process.platform === 'win32' ? quoted.slice(1, -1) : String(JSON.parse(quoted))
  } catch {
    // A backslash that starts no escape.
    return quoted.slice(1, -1)
  }
}

/**
 * The words after a verb, and what its options say of the files.
 * @param {string} rest
 * @param {number} most how many words the verb takes
 * @param {string[]} [allowed] which options it takes
 */
function parse(rest, most, allowed = []) {
  /** @type {string[][]} */
  const [words, skip, scopes, options] = [[], [], [], []]
  let list = words
  for (const [word, escaped, ...quoted] of rest.matchAll(WORD)) {
    if (word.startsWith('--')) {
      if (list !== words) break
      const option = word.toLowerCase().replace(/^--|=$/g, '')
      if (!OPTIONS.includes(option)) throw refusal('BAD_REQUEST', `there is no option ${word}`)
      options.push(option)
      list = { skip, scopes }[option] ?? words
    } else {
      list.push(escaped ? unquote(escaped) : (quoted.find((text) => text !== undefined) ?? word))
      list = words
    }
  }
  if (list === skip) throw refusal('BAD_REQUEST', '--skip needs a path')
  if (list === scopes) throw refusal('BAD_REQUEST', '--scopes needs all, or a list')
  const [resolveAll, both] = ['keep', 'overwrite'].filter((option) => options.includes(option))
  if (both) throw refusal('BAD_REQUEST', '--keep and --overwrite exclude each other')
  const stray = words[most] ?? options.find((given) => !allowed.includes(given))?.replace(/^/, '--')
  if (stray !== undefined)
    throw refusal('BAD_REQUEST', `${JSON.stringify(excerpt(stray, 80))} is not expected here`)
  const [exact, stopOthers] = ['exact', 'stop'].map((option) => options.includes(option) || undefined)
  const named = scopes.length > 0 ? scopesNamed(plain(scopes.join()).match(/[^,、\s]+/g) ?? []) : undefined
  return { words, exact, stopOthers, resolveAll, scopes: named, leave: skip.map(workspacePath) }
}

/** @type {(words: (string | undefined)[]) => object} */
const turnAndMode = ([turn, mode]) => ({ turn: asNumber(turn), mode: mode?.toLowerCase() })

/** The request that each verb makes of the rest of its line. @type {Record<Card['verb'], (rest: string) => Dsh>} */
export const FIELDS = {
  help: () => {},
  list: (rest) => ({ limit: listLimit(asNumber(parse(rest, 1).words[0])), brief: true }),
  preview(rest) {
    const { words, ...choices } = parse(rest, Infinity, [...FILE_OPTIONS, 'exact'])
    const paths = words.length > 1 ? words.slice(1).map(workspacePath) : undefined
    return { ...choices, id: words[0]?.normalize('NFKC'), paths }
  },
  undo: (rest) => ({ token: parse(rest, 1).words[0] }),
  name(rest) {
    const [id, label] = splitFirstWord(rest)
    return { id: id.normalize('NFKC') || undefined, label: unwrap(label) }
  },
  save: (rest) => ({ label: unwrap(rest) }),
  recover: (rest) => void parse(rest, 0),
  rewind(rest) {
    const { words, ...choices } = parse(rest, 2, OPTIONS)
    return { ...choices, ...turnAndMode(words) }
  },
  redo(rest) {
    const { words, ...choices } = parse(rest, 2, [...FILE_OPTIONS, 'stop'])
    const isModeAlone = words.length === 1 && /^[a-z]/i.test(words[0])
    return { ...choices, ...turnAndMode(isModeAlone ? [undefined, ...words] : words) }
  },
  status: (rest) => void parse(rest, 0),
  diff: (rest) => ({ names: parse(rest, 2).words.map(plain) }),
  history: (rest) => ({ path: parse(rest, 1).words.map(workspacePath)[0], limit: LISTED }),
}

/** @param {string} line what follows `/time_machine` */
export function splitVerb(line) {
  const [given, rest] = splitFirstWord(line)
  const verb = Object.keys(FIELDS).find((known) => known === (given.toLowerCase() || 'list'))
  return { verb: /** @type {Card['verb'] | undefined} */ (verb), given, rest }
}
