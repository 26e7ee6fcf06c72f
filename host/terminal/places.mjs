// What the plugin and the `turnback` command agree on. Nothing here knows DSH.
/** @import { Warning } from 'dsh-turnback/engine' */
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { shellWord } from '../../words/text.mjs'

/** @param {string} home DSH's */
export const defaultDataDir = (home) => join(home, 'plugins', 'turnback')

/** Names the data folder that DSH last used, unless that was the default. @param {string} home */
export const lastDataDirFile = (home) => join(home, 'turnback-data-dir')

/** The command writes it whenever it changes what a page shows, and a running DSH watches it. @param {string} dataDir */
export const bellFile = (dataDir) => join(dataDir, 'terminal.json')

/** @typedef {{ root: string, recovered?: string[] }} Bell */

/** @type {(dataDir: string, bell: Bell) => void} */
export function ringBell(dataDir, { root, recovered }) {
  try {
    writeFileSync(bellFile(dataDir), JSON.stringify({ root, recovered }), { mode: 0o600 })
  } catch {
    // A full disk must not stand in the way of a restore that may free it.
  }
}

/**
 * Gives each offer of a store the command that adopts it from where the person is.
 * @type {(warnings: Warning[], turnback: string) => Warning[]}
 */
export const withCommands = (warnings, turnback) =>
  warnings.map((warning) => {
    if (!warning.store || !warning.command) return warning
    const command = `${turnback} adopt ${shellWord(warning.store)}`
    return { ...warning, command, message: warning.message.replace(warning.command, () => command) }
  })
