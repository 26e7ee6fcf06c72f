// Keeps files and conversation in step across a crash. The intent is saved first, the restore's checkpoint carries its
// id, and whoever finds the intent later carries it out if that checkpoint exists, and drops it if not.
/** @import { RestoreOptions, Scope } from '../types.js' */
/** @import { Intent, Pending, Rewinder } from './types.js' */
import { returnAgentState } from '../conversation/agent-state.mjs'
import { archiveIfUnused } from '../conversation/fork.mjs'
import { findTurn } from '../conversation/history.mjs'
import { extendNotice, joinFiles } from '../conversation/messages.mjs'
import { describe } from '../errors.mjs'
import { untold } from './outbox.mjs'

/**
 * Restores, if there is a token, and then changes the record. If the restore fails, nothing has changed.
 * @param {Rewinder} rewinder
 * @param {Scope} scope
 * @param {Omit<Intent, 'restores'>} change
 * @param {string | undefined} token
 * @param {RestoreOptions} options
 * @returns {Promise<string | undefined>} The restore's checkpoint.
 */
export async function carryOut(rewinder, scope, change, token, options) {
  const { host, records } = rewinder
  const intent = { ...change, restores: token !== undefined }
  let restored
  try {
    await records.promise(scope.sessionId, () => ({ intent }))
    const data = { ...options.data, intent: intent.id }
    const also = intent.fork ? { also: [intent.fork] } : {}
    if (token) restored = await host.files.restore(scope, token, { ...options, ...also, data })
  } catch (error) {
    // A restore that timed out may yet end, so its intent stays for the next look at the timeline.
    if (describe(error).code !== 'TIMEOUT') await abandon(rewinder, scope, intent)
    throw error
  }
  const paths = restored ? [...restored.written, ...restored.deleted] : []
  await finish(rewinder, scope, intent, restored?.checkpoint, paths)
  return restored?.checkpoint
}

/**
 * Deals with an intent that its maker did not live to finish.
 * @param {Rewinder} rewinder
 * @param {Scope} scope
 * @param {Intent} intent
 */
export async function reconcile(rewinder, scope, intent) {
  const { host, records } = rewinder
  if (!intent.restores) return finish(rewinder, scope, intent, undefined, [])
  let advice
  try {
    const made = await host.files.find(scope, ({ data }) => data?.intent === intent.id)
    if (made) {
      const paths = made.files.flatMap(({ path, oldPath }) => (oldPath ? [path, oldPath] : [path]))
      return await finish(rewinder, scope, intent, made.id, paths)
    }
    const { interrupted } = await host.workspaces.use(scope.root, (workspace) => workspace.status())
    if (interrupted)
      advice = 'Run /time_machine recover to put the files back as they were, then rewind again.'
  } catch (error) {
    host.errors.record('rewind', error, scope.sessionId)
    advice = 'Its files may have been restored: run /time_machine list to see.'
  }
  await abandon(rewinder, scope, intent)
  if (!advice) return
  const message = `A rewind was interrupted, and the conversation was left as it was. ${advice}`
  await records.note(scope.sessionId, () => ({ alert: { code: 'INTERRUPTED', message } }))
}

/**
 * @param {Rewinder} rewinder
 * @param {Scope} scope
 * @param {Intent} intent
 */
async function abandon({ host, records }, scope, intent) {
  await records.note(scope.sessionId, () => ({ intent: undefined }))
  const { pending } = await records.read(scope.sessionId)
  if (intent.fork && intent.fork !== pending?.fork) await archiveIfUnused(host, intent.fork)
}

/**
 * Every step before the record's own change may be repeated.
 * @param {Rewinder} rewinder
 * @param {Scope} scope
 * @param {Intent} intent
 * @param {string | undefined} checkpoint
 * @param {string[]} paths
 */
async function finish(rewinder, scope, intent, checkpoint, paths) {
  const { host, records } = rewinder
  const { session, sessionId } = scope
  const previous = (await records.read(sessionId)).pending
  const made = checkpoint ? [checkpoint] : []
  const pending = intent.pending && {
    ...intent.pending,
    restores: [...intent.pending.restores, ...made],
    restored: joinFiles({ paths }, intent.pending.restored),
  }
  if (intent.fork && checkpoint) {
    await records.note(intent.fork, ({ foreignRestores = [] }) => ({
      foreignRestores: [...new Set([...foreignRestores, checkpoint])],
    }))
  }
  if (pending?.id !== previous?.id) await followRewind(rewinder, scope, previous, pending)
  const fileRewinds = intent.fileRewinds && {
    ...intent.fileRewinds,
    restores: [...intent.fileRewinds.restores, ...(intent.tell && !pending ? made : [])],
  }
  await records.note(sessionId, (record) => ({
    intent: undefined,
    alert: undefined,
    pending,
    fileRewinds: fileRewinds?.restores.length ? fileRewinds : undefined,
    notice: extendNotice(untold(session, record).notice, {
      restored: intent.tell ? { paths } : undefined,
      kept: intent.kept,
    }),
  }))
  if (pending?.withFiles || pending?.restores.length || previous) pin(rewinder, scope, pending)
  if (pending && !pending.fork) rewinder.watchCompact(scope.agent)
  if (previous?.fork && previous.fork !== pending?.fork) await dropFork(rewinder, previous.fork)
  for (const fork of [intent.fork, pending?.fork]) if (fork) host.events.changed(fork)
}

/**
 * Gives the agent the to-dos, goal, plan mode and folder of the conversation that this session now shows.
 * @param {Rewinder} rewinder
 * @param {Scope} scope
 * @param {Pending | undefined} previous
 * @param {Pending | undefined} pending
 */
async function followRewind({ host }, { agent, session }, previous, pending) {
  const returned = previous && !previous.fork ? previous.logLength : undefined
  const length = pending && !pending.fork ? findTurn(session, pending.turn)?.seq : returned
  if (length !== undefined) await returnAgentState(host, agent, length)
  await host.ctx.get('sessions').flush(session)
}

/**
 * @param {Rewinder} rewinder
 * @param {string} forkId
 */
async function dropFork({ host, records }, forkId) {
  await records.note(forkId, () => ({ origin: undefined }))
  await archiveIfUnused(host, forkId)
}

/**
 * Keeps what a pending rewind needs from expiring, or lets it go. A rewind of the chat must not wait for the engine.
 * @param {Rewinder} rewinder
 * @param {Scope} scope
 * @param {Pending | undefined} pending
 */
export function pin({ host }, { root, sessionId }, pending) {
  const needed = pending && { checkpoints: pending.restores, fromTurn: pending.turn }
  host.workspaces
    .use(root, (workspace) => workspace.hold({ session: sessionId, ...needed }))
    .catch((error) => host.errors.record('rewind', error, sessionId))
}
