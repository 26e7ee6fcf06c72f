import assert from 'node:assert/strict'
import { test } from 'node:test'
import { bash, edit, read, write, writeFiles } from '../rig/index.mjs'
import { isLong, longTest } from '../rig/size.mjs'
import {
  disk,
  heard,
  hears,
  notices,
  ok,
  refused,
  requestsOf,
  sharedDsh,
  threeTurns,
  view,
} from './scenes.mjs'

const shared = sharedDsh()
const { reopens } = shared

test('files and chat go back, and a file made by hand stays', async (t) => {
  const session = await threeTurns(shared.dsh)
  writeFiles(session.cwd, { mine: 'mine' })
  const reply = await ok(session, 'rewind', { turn: 2 })
  assert.equal(reply.sessionId, session.id)
  assert.deepEqual(
    reply.files.map(({ path, state }) => [path, state]),
    [['a', 'clean']],
  )
  assert.equal(reply.prompt.text, 'TWO')
  assert.deepEqual(disk(session), { a: '1', mine: 'mine' })
  assert.deepEqual((await ok(session, 'timeline')).checkpoints[0].data.rewind, { op: 'rewind', turn: 2 })
  const { pending } = await view(session)
  assert.deepEqual(
    pending.turns.map(({ prompt }) => prompt),
    ['TWO', 'THREE'],
  )
  assert.deepEqual([pending.hidden.fromTurn, pending.hidden.toTurn, pending.files], [2, 3, 'restored'])
  reopens(t, session, ['ONE'])
})

test('the next prompt commits the rewind', async (t) => {
  const session = await threeTurns(shared.dsh)
  await ok(session, 'rewind', { turn: 2 })
  assert.deepEqual(notices(await hears(session, 'FOUR', ['ONE'])), [])
  const { pending, cuts } = await view(session)
  assert.equal(pending, undefined)
  assert.deepEqual(
    cuts.map(({ fromTurn, toTurn, prompts }) => [fromTurn, toTurn, prompts]),
    [[2, 3, 2]],
  )
  assert.deepEqual((await session.projections()).values.turnback.cuts, cuts)
  await refused(session, 'redo', {}, 'NO_POINT')
  assert.equal((await refused(session, 'rewind', { turn: 3 }, 'NO_POINT')).turn, 3)
  reopens(t, session, ['ONE', 'FOUR'])
})

test('a rewind to the first prompt keeps the project instructions', async (t) => {
  const session = await shared.dsh.createSession({ files: { 'AGENTS.md': 'Mind the gap.' } })
  await session.prompt('ONE', [])
  await ok(session, 'rewind', { turn: 1, mode: 'chat' })
  const request = await hears(session, 'TWO', [])
  assert.ok(request.texts.some((text) => text.includes('Mind the gap.')))
  reopens(t, session, ['TWO'])
})

test('rewinds follow one another, and a later one takes in an earlier', async (t) => {
  const session = await threeTurns(shared.dsh)
  await ok(session, 'rewind', { turn: 3 })
  await hears(session, 'FOUR', ['ONE', 'TWO'], [bash('printf 4 >a')])
  await ok(session, 'rewind', { turn: 4 })
  assert.equal(disk(session).a, '2')
  await hears(session, 'FIVE', ['ONE', 'TWO'], [bash('printf 5 >a')])
  await ok(session, 'rewind', { turn: 2 })
  assert.equal(disk(session).a, '1')
  await hears(session, 'SIX', ['ONE'])
  reopens(t, session, ['ONE', 'SIX'])
})

test('redo takes the rewind back', async (t) => {
  const session = await threeTurns(shared.dsh)
  await ok(session, 'rewind', { turn: 1 })
  assert.equal(disk(session).a, '0')
  await ok(session, 'redo')
  assert.equal(disk(session).a, '3')
  assert.deepEqual(notices(await hears(session, 'FOUR', ['ONE', 'TWO', 'THREE'])), [])
  reopens(t, session, ['ONE', 'TWO', 'THREE', 'FOUR'])
})

test('a pending rewind moves both ways', async (t) => {
  const session = await threeTurns(shared.dsh)
  for (const [route, body, a] of [
    ['rewind', { turn: 3 }, '2'],
    ['rewind', { turn: 1 }, '0'],
    ['rewind', { turn: 1, after: true }, '1'],
    ['redo', { turn: 3 }, '3'],
    ['rewind', { turn: 1 }, '0'],
    ['redo', { turn: 2 }, '2'],
  ]) {
    await ok(session, route, body)
    assert.equal(disk(session).a, a, `${route} ${JSON.stringify(body)}`)
  }
  await hears(session, 'FOUR', ['ONE', 'TWO'])
  reopens(t, session, ['ONE', 'TWO', 'FOUR'])
})

test('/compact commits the rewind before it summarises', async (t) => {
  const session = await threeTurns(shared.dsh, { ONE: ['Long. '.repeat(500)] })
  await ok(session, 'rewind', { turn: 2 })
  assert.equal((await session.command('/compact')).kind, 'success')
  assert.deepEqual(heard(requestsOf(session).findLast(({ purpose }) => purpose === 'compaction')), ['ONE'])
  assert.equal((await view(session)).pending, undefined)
  reopens(t, session, [])
})

test('a turn after a summary is still cut in place', async (t) => {
  const session = await threeTurns(shared.dsh, { ONE: ['Long. '.repeat(500)] })
  await session.command('/compact')
  await session.prompt('FOUR', [bash('printf 4 >a')])
  assert.equal((await ok(session, 'rewind', { turn: 4 })).sessionId, session.id)
  assert.equal(disk(session).a, '3')
  const request = await hears(session, 'FIVE', [])
  assert.ok(request.texts.some((text) => text.includes('Scripted summary.')))
  reopens(t, session, ['FIVE'])
})

test('files only: the model hears every turn, and once that the file was restored', async (t) => {
  const session = await threeTurns(shared.dsh)
  await ok(session, 'rewind', { turn: 2, mode: 'files' })
  assert.equal(disk(session).a, '1')
  assert.equal(requestsOf(session).length, 6, 'the notice starts no turn')
  assert.match(notices(await hears(session, 'FOUR', ['ONE', 'TWO', 'THREE']))[0], /restored.*"a"/)
  assert.equal(notices(await session.prompt('FIVE', [])).length, 1)
  await ok(session, 'rewind', { turn: 4, mode: 'chat' })
  assert.match(notices(await hears(session, 'SIX', ['ONE', 'TWO', 'THREE']))[0], /restored.*"a"/)
  reopens(t, session, ['ONE', 'TWO', 'THREE', 'SIX'])
})

test('redo takes rewinds of files alone back', async () => {
  const session = await threeTurns(shared.dsh)
  await ok(session, 'rewind', { turn: 3, mode: 'files' })
  await ok(session, 'rewind', { turn: 1, mode: 'files' })
  await ok(session, 'redo')
  assert.equal(disk(session).a, '3')
  await refused(session, 'redo', {}, 'NO_POINT')
})

test('chat only: the files stay, and the model is told which are ahead of it', async (t) => {
  const session = await threeTurns(shared.dsh, { TWO: [write('odd "name"\n].txt', 'x')] })
  assert.deepEqual((await ok(session, 'rewind', { turn: 2, mode: 'chat' })).files, [])
  assert.equal(disk(session).a, '3')
  const [notice] = notices(await hears(session, 'FOUR', ['ONE']))
  assert.ok(notice.includes('"a"') && notice.includes(String.raw`"odd \"name\"\n].txt"`), notice)
  reopens(t, session, ['ONE', 'FOUR'])
})

test('a conflict leaves files and chat alone until it is resolved', async (t) => {
  const session = await threeTurns(shared.dsh, { TWO: [write('b', 'new')] })
  writeFiles(session.cwd, { a: 'mine' })
  assert.equal((await refused(session, 'rewind', { turn: 2 }, 'CONFLICT')).path, 'a')
  assert.deepEqual(disk(session), { a: 'mine', b: 'new' })
  assert.equal((await view(session)).pending, undefined)
  await ok(session, 'rewind', { turn: 2, resolve: { a: 'overwrite' } })
  assert.deepEqual(disk(session), { a: '1' })
  await ok(session, 'redo')
  assert.deepEqual(disk(session), { a: 'mine', b: 'new' })
  await ok(session, 'rewind', { turn: 2, resolve: { a: 'keep' } })
  assert.deepEqual(disk(session), { a: 'mine' })
  assert.match(notices(await hears(session, 'FOUR', ['ONE']))[0], /"a"/)
  reopens(t, session, ['ONE', 'FOUR'])
})

test('paths limits the files, and exact also removes what was made by hand', async () => {
  const session = await threeTurns(shared.dsh, { TWO: [write('b', 'new')] })
  writeFiles(session.cwd, { mine: 'mine' })
  await ok(session, 'rewind', { turn: 2, paths: [] })
  assert.deepEqual(disk(session), { a: '3', b: 'new', mine: 'mine' })
  await ok(session, 'rewind', { turn: 2, paths: ['b'] })
  assert.deepEqual(disk(session), { a: '3', mine: 'mine' })
  await ok(session, 'rewind', { turn: 2, exact: true })
  assert.deepEqual(disk(session), { a: '1' })
  await ok(session, 'redo')
  assert.deepEqual(disk(session), { a: '3', b: 'new', mine: 'mine' })
})

test('a dry run changes nothing, and its token works once, in its own session', async (t) => {
  const [session, other] = [await threeTurns(shared.dsh), await threeTurns(shared.dsh)]
  const { token, files, prompts } = await ok(session, 'rewind', { turn: 2, dryRun: true })
  assert.deepEqual([files.map(({ path }) => path), prompts], [['a'], 2])
  assert.equal(disk(session).a, '3')
  assert.equal((await view(session)).pending, undefined)
  await refused(other, 'rewind', { turn: 2, token }, 'PREVIEW_EXPIRED')
  await refused(session, 'rewind', { turn: 1, token }, 'BAD_REQUEST')
  await ok(session, 'rewind', { turn: 2, token })
  assert.deepEqual([disk(session).a, disk(other).a], ['1', '3'])
  await refused(session, 'rewind', { turn: 2, token }, 'PREVIEW_EXPIRED')
  reopens(t, session, ['ONE'])
})

test('a token is stale after an edit, or another prompt', async () => {
  const session = await threeTurns(shared.dsh)
  const chat = await ok(session, 'rewind', { turn: 2, mode: 'chat', dryRun: true })
  await session.prompt('FOUR', [])
  await refused(session, 'rewind', { turn: 2, token: chat.token }, 'PREVIEW_STALE')
  const { token } = await ok(session, 'rewind', { turn: 2, dryRun: true })
  writeFiles(session.cwd, { a: 'mine' })
  await refused(session, 'rewind', { turn: 2, token }, 'PREVIEW_STALE')
  assert.deepEqual([disk(session).a, (await view(session)).pending], ['mine', undefined])
})

test('a token overwrites only what its preview saw, even if the log has grown since', async () => {
  const session = await threeTurns(shared.dsh)
  writeFiles(session.cwd, { a: 'mine' })
  const request = { turn: 2, resolve: { a: 'overwrite' }, dryRun: true }
  const { token } = await ok(session, 'rewind', request)
  writeFiles(session.cwd, { a: 'newer' })
  await session.command('/time_machine list')
  await refused(session, 'rewind', { turn: 2, token }, 'PREVIEW_STALE')
  assert.equal(disk(session).a, 'newer')
  const fresh = await ok(session, 'rewind', request)
  await session.command('/time_machine list')
  await ok(session, 'rewind', { token: fresh.token })
  assert.equal(disk(session).a, '1')
})

test('a turn that does not exist is refused', async () => {
  const session = await threeTurns(shared.dsh)
  assert.equal((await refused(session, 'rewind', { turn: 9 }, 'NO_POINT')).turn, 9)
  await refused(session, 'rewind', { turn: 3, after: true }, 'BAD_REQUEST')
  await refused(session, 'reopen', {}, 'NO_POINT')
})

test('a read-only session keeps its files, and may still rewind its chat', async (t) => {
  const session = await threeTurns(shared.dsh)
  await session.command('/permission read-only')
  await refused(session, 'rewind', { turn: 2 }, 'READ_ONLY_SESSION')
  await ok(session, 'rewind', { turn: 2, mode: 'chat' })
  assert.equal(disk(session).a, '3')
  reopens(t, session, ['ONE'])
})

test('the model may write again a file that the rewind deleted', async (t) => {
  const session = await threeTurns(shared.dsh, { TWO: [write('b', 'first'), read('b')] })
  await ok(session, 'rewind', { turn: 2 })
  await hears(session, 'FOUR', ['ONE'], [write('b', 'second')])
  assert.equal(disk(session).b, 'second')
  reopens(t, session, ['ONE', 'FOUR'])
})

test('a file that redo brought back is not said to be missing', async (t) => {
  const session = await threeTurns(shared.dsh, { TWO: [write('b', 'first')] })
  await ok(session, 'rewind', { turn: 2 })
  await ok(session, 'redo')
  const { results } = await session.prompt('FOUR', [edit('b', 'first', 'second')])
  assert.match(results.at(-1).text, /changed since it was read/)
  reopens(t, session, ['ONE', 'TWO', 'THREE', 'FOUR'])
})

longTest('a notice waits over a restart', async (t) => {
  const session = await threeTurns(shared.dsh)
  await ok(session, 'rewind', { turn: 2, mode: 'files' })
  await shared.dsh.restart()
  assert.match(notices(await hears(session, 'FOUR', ['ONE', 'TWO', 'THREE']))[0], /"a"/)
  reopens(t, session, ['ONE', 'TWO', 'THREE', 'FOUR'])
})

shared.restartAndContinue()
if (isLong) shared.restartAndContinue('with the plugin removed', (dsh) => dsh.removePlugin())
