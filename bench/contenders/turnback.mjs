import { openWorkspace } from '../../engine/index.mjs'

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
 * @returns {Contender & { workspace(): Promise<Workspace> }}
 */
export function turnback(root, store, settings) {
  /** @type {Workspace | undefined} */
  let opened
  const workspace = async () =>
    (opened ??= /** @type {Workspace} */ (await openWorkspace({ root, dataDir: store, ...settings })))
  return {
    name: 'turnback',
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
