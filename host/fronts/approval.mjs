/** @import { Caller, Dsh, Place } from '../types.js' */
import { refusal } from '../../words/refusal.mjs'

/** @typedef {{ args: Dsh, exec: Dsh, own: Place, place: Place, caller: Caller }} ToolCall */

/**
 * An exact restore reverts a person's own edits, and `force` passes their read-only choice, so both are theirs to allow.
 * @param {Dsh} approval DSH's service, if the profile has one
 * @param {ToolCall} call
 * @param {number} fileCount
 */
export async function requireApproval(approval, { args: { commit, force }, exec, own }, fileCount) {
  if (commit === undefined && !force) return
  // A subagent that may not ask must not get further than the session above it would.
  const asks =
    approval &&
    [own.session, exec.agent.session].some((session) => approval.effectivePolicy(session) !== 'never')
  if (!asks && !force) return
  if (!asks)
    throw refusal(
      'BAD_REQUEST',
      "force needs a person's approval, and this session does not ask for approvals",
    )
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
