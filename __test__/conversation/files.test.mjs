// The files of a pending rewind: what stays left out, where the dock says they are, and the ways back.

import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { checkpointOf, say, undoTurn, withSettings } from '../host/support.mjs'
import { bash, pause, subagent, write, writeFiles } from '../rig/index.mjs'
import { sampled } from '../rig/size.mjs'
import {
  disk,
  follow,
  hears,
  notices,
  ok,
  recordFile,
  refused,
  requestsOf,
  runningJobs,
  sharedDsh,
  takeBack,
  threeTurns,
  view,
} from './scenes.mjs'

const shared = sharedDsh()
const { reopens } = shared
const job = (command) => bash(command, { run_in_background: true })
const withF = () => threeTurns(shared.dsh, { THREE: [write('f', 'f')] })

async function dockSays(session) {
  const { files, filesTurn, left } = (await view(session)).pending
  return [files, filesTurn ?? left?.paths].filter(Boolean)
}

const WAYS_OUT = {
  skip: { skip: ['f'] },
  paths: { paths: ['a'] },
  keep: { resolve: { f: 'keep' } },
  'no paths at all': { paths: [] },
}
for (const [how, choice] of sampled(Object.entries(WAYS_OUT), 2)) {
  test(`a file left out by ${how} stays out when the rewind moves either way`, async () => {
    const session = await withF()
    await ok(session, 'rewind', { turn: 2, ...choice })
    assert.equal((await dockSays(session))[0], 'partly')
    await ok(session, 'redo', { turn: 2 })
    assert.equal(disk(session).f, 'f')
    await ok(session, 'rewind', { turn: 2, mode: 'chat' })
    const { files } = await ok(session, 'rewind', { turn: 1 })
    assert.deepEqual([disk(session).f, files.find(({ path }) => path === 'f').skipped], ['f', true])
    await ok(session, 'rewind', { turn: 2, unskip: ['a', 'f'] })
    assert.deepEqual([disk(session), await dockSays(session)], [{ a: '1' }, ['restored']])
  })
}

test('a renamed file stays out under both its names, until it is ticked again', async () => {
  const session = await threeTurns(shared.dsh, { ONE: [bash('seq 50 >old')], THREE: [bash('mv old new')] })
  await ok(session, 'rewind', { turn: 3, skip: ['new'] })
  await ok(session, 'rewind', { turn: 2 })
  assert.deepEqual(Object.keys(disk(session)), ['a', 'new'])
  await ok(session, 'rewind', { turn: 3, unskip: ['new'] })
  assert.deepEqual(Object.keys(disk(session)), ['a', 'old'])
})

test('what was left out stays out of a restore at the send, over a move and a restart', async (t) => {
  await withSettings(t, shared.dsh, { restoreFiles: 'on-send' }, { restoreFiles: 'now' })
  const session = await withF()
  await ok(session, 'rewind', { turn: 1, skip: ['f'] })
  await shared.dsh.restart()
  await ok(session, 'redo', { turn: 1 })
  assert.match(notices(await hears(session, 'FOUR', ['ONE']))[0], /does not show: "f"/)
  assert.deepEqual([disk(session), (await view(session)).alert], [{ a: '1', f: 'f' }, undefined])
  reopens(t, session, ['ONE', 'FOUR'])
})

for (const [how, choice] of Object.entries({ skip: { skip: ['f'] }, paths: { paths: ['a'] } })) {
  test(`work done after a preview with ${how} makes it stale, and stops for good`, async () => {
    const session = await shared.dsh.createSession({ files: { a: '0', b: '0', c: '0' } })
    const [first, second] = [pause(), pause()]
    await session.send('ONE', [job('sleep 600'), bash('printf 1 >a; printf f >f'), first, second])
    await first.reached
    const early = await ok(session, 'rewind', { turn: 1, ...choice, dryRun: true })
    first.release(bash('rm b; printf 1 >c'))
    await second.reached
    const requests = requestsOf(session).length
    await refused(session, 'rewind', { token: early.token }, 'PREVIEW_STALE')
    assert.equal((await view(session)).pending, undefined)
    const { token, stops } = await ok(session, 'rewind', { turn: 1, skip: ['f'], dryRun: true })
    assert.deepEqual([stops, requestsOf(session).length], [undefined, requests])
    await ok(session, 'rewind', { token })
    assert.deepEqual(disk(session), { a: '0', b: '0', c: '0', f: 'f' })
    assert.deepEqual(await dockSays(session), ['partly', ['f']])
  })
}

test('a record from before choices and standing were stored still tells both', async () => {
  const session = await withF()
  await ok(session, 'rewind', { turn: 2, paths: ['a'] })
  await shared.dsh.stop()
  const older = (key, value) => (['home', 'trail', 'choices'].includes(key) ? undefined : value)
  fs.writeFileSync(
    recordFile(session),
    JSON.stringify(JSON.parse(fs.readFileSync(recordFile(session)), older)),
  )
  await shared.dsh.start()
  assert.deepEqual(await dockSays(session), ['partly', ['f']])
  await ok(session, 'redo', { turn: 2 })
  assert.deepEqual(disk(session), { a: '2', f: 'f' })
})

test('the model is told of a file left out beyond the first hundred', async () => {
  const session = await threeTurns(shared.dsh, {
    THREE: [bash('for n in $(seq 120); do seq $n >f$n; done; echo z >z')],
  })
  const { files } = await ok(session, 'rewind', { turn: 3, dryRun: true })
  await ok(session, 'rewind', {
    turn: 3,
    paths: files.map(({ path }) => path).filter((path) => path !== 'z'),
  })
  assert.match(notices(await hears(session, 'FOUR', ['ONE', 'TWO'])).join(), /does not show: "z"\./)
})

test('the dock says where the files are when the chat moves without them', async () => {
  const session = await threeTurns(shared.dsh)
  await session.prompt('FOUR', [bash('printf 4 >a')])
  await ok(session, 'rewind', { turn: 2 })
  await ok(session, 'rewind', { turn: 1, mode: 'chat' })
  await ok(session, 'redo', { turn: 3 })
  assert.deepEqual([disk(session).a, await dockSays(session)], ['1', ['elsewhere', 2]])
  await ok(session, 'redo')
  await ok(session, 'rewind', { turn: 3, mode: 'files' })
  await ok(session, 'rewind', { turn: 3, mode: 'chat' })
  assert.deepEqual([disk(session).a, await dockSays(session)], ['2', ['restored']])
})

for (const mode of ['in-place', 'fork']) {
  test(`the dock follows Take back, wholly or in part (${mode})`, async (t) => {
    await withSettings(t, shared.dsh, { conversation: { mode } }, { conversation: { mode: 'in-place' } })
    const origin = await withF()
    const { checkpoint, sessionId } = await ok(origin, 'rewind', { turn: 2 })
    const session = shared.dsh.session(sessionId, origin.cwd)
    const back = await takeBack(session, checkpoint)
    assert.deepEqual([disk(session).a, await dockSays(session)], ['3', ['untouched']])
    const again = await takeBack(session, back.checkpoint)
    assert.deepEqual([disk(session).a, await dockSays(session)], ['1', ['restored']])
    await takeBack(session, again.checkpoint, { paths: ['f'] })
    assert.deepEqual([disk(session), await dockSays(session)], [{ a: '1', f: 'f' }, ['mixed']])
    const moved = await follow(session, 'redo', { turn: 2 })
    assert.deepEqual([disk(moved), await dockSays(moved)], [{ a: '2' }, ['restored']])
    await ok(moved, 'redo')
    assert.deepEqual(disk(origin), { a: '3', f: 'f' })
  })
}

test("the dock follows a restore by a branch that shares the session's files", async () => {
  const session = await threeTurns(shared.dsh)
  await ok(session, 'rewind', { turn: 2 })
  await ok(await session.fork(), 'redo')
  assert.deepEqual([disk(session).a, await dockSays(session)], ['3', ['untouched']])
  await ok(session, 'redo', { turn: 2 })
  assert.equal(disk(session).a, '2')
})

for (const [how, choice] of Object.entries({
  Overwrite: { resolve: { a: 'overwrite' } },
  exact: { exact: true },
})) {
  test(`a move after ${how} meets no conflict until I edit again, and Restore all has my edit`, async () => {
    const session = await threeTurns(shared.dsh)
    writeFiles(session.cwd, { a: 'mine' })
    await ok(session, 'rewind', { turn: 1, ...choice })
    for (const turn of [2, 1, 2]) {
      const [{ state }] = (await ok(session, 'redo', { turn })).files
      assert.deepEqual([state, disk(session).a], ['clean', String(turn)])
    }
    writeFiles(session.cwd, { a: 'mine again' })
    await refused(session, 'redo', { turn: 1 }, 'CONFLICT')
    writeFiles(session.cwd, { a: '2' })
    await ok(session, 'redo')
    assert.equal(disk(session).a, 'mine')
  })
}

test('a move back after an Overwrite meets no conflict', async () => {
  const session = await threeTurns(shared.dsh)
  writeFiles(session.cwd, { a: 'mine' })
  await ok(session, 'rewind', { turn: 3, resolve: { a: 'overwrite' } })
  await ok(session, 'rewind', { turn: 1 })
  assert.equal(disk(session).a, '0')
  await ok(session, 'redo', { turn: 1 })
  assert.equal(disk(session).a, '1')
})

test("DSH's Branch knows the undo made just before it", async () => {
  const session = await threeTurns(shared.dsh)
  await ok(session, 'rewind', { turn: 2, mode: 'files' })
  const branch = await session.fork()
  await ok(branch, 'rewind', { turn: 3 })
  assert.equal(disk(branch).a, '2')
})

for (const side of ['branch', 'old session']) {
  test(`a branch with files shows a way back, which works in the ${side}`, async () => {
    const session = await threeTurns(shared.dsh)
    const branch = await follow(session, 'branch', { turn: 2 })
    const offered = async () => [(await view(session)).branchFiles, (await view(branch)).branchFiles]
    assert.deepEqual(await offered(), [true, true])
    await ok(side === 'branch' ? branch : session, 'redo')
    assert.deepEqual([disk(session).a, await offered()], ['3', [undefined, undefined]])
    await ok(side === 'branch' ? session : branch, 'rewind', { turn: 1, mode: 'files' })
    assert.equal(disk(session).a, '0')
  })
}

test('redo takes back undos, newest first, and those since the last turn only', async () => {
  const session = await threeTurns(shared.dsh)
  await undoTurn(session, 3)
  await ok(session, 'rewind', { turn: 2, mode: 'files' })
  await undoTurn(session, 1)
  for (const a of ['1', '2', '3']) {
    await say(session, 'redo')
    assert.equal(disk(session).a, a)
  }
  await refused(session, 'redo', {}, 'NO_POINT')
  await takeBack(session, (await checkpointOf(session, 3)).id)
  await session.prompt('FOUR', [])
  await refused(session, 'redo', {}, 'NO_POINT')
})

test('the dry run and the reply name the jobs and subagents that are stopped', async () => {
  const working = pause()
  shared.dsh.model.script('Keep going', [working])
  const session = await threeTurns(shared.dsh, {
    ONE: [job('sleep 601')],
    TWO: [job('sleep 602'), subagent('Keep going', { description: 'Watch the logs' })],
  })
  await working.reached
  const expected = [
    { kind: 'job', label: 'sleep 602' },
    { kind: 'subagent', label: 'Watch the logs' },
  ]
  const { token, stopped } = await ok(session, 'rewind', { turn: 2, dryRun: true })
  assert.deepEqual(stopped, expected)
  assert.deepEqual((await ok(session, 'rewind', { token })).stopped, expected)
  assert.deepEqual(await runningJobs(session), ['sleep 601'])
})

for (const mode of ['all', 'files']) {
  test(`an older subagent is named, and stopped if asked, without waking the agent (${mode})`, async () => {
    const working = pause()
    shared.dsh.model.script('Think on', [working])
    const session = await threeTurns(shared.dsh, { ONE: [subagent('Think on', { description: 'Research' })] })
    await working.reached
    const older = [{ kind: 'subagent', label: 'Research' }]
    const { token, olderSubagents } = await ok(session, 'rewind', { turn: 2, mode, dryRun: true })
    assert.deepEqual(olderSubagents, older)
    const { agents } = await refused(session, 'rewind', { token }, 'SESSION_RUNNING')
    assert.deepEqual(agents[0].subagents, ['Research'])
    const requests = requestsOf(session).length
    assert.deepEqual((await ok(session, 'rewind', { token, stopOlder: true })).stopped, older)
    await session.idle()
    assert.deepEqual([disk(session).a, requestsOf(session).length], ['1', requests])
  })
}

test('a subagent is stopped where DSH cannot drain it, and a stop that fails rewinds nothing', async (t) => {
  const drainBy = (how) =>
    shared.dsh.inHost((ctx, how) => {
      const methods = Object.getPrototypeOf(ctx.get('subagents'))
      globalThis.drainChildren ??= methods.drainChildren
      const fails = () => Promise.reject(new Error('injected'))
      methods.drainChildren = { stock: globalThis.drainChildren, fails }[how]
    }, how)
  t.after(() => drainBy('stock'))
  for (const how of ['fails', 'missing']) {
    const working = pause()
    shared.dsh.model.script('Carry on', [write('c', 'c'), working])
    const session = await threeTurns(shared.dsh, { TWO: [subagent('Carry on')] })
    await working.reached
    await drainBy(how)
    if (how === 'fails') await refused(session, 'rewind', { turn: 2 }, 'SESSION_RUNNING')
    else await ok(session, 'rewind', { turn: 2 })
    assert.deepEqual(disk(session), how === 'fails' ? { a: '3', c: 'c' } : { a: '1' })
  }
})

shared.loadAndContinue()
