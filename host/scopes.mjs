/** @import { Warning } from './wire.js' */
import { existsSync } from 'node:fs'
import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { refusal } from './errors.mjs'
import { excerpt } from './text.mjs'

/** All that can go back beside ordinary files. @type {import('./wire.js').Scope[]} */
export const SCOPES = ['ignored', 'large', 'repository', 'outside']

/** @param {string[]} words What a person or a model gave: scopes, or `all`. */
export function scopesNamed(words) {
  return words.flatMap((word) => {
    const named = SCOPES.filter((scope) => word === 'all' || word === scope)
    if (named.length > 0) return named
    const typed = JSON.stringify(excerpt(word, 80))
    throw refusal('BAD_REQUEST', `there is no scope ${typed}: use all, or some of ${SCOPES.join(', ')}`)
  })
}

/**
 * Every store that an upgrade has migrated warns of the scopes, and a person needs to hear it once. So a dismissal is
 * an empty file beside the stores.
 * @type {(dataDir: string, code: string) => Promise<void>}
 */
export async function dismissWarning(dataDir, code) {
  await mkdir(dataDir, { recursive: true, mode: 0o700 })
  await writeFile(join(dataDir, `dismissed-${code}`), '')
}

/** @type {(dataDir: string, warnings?: Warning[]) => Warning[]} */
export const undismissed = (dataDir, warnings = []) =>
  warnings.filter(({ code }) => !existsSync(join(dataDir, `dismissed-${code}`)))
