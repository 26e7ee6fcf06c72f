// Applies a plan to a session whose agent is still: the fork, the files, the record, and last the inbox.
/** @import { Host, Scope } from '../types.js' */
/** @import { FileList } from '../conversation/messages.mjs' */
/** @import { Intents } from './intent.mjs' */
/** @import { Records } from './records.mjs' */
/** @import { Action, Effect, Intent, Planned, Request, SessionRecord } from './types.js' */
import { randomUUID } from 'node:crypto'
import { findTurn, isPrompt, lastTurnOf } from '../conversation/history.mjs'
import { joinFiles } from '../conversation/messages.mjs'
import { asFileList, choicesIn, filesChangedSince, leftBy, selectionOf, writesFiles } from './choices.mjs'
import { inboxOf, isSend, noticesInInbox } from './inbox.mjs'
import { forkSession } from './inherit.mjs'
import * as machine from './machine.mjs'

/**
 * @typedef {Planned & {
 *   action: Action, request: Request, keeper: Scope, fork: Scope | void, queuedBefore: Set<string>
 * }} Job `fork` shows the pending rewind so far, if a fork does.
 */

/**
 * @param {Host} host
 * @param {Records} records
 * @param {Intents} intents
 * @param {Job} job
 * @returns {Promise<{ shown: Scope, checkpoint?: string }>} `shown` is the session that the user goes on in.
 */
export async function applyPlan(host, records, intents, job) {
  const { action, keeper, plan, preview } = job
  const token = !plan.onSend && writesFiles(job) ? preview?.token : undefined
  // The record will name places in the log, which must not be lost in a crash that the record survives.
  await host.ctx.get('sessions').flush(keeper.session)
  const record = await records.read(keeper.sessionId)
  const kept = await keptFiles(host, job, record)
  const child = plan.fork && (await forkSession(host, records, keeper, plan.fork))
  if (child)
    await records.apply(
      child.sessionId,
      plan.chat === 'move' ? machine.show(keeper.sessionId) : machine.tell({ kept }),
    )
  const fork = child || (plan.chat === 'untouched' && job.fork) || undefined
  const effect = effectOf(job, token && plan.chat === 'copy' ? child?.sessionId : undefined)
  const change = { fork: fork?.sessionId, effect, ...changeFor(job, record, kept, child) }
  const data = { rewind: { op: action, turn: plan.turn, undid: effect.undid } }
  const checkpoint = await intents.carryOut(keeper, change, token, { data })
  const shown = fork ?? keeper
  if (plan.chat === 'back' && job.fork)
    await host.ctx.get('workspaceRegistry')?.unarchiveSession(keeper.sessionId)
  if (plan.stopFrom !== undefined) await sortInbox(host, records, job, record, shown)
  return { shown, checkpoint }
}

/** @type {(job: Job, branch: string | undefined) => Effect} */
function effectOf(job, branch) {
  const { plan, outside } = job
  const left = leftBy(job)
  if (plan.undoes) return { undid: plan.undoes, whole: plan.withFiles && !left }
  if (!outside || plan.onSend) return {}
  return { to: plan.turn === undefined ? { mixed: true, branch } : { turn: plan.turn, left, branch } }
}

/**
 * The files that will differ from what the resulting conversation shows.
 * @type {(host: Host, job: Job, record: SessionRecord) => Promise<FileList>}
 */
async function keptFiles(host, job, { pending }) {
  const { keeper, plan } = job
  if (plan.chat === 'untouched') return joinFiles()
  if (job.outside) return asFileList(leftBy(job))
  if (plan.chat === 'back') return joinFiles(pending?.restored)
  return filesChangedSince(
    host,
    keeper,
    plan.fork?.length ?? findTurn(keeper.session, plan.turn ?? 0)?.seq ?? 0,
  )
}

/** @type {(job: Job, record: SessionRecord, kept: FileList, child?: Scope) => Omit<Intent, 'id' | 'restores'>} */
function changeFor(job, record, kept, child) {
  const { pending, fileRewinds } = record
  const { keeper, plan, request, queuedBefore } = job
  const { agent, session } = keeper
  const { files, withFiles, undoes } = plan
  const choices = choicesIn(job, request, record)
  if (plan.chat === 'back') return { fileRewinds, kept }
  if (plan.chat === 'move') {
    const queued = inboxOf(agent).filter((message) => isPrompt(message) && queuedBefore.has(message.id))
    const waits = plan.onSend && files && files.paths?.length !== 0
    return {
      fileRewinds,
      pending: {
        id: randomUUID(),
        turn: plan.turn ?? 0,
        logLength: pending && !pending.fork ? pending.logLength : session.seq,
        withFiles,
        restores: pending?.restores ?? [],
        restored: joinFiles(pending?.restored),
        kept,
        choices,
        onSend: waits ? { ...selectionOf(files), exact: files.exact } : undefined,
        queued: [...(pending?.queued ?? []), ...queued],
        fork: child?.sessionId,
      },
    }
  }
  if (undoes)
    return { tell: true, fileRewinds: undoes[0] === fileRewinds?.restores[0] ? undefined : fileRewinds }
  if (!withFiles) return { pending, fileRewinds }
  // The files move and this chat does not. A pending rewind takes the restore on, so that `redo` undoes it too.
  if (pending) return { tell: true, fileRewinds, pending: { ...pending, choices, onSend: undefined } }
  return { tell: true, fileRewinds: { lastTurn: lastTurnOf(session), restores: [], ...fileRewinds, choices } }
}

/**
 * Moves notices from the inbox to the record, so that they start no turn: all, or those of the work that was stopped.
 * @type {(host: Host, records: Records, keeper: Scope, stopFrom: number, all?: boolean) => Promise<void>}
 */
export async function holdNotices(host, records, keeper, stopFrom, all) {
  const notices = noticesInInbox(host, keeper, stopFrom).filter(({ wakes }) => all || !wakes)
  await records.apply(keeper.sessionId, machine.hold(notices))
  for (const { message } of notices) keeper.agent.inbox.remove(message.id)
}

/**
 * Nothing that was waiting starts a turn after a rewind, but a prompt sent meanwhile does, in the session shown.
 * @type {(host: Host, records: Records, job: Job, before: SessionRecord, shown: Scope) => Promise<void>}
 */
async function sortInbox(host, records, { keeper, fork, plan, queuedBefore }, before, shown) {
  const moves = plan.chat === 'move'
  await holdNotices(host, records, keeper, plan.stopFrom ?? 0, moves)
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
  if (plan.chat === 'back') {
    for (const message of before.pending?.queued.toReversed() ?? []) {
      keeper.agent.inbox.prepend('next-turn', message)
      queuedBefore.add(message.id)
    }
  }
  await host.ctx.get('sessions').flush(keeper.session)
}
