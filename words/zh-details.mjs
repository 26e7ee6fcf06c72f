// The engine and the host explain a failure in English, and that text is stored with checkpoints. The replies and the
// page both put it into Chinese here, sentence by sentence. A sentence that is not listed stays as it is.
// zh-sentences.json has them by subject, without their full stops, and the phrases that fill them. Braces are holes, and
// `$1` is what stood in the first. Where two could match, the first wins.
import SUBJECTS from './zh-sentences.json' with { type: 'json' }

const SENTENCE_END = String.raw`(?<stop>\.(?: +|$)|$)`
/** @type {Record<string, string>} */
const HOLES = { '{}': '(.+?)', '{number}': String.raw`(\d+)`, '{quoted}': String.raw`("(?:\\.|[^"\\])*")` }
const QUOTED = new RegExp(`^${HOLES['{quoted}']}$`)

// Those that start with an open hole go last, since it could take in a whole sentence.
const compile = () =>
  Object.values(SUBJECTS)
    .flatMap((sentences) => Object.entries(/** @type {Record<string, string>} */ (sentences)))
    .sort(([one], [other]) => Number(one.startsWith('{}')) - Number(other.startsWith('{}')))
    .map(([english, chinese]) => {
      const pattern = english.replace(/[.*+?^$()|[\]\\]/g, '\\$&').replace(/{\w*}/g, (hole) => HOLES[hole])
      return { pattern: new RegExp(`^${pattern}${SENTENCE_END}`), chinese }
    })

/** Compiled at the first use, which most starts of the terminal command never come to. @type {ReturnType<typeof compile> | undefined} */
let templates

/**
 * @param {string} message
 * @returns {string}
 */
export function detailInChinese(message) {
  if (QUOTED.test(message)) return message
  templates ??= compile()
  for (const { pattern, chinese } of templates) {
    const match = message.match(pattern)
    if (!match) continue
    const sentence = chinese.replace(/\$(\d)/g, (_, hole) => detailInChinese(match[hole]))
    return `${sentence}${match.groups?.stop ? '。' : ''}${detailInChinese(message.slice(match[0].length))}`
  }
  const [, unknown, rest] = message.match(/^(.*?\. +)(.+)$/) ?? []
  return rest ? unknown + detailInChinese(rest) : message
}
