import assert from 'node:assert/strict'
import path from 'node:path'
import { test } from 'node:test'
import { pause, startDsh, tempDir } from '../rig/index.mjs'
import {
  checkpointOf,
  countTo,
  ok,
  refused,
  say,
  setSandboxMode,
  sharedDsh,
  text,
  undoTurn,
  withSettings,
} from './support.mjs'

const dataDir = tempDir()
const shared = sharedDsh(() => ({ config: { dataDir } }))

const previewOf = async (session, turn) =>
  ok(session, 'preview', { id: (await checkpointOf(session, turn)).id })

/** Leaves the session in the middle of a turn. */
async function keepBusy(session) {
  const thinking = pause()
  await session.send('Think', [thinking])
  await thinking.reached
  return thinking
}

test('a read-only session may preview, but not restore', async (t) => {
  const session = await shared.session()
  await countTo(session, 1)
  await setSandboxMode(session, 'read-only')
  const { token } = await previewOf(session, 1)
  await refused(session, 'undo', { token }, 'READ_ONLY_SESSION')
  await refused(session, 'rewind', { turn: 1 }, 'READ_ONLY_SESSION')
  await refused(session, 'recover', {}, 'READ_ONLY_SESSION')
  assert.match((await session.command(`/time_machine undo ${token}`)).text, /^READ_ONLY_SESSION/)
  assert.match(await say(session, 'status'), /read-only/)
  assert.equal(text(session, 'a'), '1\n')

  await withSettings(t, shared.dsh, { respectSandboxPolicy: false }, { respectSandboxPolicy: true })
  await ok(session, 'undo', { token })
  assert.equal(text(session, 'a'), '0\n')
})

for (const [where, folder] of [
  ['the same folder', '.'],
  ['a folder inside', 'sub'],
]) {
  test(`an agent at work in ${where} blocks a restore until it is stopped`, async () => {
    const session = await shared.session({ a: '0\n', 'sub/b': '' })
    await countTo(session, 1)
    const other = await shared.session({}, { cwd: path.join(session.cwd, folder) })
    await keepBusy(other)

    const { token } = await previewOf(session, 1)
    const { agents, message } = await refused(session, 'undo', { token }, 'SESSION_RUNNING')
    assert.deepEqual(
      agents.map(({ sessionId, stoppable }) => [sessionId, stoppable]),
      [[other.id, true]],
    )
    assert.ok(message.includes(other.id))
    assert.equal(text(session, 'a'), '1\n')

    await ok(session, 'stop', { target: other.id })
    await ok(session, 'undo', { token })
    assert.equal(text(session, 'a'), '0\n')
    assert.equal((await checkpointOf(other, 1)).outcome, 'aborted')
  })
}

test('an agent in another folder neither blocks a restore nor can be stopped from here', async () => {
  const session = await shared.session()
  await countTo(session, 1)
  const other = await shared.session()
  const thinking = await keepBusy(other)
  await undoTurn(session, 1)
  await refused(session, 'stop', { target: other.id }, 'NO_SESSION')
  thinking.release('Done.')
  await other.idle()
  assert.equal((await checkpointOf(other, 1)).outcome, 'completed')
})

test("the session's own turn blocks an undo, and the deletion of its store", async () => {
  const session = await shared.session()
  await countTo(session, 1)
  await keepBusy(session)
  const { token } = await previewOf(session, 1)
  await refused(session, 'undo', { token }, 'SESSION_RUNNING')
  const { key } = (await ok(session, 'stores')).stores.find(({ root }) => root === session.cwd)
  await refused(session, 'delete-store', { key }, 'SESSION_RUNNING')
  await ok(session, 'stop', { target: session.id })
  await ok(session, 'undo', { token })
  assert.equal(text(session, 'a'), '0\n')
})

test('an agent of another DSH process blocks a restore for as long as that process lives', async (t) => {
  const session = await shared.session()
  await countTo(session, 1)
  const second = await startDsh(t, { config: { dataDir } })
  const other = await second.createSession({ cwd: session.cwd })
  await keepBusy(other)
  await checkpointOf(other, 1)

  const { token } = await previewOf(session, 1)
  const { agents } = await refused(session, 'undo', { token }, 'SESSION_RUNNING')
  assert.deepEqual(agents, [{ sessionId: other.id, stoppable: false }])
  await second.stop('SIGKILL')
  await ok(session, 'undo', { token })
  assert.equal(text(session, 'a'), '0\n')
})

test('a token works once, only in its own session, and only for its own operation', async () => {
  const session = await shared.session()
  const other = await shared.session({}, { cwd: session.cwd })
  await countTo(session, 1)
  const { token } = await previewOf(session, 1)
  await refused(other, 'undo', { token }, 'PREVIEW_EXPIRED')
  await refused(other, 'preview-diff', { token, paths: ['a'] }, 'PREVIEW_EXPIRED')
  await refused(other, 'preview', { id: (await checkpointOf(session, 1)).id }, 'NO_POINT')
  const ofRewind = await ok(session, 'rewind', { turn: 1, dryRun: true })
  await refused(session, 'undo', { token: ofRewind.token }, 'PREVIEW_EXPIRED')
  assert.equal(text(session, 'a'), '1\n')
  await ok(session, 'undo', { token })
  await refused(session, 'undo', { token }, 'PREVIEW_EXPIRED')
})

shared.reopenAll()
