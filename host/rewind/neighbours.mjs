// Sessions in one folder share their files, so a restore in one changes what the others' docks must say.
/** @import { Host, Scope } from '../types.js' */
/** @import { Restored } from '../wire.js' */
/** @import { Records } from './records.mjs' */
/** @import { Effect } from './types.js' */
import * as machine from './machine.mjs'

/** @type {(host: Host, records: Records, scope: Scope, checkpoint: string, effect: Effect) => Promise<void>} */
export async function tellNeighbours(host, records, { sessionId, root }, checkpoint, { undid = [], whole }) {
  const { origin, trail } = await records.read(sessionId)
  const open = host.sessions.sharing(root).map((other) => other.sessionId)
  const related = [origin, ...(trail?.restores.map(({ to }) => to.branch) ?? [])]
  for (const other of new Set([...open, ...related])) {
    if (!other || other === sessionId) continue
    try {
      const isTheirs = (await records.read(other)).trail?.restores.some(({ id }) => undid.includes(id))
      // Their later rewinds must know that their restore no longer stands.
      const shared = { from: sessionId, to: other, belowSeq: 0, also: [checkpoint] }
      if (isTheirs) await host.workspaces.use(root, (workspace) => workspace.inherit(shared))
      await records.apply(other, machine.restoredOtherwise(checkpoint, isTheirs ? { undid, whole } : {}))
    } catch (error) {
      host.errors.record('rewind', error, other)
    }
  }
}

/**
 * Follows a restore that was no rewind: an undo, a Take back, the model's tool, or a recovery.
 * @type {(host: Host, records: Records, scope: Scope, restored: Restored) => Promise<void>}
 */
export async function followRestore(host, records, scope, { checkpoint, written, deleted }) {
  await records.apply(scope.sessionId, machine.tell({ restored: { paths: [...written, ...deleted] } }))
  if (!checkpoint) return
  const effect = await effectOf(host, scope, checkpoint).catch(() => ({}))
  await records.apply(scope.sessionId, machine.restoredOtherwise(checkpoint, effect))
  await tellNeighbours(host, records, scope, checkpoint, effect)
}

/** @type {(host: Host, scope: Scope, checkpoint: string) => Promise<Effect>} */
async function effectOf(host, scope, checkpoint) {
  const undo = (await host.files.find(scope, ({ id }) => id === checkpoint))?.data?.undo
  if (undo?.kind !== 'restore' || undo.exact) return {}
  const target = await host.files.find(scope, ({ id }) => id === undo.id)
  return { undid: [undo.id], whole: target?.undone === 'wholly' }
}
