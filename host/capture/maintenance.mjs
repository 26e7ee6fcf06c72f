/** @import { Host } from '../types.js' */

/** A store that stays over the threshold is repacked again only once it has grown by this factor. */
const REPACK_GROWTH = 1.25

/**
 * Returns the function to call after each turn. It tidies the folder's store in the background, as `autoMaintenance` says.
 * @param {Host} host
 * @returns {(root: string) => void}
 */
export function createMaintenance(host) {
  /** @type {Map<string, { turns: number, repackedBytes: number, running: boolean }>} */
  const stores = new Map()

  return (root) => {
    const { enabled, thresholdBytes, checkEveryTurns } = host.settings().autoMaintenance
    const store = stores.get(root) ?? { turns: 0, repackedBytes: 0, running: false }
    stores.set(root, store)
    store.turns += 1
    if (!enabled || store.running || store.turns < checkEveryTurns || host.workspaces.obstacle(root)) return
    store.turns = 0
    store.running = true
    host.workspaces
      .use(
        root,
        async (workspace) => {
          const { bytes } = await workspace.status()
          const full = bytes >= Math.max(thresholdBytes, store.repackedBytes * REPACK_GROWTH)
          const { bytesAfter } = await workspace.maintain({ full })
          store.repackedBytes = full ? bytesAfter : Math.min(store.repackedBytes, bytesAfter)
        },
        { patient: true },
      )
      .catch((error) => host.errors.record('maintenance', error))
      .finally(() => {
        store.running = false
      })
  }
}
