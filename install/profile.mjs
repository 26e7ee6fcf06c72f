import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { PACKAGE_NAME } from './manifest.mjs'

/**
 * @typedef {object} Profile
 * @property {string} name
 * @property {string} home DSH's home
 * @property {string} dir
 * @property {string[]} stockBundles what DSH would start this profile with
 * @property {string} installed the copy of the package that DSH loads
 * @property {string} kept the copy that a package manager reinstalls from, once the download is gone
 */

/** The profiles that can be created here, since DSH itself creates them on first use. */
const STOCK_BUNDLES = new Map([
  ['web', ['@deepseek-ai/dsh-base', '@deepseek-ai/dsh-web-app']],
  ['headless', ['@deepseek-ai/dsh-base', '@deepseek-ai/dsh-headless']],
])

/** What DSH expects of pnpm in a profile. It writes this only for a profile that it creates. */
export const PNPM_SETTINGS = 'packages:\n  - .\n\nnodeLinker: hoisted\nautoInstallPeers: false\n'

/** @param {string} file */
export const expandHome = (file) => (/^~($|[/\\])/.test(file) ? path.join(os.homedir(), file.slice(2)) : file)

/** @param {string} [wanted] @returns {Profile} */
export function findProfile(wanted) {
  const { DSH_HOME = '' } = process.env
  const home = path.resolve(expandHome(DSH_HOME.trim() ? DSH_HOME : '~/.dsh'))
  const profiles = path.join(home, 'profiles')
  const existing = (fs.existsSync(profiles) ? fs.readdirSync(profiles) : []).filter((name) =>
    fs.existsSync(path.join(profiles, name, 'package.json')),
  )
  const known = [...new Set([...existing, ...STOCK_BUNDLES.keys()])]
  const typed = wanted ?? (existing.includes('desktop') ? 'desktop' : 'web')
  const name = [typed, typed.toLowerCase()].find((candidate) => known.includes(candidate))
  if (!name) {
    const advice =
      typed.toLowerCase() === 'desktop'
        ? 'Open the desktop app once first'
        : `Choose from: ${known.join(', ')}`
    throw new Error(`There is no profile ${JSON.stringify(typed)} in ${profiles}. ${advice}.`)
  }
  const dir = path.join(profiles, name)
  return {
    name,
    home,
    dir,
    stockBundles: STOCK_BUNDLES.get(name) ?? [],
    installed: path.join(dir, 'node_modules', PACKAGE_NAME),
    kept: path.join(dir, `.${PACKAGE_NAME}`),
  }
}

/**
 * Holds the lock that DSH takes to edit a profile: a file with the holder's process id.
 * @template T
 * @param {Profile} profile
 * @param {() => T} action
 */
export function withProfileLock({ dir }, action) {
  const lock = path.join(dir, 'package.json.lock')
  fs.mkdirSync(dir, { recursive: true })
  if (fs.existsSync(lock)) {
    if (!hasEnded(Number(fs.readFileSync(lock, 'utf8')))) {
      throw new Error(`Another program is changing this profile. Try again, or delete ${lock} if none is.`)
    }
    fs.rmSync(lock)
  }
  fs.writeFileSync(lock, `${process.pid}\n`, { flag: 'wx' })
  try {
    return action()
  } finally {
    fs.rmSync(lock)
  }
}

/** @param {number} pid */
function hasEnded(pid) {
  try {
    return !process.kill(pid, 0)
  } catch (error) {
    return /** @type {NodeJS.ErrnoException} */ (error).code === 'ESRCH'
  }
}
