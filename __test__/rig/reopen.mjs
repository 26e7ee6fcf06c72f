// DSH checks a log more strictly on loading than on appending, so a session that works may yet never open again.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { isLong } from './size.mjs'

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

/** Gives every log in this DSH's home to DSH's strict loader, which takes no restart. */
export async function assertAllLoad(dsh) {
  const loaded = await dsh.inHost(async (ctx) => {
    const { sessionFormatCatalog: catalog } = await ctx
      .get('loader')
      .import('@deepseek-ai/dsh-session-format-catalog')
    const sessions = await ctx.get('sessionQuery').listSessions()
    for (const { header } of sessions) {
      const { events, inheritedEventCount } = await ctx.get('sessionQuery').readSession(header.id)
      const stored = catalog.encodeCurrentHeader({ delegationDepth: 0, ...header }, inheritedEventCount)
      const log = catalog.createRestore(stored, { validation: 'current', recovery: 'strict' })
      for (const event of events) log.decodeRow(catalog.encodeCurrentEvent(event))
      log.finish()
    }
    return sessions.length
  })
  assert.ok(loaded > 0)
}

/** Adds a file's last test, of all the sessions in `shared.dsh`. Without `restarts` the loader alone judges them. */
export function testReopening(shared, { restarts = isLong } = {}) {
  if (!restarts) return test("DSH's loader accepts every session above", () => assertAllLoad(shared.dsh))
  test('every session above reopens after a restart', async () => {
    await shared.browser?.close()
    await shared.dsh.restart()
    await assertAllContinue(shared.dsh)
  })
}
