// Keeps files and conversation in step across a crash. The intent is saved first, the restore's checkpoint carries its
// id, and whoever finds the intent later carries it out if that checkpoint exists, and drops it if not.
/** @import { Host, RestoreOptions, Scope } from '../types.js' */
/** @import { Records } from './records.mjs' */
/** @import { Intent } from './types.js' */
import { randomUUID } from 'node:crypto'
import { returnAgentState } from '../conversation/agent-state.mjs'
import { archiveIfUnused } from '../conversation/fork.mjs'
import { findTurn, lastTurnOf } from '../conversation/history.mjs'
import { describe } from '../errors.mjs'
import * as machine from './machine.mjs'
import { tellNeighbours } from './neighbours.mjs'
import { afterRestore } from './standing.mjs'

/** @typedef {ReturnType<typeof createIntents>} Intents */

/**
 * @param {Host} host
 * @param {Records} records
 */
export function createIntents(host, records) {
  /** @type {(scope: Scope, intent: Intent, advice?: string) => Promise<void>} */
  async function abandon({ sessionId }, { fork }, advice) {
    const message = `A rewind was interrupted, and the conversation was left as it was. ${advice}`
    await records.apply(sessionId, machine.abandon(advice ? { code: 'INTERRUPTED', message } : undefined))
    const { pending } = await records.read(sessionId)
    if (fork && fork !== pending?.fork) await archiveIfUnused(host, fork)
  }

  /**
   * Every step before the record's own change may be repeated.
   * @type {(scope: Scope, intent: Intent, checkpoint?: string, paths?: string[]) => Promise<void>}
   */
  async function finish(scope, { pending, fork, effect = {} }, checkpoint, paths = []) {
    const { agent, session, sessionId } = scope
    const previous = (await records.read(sessionId)).pending
    const shared = [
      ...(fork === pending?.fork ? (pending?.restores ?? []) : []),
      ...(checkpoint ? [checkpoint] : []),
    ]
    if (fork) await records.apply(fork, machine.passOver(shared))
    if (pending?.id !== previous?.id) {
      // The agent gets the to-dos, goal, plan mode and folder of the conversation that this session now shows.
      const returned = previous && !previous.fork ? previous.logLength : undefined
      const length = pending && !pending.fork ? findTurn(session, pending.turn)?.seq : returned
      if (length !== undefined) await returnAgentState(host, agent, length)
      await host.ctx.get('sessions').flush(session)
    }
    await records.apply(sessionId, machine.finish(checkpoint, paths, lastTurnOf(session)))
    if (checkpoint) await tellNeighbours(host, records, scope, checkpoint, effect)
    const branch = effect.to?.branch && host.ctx.agents.get(effect.to.branch)?.session
    if (branch && checkpoint) {
      const lastTurn = lastTurnOf(branch)
      const trail = {
        ...afterRestore(undefined, checkpoint, { to: { ...effect.to, branch: sessionId } }),
        lastTurn,
      }
      await records.apply(
        branch.id,
        machine.adopt({ trail, fileRewinds: { lastTurn, restores: [checkpoint] } }),
      )
    }
    if (previous?.fork && previous.fork !== pending?.fork) {
      await records.apply(previous.fork, machine.detach)
      await archiveIfUnused(host, previous.fork)
    }
  }

  return {
    /**
     * Restores, if there is a token, and then changes the record. If the restore fails, nothing has changed.
     * @param {Scope} scope
     * @param {Omit<Intent, 'id' | 'restores'>} change
     * @param {string | undefined} token
     * @param {RestoreOptions} options
     * @returns {Promise<string | undefined>} The restore's checkpoint.
     */
    async carryOut(scope, change, token, options) {
      const intent = { ...change, id: randomUUID(), restores: token !== undefined }
      try {
        await records.apply(scope.sessionId, machine.begin(intent))
      } catch (error) {
        if (intent.fork && intent.fork !== (await records.read(scope.sessionId)).pending?.fork)
          await archiveIfUnused(host, intent.fork)
        throw error
      }
      let restored
      try {
        const data = { ...options.data, intent: intent.id }
        const also = intent.fork ? { also: [intent.fork] } : {}
        if (token) restored = await host.files.restore(scope, token, { ...options, ...also, data })
      } catch (error) {
        // A restore that timed out may yet end, so its intent stays for the next look at the timeline.
        if (describe(error).code !== 'TIMEOUT') await abandon(scope, intent)
        throw error
      }
      await finish(
        scope,
        intent,
        restored?.checkpoint,
        restored && [...restored.written, ...restored.deleted],
      )
      return restored?.checkpoint
    },

    /**
     * Deals with an intent that its maker did not live, or wait, to finish.
     * @type {(scope: Scope, intent: Intent) => Promise<void>}
     */
    async reconcile(scope, intent) {
      if (!intent.restores) return finish(scope, intent)
      let made
      try {
        made = await host.files.find(scope, ({ data }) => data?.intent === intent.id)
        if (!made) await host.guards.requireRecovered(scope)
      } catch (error) {
        const { code } = describe(error)
        if (code === 'RECOVERY_NEEDED')
          return abandon(
            scope,
            intent,
            'Run /time_machine recover to put the files back as they were, then rewind again.',
          )
        // The prompt that waits for this restore must not go out before its outcome is known.
        if (code === 'TIMEOUT' && (await records.read(scope.sessionId)).pending?.onSend) throw error
        host.errors.record('rewind', error, scope.sessionId)
        return abandon(scope, intent, 'Its files may have been restored: run /time_machine list to see.')
      }
      if (!made) return abandon(scope, intent)
      const paths = made.files.flatMap(({ path, oldPath }) => (oldPath ? [path, oldPath] : [path]))
      return finish(scope, intent, made.id, paths)
    },
  }
}
