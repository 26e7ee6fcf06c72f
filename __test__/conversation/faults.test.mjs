import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { bash, until } from '../rig/index.mjs'
import {
  disk,
  heard,
  hears,
  notices,
  ok,
  recordFile,
  refused,
  sharedDsh,
  threeTurns,
  view,
} from './scenes.mjs'

const shared = sharedDsh()
const { reopens } = shared
const ALL = ['ONE', 'TWO', 'THREE']

/** DSH is told of each deleted file right after a restore, before anything else happens. */
async function killAfterRestore(session, route, body) {
  await shared.dsh.inHost((ctx) => void ctx.on('fs/observed', () => process.kill(process.pid, 'SIGKILL')))
  await assert.rejects(session.post(route, body))
  await shared.dsh.restart('SIGKILL')
}

const refuseCuts = (session) =>
  shared.dsh.inHost((ctx, id) => {
    const { session } = ctx.get('agents').get(id)
    const append = session.append.bind(session)
    session.append = (type, ...rest) => {
      if (type === 'compaction/prune') throw new Error('Not in this version')
      return append(type, ...rest)
    }
  }, session.id)

const refuseNextFork = () =>
  shared.dsh.inHost((ctx) => {
    const stop = ctx.on('agent/created', () => {
      stop()
      throw new Error('No forks today')
    })
  })

test('killed between the restore and its record, a rewind and then a redo are both completed', async (t) => {
  const session = await threeTurns(shared.dsh, {
    ONE: [bash('touch old')],
    TWO: [bash('rm old; seq 9 >new')],
  })
  await killAfterRestore(session, 'rewind', { turn: 2 })
  assert.equal(JSON.parse(fs.readFileSync(recordFile(session))).pending, undefined, 'the kill came in time')
  assert.deepEqual(disk(session), { a: '1', old: '' })
  assert.equal((await view(session)).pending.turn, 2)
  await killAfterRestore(session, 'redo')
  assert.deepEqual(Object.keys(disk(session)), ['a', 'new'])
  await hears(session, 'FOUR', ALL)
  reopens(t, session, [...ALL, 'FOUR'])
})

test('killed between the two events of a cut, the rewind is still pending', async (t) => {
  const session = await threeTurns(shared.dsh)
  await ok(session, 'rewind', { turn: 2 })
  await shared.dsh.inHost((ctx, id) => {
    const { session } = ctx.get('agents').get(id)
    const append = session.append.bind(session)
    session.append = (type, ...rest) => {
      const event = append(type, ...rest)
      if (type !== 'compaction/prune') return event
      // Nothing more reaches the log while the first event is on its way to the disk.
      session.append = () => event
      ctx
        .get('sessions')
        .flush(session)
        .then(() => process.kill(process.pid, 'SIGKILL'))
      return event
    }
  }, session.id)
  await session.send('LOST', []).catch(() => {})
  await until(() =>
    shared.dsh
      .inHost(() => {})
      .then(
        () => false,
        () => true,
      ),
  )
  await shared.dsh.restart('SIGKILL')
  const surface = (await session.events()).filter(
    ({ type, surfaceOp }) => surfaceOp || type === 'compaction/prune',
  )
  assert.equal(surface.at(-1).type, 'compaction/prune', 'the kill came in time')
  assert.deepEqual([(await view(session)).pending.turn, disk(session).a], [2, '1'])
  await hears(session, 'FOUR', ['ONE'])
  reopens(t, session, ['ONE', 'FOUR'])
})

test('a cut that is refused at the send forks instead, with the prompt', async (t) => {
  const session = await threeTurns(shared.dsh)
  await ok(session, 'rewind', { turn: 2 })
  await refuseCuts(session)
  await session.send('MOVED', [])
  const request = await until(() =>
    shared.dsh.model.requests.find((request) => heard(request).includes('MOVED')),
  )
  assert.deepEqual(heard(request), ['ONE', 'MOVED'])
  assert.notEqual(request.sessionId, session.id)
  const fork = shared.dsh.session(request.sessionId, session.cwd)
  await fork.idle()
  assert.equal(disk(fork).a, '1')
  reopens(t, fork, ['ONE', 'MOVED'])
})

test('where that fork fails too, the prompt waits, and the advice in the alert delivers it', async (t) => {
  const session = await threeTurns(shared.dsh)
  await ok(session, 'rewind', { turn: 2 })
  await refuseCuts(session)
  await refuseNextFork()
  await session.send('WAITS', [])
  const { alert, pending } = await until(async () => {
    const shown = await view(session)
    return shown.alert && shown
  })
  assert.deepEqual([alert.code, pending.turn, disk(session).a], ['CUT_FAILED', 2, '1'])
  assert.deepEqual(heard(shared.dsh.model.last(session.id)), ALL)

  await ok(session, 'redo')
  assert.deepEqual([(await view(session)).alert, disk(session).a], [undefined, '3'])
  await hears(session, 'AGAIN', [...ALL, 'WAITS'])
  reopens(t, session, [...ALL, 'WAITS', 'AGAIN'])
})

test("where DSH's loader would refuse a cut, the rewind forks to before every rewound turn", async (t) => {
  const session = await threeTurns(shared.dsh)
  await ok(session, 'rewind', { turn: 2 })
  await session.prompt('FOUR', [bash('printf 4 >a')])
  // The loader refuses a header with a field that it does not know.
  await shared.dsh.inHost((ctx, id) => {
    const { session } = ctx.get('agents').get(id)
    session.header = { ...session.header, addedLater: true }
  }, session.id)
  const { sessionId, forkReason } = await ok(session, 'rewind', { turn: 4 })
  const fork = shared.dsh.session(sessionId, session.cwd)
  assert.deepEqual([forkReason, disk(fork).a, (await view(fork)).cuts], ['host', '1', []])
  reopens(t, fork, ['ONE'])
})

test('where DSH cannot fork either, the files are left alone and may be rewound by themselves', async () => {
  const session = await threeTurns(shared.dsh)
  await refuseNextFork()
  await refused(session, 'branch', { turn: 2 }, 'CONVERSATION_UNAVAILABLE')
  assert.equal(disk(session).a, '3')
  await ok(session, 'rewind', { turn: 2, mode: 'files' })
  assert.equal(disk(session).a, '1')
})

test('a record that cannot be saved stops the rewind before any file is touched', async () => {
  const session = await threeTurns(shared.dsh)
  fs.mkdirSync(path.join(recordFile(session), 'in the way'), { recursive: true })
  await refused(session, 'rewind', { turn: 2 }, 'IO')
  assert.equal(disk(session).a, '3')
  await hears(session, 'FOUR', ALL)
})

test('with the store gone, the chat can still be rewound and brought back', async (t) => {
  const session = await threeTurns(shared.dsh)
  await ok(session, 'rewind', { turn: 3 })
  fs.rmSync((await ok(session, 'timeline')).store.dir, { recursive: true })
  await refused(session, 'redo', {}, 'NO_POINT')
  assert.equal((await view(session)).pending.turn, 3)
  await ok(session, 'redo', { mode: 'chat' })
  assert.match(notices(await hears(session, 'FOUR', ALL))[0], /"a"/)
  await ok(session, 'rewind', { turn: 2, mode: 'chat' })
  assert.equal(disk(session).a, '2')
  reopens(t, session, ['ONE'])
})

test('records are read as version 1 wrote them; a damaged or a newer one costs no turn', async (t) => {
  const [stored, damaged, newer] = [
    await threeTurns(shared.dsh),
    await threeTurns(shared.dsh),
    await threeTurns(shared.dsh),
  ]
  const fixture = JSON.parse(fs.readFileSync(new URL('record-v1.json', import.meta.url)))
  fixture.pending.logLength = (await stored.events()).length
  await shared.dsh.stop()
  fs.writeFileSync(recordFile(stored), `\uFEFF${JSON.stringify({ ...fixture, addedLater: true })}\r\n`)
  fs.writeFileSync(recordFile(damaged), '{"version": 1, "pend')
  fs.writeFileSync(recordFile(newer), '{"version": 2}')
  await shared.dsh.start()

  const { pending } = await view(stored)
  assert.deepEqual([pending.turn, pending.files, pending.held], [2, 'on-send', 1])
  assert.equal((await ok(stored, 'prompt', { turn: 2 })).text, 'TWO\n\nQUEUED')
  const request = await hears(stored, 'FOUR', ['ONE'])
  assert.equal(disk(stored).a, '1')
  assert.ok(request.texts.includes('background job bash-1 finished'))
  assert.match(notices(request)[0], /restored.*"notes.txt"/)
  assert.equal(JSON.parse(fs.readFileSync(recordFile(stored))).addedLater, true)

  await hears(damaged, 'FOUR', ALL)
  await ok(damaged, 'rewind', { turn: 2 })
  await hears(newer, 'FOUR', ALL)
  await refused(newer, 'rewind', { turn: 2 }, 'CONVERSATION_UNAVAILABLE')
  assert.equal(fs.readFileSync(recordFile(newer), 'utf8'), '{"version": 2}')
  reopens(t, stored, ['ONE', 'FOUR'])
  reopens(t, damaged, ['ONE'])
})

shared.loadAndContinue()
