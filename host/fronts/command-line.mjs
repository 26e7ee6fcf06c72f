/** @import { Card } from '../wire.js' */
import { refusal } from '../errors.mjs'

/** @type {Card['verb'][]} */
const VERBS = ['list', 'preview', 'undo', 'name', 'save', 'recover', 'rewind', 'redo', 'status', 'help']
const OPTIONS = /** @type {const} */ (['keep', 'overwrite', 'exact', 'skip', 'stop'])

// Curly quotes are what a Chinese input method types. A quote counts only around a whole word.
const WORD = /--skip=|(?:("(?:\\.|[^"\\])*")|"([^"]*)"|'([^']*)'|“([^”]*)”)(?=\s|$)|\S+/gi

/** @typedef {{ words: string[], skip: string[], options: Set<(typeof OPTIONS)[number]> }} Arguments */

/** What `--keep` or `--overwrite` asks for every conflict. @param {Arguments} parsed */
export const resolutionOf = ({ options }) =>
  /** @type {const} */ (['keep', 'overwrite']).find((option) => options.has(option))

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
  const parsed = { words: [], skip: [], options: new Set() }
  let list = parsed.words
  for (const [word, escaped, ...plain] of rest.matchAll(WORD)) {
    if (word.startsWith('--')) {
      if (list === parsed.skip) break
      const option = OPTIONS.find((known) => `--${known}` === word.toLowerCase().replace(/=$/, ''))
      if (!option) throw refusal('BAD_REQUEST', `there is no option ${word}`)
      parsed.options.add(option)
      if (option === 'skip') list = parsed.skip
    } else {
      list.push(escaped ? unquote(escaped) : (plain.find((text) => text !== undefined) ?? word))
      list = parsed.words
    }
  }
  if (list === parsed.skip) throw refusal('BAD_REQUEST', '--skip needs a path')
  if (parsed.options.has('keep') && parsed.options.has('overwrite')) {
    throw refusal('BAD_REQUEST', '--keep and --overwrite exclude each other')
  }
  return parsed
}

/**
 * A path as one word on one line, which can be pasted back into a command.
 * @param {string} path
 */
export function quotePath(path) {
  if (!/^--|[\s"'“\\\p{Cc}\p{Cf}]/u.test(path)) return path
  const escapeUnit = (/** @type {string} */ unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`
  return JSON.stringify(path).replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (hidden) =>
    hidden.split('').map(escapeUnit).join(''),
  )
}

/** @param {string} word a path as a person typed it */
export function workspacePath(word) {
  const path = process.platform === 'win32' ? word.replaceAll('\\', '/') : word
  return path.replace(/^(\.\/)+(?=.)|(?<=.)\/+$/g, '')
}
