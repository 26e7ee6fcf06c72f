// Applies a plan to a session whose agent is still: the fork, the files, the record, and last the inbox.
/** @import { Place } from '../types.js' */
/** @import { FileList } from '../conversation/model-messages.mjs' */
/** @import { Action, Effect, Needs, Planned, SessionRecord, Transaction } from './types.js' */
import { randomUUID } from 'node:crypto'
import { findTurn, isPrompt, lastTurnOf } from '../conversation/history.mjs'
import { joinFiles, leftBy } from '../conversation/model-messages.mjs'
import { inboxOf, isSend } from './inbox.mjs'
import * as machine from './machine.mjs'
import { asksForFiles } from './plan.mjs'

/**
 * `fork` shows the pending rewind so far, if a fork does.
 * @typedef {Planned & { action: Action, keeper: Place, fork?: Place, queuedBefore: Set<string> }} Job
 */

/** @param {Planned} planned Whether the files go with it, and it is known which do not. */
const knowsFiles = ({ plan, preview }) => (plan.files ? Boolean(preview) : plan.withFiles)

/** @type {(job: Job, branch: string | undefined) => Effect} */
function effectOf(job, branch) {
  const { turn, undoes, withFiles, onSend } = job.plan
  const left = job.preview?.left
  if (undoes) return { undid: undoes, whole: withFiles && !left }
  if (!knowsFiles(job) || onSend) return {}
  return { to: turn === undefined ? { mixed: true, branch } : { turn, left, branch } }
}

/** @type {(job: Job, record: SessionRecord, kept: FileList, child?: Place) => Omit<Transaction, 'id' | 'restores'>} */
function changeFor({ keeper: { agent, session }, plan, preview, queuedBefore }, record, kept, child) {
  const { pending, fileRewinds } = record
  const { withFiles, undoes } = plan
  const choices = preview?.remember ?? (pending ?? fileRewinds)?.choices
  if (plan.chat === 'back') return { fileRewinds, kept }
  if (plan.chat === 'move') {
    const queued = inboxOf(agent).filter((message) => isPrompt(message) && queuedBefore.has(message.id))
    const moved = {
      id: randomUUID(),
      turn: plan.turn ?? 0,
      logLength: pending && !pending.fork ? pending.logLength : session.seq,
      withFiles,
      restores: pending?.restores ?? [],
      restored: joinFiles(pending?.restored),
      kept,
      choices,
      onSend:
        plan.onSend && asksForFiles(plan) ? { ...preview?.choices, exact: plan.files?.exact } : undefined,
      queued: [...(pending?.queued ?? []), ...queued],
      fork: child?.sessionId,
    }
    return { fileRewinds, pending: moved }
  }
  if (undoes)
    return { tell: true, fileRewinds: undoes[0] === fileRewinds?.restores[0] ? undefined : fileRewinds }
  if (!withFiles) return { pending, fileRewinds }
  // The files move and this chat does not. A pending rewind takes the restore on, so that `redo` undoes it too.
  if (pending) return { tell: true, fileRewinds, pending: { ...pending, choices, onSend: undefined } }
  return { tell: true, fileRewinds: { lastTurn: lastTurnOf(session), restores: [], ...fileRewinds, choices } }
}

/** @param {Needs<'ctx' | 'files' | 'records' | 'forks' | 'transactions' | 'stopper'>} parts */
export function createApplier({ ctx, files, records, forks, transactions, stopper }) {
  /**
   * The files that will differ from what the resulting conversation shows.
   * @type {(job: Job, record: SessionRecord) => FileList | Promise<FileList>}
   */
  function keptFiles(job, { pending }) {
    const { keeper, plan } = job
    if (plan.chat === 'untouched') return joinFiles()
    if (knowsFiles(job)) return leftBy(job.preview)
    if (plan.chat === 'back') return joinFiles(pending?.restored)
    return files.changedSince(keeper, plan.fork?.length ?? findTurn(keeper.session, plan.turn ?? 0)?.seq)
  }

  /**
   * Nothing that was waiting starts a turn after a rewind, but a prompt sent meanwhile does, in the session shown.
   * @type {(job: Job, before: SessionRecord, shown: Place) => Promise<void>}
   */
  async function sortInbox({ keeper, fork, plan, queuedBefore }, before, shown) {
    const moves = plan.chat === 'move'
    await stopper.deferNotices(keeper, plan.stopFrom ?? 0, moves)
    for (const { agent } of fork ? [keeper, fork] : [keeper]) {
      for (const message of inboxOf(agent).filter(isSend)) {
        const sentMeanwhile = isPrompt(message) && !queuedBefore.has(message.id)
        if (sentMeanwhile && agent !== shown.agent) {
          shown.agent.inbox.append('next-turn', message)
          if (plan.chat === 'copy') await records.apply(keeper.sessionId, machine.dropUnsent(message.id))
        } else if (agent !== keeper.agent && agent !== shown.agent) {
          // Its fork is about to be out of sight.
          if (isPrompt(message)) await records.apply(keeper.sessionId, machine.keepUnsent([message]))
        } else if (sentMeanwhile || !moves) continue
        agent.inbox.remove(message.id)
      }
    }
    for (const message of (plan.chat === 'back' && before.pending?.queued.toReversed()) || []) {
      keeper.agent.inbox.prepend('next-turn', message)
      queuedBefore.add(message.id)
    }
    await ctx.get('sessions').flush(keeper.session)
  }

  return {
    /**
     * `shown` is the session that the user goes on in.
     * @type {(job: Job) => Promise<{ shown: Place, checkpoint?: string, after: SessionRecord }>}
     */
    async apply(job) {
      const { action, keeper, plan } = job
      const { chat, turn } = plan
      const preview = plan.onSend ? undefined : job.preview
      // The record will name places in the log, which must not be lost in a crash that the record survives.
      await ctx.get('sessions').flush(keeper.session)
      const record = await records.read(keeper.sessionId)
      const kept = await keptFiles(job, record)
      const child = plan.fork && (await forks.make(keeper, plan.fork))
      const start = chat === 'move' ? machine.show(keeper.sessionId) : machine.tell({ kept })
      if (child) await records.apply(child.sessionId, start)
      const fork = child ?? (chat === 'untouched' ? job.fork : undefined)
      const effect = effectOf(job, preview?.writes && chat === 'copy' ? child?.sessionId : undefined)
      const change = { fork: fork?.sessionId, effect, ...changeFor(job, record, kept, child) }
      const checkpoint = await transactions.carryOut(keeper, change, preview, { action, turn })
      const shown = fork ?? keeper
      if (chat === 'back' && job.fork) await ctx.get('workspaceRegistry')?.unarchiveSession(keeper.sessionId)
      if (plan.stopFrom !== undefined) await sortInbox(job, record, shown)
      return { shown, checkpoint, after: await records.read(keeper.sessionId) }
    },
  }
}
