// DSH checks a log more strictly on loading than on appending, so only a restart shows that a session is sound.
import assert from 'node:assert/strict'

export async function assertContinues(session) {
  const request = await session.prompt('Still there?')
  assert.ok(request?.texts.includes('Still there?'), `${session.id} lost its prompt`)
  assert.equal(
    (await session.events()).findLast(({ type }) => type === 'turn/end').data.reason.kind,
    'completed',
  )
}

/** Sends a prompt to each top-level session in this DSH's home, forks and archived ones included. */
export async function assertAllContinue(dsh, except = []) {
  const sessions = await dsh.inHost((ctx) => ctx.get('sessionQuery').listSessions())
  assert.ok(sessions.length > 0)
  for (const { header } of sessions) {
    if (header.origin === 'subagent' || except.includes(header.id)) continue
    await dsh.inHost((ctx, id) => ctx.get('workspaceRegistry').unarchiveSession(id), header.id)
    await assertContinues(dsh.session(header.id, header.cwd))
  }
}
