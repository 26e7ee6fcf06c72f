import { speakersWith } from '../words/say.mjs'
import en from '../words/terminal-en.json' with { type: 'json' }
import zh from '../words/terminal-zh.json' with { type: 'json' }

export const SPEAKERS = speakersWith({ en, zh })

/** As other programs do. Windows has none of these variables, and only there is the slow `Intl` asked. */
export function speakerOfSystem() {
  const { LC_ALL, LC_MESSAGES, LANG } = process.env
  const locale =
    LC_ALL ||
    LC_MESSAGES ||
    LANG ||
    (process.platform === 'win32' ? Intl.DateTimeFormat().resolvedOptions().locale : '')
  return /^zh(?![a-z])/i.test(locale) ? SPEAKERS.zh : SPEAKERS.en
}
