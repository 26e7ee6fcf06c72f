// The texts of replies are in en.json and zh.json. `{name}` is a hole, and a part in `[[…]]` is left out unless each of
// its holes has a value. Names and labels arrive already made safe for one line.
import en from './en.json' with { type: 'json' }
import zh from './zh.json' with { type: 'json' }
import { detailInChinese } from './zh-details.mjs'

/** @typedef {Record<string, string | number | false | undefined>} Values */
/** @typedef {ReturnType<typeof speaker>} Say */

const HOLE = /{(\w+)}/g

/**
 * @param {typeof en} texts
 * @param {(message: string) => string} detail Translates a message of the engine's or the host's.
 */
function speaker(texts, detail) {
  /** @type {(key: keyof typeof en, values?: Values) => string} */
  function say(key, values = {}) {
    const isFilled = (/** @type {string} */ part) =>
      [...part.matchAll(HOLE)].every(([, name]) => values[name])
    const text = texts[key].replace(/\[\[(.*?)]]/g, (_, part) => (isFilled(part) ? part : ''))
    return text.replace(HOLE, (_, name) => String(values[name]))
  }
  return Object.assign(say, {
    detail,
    /** @type {(what: 'files' | 'commits' | 'repositories', count: number) => string} */
    count: (what, count) => say(count === 1 ? `${what}.one` : what, { count }),
    /** For a code or a reason, of which the engine may have more. @type {(key: string, values?: Values) => string | undefined} */
    ifKnown: (key, values) => (key in texts ? say(/** @type {keyof typeof en} */ (key), values) : undefined),
    usage: Object.entries(texts).flatMap(([key, text]) => (key.startsWith('usage.') ? [text] : [])),
  })
}

export const SAY = { en: speaker(en, (message) => message), zh: speaker(zh, detailInChinese) }
