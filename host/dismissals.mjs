/** @import { Warning } from './wire.js' */
import { existsSync } from 'node:fs'
import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'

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
