/** @import { Caller, Dsh, Place } from '../types.js' */
import { refusal } from '../../words/refusal.mjs'

/** @typedef {{ args: Dsh, exec: Dsh, own: Place, caller: Caller }} ToolCall */

/**
 * An exact restore reverts a person's own edits, and `force` passes their read-only choice, so both are theirs to allow.
 * @param {Dsh} approval DSH's service, if the profile has one
 * @param {ToolCall} call
 * @param {number} fileCount
 */
export async function requireApproval(approval, { args: { commit, force }, exec, own }, fileCount) {
  if (commit === undefined && !force) return
  // A subagent that may not ask must not get further than the session above it would.
  const sessions = [own.session, exec.agent.session]
  if (!approval || sessions.every((session) => approval.effectivePolicy(session) === 'never')) {
    if (!force) return
    throw refusal(
      'BAD_REQUEST',
      "force needs a person's approval, and this session does not ask for approvals",
    )
  }
  const exactly = commit === undefined ? '' : ` exactly to ${commit}, reverting edits made by hand too`
  const reason = `Restore ${fileCount} file(s)${exactly}${force ? ', even if the session is read-only' : ''}.`
  const { agent, name: toolName, callId, signal } = exec
  const outcome = await approval.request({ agent, toolName, callId, reason, signal })
  if (outcome !== 'allowed-once') throw refusal('NOT_APPROVED', `the restore was not approved (${outcome})`)
}
