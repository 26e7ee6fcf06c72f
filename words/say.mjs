// The texts of replies are in en.json and zh.json. `{name}` is a hole, and a part in `[[…]]` is left out unless each of
// its holes has a value. Names and labels arrive already made safe for one line.
import en from './en.json' with { type: 'json' }
import zh from './zh.json' with { type: 'json' }
import { detailInChinese } from './zh-details.mjs'

/** @typedef {Record<string, string | number | false | undefined>} Values */
/** @typedef {ReturnType<typeof speaker<typeof en>>} Say */

const HOLE = /{(\w+)}/g

/**
 * @template {typeof en} Texts
 * @param {Texts} texts
 * @param {(message: string) => string} detail Translates a message of the engine's or the host's.
 */
function speaker(texts, detail) {
  /** @type {(key: keyof Texts | keyof typeof en, values?: Values) => string} */
  function say(key, values = {}) {
    const whole = String(texts[key])
    if (!whole.includes('{')) return whole
    const isFilled = (/** @type {string} */ part) =>
      [...part.matchAll(HOLE)].every(([, name]) => values[name])
    const text = whole.replace(/\[\[(.*?)]]/g, (_, part) => (isFilled(part) ? part : ''))
    return text.replace(HOLE, (_, name) => String(values[name]))
  }
  return Object.assign(say, {
    detail,
    /** @type {(what: 'files' | 'commits' | 'repositories', count: number) => string} */
    count: (what, count) => say(count === 1 ? `${what}.one` : what, { count }),
    /** For a code or a reason, of which the engine may have more. @type {(key: string, values?: Values) => string | undefined} */
    ifKnown: (key, values) => (key in texts ? say(/** @type {keyof Texts} */ (key), values) : undefined),
    usage: Object.entries(texts).flatMap(([key, text]) => (key.startsWith('usage.') ? [text] : [])),
  })
}

/**
 * For a front that has texts of its own, and may reword others.
 * @template {Record<string, string>} Own
 * @param {{ en: Own, zh: Own }} own
 */
export const speakersWith = (own) => ({
  en: speaker({ ...en, ...own.en }, (message) => message),
  zh: speaker({ ...zh, ...own.zh }, detailInChinese),
})

export const SAY = speakersWith({ en: {}, zh: {} })
