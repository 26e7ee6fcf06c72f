// Where a command works: the current folder, the data folder and the workspace.
/** @import { Workspace } from '../engine/index.js' */
/** @import { Invocation } from './types.js' */
import { readFileSync } from 'node:fs'
import { isAbsolute, resolve, sep } from 'node:path'
import { findWorkspace, openWorkspace } from '../engine/index.mjs'
import { defaultDataDir, lastDataDirFile, withCommands } from '../host/terminal/places.mjs'
import { refusal } from '../words/refusal.mjs'
import { turnbackHere } from './checkpoints.mjs'
import { expandHome, wayInside } from './paths.mjs'
import { withProgress } from './progress.mjs'
import { canAsk } from './questions.mjs'

/** A person may take their time over a question. */
const PATIENCE_MS = 3600_000

/** The shell remembers a folder that has been deleted, and an undo can bring it back. */
function currentFolder() {
  try {
    return process.cwd()
  } catch (error) {
    if (process.env.PWD) return process.env.PWD
    throw refusal('IO', /** @type {Error} */ (error).message)
  }
}

/** @param {string} home */
function lastDataDir(home) {
  try {
    return readFileSync(lastDataDirFile(home), 'utf8').trim()
  } catch {
    // DSH leaves none while it uses the default.
    return undefined
  }
}

/**
 * @param {Pick<Invocation, 'say' | 'options' | 'words' | 'rest' | 'signal'>} given
 * @returns {Invocation & { close(): Promise<void> }}
 */
export function createInvocation(given) {
  const { say, options } = given
  const { DSH_HOME, DSH_TURNBACK_DIR } = process.env
  /** @type {(path?: string) => string} */
  const fromHere = (path = '.') =>
    isAbsolute(expandHome(path)) ? resolve(expandHome(path)) : resolve(currentFolder(), path)
  const home = fromHere(DSH_HOME?.trim() || '~/.dsh')
  // The plugin reads a relative setting from DSH's home.
  const setting = DSH_TURNBACK_DIR?.trim() || lastDataDir(home) || defaultDataDir(home)
  const dataDir = options.dataDir ? fromHere(options.dataDir) : resolve(home, expandHome(setting))
  const folder = fromHere(options.C)
  /** @type {ReturnType<Invocation['find']> | undefined} */
  let finding
  /** @type {Workspace | undefined} */
  let opened
  /** @type {Invocation['find']} */
  async function look() {
    const found = await findWorkspace({ folder, dataDir })
    return { ...found, warnings: withCommands(found.warnings, turnbackHere({ options, folder, dataDir })) }
  }
  const find = () => (finding ??= look())

  return {
    ...given,
    folder,
    dataDir,
    find,
    async open({ create = false } = {}) {
      const found = await find()
      if (!found.hasStore && !create) {
        const nothing = `Nothing is recorded of ${JSON.stringify(found.root)} in ${JSON.stringify(dataDir)}.`
        throw refusal(
          'NO_POINT',
          [nothing, ...found.warnings.slice(0, 1).map(({ message }) => message)].join(' '),
        )
      }
      const previewTtlMs = !options.yes && canAsk() ? PATIENCE_MS : undefined
      opened ??= await openWorkspace({
        root: found.root,
        dataDir,
        never: [home],
        storeSettings: 'read',
        previewTtlMs,
      })
      /** @param {string} typed */
      function pathOf(typed) {
        if (!typed) throw refusal('BAD_REQUEST', 'A path is empty.')
        const full = resolve(found.folder, typed)
        return (wayInside(found.root, full)?.replaceAll(sep, '/') ?? full) || '.'
      }
      return { ...found, workspace: withProgress(opened, say), pathOf }
    },
    close: async () => opened?.close(),
  }
}
