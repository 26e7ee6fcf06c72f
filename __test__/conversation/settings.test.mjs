import assert from 'node:assert/strict'
import { test } from 'node:test'
import { bash, pause, writeFiles } from '../rig/index.mjs'
import {
  disk,
  follow,
  hears,
  isArchived,
  notices,
  ok,
  refused,
  sharedDsh,
  threeTurns,
  view,
} from './scenes.mjs'

const shared = sharedDsh()
const { reopens } = shared

function settings({ restoreFiles = 'now', mode = 'in-place', enabled = true, ...more }) {
  const patch = { restoreFiles, conversation: { mode, enabled }, ...more }
  return shared.dsh.inHost(
    async (ctx, patch) => void (await ctx.get('settings').update('turnback', patch)),
    patch,
  )
}

test('on-send restores before the first tool of the next turn, which does not own the restore', async (t) => {
  await settings({ restoreFiles: 'on-send' })
  const session = await threeTurns(shared.dsh)
  assert.equal((await ok(session, 'rewind', { turn: 2 })).onSend, true)
  assert.deepEqual([disk(session).a, (await view(session)).pending.files], ['3', 'on-send'])
  await hears(session, 'FOUR', ['ONE'], [bash('cp a seen')])
  assert.deepEqual(disk(session), { a: '1', seen: '1' })
  await ok(session, 'rewind', { turn: 4, mode: 'files' })
  assert.deepEqual(disk(session), { a: '1' })
  reopens(t, session, ['ONE', 'FOUR'])
})

test('on-send keeps and reports a conflict, and cuts regardless', async (t) => {
  await settings({ restoreFiles: 'on-send' })
  const session = await threeTurns(shared.dsh, { TWO: [bash('touch b')] })
  writeFiles(session.cwd, { a: 'mine at first' })
  await ok(session, 'rewind', { turn: 2 })
  writeFiles(session.cwd, { a: 'mine' })
  assert.match(notices(await hears(session, 'FOUR', ['ONE']))[0], /"a"/)
  assert.deepEqual(disk(session), { a: 'mine' })
  const { alert } = await view(session)
  assert.deepEqual([alert.code, alert.paths], ['FILES_KEPT', ['a']])
  reopens(t, session, ['ONE', 'FOUR'])
})

test('on-send leaves the files while another agent works in the folder, and says so', async (t) => {
  await settings({ restoreFiles: 'on-send' })
  const session = await threeTurns(shared.dsh)
  await ok(session, 'rewind', { turn: 2 })
  const other = await shared.dsh.createSession({ cwd: session.cwd })
  const working = pause()
  await other.send('OTHER', [working])
  await working.reached
  assert.match(notices(await hears(session, 'FOUR', ['ONE']))[0], /"a"/)
  assert.deepEqual([disk(session).a, (await view(session)).alert.code], ['3', 'FILES_NOT_RESTORED'])
  await other.cancel()
  reopens(t, session, ['ONE', 'FOUR'])
})

test('on-send: redo touches no file, and /compact restores', async (t) => {
  await settings({ restoreFiles: 'on-send' })
  const session = await threeTurns(shared.dsh, { ONE: ['Long. '.repeat(500)] })
  await ok(session, 'rewind', { turn: 1 })
  assert.deepEqual((await ok(session, 'redo')).files, [])
  await ok(session, 'rewind', { turn: 2 })
  assert.equal(disk(session).a, '3')
  await session.command('/compact')
  assert.equal(disk(session).a, '1')
  reopens(t, session, [])
})

test('on-send works in a fork', async (t) => {
  await settings({ restoreFiles: 'on-send', mode: 'fork' })
  const fork = await follow(await threeTurns(shared.dsh), 'rewind', { turn: 2 })
  assert.equal(disk(fork).a, '3')
  await hears(fork, 'FOUR', ['ONE'], [bash('cp a seen')])
  assert.deepEqual(disk(fork), { a: '1', seen: '1' })
  await ok(fork, 'rewind', { turn: 1, mode: 'files' })
  assert.deepEqual(disk(fork), { a: '0' })
  reopens(t, fork, ['ONE', 'FOUR'])
})

test('by setting a rewind forks, to the first prompt too, and replays no queued prompt', async (t) => {
  await settings({ mode: 'fork' })
  const session = await shared.dsh.createSession()
  const working = pause()
  await session.send('ONE', [bash('printf 1 >a'), working])
  await working.reached
  await session.send('TWO', [bash('printf 2 >a')])
  working.release('Done.')
  await session.idle()
  const second = await follow(session, 'rewind', { turn: 2 })
  await hears(second, 'THREE', ['ONE'])
  assert.deepEqual([disk(second).a, await isArchived(session)], ['1', true])
  const first = await follow(second, 'rewind', { turn: 1 })
  assert.deepEqual(disk(first), {})
  reopens(t, first, [])
})

test('with conversation.enabled off, only files are rewound', async () => {
  await settings({ enabled: false })
  const session = await threeTurns(shared.dsh)
  assert.equal((await view(session)).method, 'unavailable')
  await refused(session, 'rewind', { turn: 2 }, 'CONVERSATION_UNAVAILABLE')
  await refused(session, 'branch', { turn: 2 }, 'CONVERSATION_UNAVAILABLE')
  assert.equal(disk(session).a, '3')
  await ok(session, 'rewind', { turn: 2, mode: 'files' })
  assert.equal(disk(session).a, '1')
})

test('turns that could not be protected still have their chat rewound', async (t) => {
  await settings({ maxFiles: 1 })
  const session = await shared.dsh.createSession({ files: { b: '', c: '' } })
  await session.prompt('ONE', [bash('printf 1 >a')])
  await session.prompt('TWO', [bash('printf 2 >a')])
  await refused(session, 'rewind', { turn: 2 }, 'NO_POINT')
  assert.equal((await view(session)).pending, undefined)
  await ok(session, 'rewind', { turn: 2, mode: 'chat' })
  reopens(t, session, ['ONE'])
})

shared.loadAndContinue()
