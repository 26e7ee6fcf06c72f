// A pending rewind pins the checkpoints that it needs, so that they do not expire. The engine calls that a hold.
/** @import { Host } from '../types.js' */
/** @import { Pending } from './types.js' */
import { readdir, readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { listStores } from '../../engine/index.mjs'
import { contains } from '../sessions.mjs'
import { recordsFolder } from './records.mjs'

/** @type {(host: Host, root: string, session: string, pending?: Pending) => Promise<unknown>} Without a rewind, unpins. */
export const pin = (host, root, session, pending) =>
  host.workspaces
    .use(root, (workspace) =>
      workspace.hold({ session, checkpoints: pending?.restores, fromTurn: pending?.turn }),
    )
    .catch((error) => host.errors.record('rewind', error, session))

/** @param {Host} host DSH announces no deletion of a session, so this looks for them. */
export async function unpinDeleted(host) {
  const { dataDir, home } = host.settings()
  const folder = recordsFolder(host)
  const deleted = new Set()
  for (const name of await readdir(folder).catch(() => [])) {
    const record = await readFile(join(folder, name), 'utf8')
      .then(JSON.parse)
      .catch(() => undefined)
    // Several DSH homes may share one data folder, and each knows only its own sessions.
    const isOurs = record?.home ? record.home === home : contains(home, dataDir)
    if (!isOurs || !record?.pending || host.ctx.agents.get(record.sessionId)) continue
    if (!(await host.ctx.get('sessionPersistence').stat(record.sessionId))) deleted.add(record.sessionId)
  }
  if (deleted.size === 0) return
  for (const { root, holds } of await listStores({ dataDir })) {
    for (const sessionId of holds) if (deleted.has(sessionId)) await pin(host, root, sessionId)
  }
}
