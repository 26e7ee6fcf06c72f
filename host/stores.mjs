/** @import { Host, Operations } from './types.js' */
import { deleteStore, listStores } from '../engine/index.mjs'
import { refusal } from './errors.mjs'
import { dismissWarning } from './scopes.mjs'

/**
 * The operations on whole stores, for the settings card.
 * @param {Pick<Host, 'settings' | 'workspaces' | 'guards' | 'events'>} parts
 * @returns {Pick<Operations, 'stores' | 'store-scopes' | 'dismiss-warning' | 'tidy' | 'tidy-store' | 'delete-store'>}
 */
export function createStoreOperations({ settings, workspaces, guards, events }) {
  const { dataDir } = settings()
  /** @returns {Promise<import('./wire.js').Store[]>} */
  const list = () => listStores({ dataDir })

  /** @param {string} key */
  async function findStore(key) {
    const store = (await list()).find((candidate) => candidate.key === key)
    if (!store) throw refusal('BAD_REQUEST', `there is no store with the key ${JSON.stringify(key)}`)
    return store
  }

  /** @type {Operations['tidy']} */
  async function tidy({ root }) {
    const outcome = await workspaces.use(root, (workspace) => workspace.maintain({ full: true }), {
      patient: true,
    })
    events.push({ type: 'stores' })
    return outcome
  }

  return {
    tidy,
    stores: async () => ({ dataDir, stores: await list() }),

    async 'store-scopes'({ key }) {
      const { root } = await findStore(key)
      const { scopes } = await workspaces.use(root, (workspace) =>
        workspace.warmUp().then(() => workspace.status()),
      )
      return { scopes }
    },

    async 'dismiss-warning'({ code }) {
      await dismissWarning(dataDir, code)
      events.push({ type: 'stores' })
      return {}
    },

    async 'tidy-store'({ key }) {
      const { root, exists } = await findStore(key)
      if (!exists) throw refusal('BAD_REQUEST', `${root} no longer exists, so its store can only be deleted`)
      return tidy({ root })
    },

    async 'delete-store'({ key }) {
      const { root, exists } = await findStore(key)
      // A running turn would lose its first snapshot. A store that cannot even be read may always go.
      if (exists) {
        await guards.requireQuiet({ root }).catch((error) => {
          if (error.code === 'SESSION_RUNNING') throw error
        })
      }
      await workspaces.release(root)
      await deleteStore({ dataDir, key })
      events.push({ type: 'stores' })
      return {}
    },
  }
}
