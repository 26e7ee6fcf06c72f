// The `turnback` command of a profile, in the place and form that a package manager would give it.
import fs from 'node:fs'
import path from 'node:path'
import { PACKAGE_NAME } from './manifest.mjs'
import { COMMAND } from './payload.mjs'

/** @typedef {import('./profile.mjs').Profile} Profile */

const TARGET = path.join('..', PACKAGE_NAME, COMMAND)
/** With those that a package manager adds on Windows. */
const NAMES = ['turnback', 'turnback.cmd', 'turnback.ps1']

/** @param {Profile} profile */
export const launcherOf = ({ dir }) =>
  path.join(dir, 'node_modules', '.bin', NAMES[process.platform === 'win32' ? 1 : 0])

/** @param {Profile} profile @returns {boolean} whether it was missing */
export function addLauncher(profile) {
  const launcher = launcherOf(profile)
  if (fs.lstatSync(launcher, { throwIfNoEntry: false })) return false
  fs.mkdirSync(path.dirname(launcher), { recursive: true })
  if (process.platform === 'win32') fs.writeFileSync(launcher, `@node "%~dp0${TARGET}" %*\r\n`)
  else fs.symlinkSync(TARGET, launcher)
  return true
}

/** @param {Profile} profile */
export function removeLauncher(profile) {
  const folder = path.dirname(launcherOf(profile))
  if (!fs.existsSync(folder)) return
  for (const name of fs.readdirSync(folder)) if (NAMES.includes(name)) fs.unlinkSync(path.join(folder, name))
  if (fs.readdirSync(folder).length === 0) fs.rmdirSync(folder)
}
