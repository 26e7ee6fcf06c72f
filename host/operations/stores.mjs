/** @import { Workspace } from 'dsh-turnback/engine' */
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
    const stores = await listStores({ dataDir })
    const store = stores.find((candidate) => candidate.key === key)
    if (!store) throw refusal('BAD_REQUEST', `there is no store with the key ${JSON.stringify(key)}`)
    return store
  }

  /** A store is reached through its folder, which may be gone or have another store by now. @param {string} key */
  async function rootOf(key) {
    const { root, exists } = await findStore(key)
    if (exists) return root
    throw refusal(
      'BAD_REQUEST',
      `${root} is no longer the folder of this store, which can only be deleted or adopted`,
    )
  }

  /** @type {<T>(root: string, work: (workspace: Workspace) => Promise<T>) => Promise<T>} */
  const change = (root, work) =>
    workspaces.use(root, work, { patient: true }).finally(() => events.push({ type: 'stores' }))

  /** @type {Operations['tidy']} */
  const tidy = ({ root }, { signal }) =>
    change(root, (workspace) => workspace.maintain({ full: true }, { signal }))

  return {
    tidy,
    stores: async (request) => ({
      dataDir,
      stores: await listStores({ ...request, dataDir, include: settings().include }),
    }),
    'check-patterns': async (lists) => ({ bad: await checkPatterns(lists) }),

    'store-scopes': async ({ key }, { signal }) =>
      workspaces.use(await rootOf(key), async (workspace) => {
        await workspace.warmUp(undefined, { signal })
        const { scopes, forgotten } = await workspace.status()
        return { scopes, forgotten }
      }),

    async 'dismiss-warning'({ code }) {
      await dismissWarning(dataDir, code)
      events.push({ type: 'stores' })
      return {}
    },

    'tidy-store': async ({ key }, caller) => tidy({ root: await rootOf(key) }, caller),

    async forget({ key, ...request }, { signal }) {
      const root = await rootOf(key)
      return request.dryRun
        ? workspaces.use(root, (workspace) => workspace.forget(request, { signal }), { patient: true })
        : change(root, (workspace) => workspace.forget(request))
    },

    'capture-again': async ({ key, paths }) =>
      change(await rootOf(key), (workspace) => workspace.captureAgain({ paths })),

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
