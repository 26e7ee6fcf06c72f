// Keeps files and conversation in step across a crash. A transaction is saved first, the restore's checkpoint carries
// its id, and whoever finds the transaction later carries it out if that checkpoint exists, and drops it if not.
/** @import { CheckpointPreview, Restored } from 'dsh-turnback/engine' */
/** @import { Place, WriteOptions } from '../types.js' */
/** @import { Action, Needs, Transaction } from './types.js' */
import { randomUUID } from 'node:crypto'
import { describe } from '../../words/refusal.mjs'
import { returnAgentState } from '../conversation/agent-state.mjs'
import { findTurn, lastTurnOf } from '../conversation/history.mjs'
import { filesTold } from '../conversation/model-messages.mjs'
import { holdFor } from './holds.mjs'
import * as machine from './machine.mjs'

const RECOVER = 'Run /time_machine recover to put the files back as they were, then rewind again.'
const LOOK = 'Its files may have been restored: run /time_machine list to see.'

/** @param {Needs<'ctx' | 'errors' | 'workspaces' | 'files' | 'records' | 'forks' | 'neighbours'>} parts */
export function createTransactions({ ctx, errors, workspaces, files, records, forks, neighbours }) {
  /** @type {(sessionId: string, transaction: Transaction) => Promise<void>} */
  async function dropNewFork(sessionId, { fork }) {
    if (fork && fork !== (await records.read(sessionId)).pending?.fork) await forks.archive(fork)
  }

  /** @type {(place: Place, transaction: Transaction, advice?: string) => Promise<void>} */
  async function abandon({ sessionId }, transaction, advice) {
    const message = `A rewind was interrupted, and the conversation was left as it was. ${advice}`
    await records.apply(sessionId, machine.abandon(advice ? { code: 'INTERRUPTED', message } : undefined))
    await dropNewFork(sessionId, transaction)
  }

  /**
   * Every step before the record's own change may be repeated.
   * @type {(place: Place, transaction: Transaction, restored?: Partial<Restored>) => Promise<void>}
   */
  async function finish(place, { pending, effect = {} }, restored = {}) {
    const { checkpoint } = restored
    const { agent, session, sessionId } = place
    const previous = (await records.read(sessionId)).pending
    if (pending?.id !== previous?.id) {
      // The agent gets the to-dos, goal, plan mode and folder of the conversation that this session now shows.
      const returned = previous && !previous.fork ? previous.logLength : undefined
      const length = pending && !pending.fork ? findTurn(session, pending.turn)?.seq : returned
      if (length !== undefined) await returnAgentState({ ctx, errors }, agent, length)
      await ctx.get('sessions').flush(session)
    }
    await records.apply(sessionId, machine.finish(checkpoint, filesTold(restored), lastTurnOf(session)))
    if (checkpoint) await neighbours.tell(place, checkpoint, effect)
    const branch = effect.to?.branch && ctx.agents.get(effect.to.branch)?.session
    if (branch && checkpoint) {
      const to = { ...effect.to, branch: sessionId }
      await records.apply(branch.id, machine.adoptFiles(checkpoint, to, lastTurnOf(branch)))
    }
    if (previous?.fork && previous.fork !== pending?.fork) {
      await records.apply(previous.fork, machine.detach)
      await forks.archive(previous.fork)
    }
  }

  return {
    /**
     * Restores, if the preview writes anything, and then changes the record. If the restore fails, nothing has changed.
     * @param {Place} place
     * @param {Omit<Transaction, 'id' | 'restores'>} change
     * @param {CheckpointPreview | undefined} preview
     * @param {WriteOptions & { action: Action, turn?: number, seq?: number }} options
     * @returns {Promise<string | undefined>} The restore's checkpoint.
     */
    async carryOut(place, change, preview, { action, turn, seq, ...options }) {
      const { sessionId } = place
      const transaction = { ...change, id: randomUUID(), restores: Boolean(preview?.writes) }
      await records.apply(sessionId, machine.begin(transaction)).catch(async (error) => {
        await dropNewFork(sessionId, transaction)
        throw error
      })
      if (!preview?.writes) return void (await finish(place, transaction))
      const { id, fork, pending, effect } = transaction
      const data = { rewind: { op: action, turn, undid: effect?.undid }, intent: id }
      const record = { purpose: action, seq, data, also: fork ? [fork] : [], hold: holdFor(pending) }
      const restored = await files.restore(place, preview.token, record, options).catch(async (error) => {
        // A restore that timed out may yet end, so its transaction stays for the next look at the timeline.
        if (describe(error).code !== 'TIMEOUT') await abandon(place, transaction)
        throw error
      })
      await finish(place, transaction, restored)
      return restored.checkpoint
    },

    /**
     * Deals with a transaction that its maker did not live, or wait, to finish.
     * @type {(place: Place, transaction: Transaction) => Promise<void>}
     */
    async reconcile(place, transaction) {
      if (!transaction.restores) return finish(place, transaction)
      const store = workspaces.at(place.root)
      let made
      let status
      try {
        made = (await store.restores({ session: place.sessionId, data: { intent: transaction.id } })).at(-1)
        if (!made) status = await store.status()
      } catch (error) {
        // The prompt that waits for this restore must not go out before its outcome is known.
        if (describe(error).code === 'TIMEOUT' && (await records.read(place.sessionId)).pending?.onSend)
          throw error
        errors.record('rewind', error, place.sessionId)
        return abandon(place, transaction, LOOK)
      }
      if (!made) return abandon(place, transaction, status?.interrupted ? RECOVER : undefined)
      return finish(place, transaction, made)
    },
  }
}
