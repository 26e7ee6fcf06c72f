// The steps that rewind, redo, branch and reopen share: plan, check, stop, plan again, apply.
/** @import { Dsh, Place } from '../types.js' */
/** @import { RewindReply } from '../conversation/wire.js' */
/** @import { Action, Needs, Planned, Request, SessionRecord } from './types.js' */
import { isDeepStrictEqual } from 'node:util'
import { refusal } from '../../words/refusal.mjs'
import { isPrompt, lastTurnOf, promptsFrom } from '../conversation/history.mjs'
import { waitFor } from '../wait.mjs'
import { inboxOf, releaseWakeUps, requeuePromptsSince, resumeQueue } from './inbox.mjs'
import { asksForFiles, requireNo } from './plan.mjs'
import { promptOf, replyFor } from './view.mjs'

const CAPTURE_PATIENCE_MS = 2_000

/**
 * The asking session as it was when a request came, with the ids of the messages then in its inbox.
 * @typedef {{ place: Place, logLength: number, queuedBefore: Set<string> }} Arrival
 */

const stale = () => refusal('PREVIEW_STALE', 'The session has changed since that preview. Preview again.')

/** @param {Planned} planned */
const rowsOf = ({ preview }) => [preview?.files, preview?.unlisted]

/** @param {SessionRecord} record */
const rewindIn = ({ pending }) => `${pending?.id} ${pending?.restores.length}`

/** @param {Needs<'events' | 'sessions' | 'capture' | 'guards' | 'keepers' | 'planner' | 'dryRuns' | 'stopper' | 'applier'>} parts */
export function createPerformer(parts) {
  const { events, sessions, capture, guards, keepers, planner, dryRuns, stopper, applier } = parts
  /** @type {Set<{ sessionId: string, action: Action }>} */
  const accepted = new Set()

  /**
   * The restore checks all this again under its lock, but only after work has been stopped and a fork made. Here a
   * refusal costs nothing.
   * @type {(keeper: Place, planned: Planned, request: Request) => Promise<void>}
   */
  async function requireFilesFree(keeper, planned, request) {
    const { plan, preview } = planned
    if (asksForFiles(plan) && !plan.onSend) requireNo('RECOVERY_NEEDED', preview)
    const { mayWrite, stops } = stopper.survey(keeper, planned, request)
    if (mayWrite) guards.requireWritable(keeper)
    if (!mayWrite || plan.onSend) return
    if (request.stopOthers) {
      requireNo('CONFLICT', preview)
      await guards.stopOthers(keeper)
    }
    const toStop = [keeper.agent, ...capture.work(keeper.sessionId).filter(stops)].map(({ id }) => id)
    guards.requireQuiet(keeper.root, preview?.elsewhere ?? [], ({ id }) => toStop.includes(id))
    requireNo('CONFLICT', preview)
  }

  /** @type {(action: Action, asked: Request, keeper: Place, record: SessionRecord, arrival: Arrival) => Promise<RewindReply>} */
  async function perform(action, asked, keeper, record, { place, logLength, queuedBefore }) {
    const dryRun = asked.token === undefined ? undefined : await dryRuns.find(keeper, action, asked)
    const request = { ...(dryRun?.request ?? asked), stopOthers: asked.stopOthers }
    request.stopOlder ||= asked.stopOlder
    if (
      dryRun &&
      (promptsFrom(keeper.session, dryRun.lastTurn + 1).length > 0 || dryRun.rewind !== rewindIn(record))
    )
      throw stale()
    const seen = dryRun?.planned
    let planned = seen ?? (await planner.plan(keeper, record, action, request))
    await requireFilesFree(keeper, planned, request)
    const { stopFrom } = planned.plan
    const forkId = record.pending?.fork
    const fork = forkId ? await sessions.resolve(forkId).catch(() => undefined) : undefined
    const { busy, olderToo, stops, stopped } = stopper.survey(keeper, planned, request)

    const apply = async () => {
      if (asked.token) dryRuns.spend(keeper, asked.token)
      if (stopFrom !== undefined) {
        requeuePromptsSince(place, logLength)
        await stopper.stopWork(keeper, stops)
        // Even if the plan turns out to be stale, what was stopped must not wake the agent to carry on.
        if (busy) await applier.deferNotices(keeper, olderToo ? 0 : stopFrom)
        await waitFor(capture.settled(keeper.sessionId), CAPTURE_PATIENCE_MS)
        // What was stopped may have changed more files since the plan was made.
        if (busy || dryRun?.busy || planned.logLength !== keeper.session.seq) {
          planned = await planner.plan(keeper, record, action, request)
          if (seen && !isDeepStrictEqual(rowsOf(planned), rowsOf(seen))) throw stale()
          // Equal rows may stand for other bytes, which only the dry run's own token notices.
          if (seen) planned.preview = seen.preview
          if (!planned.plan.onSend) requireNo('CONFLICT', planned.preview)
        }
      }
      return applier.apply({ ...planned, action, keeper, fork, queuedBefore })
    }
    const inKeeper = () => stopper.whileStopped(keeper.agent, apply)
    const inBoth = fork ? () => stopper.whileStopped(fork.agent, inKeeper) : inKeeper
    const { shown, checkpoint, after } = await (stopFrom === undefined ? apply() : inBoth())

    const { chat, turn } = planned.plan
    if (chat === 'back') releaseWakeUps(keeper.agent, after)
    if (inboxOf(shown.agent).some(({ id }) => !queuedBefore.has(id))) resumeQueue(shown.agent)
    const prompt = turn === undefined || chat === 'untouched' ? undefined : promptOf(keeper, after, turn)
    return { ...replyFor(keeper, planned, stopped), sessionId: shown.sessionId, checkpoint, prompt }
  }

  /** @type {(action: Action, request: Request, keeper: Place, record: SessionRecord, signal?: AbortSignal) => Promise<RewindReply>} */
  async function preview(action, request, keeper, record, signal) {
    const dryRun = { request, lastTurn: lastTurnOf(keeper.session), rewind: rewindIn(record), busy: false }
    /** @param {Planned} planned */
    const noteFor = (planned) => ({ ...dryRun, planned, busy: stopper.survey(keeper, planned, request).busy })
    const planned = await planner.plan(keeper, record, action, request, { noteFor, signal })
    const { busy, stopped, older } = stopper.survey(keeper, planned, request)
    return {
      ...replyFor(keeper, planned, stopped),
      sessionId: request.sessionId,
      ...(busy && { stops: true }),
      ...(older.length > 0 && { olderSubagents: older }),
      token: planned.preview?.token ?? dryRuns.withoutFiles(action, dryRun),
    }
  }

  return {
    /**
     * @param {Action} action
     * @param {Request} request
     * @param {{ signal?: AbortSignal, carried?: Dsh[] }} options `carried` are queued prompts to treat as sent after it.
     */
    async run(action, request, { signal, carried = [] }) {
      const place = await sessions.resolve(request.sessionId)
      const { agent, session, sessionId } = place
      if (sessionId !== request.sessionId)
        throw refusal('BAD_REQUEST', `That is a subagent. Rewind its session, ${sessionId}.`)
      if (request.dryRun)
        return keepers.withKeeper(place, (keeper, record) => preview(action, request, keeper, record, signal))
      const queuedBefore = new Set(inboxOf(agent).map(({ id }) => id))
      for (const { id } of carried) queuedBefore.delete(id)
      const arrival = { place, logLength: session.seq, queuedBefore }
      const entry = { sessionId, action }
      accepted.add(entry)
      events.changed(sessionId)
      try {
        return await keepers.withKeeper(place, (keeper, record) =>
          perform(action, request, keeper, record, arrival),
        )
      } catch (error) {
        // A prompt sent meanwhile runs all the same. A carried one would only be refused again.
        const sent = inboxOf(agent).some((message) => isPrompt(message) && !queuedBefore.has(message.id))
        if (sent && carried.length === 0) resumeQueue(agent)
        throw error
      } finally {
        accepted.delete(entry)
        events.changed(sessionId)
      }
    },
    /** @param {string} sessionId */
    workingOn: (sessionId) => [...accepted].find((entry) => entry.sessionId === sessionId)?.action,
  }
}
