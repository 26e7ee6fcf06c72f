/** @import { Card } from '../wire.js' */
import { refusal } from '../../words/refusal.mjs'
import { scopesNamed } from '../../words/scopes.mjs'

/** @type {Card['verb'][]} */
const VERBS = [
  'list',
  'preview',
  'undo',
  'name',
  'save',
  'recover',
  'rewind',
  'redo',
  'status',
  'diff',
  'history',
  'help',
]
const OPTIONS = /** @type {const} */ (['keep', 'overwrite', 'exact', 'skip', 'scopes', 'stop'])

// Curly quotes are what a Chinese input method types. A quote counts only around a whole word.
const WORD = /--(?:skip|scopes)=|(?:("(?:\\.|[^"\\])*")|"([^"]*)"|'([^']*)'|“([^”]*)”)(?=\s|$)|\S+/gi

/** @typedef {{ words: string[], skip: string[], scopes: string[], options: Set<(typeof OPTIONS)[number]> }} Arguments */

/** What the options say of the files. @param {Arguments} parsed */
export function choicesOf({ options, skip, scopes }) {
  const listed = scopes
    .flatMap((list) =>
      list
        .normalize('NFKC')
        .toLowerCase()
        .split(/[,、\s]+/),
    )
    .filter(Boolean)
  return {
    exact: options.has('exact') || undefined,
    leave: skip.map(workspacePath),
    resolveAll: /** @type {const} */ (['keep', 'overwrite']).find((option) => options.has(option)),
    scopes: options.has('scopes') ? scopesNamed(listed) : undefined,
  }
}

/** @param {string} line */
export function splitFirstWord(line) {
  const [first = ''] = line.trim().split(/\s/, 1)
  return { first, rest: line.trim().slice(first.length).trim() }
}

/**
 * @param {string} line what follows `/time_machine`
 * @returns {{ verb: Card['verb'] | undefined, given: string, rest: string }}
 */
export function splitVerb(line) {
  const { first, rest } = splitFirstWord(line)
  return { verb: VERBS.find((verb) => verb === (first.toLowerCase() || 'list')), given: first, rest }
}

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
 * @param {string} rest what follows the verb
 * @returns {Arguments}
 */
export function parseArguments(rest) {
  /** @type {Arguments} */
  const parsed = { words: [], skip: [], scopes: [], options: new Set() }
  let list = parsed.words
  for (const [word, escaped, ...plain] of rest.matchAll(WORD)) {
    if (word.startsWith('--')) {
      if (list !== parsed.words) break
      const option = OPTIONS.find((known) => `--${known}` === word.toLowerCase().replace(/=$/, ''))
      if (!option) throw refusal('BAD_REQUEST', `there is no option ${word}`)
      parsed.options.add(option)
      if (option === 'skip' || option === 'scopes') list = parsed[option]
    } else {
      list.push(escaped ? unquote(escaped) : (plain.find((text) => text !== undefined) ?? word))
      list = parsed.words
    }
  }
  if (list === parsed.skip) throw refusal('BAD_REQUEST', '--skip needs a path')
  if (list === parsed.scopes) throw refusal('BAD_REQUEST', '--scopes needs all, or a list')
  if (parsed.options.has('keep') && parsed.options.has('overwrite')) {
    throw refusal('BAD_REQUEST', '--keep and --overwrite exclude each other')
  }
  return parsed
}

/** @param {string} word a path as a person typed it */
export function workspacePath(word) {
  const path = process.platform === 'win32' ? word.replaceAll('\\', '/') : word
  return path.replace(/^(\.\/)+(?=.)|(?<=.)\/+$/g, '')
}

/**
 * What the words after `diff` compare. A turn's number stands for its checkpoint.
 * @param {string[]} words
 * @param {(name: string) => Promise<string>} idOf
 * @returns {Promise<import('../wire.js').Source>}
 */
export async function sourceOf(words, idOf) {
  const names = words.map((word) => word.normalize('NFKC').toLowerCase())
  const [from, to] = await Promise.all(names.map((name) => (name === 'now' ? name : idOf(name))))
  return to ? { from, to } : { id: from }
}
