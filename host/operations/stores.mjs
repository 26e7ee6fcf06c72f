/** @import { Needs, Operations } from '../types.js' */
/** @import { Store } from '../wire.js' */
import { checkPatterns, deleteStore, listStores } from '../../engine/index.mjs'
import { refusal } from '../../words/refusal.mjs'
import { dismissWarning } from '../dismissals.mjs'

/**
 * The operations of the settings card.
 * @param {Needs<'settings' | 'events' | 'workspaces' | 'guards'>} parts
 * @returns {Pick<Operations, 'stores' | 'store-scopes' | 'tidy' | 'tidy-store' | 'delete-store' | 'dismiss-warning' | 'check-patterns' | 'forget' | 'capture-again'>}
 */
export function storeOperations({ settings, events, workspaces, guards }) {
  const { dataDir } = settings()

  /** @param {string} key */
  async function findStore(key) {
    /** @type {Store[]} */
    const [store] = await listStores({ dataDir, key })
    if (!store) throw refusal('BAD_REQUEST', `there is no store with the key ${JSON.stringify(key)}`)
    return store
  }

  /** A store is reached through its folder, which may be gone or have another store by now. @param {string} key */
  async function rootOf(key) {
    const { root, exists } = await findStore(key)
    if (exists) return root
    const message = `${root} is no longer the folder of this store, which can only be deleted or adopted`
    throw refusal('BAD_REQUEST', message)
  }

  /** It is silent however long it works. @param {string} root */
  const storeAt = (root) => workspaces.at(root, { patient: true })

  /** The page hears of it, since even one that fails may have changed the store. @type {(change: Promise<unknown>) => Promise<any>} */
  const announced = async (change) => (await change.finally(() => events.push({ type: 'stores' }))) ?? {}

  /** @type {(root: string, signal?: AbortSignal) => Promise<any>} */
  const tidy = (root, signal) => announced(storeAt(root).maintain({ full: true }, { signal }))

  return {
    tidy: (_, { place, signal }) => tidy(place.root, signal),
    stores: async (request) => ({
      dataDir,
      stores: await listStores({ ...request, dataDir, include: settings().include }),
    }),
    'check-patterns': async (lists) => ({ bad: await checkPatterns(lists) }),

    async 'store-scopes'({ key }, { signal }) {
      const store = workspaces.at(await rootOf(key))
      await store.warmUp(undefined, { signal })
      const { scopes, forgotten } = await store.status()
      return { scopes, forgotten }
    },

    'dismiss-warning': ({ code }) => announced(dismissWarning(dataDir, code)),
    'tidy-store': async ({ key }, { signal }) => tidy(await rootOf(key), signal),
    'capture-again': async ({ key, paths }) => announced(storeAt(await rootOf(key)).captureAgain({ paths })),

    async forget({ key, ...request }, { signal }) {
      const store = storeAt(await rootOf(key))
      return request.dryRun ? store.forget(request, { signal }) : announced(store.forget(request))
    },

    async 'delete-store'({ key }) {
      const { root, exists } = await findStore(key)
      // A running turn would lose its first snapshot. A store that cannot even be read may always go.
      const asking = exists ? workspaces.at(root).activity() : undefined
      const turns = await asking?.catch(() => {})
      if (turns) guards.requireQuiet(root, [...new Set(turns.map(({ session }) => session))])
      await workspaces.release(root)
      return announced(deleteStore({ dataDir, key }))
    },
  }
}
