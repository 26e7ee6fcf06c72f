/** @import { Invocation, Place } from './types.js' */
import { quotePath, shellWord } from '../words/text.mjs'
import { remark } from './output.mjs'

/**
 * Says so if files are half restored and, before a command runs, if git would reach more than is covered.
 * @type {(place: Place, invocation: Invocation, options?: { runs?: boolean }) => Promise<void>}
 */
export async function caution({ workspace, root }, { say, signal }, { runs = false } = {}) {
  const { interrupted, repository: top } = await workspace.cautions(undefined, { signal })
  const texts = [
    interrupted && say('error.RECOVERY_NEEDED'),
    runs && top && say('partOfRepository', { root: quotePath(root), top: shellWord(top) }),
  ]
  if (texts.some(Boolean)) await remark(...texts.map((text) => text && `turnback: ${text}`))
}
