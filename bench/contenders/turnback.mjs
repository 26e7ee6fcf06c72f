import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { checkout } from '../../scripts/lib/paths.mjs'

/**
 * @import { Settings } from '../../engine/index.d.ts'
 * @import { Contender } from '../types.d.ts'
 * @typedef {import('../../engine/index.d.ts').Workspace} Workspace
 */

/**
 * The engine, opened by its first call.
 * @param {string} root
 * @param {string} store
 * @param {Settings} [settings]
 * @param {string} [baseline] a built checkout of another version, to run in place of this one
 * @returns {Contender & { workspace(): Promise<Workspace> }}
 */
export function turnback(root, store, settings, baseline) {
  const engine = import(pathToFileURL(path.join(baseline ?? checkout, 'engine/index.mjs')).href)
  /** @type {Workspace | undefined} */
  let opened
  const workspace = async () =>
    (opened ??= /** @type {Workspace} */ (
      await (await engine).openWorkspace({ root, dataDir: store, ...settings })
    ))
  return {
    name: baseline ? 'baseline' : 'turnback',
    root,
    store,
    workspace,
    snapshot: async (options) => (await (await workspace()).snapshot(options)).id,
    async restore(change) {
      const { token } = await (await workspace()).preview({ undo: [change] })
      await (await workspace()).restore(token)
    },
    gitDir: async () => (await (await workspace()).status()).gitDir,
    async close() {
      await opened?.close()
      opened = undefined
    },
  }
}
