/** @import { Dsh, Host, PreviewRequest, Scope } from '../types.js' */
import { refusal } from '../errors.mjs'

const LISTED_FILES = 100

/** @typedef {{ args: Dsh, exec: Dsh, own: Scope, scope: Scope }} ToolCall */

/**
 * @param {Host} host
 * @param {ToolCall} call
 * @returns {Promise<PreviewRequest>}
 */
async function requestOf(host, { args: { turn, commit }, scope }) {
  if ((turn === undefined) === (commit === undefined))
    throw refusal('BAD_REQUEST', 'give exactly one of turn and commit')
  if (commit === undefined) {
    if (turn < 1) throw refusal('BAD_REQUEST', `turn must be 1 or more, not ${turn}`)
    return host.rewinds.filesBefore(scope, turn)
  }
  // A checkpoint's own id stands for the moment before it.
  return /^[0-9a-f]{8}$/.test(commit) ? { undo: [commit], exact: true } : { to: commit }
}

/**
 * An exact restore reverts a person's own edits, and `force` passes their read-only choice, so both are theirs to allow.
 * @param {Host} host
 * @param {ToolCall} call
 * @param {number} fileCount
 */
async function requireApproval(host, { args: { commit, force }, exec, own }, fileCount) {
  if (commit === undefined && !force) return
  const approval = host.ctx.get('approval')
  // A subagent that may not ask must not get further than the session above it would.
  const asks =
    approval &&
    [own.session, exec.agent.session].some((session) => approval.effectivePolicy(session) !== 'never')
  if (!asks) {
    if (force)
      throw refusal(
        'BAD_REQUEST',
        "force needs a person's approval, and this session does not ask for approvals",
      )
    return
  }
  const reason = [
    `Restore ${fileCount} file(s)`,
    commit !== undefined && ` exactly to ${commit}, reverting edits made by hand too`,
    force && ', even if the session is read-only',
  ]
  const outcome = await approval.request({
    agent: exec.agent,
    toolName: exec.name,
    callId: exec.callId,
    reason: `${reason.filter(Boolean).join('')}.`,
    signal: exec.signal,
  })
  if (outcome !== 'allowed-once') throw refusal('NOT_APPROVED', `the restore was not approved (${outcome})`)
}

/**
 * The `rewind_restore` tool.
 * @param {Host} host
 * @param {ToolCall} call
 */
export async function restoreForModel(host, call) {
  const { args, exec, own, scope } = call
  if (!args.dryRun && !args.force)
    for (const each of [own, scope, { ...own, session: exec.agent.session }])
      host.guards.requireWritable(each)
  const { token, files, warnings } = await host.files.preview(scope, await requestOf(host, call))
  const plan = {
    fileCount: files.length,
    files: files
      .toSorted((one, other) => Number(one.state === 'clean') - Number(other.state === 'clean'))
      .slice(0, LISTED_FILES)
      .map(({ path, oldPath, state, status, reason }) => ({ path, oldPath, state, undoes: status, reason })),
    warnings,
  }
  if (args.dryRun) return { dryRun: true, ...plan }

  await requireApproval(host, call, files.length)
  exec.signal.throwIfAborted()
  const restored = await host.files.restore(scope, token, {
    force: args.force,
    except: (agent) => agent === exec.agent,
    data: { rewind: { op: 'tool', turn: args.turn } },
  })
  // The caller learns of it from this result.
  if (scope.sessionId !== exec.agent.session.id) await host.rewinds.filesRestored(scope, restored)
  return { checkpoint: restored.checkpoint, ...plan, note: 'Read restored files again before you edit them.' }
}
