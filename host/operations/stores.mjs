/** @import { Needs, Operations } from '../types.js' */
/** @import { Store } from '../wire.js' */
import { checkPatterns, deleteStore, listStores } from '../../engine/index.mjs'
import { refusal } from '../../words/refusal.mjs'
import { dismissWarning } from '../dismissals.mjs'

/**
 * The operations of the settings card.
 * @param {Needs<'settings' | 'events' | 'workspaces' | 'guards'>} parts
 * @returns {Pick<Operations, 'stores' | 'store-scopes' | 'tidy' | 'tidy-store' | 'delete-store' | 'dismiss-warning' | 'check-patterns'>}
 */
export function storeOperations({ settings, events, workspaces, guards }) {
  const { dataDir } = settings()

  /** @param {string} key */
  async function findStore(key) {
    /** @type {Store[]} */
    const stores = await listStores({ dataDir })
    const store = stores.find((candidate) => candidate.key === key)
    if (!store) throw refusal('BAD_REQUEST', `there is no store with the key ${JSON.stringify(key)}`)
    return store
  }

  /** @type {Operations['tidy']} */
  const tidy = ({ root }, { signal }) =>
    workspaces
      .use(root, (workspace) => workspace.maintain({ full: true }, { signal }), { patient: true })
      .finally(() => events.push({ type: 'stores' }))

  return {
    tidy,
    stores: async () => ({ dataDir, stores: await listStores({ dataDir }) }),
    'check-patterns': async (lists) => ({ bad: await checkPatterns(lists) }),

    'store-scopes': async ({ key }, { signal }) =>
      workspaces.use((await findStore(key)).root, async (workspace) => {
        await workspace.warmUp(undefined, { signal })
        return { scopes: (await workspace.status()).scopes }
      }),

    async 'dismiss-warning'({ code }) {
      await dismissWarning(dataDir, code)
      events.push({ type: 'stores' })
      return {}
    },

    async 'tidy-store'({ key }, caller) {
      const { root, exists } = await findStore(key)
      if (!exists) throw refusal('BAD_REQUEST', `${root} no longer exists, so its store can only be deleted`)
      return tidy({ root }, caller)
    },

    async 'delete-store'({ key }) {
      const { root, exists } = await findStore(key)
      // A running turn would lose its first snapshot. A store that cannot even be read may always go.
      const turns =
        exists && (await workspaces.use(root, (workspace) => workspace.activity()).catch(() => {}))
      if (turns) guards.requireQuiet(root, [...new Set(turns.map(({ session }) => session))])
      await workspaces.release(root)
      await deleteStore({ dataDir, key })
      events.push({ type: 'stores' })
      return {}
    },
  }
}
