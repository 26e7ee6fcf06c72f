// The steps that rewind, redo, branch and reopen share: plan, check, stop, plan again, apply.
/** @import { Caller, Dsh, Place } from '../types.js' */
/** @import { RewindReply } from '../conversation/wire.js' */
/** @import { Action, Needs, Planned, Request, SessionRecord } from './types.js' */
import { isDeepStrictEqual } from 'node:util'
import { refusal } from '../../words/refusal.mjs'
import { isPrompt, lastTurnOf, promptsFrom } from '../conversation/history.mjs'
import { inboxOf, releaseWakeUps, requeuePromptsSince, resumeQueue } from './inbox.mjs'
import { requireNo } from './plan.mjs'
import { promptOf, replyFor } from './view.mjs'

/**
 * The asking session as it was when a request came, with the ids of the messages then in its inbox.
 * @typedef {{ place: Place, logLength: number, queuedBefore: Set<string> }} Arrival
 */

const stale = () => refusal('PREVIEW_STALE', 'The session has changed since that preview. Preview again.')

/** @param {Planned} planned */
const rowsOf = ({ preview }) => [preview?.files, preview?.unlisted]

/** @param {SessionRecord} record */
const rewindIn = ({ pending }) => `${pending?.id} ${pending?.restores.length}`

/** @param {Needs<'events' | 'sessions' | 'keepers' | 'planner' | 'dryRuns' | 'stopper' | 'applier'>} parts */
export function createPerformer({ events, sessions, keepers, planner, dryRuns, stopper, applier }) {
  /** @type {Set<{ sessionId: string, action: Action }>} */
  const accepted = new Set()

  /** @type {(action: Action, asked: Request, keeper: Place, record: SessionRecord, arrival: Arrival) => Promise<RewindReply>} */
  async function perform(action, asked, keeper, record, { place, logLength, queuedBefore }) {
    const dryRun =
      asked.token === undefined ? undefined : await dryRuns.find(keeper, action, asked, place.sessionId)
    const request = { ...(dryRun?.request ?? asked), stopOthers: asked.stopOthers }
    request.stopOlder ||= asked.stopOlder
    if (dryRun && promptsFrom(keeper.session, dryRun.lastTurn + 1).length > 0) throw stale()
    if (dryRun && dryRun.rewind !== rewindIn(record)) throw stale()
    const seen = dryRun?.planned
    let planned = seen ?? (await planner.plan(keeper, record, action, request))
    await stopper.requireFilesFree(keeper, planned, request)
    const { stopFrom } = planned.plan
    const forkId = record.pending?.fork
    const fork = forkId ? await sessions.resolve(forkId).catch(() => undefined) : undefined
    const surveyed = stopper.survey(keeper, planned, request)

    const apply = async () => {
      if (asked.token) dryRuns.spend(keeper, asked.token)
      if (stopFrom !== undefined) {
        requeuePromptsSince(place, logLength)
        await stopper.stopWork(keeper, stopFrom, surveyed)
        // What was stopped may have changed more files since the plan was made.
        if (surveyed.busy || dryRun?.busy || planned.logLength !== keeper.session.seq) {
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
    return { ...replyFor(keeper, planned, surveyed.stopped), sessionId: shown.sessionId, checkpoint, prompt }
  }

  /** @type {(action: Action, request: Request, keeper: Place, record: SessionRecord, caller: Caller) => Promise<RewindReply>} */
  async function preview(action, request, keeper, record, { place: { sessionId }, signal }) {
    const dryRun = { sessionId, request, lastTurn: lastTurnOf(keeper.session), rewind: rewindIn(record) }
    /** @param {Planned} planned */
    const noteFor = (planned) => ({ ...dryRun, planned, busy: stopper.survey(keeper, planned, request).busy })
    const planned = await planner.plan(keeper, record, action, request, { noteFor, signal })
    const { busy, stopped, older } = stopper.survey(keeper, planned, request)
    return {
      ...replyFor(keeper, planned, stopped),
      sessionId,
      ...(busy && { stops: true }),
      ...(older.length > 0 && { olderSubagents: older }),
      token: planned.preview?.token ?? dryRuns.withoutFiles(action, dryRun),
    }
  }

  /**
   * `carried` are queued prompts to treat as sent after it.
   * @type {(action: Action) => (request: Request, caller: Caller, carried?: Dsh[]) => Promise<RewindReply>}
   */
  function run(action) {
    return async (request, caller, carried = []) => {
      const { place } = caller
      const { agent, session, sessionId } = place
      if (sessionId !== (caller.sessionId ?? sessionId))
        throw refusal('BAD_REQUEST', `That is a subagent. Rewind its session, ${sessionId}.`)
      if (request.dryRun)
        return keepers.withKeeper(place, (keeper, record) => preview(action, request, keeper, record, caller))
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
    }
  }

  return {
    operations: { rewind: run('rewind'), redo: run('redo'), branch: run('branch'), reopen: run('reopen') },
    /** @param {string} sessionId */
    workingOn: (sessionId) => [...accepted].find((entry) => entry.sessionId === sessionId)?.action,
  }
}
