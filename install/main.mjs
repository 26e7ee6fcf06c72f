import fs from 'node:fs'
import path from 'node:path'
import { parseArgs } from 'node:util'
import { isInside, removeFolder, replaceFolder, writeAtomically } from './files.mjs'
import { addLauncher, launcherOf, removeLauncher } from './launcher.mjs'
import { PACKAGE_NAME, ProfileManifest } from './manifest.mjs'
import { ProfilePatch } from './patch.mjs'
import { holdsPayload, readPayload } from './payload.mjs'
import { expandHome, findProfile, PNPM_SETTINGS, withProfileLock } from './profile.mjs'

/** @typedef {import('./profile.mjs').Profile} Profile */

const USAGE = `Usage: node install.mjs [--profile <name>] [--data-dir <folder>] [--uninstall]

Installs ${PACKAGE_NAME} into a DSH profile under $DSH_HOME (by default ~/.dsh). Needs neither dsh nor pnpm.

  --profile <name>     by default "desktop" if that profile exists, else "web"
  --data-dir <folder>  where to keep snapshots; by default plugins/turnback in DSH's home
  --uninstall          remove the plugin and its settings; snapshots stay`

/**
 * @param {string} source the package to install
 * @param {string[]} args
 * @returns {number} the exit code
 */
export function main(source, args) {
  try {
    const { values } = parseArgs({
      args,
      options: {
        profile: { type: 'string' },
        'data-dir': { type: 'string' },
        uninstall: { type: 'boolean' },
        help: { type: 'boolean', short: 'h' },
      },
    })
    console.log(values.help ? USAGE : perform(source, values).join('\n'))
    return 0
  } catch (error) {
    const { code = '', message } = /** @type {NodeJS.ErrnoException} */ (error)
    console.error(`${PACKAGE_NAME}: ${message}`)
    if (code.startsWith('ERR_PARSE_ARGS')) console.error(`\n${USAGE}`)
    if (code === 'EBUSY' || code === 'EPERM') console.error('If DSH is running, quit it and try again.')
    return 1
  }
}

/**
 * @param {string} source
 * @param {{ profile?: string, 'data-dir'?: string, uninstall?: boolean }} options
 * @returns {string[]} what to tell the user
 */
function perform(source, options) {
  const dataDir = options['data-dir'] === undefined ? undefined : checkDataDir(options['data-dir'])
  if (options.uninstall && dataDir) throw new Error('--data-dir cannot be combined with --uninstall.')
  const profile = findProfile(options.profile)
  if (!options.uninstall) return withProfileLock(profile, () => install(profile, source, dataDir))
  return fs.existsSync(profile.dir)
    ? withProfileLock(profile, () => uninstall(profile))
    : [notInstalled(profile)]
}

/** The plugin would read a relative path from DSH's home, but here it is typed from the current folder. @param {string} typed */
function checkDataDir(typed) {
  if (!typed.trim()) throw new Error('--data-dir is empty.')
  const folder = path.resolve(expandHome(typed))
  if (fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory() === false) {
    throw new Error(`--data-dir ${folder} is not a folder.`)
  }
  return folder
}

/**
 * Everything is read and checked before the first write, and the manifest, which turns the plugin on, goes last.
 * @param {Profile} profile
 * @param {string} source
 * @param {string | undefined} dataDir
 */
function install(profile, source, dataDir) {
  const manifest = new ProfileManifest(profile)
  const patch = new ProfilePatch(profile)
  const payload = readPayload(source)
  const formerStore = snapshotFolder(profile, patch)
  if (dataDir) patch.setDataDir(dataDir)
  const store = snapshotFolder(profile, patch)

  // A copy that a package manager put there, and knows where to get again, only needs turning on.
  const isManaged = manifest.listsDependency && holdsPayload(profile.installed, payload)
  const outdated = isManaged
    ? []
    : [profile.kept, profile.installed].filter((dir) => !holdsPayload(dir, payload))
  if (!isManaged) manifest.dependOn(path.relative(profile.dir, profile.kept))
  manifest.activate()

  for (const folder of outdated) replaceFolder(folder, payload)
  const pnpmSettings = path.join(profile.dir, 'pnpm-workspace.yaml')
  if (manifest.isBare && !fs.existsSync(pnpmSettings)) writeAtomically(pnpmSettings, PNPM_SETTINGS)
  const changed = [addLauncher(profile), patch.save(), manifest.save(), outdated.length > 0].includes(true)

  const platform = `${process.platform}-${process.arch}`
  return [
    changed
      ? `Installed ${PACKAGE_NAME} into ${profile.dir}. Restart DSH to load it.`
      : `${PACKAGE_NAME} is already installed in ${profile.dir}. Nothing changed.`,
    `Snapshots are kept in ${store}.`,
    `The terminal command is ${launcherOf(profile)}`,
    'To run it as "turnback", add its folder to PATH.',
    store !== formerStore &&
      fs.existsSync(formerStore) &&
      `Earlier snapshots were not moved from ${formerStore}.`,
    patch.turnsPluginOff && `Note: ${patch.file} turns the plugin off.`,
    !payload.has(`engine/turnback.${platform}.node`) &&
      `Note: this package has no engine for ${platform}. docs/install.md says how to build one.`,
    ...manifest.otherRewindPlugins.map(
      (name) =>
        `Note: ${name} is also installed, and was left alone. It may compete for buttons and commands.`,
    ),
  ].filter((line) => line !== false)
}

/** @param {Profile} profile */
function uninstall(profile) {
  const manifest = new ProfileManifest(profile)
  const patch = new ProfilePatch(profile)
  const store = snapshotFolder(profile, patch)
  manifest.remove()
  const settings = patch.removeSettings()

  const changed = [manifest.save(), patch.save(), removeFolder(profile.installed), removeFolder(profile.kept)]
  removeLauncher(profile)
  if (!changed.includes(true)) return [notInstalled(profile)]
  return [
    `Removed ${PACKAGE_NAME} from ${profile.dir}. Restart DSH to unload it.`,
    ...settings.map((row) => `Removed these settings: ${JSON.stringify(row)}`),
    `Your snapshots are still in ${store}.`,
  ]
}

const notInstalled = (/** @type {Profile} */ { dir }) => `${PACKAGE_NAME} is not installed in ${dir}.`

/**
 * Where the plugin keeps its snapshots. Refuses a place that installing or removing it would delete.
 * @param {Profile} profile
 * @param {ProfilePatch} patch
 */
function snapshotFolder(profile, patch) {
  const { DSH_TURNBACK_DIR, DSH_ALL_REWIND_DIR } = process.env
  const setting = patch.dataDir || DSH_TURNBACK_DIR || DSH_ALL_REWIND_DIR || 'plugins/turnback'
  const folder = path.resolve(profile.home, expandHome(setting))
  if (isInside(folder, profile.installed) || isInside(folder, profile.kept)) {
    throw new Error(
      `Snapshots in ${folder} would be deleted with the plugin's own files. Keep them elsewhere.`,
    )
  }
  return folder
}
