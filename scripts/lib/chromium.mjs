import fs from 'node:fs'
import path from 'node:path'
import { succeeds } from './run.mjs'

/** Chromium without its own windows and toolbars, which is half the work of opening a tab. */
const SHELL = 'chromium-headless-shell'
const COMMANDS = [SHELL, 'chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable']
const APPLICATIONS = [
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  `${process.env.ProgramFiles}\\Google\\Chrome\\Application\\chrome.exe`,
  `${process.env['ProgramFiles(x86)']}\\Microsoft\\Edge\\Application\\msedge.exe`,
]

/** The browser to drive: `TURNBACK_CHROMIUM`, or else the first Chromium, Chrome or Edge found. */
export function findChromium() {
  const folders = (process.env.PATH ?? '').split(path.delimiter)
  const onPath = COMMANDS.flatMap((name) => folders.map((folder) => path.join(folder, name)))
  return process.env.TURNBACK_CHROMIUM || [...onPath, ...APPLICATIONS].find((file) => fs.existsSync(file))
}

/** The system package to install. Only Debian has the shell by that name. */
export const chromiumPackage = () =>
  succeeds('grep', ['-qx', 'ID=debian', '/etc/os-release']) ? SHELL : 'chromium'
