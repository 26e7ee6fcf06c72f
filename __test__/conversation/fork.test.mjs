import assert from 'node:assert/strict'
import { test } from 'node:test'
import { bash, call, pause, until, writeFiles } from '../rig/index.mjs'
import {
  disk,
  follow,
  heard,
  hears,
  isArchived,
  notices,
  ok,
  requestsOf,
  sharedDsh,
  threeTurns,
  view,
  waitingFor,
} from './scenes.mjs'

const shared = sharedDsh()
const { reopens } = shared
const ALL = ['ONE', 'TWO', 'THREE']

async function compacted(more = {}) {
  const session = await threeTurns(shared.dsh, { ...more, THREE: [bash('seq 2000')] })
  assert.match((await session.command('/compact')).text, /^Compacted/)
  return session
}

async function committed() {
  const session = await threeTurns(shared.dsh)
  await ok(session, 'rewind', { turn: 2 })
  await session.prompt('FOUR', [bash('printf 4 >a')])
  return session
}

const turnEnd = async (session, turn) =>
  (await session.events()).find(({ type, data }) => type === 'turn/end' && data.turn === turn).seq

test('a rewind across a compaction forks, and the first prompt archives the old session', async (t) => {
  const session = await compacted()
  assert.equal((await ok(session, 'rewind', { turn: 2, dryRun: true })).forkReason, 'compacted')
  const fork = await follow(session, 'rewind', { turn: 2 })
  assert.notEqual(fork.id, session.id)
  assert.equal(disk(fork).a, '1')
  const { pending } = await view(fork)
  assert.deepEqual(
    [pending.origin, pending.turns.map(({ prompt }) => prompt)],
    [session.id, ['TWO', 'THREE']],
  )
  assert.equal((await ok(fork, 'prompt', { turn: 2 })).text, 'TWO')
  const { token } = await ok(fork, 'rewind', { turn: 1, dryRun: true })
  assert.match((await ok(fork, 'preview-diff', { token, paths: ['a'] })).files[0].patch, /-1\n.*\+0/s)
  assert.equal(atob((await ok(fork, 'content', { token, path: 'a', side: 'after' })).base64), '0')
  const changes = await ok(fork, 'changes')
  assert.deepEqual([changes.additions, changes.missingTurns], [1, []])
  assert.equal((await view(session)).rewoundIn, fork.id)
  assert.equal(await isArchived(session), false)
  await hears(fork, 'FOUR', ['ONE'], [bash('printf 4 >a')])
  assert.equal(await isArchived(session), true)
  const { checkpoints } = await ok(fork, 'timeline')
  assert.deepEqual(
    checkpoints.map(({ kind, prompt }) => prompt ?? kind),
    ['FOUR', 'restore', 'ONE'],
  )
  await ok(fork, 'rewind', { turn: 2 })
  assert.equal(disk(fork).a, '1')
  await ok(fork, 'rewind', { turn: 1 })
  assert.equal(disk(fork).a, '0')
  reopens(t, fork, [])
})

test('redo in a fork returns to the old session and archives the fork', async (t) => {
  const session = await compacted()
  const fork = await follow(session, 'rewind', { turn: 1 })
  assert.equal(disk(fork).a, '0')
  assert.equal((await ok(fork, 'redo')).sessionId, session.id)
  assert.deepEqual([disk(session).a, await isArchived(fork), await isArchived(session)], ['3', true, false])
  reopens(t, session, [])
})

test('moving the rewind of a fork makes another', async (t) => {
  const first = await follow(await compacted(), 'rewind', { turn: 1 })
  const second = await follow(first, 'redo', { turn: 2 })
  assert.deepEqual([disk(second).a, await isArchived(first)], ['2', true])
  reopens(t, second, ['ONE', 'TWO'])
})

test('going on in the old session leaves the fork as a branch, and tells the model', async (t) => {
  const session = await compacted()
  const fork = await follow(session, 'rewind', { turn: 2 })
  assert.match(notices(await session.prompt('FOUR', []))[0], /restored.*"a"/)
  assert.equal((await view(fork)).pending, undefined)
  await hears(fork, 'FIVE', ['ONE'])
  assert.equal(await isArchived(session), false)
  reopens(t, fork, ['ONE', 'FIVE'])
})

test("an older job's wake-up is held for the fork", async (t) => {
  const session = await compacted({ ONE: [bash(waitingFor('go'), { run_in_background: true })] })
  const fork = await follow(session, 'rewind', { turn: 2 })
  writeFiles(session.cwd, { go: '' })
  await until(async () => (await view(fork)).pending.held === 1)
  const request = await hears(fork, 'FOUR', ['ONE'])
  assert.ok(request.texts.some((text) => text.startsWith('background job')))
  reopens(t, fork, ['ONE', 'FOUR'])
})

test('a session with a running job is not archived', async (t) => {
  const session = await compacted({ ONE: [bash('sleep 600', { run_in_background: true })] })
  const fork = await follow(session, 'rewind', { turn: 2 })
  await hears(fork, 'FOUR', ['ONE'])
  assert.equal(await isArchived(session), false)
  reopens(t, fork, ['ONE', 'FOUR'])
})

test('a prompt sent while the fork is being made goes to the fork', async (t) => {
  const session = await compacted()
  await shared.dsh.inHost((ctx) => {
    const gate = Promise.withResolvers()
    const stop = ctx.on('agent/created', () => {
      stop()
      globalThis.finishFork = gate.resolve
      return gate.promise
    })
  })
  const rewinding = follow(session, 'rewind', { turn: 2 })
  await until(() => shared.dsh.inHost(() => Boolean(globalThis.finishFork)))
  assert.equal((await view(session)).working, 'rewind')
  await session.send('FOUR', [])
  await shared.dsh.inHost(() => globalThis.finishFork())
  const fork = await rewinding
  assert.deepEqual(heard(await until(() => requestsOf(fork)[0])), ['ONE', 'FOUR'])
  assert.ok(!requestsOf(session).some((request) => heard(request).includes('FOUR')))
  await fork.idle()
  reopens(t, fork, ['ONE', 'FOUR'])
})

test('a fork keeps the permissions that the session has now', async (t) => {
  const session = await compacted()
  await session.command('/permission read-only')
  const fork = await follow(session, 'rewind', { turn: 2, mode: 'chat' })
  await hears(fork, 'FOUR', ['ONE'], [bash('printf 4 >a')])
  assert.equal(disk(fork).a, '3')
  reopens(t, fork, ['ONE', 'FOUR'])
})

test('a fork to just after a committed rewind does not bring its turns back', async (t) => {
  const session = await committed()
  const fork = await follow(session, 'branch', { turn: 4 })
  assert.equal(disk(fork).a, '1')
  await hears(fork, 'FIVE', ['ONE'])
  await ok(fork, 'rewind', { turn: 1 })
  assert.equal(disk(fork).a, '0')
  reopens(t, fork, [])
})

test('branching with files leaves the session whole, and tells its model', async (t) => {
  const session = await threeTurns(shared.dsh)
  const fork = await follow(session, 'branch', { turn: 1, after: true })
  assert.equal(disk(fork).a, '1')
  assert.deepEqual(notices(await hears(fork, 'FOUR', ['ONE'])), [])
  assert.equal(await isArchived(session), false)
  assert.match(notices(await hears(session, 'FIVE', ALL))[0], /restored.*"a"/)
  const whole = await follow(session, 'branch', { turn: 4, after: true })
  reopens(t, whole, [...ALL, 'FIVE'])
  reopens(t, fork, ['ONE', 'FOUR'])
})

test('the turns of a committed rewind reopen in a fork, with or without their files', async (t) => {
  const session = await committed()
  const chat = await follow(session, 'reopen', { cut: (await view(session)).cuts[0].id })
  assert.equal(disk(chat).a, '4')
  assert.match(notices(await hears(chat, 'FIVE', ALL))[0], /"a"/)
  const all = await follow(session, 'reopen', { mode: 'all' })
  assert.equal(disk(all).a, '3')
  await ok(all, 'rewind', { turn: 3 })
  assert.equal(disk(all).a, '2')
  reopens(t, all, ['ONE', 'TWO'])
  reopens(t, session, ['ONE', 'FOUR'])
})

test("DSH's Branch takes the pending rewind along", async (t) => {
  const session = await threeTurns(shared.dsh)
  await ok(session, 'rewind', { turn: 2 })
  const [sent, redone] = [await session.fork(), await session.fork()]
  await hears(sent, 'FOUR', ['ONE'])
  await ok(redone, 'redo')
  assert.equal(disk(redone).a, '3')
  reopens(t, sent, ['ONE', 'FOUR'])
  reopens(t, redone, [...ALL])
  reopens(t, await session.fork({ atSeq: await turnEnd(session, 1) }), ['ONE'])
})

test("DSH's Branch keeps a cut that was logged after its last event", async (t) => {
  const session = await committed()
  const branch = await session.fork({ atSeq: await turnEnd(session, 3) })
  assert.deepEqual(
    (await view(branch)).cuts.map(({ fromTurn, toTurn }) => [fromTurn, toTurn]),
    [[2, 3]],
  )
  reopens(t, branch, ['ONE'])
})

test("DSH's Branch inherits the checkpoints", async (t) => {
  const branch = await (await committed()).fork()
  await ok(branch, 'rewind', { turn: 1 })
  assert.equal(disk(branch).a, '0')
  reopens(t, branch, [])
})

test('a subagent forked by the turn that commits a rewind hears no rewound turn', async (t) => {
  const session = await threeTurns(shared.dsh)
  await ok(session, 'rewind', { turn: 2 })
  const child = pause()
  shared.dsh.model.script(/CHILD/, [child])
  await session.prompt('FOUR', [call('subagent_fork', { description: 'Delegate', prompt: 'CHILD' })])
  const request = await child.reached
  const turns = requestsOf(session).length
  child.release('Done.')
  await until(() => requestsOf(session).length > turns)
  await session.idle()
  assert.deepEqual(
    heard(request).filter((text) => text !== 'CHILD'),
    ['ONE'],
  )
  const log = await shared.dsh.session(request.sessionId).events()
  assert.equal(log.filter(({ data }) => data.source?.cut).length, 1)
  reopens(t, session, ['ONE', 'FOUR'])
})

shared.restartAndContinue()
