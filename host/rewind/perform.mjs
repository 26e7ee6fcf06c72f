// The steps that rewind, redo, branch and reopen share: plan, check, stop, plan again, apply.
/** @import { Dsh, Host, Scope } from '../types.js' */
/** @import { RewindReply } from '../conversation/wire.js' */
/** @import { Intents } from './intent.mjs' */
/** @import { Keepers } from './keeper.mjs' */
/** @import { Records } from './records.mjs' */
/** @import { Stops } from './stop.mjs' */
/** @import { Action, Planned, Request, SessionRecord } from './types.js' */
import { isDeepStrictEqual } from 'node:util'
import { isPrompt, lastTurnOf, promptsFrom } from '../conversation/history.mjs'
import { refusal } from '../errors.mjs'
import { waitFor } from '../wait.mjs'
import { applyPlan, holdNotices } from './apply.mjs'
import { writesFiles } from './choices.mjs'
import { inboxOf, releaseWakeUps, requeuePromptsSince, resumeQueue } from './inbox.mjs'
import { planAnew } from './plan.mjs'
import { named, stopWork, whileStopped, workOf } from './stop.mjs'
import { createTokens } from './tokens.mjs'
import { promptOf, replyFor } from './view.mjs'

const CAPTURE_PATIENCE_MS = 2_000

/**
 * The asking session as it was when a request came, with the ids of the messages then in its inbox.
 * @typedef {{ scope: Scope, logLength: number, queuedBefore: Set<string> }} Arrival
 */
/** @typedef {ReturnType<typeof createPerformer>} Performer */

/**
 * @param {Host} host
 * @param {Records} records
 * @param {Intents} intents
 * @param {Keepers} keepers
 */
export function createPerformer(host, records, intents, { withKeeper }) {
  const tokens = createTokens(host)
  /** @type {Set<{ sessionId: string, action: Action }>} */
  const accepted = new Set()

  /**
   * What a plan stops, and the older subagents in the way of its restore, which it stops only if asked to.
   * @param {Scope} keeper
   * @param {Planned} planned
   * @param {Request} request
   */
  function workAround(keeper, planned, { stopOlder, stopOthers }) {
    const { stopFrom = Infinity, onSend } = planned.plan
    const isRunning = stopFrom < Infinity && keeper.agent.status === 'running'
    const busy = isRunning || workOf(host, keeper, ({ turn }) => turn >= stopFrom).length > 0
    const mayWrite = Boolean(planned.preview) && (busy || writesFiles(planned))
    const older = workOf(
      host,
      keeper,
      ({ kind, turn }) => mayWrite && !onSend && kind === 'subagent' && turn < stopFrom,
    )
    const olderToo = older.length > 0 && Boolean(stopOlder || stopOthers)
    /** @type {Stops} */
    const stops = ({ kind, turn }) => turn >= stopFrom || (olderToo && kind === 'subagent')
    const stopped = workOf(host, keeper, stops).map((work) => named(host, work))
    return { busy: busy || olderToo, olderToo, mayWrite, stops, stopped, older: olderToo ? [] : older }
  }

  /**
   * Checked before anything is stopped, so that a refusal costs nothing.
   * @type {(keeper: Scope, planned: Planned, request: Request) => Promise<void>}
   */
  async function requireFilesFree(keeper, planned, request) {
    const { plan, preview } = planned
    if (preview && !plan.onSend) await host.guards.requireRecovered(keeper)
    const { mayWrite, stops } = workAround(keeper, planned, request)
    if (!mayWrite) return
    host.guards.requireWritable(keeper)
    if (plan.onSend) return
    if (request.stopOthers) {
      requireNoConflict(planned)
      await host.guards.stopOthers(keeper)
    }
    await host.guards.requireQuiet(
      keeper,
      (agent) => agent === keeper.agent || workOf(host, keeper, stops).some(({ id }) => id === agent.id),
    )
    requireNoConflict(planned)
  }

  /** @type {(action: Action, asked: Request, keeper: Scope, record: SessionRecord, arrival: Arrival) => Promise<RewindReply>} */
  async function perform(action, asked, keeper, record, { scope, logLength, queuedBefore }) {
    const dryRun = asked.token === undefined ? undefined : tokens.find(action, asked)
    const request = { ...(dryRun?.request ?? asked), stopOthers: asked.stopOthers }
    request.stopOlder ||= asked.stopOlder
    const hasNewPrompt = dryRun && promptsFrom(keeper.session, dryRun.lastTurn + 1).length > 0
    if (dryRun && (hasNewPrompt || !isDeepStrictEqual(dryRun.rewind, rewindIn(record)))) throw stale()
    let planned = dryRun ?? (await planAnew(host, keeper, record, action, request))
    await requireFilesFree(keeper, planned, request)
    const { stopFrom } = planned.plan
    const forkId = record.pending?.fork
    const fork = forkId ? await host.sessions.resolve(forkId).catch(() => {}) : undefined
    const { busy, olderToo, stops, stopped } = workAround(keeper, planned, request)

    const apply = async () => {
      if (asked.token) tokens.spend(asked.token)
      if (stopFrom !== undefined) {
        requeuePromptsSince(scope, logLength)
        await stopWork(host, keeper, stops)
        // Even if the plan turns out to be stale, what was stopped must not wake the agent to carry on.
        if (busy) await holdNotices(host, records, keeper, olderToo ? 0 : stopFrom)
        await waitFor(host.capture.settled(keeper.sessionId), CAPTURE_PATIENCE_MS)
        // What was stopped may have changed more files since the plan was made.
        if (busy || dryRun?.busy || planned.logLength !== keeper.session.seq) {
          planned = await planAnew(host, keeper, record, action, request)
          if (dryRun && !isDeepStrictEqual(rowsOf(planned), rowsOf(dryRun))) throw stale()
          // Equal rows may stand for other bytes, which only the dry run's own token notices.
          if (dryRun) planned.preview = dryRun.preview
          requireNoConflict(planned)
        }
      }
      return applyPlan(host, records, intents, { ...planned, action, request, keeper, fork, queuedBefore })
    }
    const inKeeper = () => whileStopped(host, keeper.agent, apply)
    const inBoth = fork ? () => whileStopped(host, fork.agent, inKeeper) : inKeeper
    const { shown, checkpoint } = await (stopFrom === undefined ? apply() : inBoth())

    const { chat, turn } = planned.plan
    const after = await records.read(keeper.sessionId)
    if (chat === 'back') releaseWakeUps(keeper.agent, after)
    if (inboxOf(shown.agent).some(({ id }) => !queuedBefore.has(id))) resumeQueue(shown.agent)
    return {
      ...replyFor(keeper, planned, stopped),
      sessionId: shown.sessionId,
      ...(checkpoint && { checkpoint }),
      ...(turn !== undefined && chat !== 'untouched' && { prompt: promptOf(keeper, after, turn) }),
    }
  }

  /** @type {(action: Action, request: Request, keeper: Scope, record: SessionRecord) => Promise<RewindReply>} */
  async function preview(action, request, keeper, record) {
    const lastTurn = lastTurnOf(keeper.session)
    const planned = await planAnew(host, keeper, record, action, request)
    const { busy, stopped, older } = workAround(keeper, planned, request)
    return {
      ...replyFor(keeper, planned, stopped),
      sessionId: request.sessionId,
      ...(busy && { stops: true }),
      ...(older.length > 0 && { olderSubagents: older.map((work) => named(host, work)) }),
      token: tokens.issue({ ...planned, action, request, busy, lastTurn, rewind: rewindIn(record) }),
    }
  }

  return {
    /**
     * @param {Action} action
     * @param {Request} request
     * @param {Dsh[]} [carried] Queued prompts to treat as sent after the request.
     */
    async run(action, request, carried = []) {
      const scope = await host.sessions.resolve(request.sessionId)
      if (scope.sessionId !== request.sessionId) {
        throw refusal('BAD_REQUEST', `That is a subagent. Rewind its session, ${scope.sessionId}.`)
      }
      if (request.dryRun)
        return withKeeper(scope, (keeper, record) => preview(action, request, keeper, record))
      const queuedBefore = new Set(inboxOf(scope.agent).map(({ id }) => id))
      for (const { id } of carried) queuedBefore.delete(id)
      const arrival = { scope, logLength: scope.session.seq, queuedBefore }
      const entry = { sessionId: scope.sessionId, action }
      accepted.add(entry)
      host.events.changed(scope.sessionId)
      try {
        return await withKeeper(scope, (keeper, record) => perform(action, request, keeper, record, arrival))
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

/** @param {Planned} planned The engine would refuse too, but only after work had been stopped and a fork made. */
function requireNoConflict({ plan, preview }) {
  const conflict = preview?.files.find(
    ({ state, resolution, leftAlone }) => state === 'conflict' && !resolution && !leftAlone,
  )
  if (!conflict || plan.onSend) return
  const message = `${JSON.stringify(conflict.path)} is in conflict: resolve it as keep or overwrite, or leave it out.`
  throw refusal('CONFLICT', message, { path: conflict.path })
}

const stale = () => refusal('PREVIEW_STALE', 'The session has changed since that preview. Preview again.')

/** @param {Planned} planned */
const rowsOf = ({ preview, outside }) => [preview?.files, outside]

/** @param {SessionRecord} record Changes whenever the pending rewind or its files move. */
const rewindIn = ({ pending }) => [pending?.id, ...(pending?.restores ?? [])]
