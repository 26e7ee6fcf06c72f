/** @import { Dsh, Needs } from '../types.js' */
/** @import { Call } from './types.js' */
import { kindOfTool, PAUSING_TOOLS, processesOf } from './tool-kinds.mjs'

/** By these a file tool announces each write. */
const ANNOUNCEMENTS = ['fs/write-intent', 'fs/edit-intent', 'fs/delete-intent']

/** @param {Dsh} exec */
function summaryOf(exec) {
  const { command, file_path, path, description } = Object(exec.arguments)
  return [file_path, path, command, description].find((value) => typeof value === 'string')
}

/**
 * Opens a span around each tool call that may write. `tools/execute` comes after a policy's approval, so that wait is
 * outside the span; an approval that the tool itself asks for pauses it.
 * @param {Needs<'ctx' | 'errors'>} parts
 * @param {import('./recorder.mjs').Recorder} recorder
 * @param {import('./work.mjs').Work} work
 */
export function watchCalls({ ctx, errors }, recorder, work) {
  const running = work.calls

  /** Our part of a hook, which must never fail the tool. @type {<T>(step: () => T) => Promise<Awaited<T> | undefined>} */
  const safely = (step) => errors.attempt('snapshot', step)

  /**
   * @param {Call} call
   * @param {string[]} [paths]
   */
  function open(call, paths) {
    const { exec, turn } = call
    if (call.span) return recorder.delay(turn, paths ? call.span.claim(paths) : call.span.opened, exec.signal)
    /** @type {'shell' | 'file'} */
    const kind = call.kind === 'shell' ? 'shell' : 'file'
    const processes = processesOf(exec.name, exec.agent.session.id)
    const described = { id: exec.callId, tool: exec.name, kind, summary: summaryOf(exec), paths, processes }
    call.span = recorder.open(turn, described)
    return recorder.delay(turn, call.span.opened, exec.signal)
  }

  /** @param {Call} call */
  async function close(call) {
    const closing = call.span?.close()
    call.span = undefined
    if (closing) await recorder.linger(call.turn, closing, call.exec.signal)
  }

  /** @type {(agent: Dsh, callId: string) => Call | undefined} */
  const find = (agent, callId) =>
    [...running].find(({ exec }) => exec.agent === agent && exec.callId === callId)

  /**
   * Runs `next` while `call`, and the `run_code` call around it if there is one, own nothing.
   * @param {Call | undefined} call
   * @param {() => Promise<unknown>} next
   */
  async function pausing(call, next) {
    const outer = call && find(call.exec.agent, call.exec.rootCallId)
    const paused = [...new Set([call, outer])]
      .filter((each) => each !== undefined)
      .filter(({ kind }) => kind === 'shell')
    for (const each of paused) each.pauses += 1
    await safely(() => Promise.all(paused.map(close)))
    try {
      return await next()
    } finally {
      const resumed = paused.filter((each) => --each.pauses === 0 && running.has(each))
      await safely(() => Promise.all(resumed.map((each) => open(each))))
    }
  }

  /** DSH does this next, and meets any failure again. It may as well run beside the snapshot. @param {Dsh} session */
  const syncLog = async (session) => ctx.get('sessions').flush(session)

  /** @param {Dsh} exec */
  async function enter(exec) {
    const turn = exec.agent && work.turnOf(exec.agent.session)
    if (!turn) return undefined
    /** @type {Call} */
    const call = { exec, turn, kind: kindOfTool(exec.name), pauses: 0 }
    running.add(call)
    if (call.kind !== 'shell') return call
    const opened = open(call)
    if (!exec.parent) syncLog(exec.agent.session).catch(() => {})
    await opened
    return call
  }

  /** @param {Call} call */
  function leave(call) {
    running.delete(call)
    // First, so that a job which outlives the call is watched without a gap.
    work.watchJobsOf(call.exec.agent.session.id)
    return close(call)
  }

  /** @typedef {() => Promise<unknown>} Next */

  /** @type {(exec: Dsh, next: Next) => Promise<unknown>} */
  async function aroundTool(exec, next) {
    const call = await safely(() => enter(exec))
    try {
      return await (PAUSING_TOOLS.has(exec.name) ? pausing(call, next) : next())
    } finally {
      if (call) await safely(() => leave(call))
    }
  }

  /** @type {(request: Dsh, next: Next) => Promise<unknown>} */
  const aroundApproval = ({ agent, callId }, next) => pausing(find(agent, callId), next)

  /** @type {(target: Dsh, actor: Dsh, next: Next) => Promise<unknown>} */
  async function beforeWrite(target, actor, next) {
    const call = actor && find(actor.agent, actor.callId)
    if (call) await safely(() => open(call, [ctx.get('fs').processPath(target)]))
    return next()
  }

  // Outermost, so that our wait does not use up the tool's own time limit.
  ctx.on('tools/execute', aroundTool, { prepend: true })
  ctx.on('approval/request', aroundApproval, { prepend: true })
  // DSH's own listener ends these chains, so ours has to come first.
  for (const event of ANNOUNCEMENTS) ctx.on(event, beforeWrite, { prepend: true })
}
