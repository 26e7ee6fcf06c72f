/** @import { Host } from './types.js' */
/** @import { BadPattern } from './wire.js' */
import { checkSettings } from '../engine/index.mjs'
import { describe, refusal } from './errors.mjs'

/**
 * The engine's objection to the first bad pattern of a list, if it has one.
 * @param {BadPattern['setting']} setting
 * @param {string[]} patterns
 */
async function objectionTo(setting, patterns) {
  try {
    await checkSettings({ [setting]: patterns })
  } catch (error) {
    const { code, message } = describe(error)
    if (code !== 'BAD_REQUEST') throw error
    return message
  }
}

/**
 * @param {{ include?: string[], exclude?: string[] }} lists
 * @returns {Promise<BadPattern[]>}
 */
export async function findBadPatterns(lists) {
  const bad = []
  for (const setting of /** @type {const} */ (['include', 'exclude'])) {
    const patterns = lists[setting] ?? []
    if (!(await objectionTo(setting, patterns))) continue
    for (const pattern of patterns) {
      const message = await objectionTo(setting, [pattern])
      if (message) bad.push({ setting, pattern, message })
    }
  }
  return bad
}

/**
 * Lists the bad patterns of the settings in force as errors, in place of those of the settings before.
 * @param {Pick<Host, 'settings' | 'errors'>} parts
 */
export async function reportBadPatterns({ settings, errors }) {
  const checked = settings()
  errors.withdraw(({ during }) => during === 'settings')
  const found = await findBadPatterns(checked).then(
    (bad) => bad.map(({ message }) => refusal('BAD_PATTERN', message)),
    (error) => [error],
  )
  if (settings() === checked) for (const error of found) errors.record('settings', error)
}
