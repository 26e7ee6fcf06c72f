// The steps that rewind, redo, branch and reopen share: plan, check, stop, plan again, apply.
/** @import { Dsh, Scope } from '../types.js' */
/** @import { RewindReply } from '../conversation/wire.js' */
/** @import { DryRun } from './tokens.mjs' */
/** @import { Action, Planned, Request, Rewinder, SessionRecord } from './types.js' */
import { isDeepStrictEqual } from 'node:util'
import { isPrompt, lastTurnOf, promptsFrom } from '../conversation/history.mjs'
import { refusal } from '../errors.mjs'
import { waitFor } from '../wait.mjs'
import { applyPlan } from './apply.mjs'
import { writesFiles } from './leftovers.mjs'
import { inboxOf, releaseWakeUps, resumeQueue } from './outbox.mjs'
import { withKeeper } from './pending.mjs'
import { planners } from './plan.mjs'
import { requeuePromptsSince, stoppedBy, stopWork, whileStopped, workFrom } from './stop.mjs'
import { createTokens } from './tokens.mjs'
import { promptOf } from './view.mjs'
import { unless } from './waiting.mjs'

const CAPTURE_PATIENCE_MS = 2_000

/**
 * The asking session as it was when a request came, with the ids of the messages then in its inbox.
 * @typedef {{ scope: Scope, logLength: number, queuedBefore: Set<string> }} Arrival
 */

/** @param {Rewinder} rewinder */
export function createOperations(rewinder) {
  const { host } = rewinder
  const tokens = createTokens(host)
  /** @type {Set<{ sessionId: string, action: Action }>} */
  const accepted = new Set()

  /**
   * @param {Action} action
   * @param {Request} request
   * @param {Scope} keeper
   * @param {SessionRecord} record
   * @returns {Promise<Planned>}
   */
  async function planAnew(action, request, keeper, record) {
    const logLength = keeper.session.seq
    const plan = await planners[action](host, keeper, record, request)
    if (!plan.files || request.paths?.length === 0) return { plan, logLength }
    await host.capture.settled(keeper.sessionId)
    return { plan, logLength, preview: await host.files.preview(keeper, plan.files) }
  }

  /**
   * @param {Scope} keeper
   * @param {Planned} planned
   */
  const isBusy = (keeper, { plan: { stopFrom } }) =>
    stopFrom !== undefined &&
    (keeper.agent.status === 'running' || workFrom(host, keeper, stopFrom).length > 0)

  /**
   * Checked before anything is stopped, so that a refusal costs nothing.
   * @param {Scope} keeper
   * @param {Planned} planned
   * @param {boolean | undefined} stopOthers
   */
  async function requireFilesFree(keeper, planned, stopOthers) {
    const { plan, preview } = planned
    if (preview && !plan.onSend) await host.guards.requireRecovered(keeper)
    if (!preview || !(writesFiles(preview) || isBusy(keeper, planned))) return
    host.guards.requireWritable(keeper)
    if (plan.onSend) return
    if (stopOthers) {
      await host.guards.stopOthers(keeper)
      for (const agent of host.sessions.agentsOf(keeper.sessionId).slice(1)) {
        agent.cancel({ kind: 'user' }, { keepInbox: true })
        await waitFor(agent.whenIdle(), host.settings().timeoutMs)
      }
    }
    await host.guards.requireQuiet(keeper, stoppedBy(host, keeper, plan.stopFrom ?? 0))
    requireNoConflict(planned)
  }

  /**
   * @param {Action} action
   * @param {Request} asked
   * @param {Scope} keeper
   * @param {SessionRecord} record
   * @param {Arrival} arrival
   */
  async function perform(action, asked, keeper, record, { scope, logLength, queuedBefore }) {
    const dryRun = asked.token === undefined ? undefined : tokens.find(action, asked)
    const request = dryRun?.request ?? asked
    if (dryRun && !isCurrent(dryRun, keeper, record)) throw stale()
    let planned = dryRun ?? (await planAnew(action, request, keeper, record))
    await requireFilesFree(keeper, planned, asked.stopOthers)
    const { stopFrom } = planned.plan
    const fork = record.pending?.fork
      ? await host.sessions.resolve(record.pending.fork).catch(() => {})
      : undefined

    const apply = async () => {
      if (asked.token) tokens.spend(asked.token)
      if (stopFrom !== undefined) {
        requeuePromptsSince(scope, logLength)
        const busy = isBusy(keeper, planned)
        await stopWork(host, keeper, stopFrom)
        await unless(AbortSignal.timeout(CAPTURE_PATIENCE_MS), host.capture.settled(keeper.sessionId))
        // What was stopped may have changed more files since the plan was made.
        if (busy || planned.logLength !== keeper.session.seq) {
          planned = await planAnew(action, request, keeper, record)
          if (dryRun && !isDeepStrictEqual(planned.preview?.files, dryRun.preview?.files)) throw stale()
          // Equal rows may stand for other bytes, which only the dry run's own token notices.
          if (dryRun) planned.preview = dryRun.preview
          requireNoConflict(planned)
        }
      }
      return applyPlan(rewinder, { action, request, keeper, fork, queuedBefore, ...planned })
    }
    const still = stopFrom === undefined ? [] : [keeper, ...(fork ? [fork] : [])]
    const { shown, checkpoint } = await still.reduce(
      (work, { agent }) =>
        () =>
          whileStopped(host, agent, work),
      apply,
    )()

    const { plan } = planned
    if (plan.chat === 'back') await releaseWakeUps(rewinder, keeper)
    if (inboxOf(shown.agent).some(({ id }) => !queuedBefore.has(id))) resumeQueue(shown.agent)
    const refills = plan.turn !== undefined && plan.chat !== 'untouched'
    return {
      ...replyFor(keeper, planned),
      sessionId: shown.sessionId,
      ...(checkpoint && { checkpoint }),
      ...(refills && {
        prompt: promptOf(keeper, await rewinder.records.read(keeper.sessionId), plan.turn ?? 0),
      }),
    }
  }

  /**
   * @param {Action} action
   * @param {Request} request
   * @param {Scope} keeper
   * @param {SessionRecord} record
   */
  async function preview(action, request, keeper, record) {
    const planned = await planAnew(action, request, keeper, record)
    const state = { lastTurn: lastTurnOf(keeper.session), pendingId: record.pending?.id }
    return {
      ...replyFor(keeper, planned),
      sessionId: request.sessionId,
      ...(isBusy(keeper, planned) && { stops: /** @type {const} */ (true) }),
      token: tokens.issue({ ...planned, ...state, action, request }),
    }
  }

  return {
    /**
     * @param {Action} action
     * @param {Request} request
     * @param {Dsh[]} [carried] Queued prompts to treat as sent after the request.
     * @returns {Promise<RewindReply>}
     */
    async run(action, request, carried = []) {
      const scope = await host.sessions.resolve(request.sessionId)
      if (scope.sessionId !== request.sessionId) {
        throw refusal('BAD_REQUEST', `That is a subagent. Rewind its session, ${scope.sessionId}.`)
      }
      if (request.dryRun)
        return withKeeper(rewinder, scope, (keeper, record) => preview(action, request, keeper, record))
      const queuedBefore = new Set(inboxOf(scope.agent).map(({ id }) => id))
      for (const { id } of carried) queuedBefore.delete(id)
      const arrival = { scope, logLength: scope.session.seq, queuedBefore }
      const entry = { sessionId: scope.sessionId, action }
      accepted.add(entry)
      host.events.changed(scope.sessionId)
      try {
        return await withKeeper(rewinder, scope, (keeper, record) =>
          perform(action, request, keeper, record, arrival),
        )
      } catch (error) {
        // A prompt sent meanwhile runs all the same. A carried one would only be refused again.
        const sent = inboxOf(scope.agent).some(
          (message) => isPrompt(message) && !queuedBefore.has(message.id),
        )
        if (sent && carried.length === 0) resumeQueue(scope.agent)
        throw error
      } finally {
        accepted.delete(entry)
        host.events.changed(scope.sessionId)
      }
    },
    /** @param {string} sessionId */
    workingOn: (sessionId) => [...accepted].find((entry) => entry.sessionId === sessionId)?.action,
  }
}

/**
 * The engine would refuse too, but only after work had been stopped and a fork made for nothing.
 * @param {Planned} planned
 */
function requireNoConflict({ plan, preview }) {
  const conflict = preview?.files.find(({ state, resolution }) => state === 'conflict' && !resolution)
  if (!conflict || plan.onSend) return
  const message = `${JSON.stringify(conflict.path)} is in conflict: resolve it as keep or overwrite, or leave it out.`
  throw refusal('CONFLICT', message, { path: conflict.path })
}

const stale = () => refusal('PREVIEW_STALE', 'The session has changed since that preview. Preview again.')

/**
 * @param {DryRun} dryRun
 * @param {Scope} keeper
 * @param {SessionRecord} record
 */
const isCurrent = (dryRun, { session }, record) =>
  dryRun.pendingId === record.pending?.id && promptsFrom(session, dryRun.lastTurn + 1).length === 0

/**
 * @param {Scope} keeper
 * @param {Planned} planned
 * @returns {Omit<RewindReply, 'sessionId'>}
 */
function replyFor({ session }, { plan, preview }) {
  const { chat, fork, turn, onSend } = plan
  return {
    files: preview?.files ?? [],
    warnings: preview?.warnings ?? [],
    conversation: fork ? 'fork' : chat === 'untouched' ? 'untouched' : 'in-place',
    ...(fork && { forkReason: fork.reason }),
    ...(turn !== undefined && { turn }),
    prompts: turn === undefined || chat === 'untouched' ? 0 : promptsFrom(session, turn).length,
    ...(onSend && { onSend }),
  }
}
