/** @import { Dsh, Parts } from './types.js' */
/** @import { Language } from './wire.js' */

/** @type {(tag: string) => Language} */
const languageOf = (tag) => (/^zh\b/i.test(tag.replace('_', '-')) ? 'zh' : 'en')

/**
 * The language of command replies: the one chosen in DSH's settings, else the page's, else the system's.
 * @param {Dsh} ctx
 * @returns {Parts['language']}
 */
export function createLanguage(ctx) {
  let lastHeard = Intl.DateTimeFormat().resolvedOptions().locale
  return {
    get() {
      const rows = ctx.get('settings')?.describe() ?? []
      const chosen = rows.find((/** @type {Dsh} */ row) => row.ns === 'locale')?.value?.preference
      return languageOf(chosen ?? lastHeard)
    },
    set(tag) {
      lastHeard = tag
      return languageOf(tag)
    },
  }
}
