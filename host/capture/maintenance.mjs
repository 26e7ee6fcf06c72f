/** @import { Host } from '../types.js' */

/** A store that stays over the threshold is repacked again only once it has grown by this factor. */
const REPACK_GROWTH = 1.25

/**
 * Tidies stores in the background, as `autoMaintenance` says. The store counts the turns, so runs of DSH add up.
 * @param {Pick<Host, 'settings' | 'workspaces' | 'errors'>} parts
 */
export function createMaintenance({ settings, workspaces, errors }) {
  /** By root. @type {Map<string, Promise<unknown>>} */
  const running = new Map()

  /** @param {import('dsh-turnback/engine').Workspace} workspace */
  async function tidyIfDue(workspace) {
    const { thresholdBytes, checkEveryTurns } = settings().autoMaintenance
    const { bytes, bytesAfterRepack, turnsSinceMaintenance } = await workspace.status()
    if (turnsSinceMaintenance < checkEveryTurns) return
    await workspace.maintain({ full: bytes >= Math.max(thresholdBytes, bytesAfterRepack * REPACK_GROWTH) })
  }

  return {
    /** @param {string} root */
    runIfDue(root) {
      if (!settings().autoMaintenance.enabled || running.has(root) || workspaces.obstacle(root)) return
      const done = workspaces
        .use(root, tidyIfDue, { patient: true })
        .catch((error) => errors.record('maintenance', error))
        .finally(() => running.delete(root))
      running.set(root, done)
    },
    finished: () => Promise.all(running.values()),
  }
}
