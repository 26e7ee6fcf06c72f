// Applies a plan to a session whose agent is still: the fork, the files, the record, and last the inbox.
/** @import { Scope } from '../types.js' */
/** @import { Action, Intent, Planned, Request, Rewinder, SessionRecord } from './types.js' */
import { randomUUID } from 'node:crypto'
import { findTurn, isPrompt, lastTurnOf } from '../conversation/history.mjs'
import { joinFiles } from '../conversation/messages.mjs'
import { forkSession } from './inherit.mjs'
import { carryOut } from './intent.mjs'
import { filesChangedSince, leftAlone, writesFiles } from './leftovers.mjs'
import { holding, inboxOf, isSend, noticesInInbox, tell } from './outbox.mjs'

/**
 * @typedef {Planned & {
 *   action: Action, request: Request, keeper: Scope, fork: Scope | void, queuedBefore: Set<string>
 * }} Job `fork` shows the pending rewind so far, if a fork does.
 */

/**
 * @param {Rewinder} rewinder
 * @param {Job} job
 * @returns {Promise<{ shown: Scope, checkpoint?: string }>} `shown` is the session that the user goes on in.
 */
export async function applyPlan(rewinder, job) {
  const { host, records } = rewinder
  const { action, keeper, plan, preview } = job
  const token = !plan.onSend && writesFiles(preview) ? preview?.token : undefined
  // The record will name places in the log, which must not be lost in a crash that the record survives.
  await host.ctx.get('sessions').flush(keeper.session)
  const record = await records.read(keeper.sessionId)
  const kept = await keptFiles(rewinder, job, record)
  const child = plan.fork && (await forkSession(rewinder, keeper, plan.fork))
  if (child && plan.chat === 'move') {
    await records.note(child.sessionId, () => ({ origin: keeper.sessionId }))
    rewinder.watchCompact(child.agent)
  } else if (child) {
    await tell(rewinder, child, { kept })
  }
  const change = { id: randomUUID(), fork: child?.sessionId, ...changeFor(job, record, kept, child) }
  const checkpoint = await carryOut(rewinder, keeper, change, token, {
    data: { rewind: { op: action, ...(plan.turn !== undefined && { turn: plan.turn }) } },
  })
  const shown = child ?? (plan.chat === 'untouched' && job.fork ? job.fork : keeper)
  if (plan.chat === 'back' && job.fork)
    await host.ctx.get('workspaceRegistry')?.unarchiveSession(keeper.sessionId)
  if (plan.stopFrom !== undefined) await sortInbox(rewinder, job, plan.stopFrom, record, shown)
  return { shown, checkpoint }
}

/**
 * The files that will differ from what the resulting conversation shows.
 * @param {Rewinder} rewinder
 * @param {Job} job
 * @param {SessionRecord} record
 */
async function keptFiles({ host }, { keeper, plan, preview, request }, { pending }) {
  if (plan.chat === 'untouched') return joinFiles()
  if (plan.withFiles && !request.paths) return leftAlone(preview)
  if (plan.chat === 'back') return joinFiles(pending?.restored)
  const since = plan.fork?.length ?? findTurn(keeper.session, plan.turn ?? 0)?.seq ?? 0
  return filesChangedSince(host, keeper, since, preview)
}

/**
 * @param {Job} job
 * @param {SessionRecord} record
 * @param {Intent['kept'] & {}} kept
 * @param {Scope | undefined} child
 * @returns {Omit<Intent, 'id' | 'restores'>}
 */
function changeFor({ keeper, plan, request, queuedBefore }, { pending, fileRewinds }, kept, child) {
  const { agent, session } = keeper
  if (plan.chat === 'back') return { fileRewinds, kept }
  if (plan.chat === 'move') {
    const queued = inboxOf(agent).filter((message) => isPrompt(message) && queuedBefore.has(message.id))
    const { paths, resolve, exact } = request
    return {
      fileRewinds,
      pending: {
        id: randomUUID(),
        turn: plan.turn ?? 0,
        logLength: pending && !pending.fork ? pending.logLength : session.seq,
        withFiles: plan.withFiles,
        restores: pending?.restores ?? [],
        restored: joinFiles(pending?.restored),
        kept,
        onSend: plan.onSend && paths?.length !== 0 ? { paths, resolve, exact } : undefined,
        queued: [...(pending?.queued ?? []), ...queued],
        fork: child?.sessionId,
      },
    }
  }
  if (plan.endsFileRewinds) return { tell: true }
  if (!plan.withFiles) return { pending, fileRewinds }
  // The files move and this chat does not. A pending rewind takes the restore on, so that `redo` undoes it too.
  if (pending) return { tell: true, fileRewinds, pending: { ...pending, onSend: undefined } }
  const lastTurn = lastTurnOf(session)
  return {
    tell: true,
    fileRewinds: fileRewinds?.lastTurn === lastTurn ? fileRewinds : { lastTurn, restores: [] },
  }
}

/**
 * Nothing that was waiting starts a turn after a rewind, but a prompt sent meanwhile does, in the session shown.
 * @param {Rewinder} rewinder
 * @param {Job} job
 * @param {number} stopFrom
 * @param {SessionRecord} before
 * @param {Scope} shown
 */
async function sortInbox({ host, records }, { keeper, fork, plan, queuedBefore }, stopFrom, before, shown) {
  const { inbox } = keeper.agent
  const moves = plan.chat === 'move'
  const notices = noticesInInbox(host, keeper, stopFrom).filter(({ wakes }) => moves || !wakes)
  await records.note(keeper.sessionId, (record) => holding(record, notices))
  for (const { message } of notices) inbox.remove(message.id)
  for (const { agent } of fork ? [keeper, fork] : [keeper]) {
    for (const message of inboxOf(agent).filter(isSend)) {
      const sentMeanwhile = isPrompt(message) && !queuedBefore.has(message.id)
      if (sentMeanwhile && agent !== shown.agent) {
        shown.agent.inbox.append('next-turn', message)
        agent.inbox.remove(message.id)
      } else if (!sentMeanwhile && moves && agent === keeper.agent) {
        agent.inbox.remove(message.id)
      }
    }
  }
  if (plan.chat === 'back') {
    for (const message of before.pending?.queued.toReversed() ?? []) {
      inbox.prepend('next-turn', message)
      queuedBefore.add(message.id)
    }
  }
  await host.ctx.get('sessions').flush(keeper.session)
}
