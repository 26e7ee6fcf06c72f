// Who made a row's change, in words.
/** @import { Say } from './say.mjs' */
/** @import { PreviewFile } from '../host/wire.js' */
import { excerpt } from './text.mjs'

const COMMAND_LENGTH = 40

/** What follows a row whose author is in doubt, or was named by a person. @type {(say: Say, file: PreviewFile) => string} */
export function authorText(say, { by, status }) {
  if (by?.claimed) return say('author', { text: say(`claimed.${by.claimed}`) })
  if (!by?.doubt) return ''
  const command = excerpt(by.command ?? by.tool ?? '', COMMAND_LENGTH)
  const time = by.time && new Date(by.time).toTimeString().slice(0, 8)
  const key = by.doubt === 'mixed' ? 'doubt.mixed' : status === 'deleted' ? 'doubt.removed' : 'doubt'
  return say('author', { text: say(key, { command, time }) })
}
