// What the user typed can be had back, whatever happens between the send and the model.

import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { listStores } from '../../engine/index.mjs'
import { withSettings } from '../host/support.mjs'
import { crashDuring, homeWithFaultyEngine, injectFault, resumeEngine } from '../rig/faults.mjs'
import { bash, call, pause, until } from '../rig/index.mjs'
import { longTest } from '../rig/size.mjs'
import { disk, follow, heard, hears, ok, requestsOf, sharedDsh, threeTurns, view } from './scenes.mjs'

const shared = sharedDsh({ home: homeWithFaultyEngine() })
const { reopens } = shared
const ALL = ['ONE', 'TWO', 'THREE']
const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=='

const unsent = async (session) => (await view(session)).unsent?.map(({ text }) => text)
const onSend = (t, timeoutMs = 30_000) =>
  withSettings(
    t,
    shared.dsh,
    { restoreFiles: 'on-send', timeoutMs },
    { restoreFiles: 'now', timeoutMs: 30_000 },
  )

/** A turn, FOUR, is running with QUEUED behind it. */
async function withQueuedPrompt() {
  const session = await threeTurns(shared.dsh)
  const working = pause()
  await session.send('FOUR', [working])
  await working.reached
  await session.send('QUEUED', [])
  return session
}

test('a prompt is kept, with its image, when DSH is killed just after its cut', async (t) => {
  const session = await threeTurns(shared.dsh)
  await ok(session, 'rewind', { turn: 2 })
  await shared.dsh.inHost(
    async (ctx, [id, data]) => {
      ctx.on('agent/pre-step', () => {
        globalThis.isCut = true
        return new Promise(() => {})
      })
      const image = { type: 'image', mediaType: 'image/png', name: 'dot.png', data }
      const content = await ctx.get('attachments').admitPromptContent([{ type: 'text', text: 'LOST' }, image])
      ctx
        .get('agents')
        .get(id)
        .followup({ id: 'lost', role: 'user', content, source: { kind: 'user' } })
    },
    [session.id, PIXEL],
  )
  await until(() => shared.dsh.inHost(() => globalThis.isCut))
  assert.equal(await unsent(session), undefined, 'it is still on its way')
  await shared.dsh.restart('SIGKILL')
  assert.deepEqual([await unsent(session), (await view(session)).cuts.length], [['LOST'], 1])
  assert.equal((await ok(session, 'attachment', { unsent: 'lost', index: 0 })).name, 'dot.png')
  await hears(session, 'FOUR', ['ONE'])
  assert.deepEqual(await unsent(session), ['LOST'])
  assert.equal((await ok(session, 'dismiss', { unsent: 'lost' })).unsent, undefined)
  reopens(t, session, ['ONE', 'FOUR'])
})

longTest(
  "a prompt is kept when DSH is killed in a fork's restore at the send, and Recover is asked for once",
  async (t) => {
    await onSend(t)
    await withSettings(
      t,
      shared.dsh,
      { conversation: { mode: 'fork' } },
      { conversation: { mode: 'in-place' } },
    )
    const origin = await threeTurns(shared.dsh, {
      THREE: [bash('for n in $(seq 1000 2500); do seq $n >f$n; done')],
    })
    const fork = await follow(origin, 'rewind', { turn: 2 })
    await crashDuring(fork, 'f1000', async () => {
      await fork.prompt('LOST', [])
    })
    assert.deepEqual([await unsent(fork), (await view(fork)).pending.turn], [['LOST'], 2])
    assert.match((await view(origin)).alert.message, /recover/)
    await ok(fork, 'recover')
    assert.doesNotMatch((await view(origin)).alert.message, /recover/)
    await hears(fork, 'FOUR', ['ONE'])
    assert.deepEqual([disk(fork), await unsent(fork)], [{ a: '1' }, ['LOST']])
    reopens(t, fork, ['ONE', 'FOUR'])
  },
)

test('a prompt to a fork that Restore all has archived is kept', async (t) => {
  await withSettings(
    t,
    shared.dsh,
    { conversation: { mode: 'fork' } },
    { conversation: { mode: 'in-place' } },
  )
  const fork = await follow(await threeTurns(shared.dsh), 'rewind', { turn: 2 })
  await ok(fork, 'redo')
  await fork.prompt('LATE', [])
  assert.deepEqual(await unsent(fork), ['LATE'])
})

test('a message that steered a turn comes back with its prompt', async () => {
  const session = await shared.dsh.createSession()
  const working = pause()
  await session.send('ONE', [working])
  await working.reached
  await session.send('STEER', [], { mode: 'steer' })
  working.release(bash('true'))
  await session.idle()
  assert.equal((await ok(session, 'rewind', { turn: 1 })).prompt.text, 'ONE\n\nSTEER')
})

longTest('a queued prompt outlives the rewind that took it, unless it is sent', async (t) => {
  const [replaced, sent, redone] = [
    await withQueuedPrompt(),
    await withQueuedPrompt(),
    await withQueuedPrompt(),
  ]
  for (const session of [replaced, sent, redone]) await ok(session, 'rewind', { turn: 4 })
  await hears(replaced, 'FIVE', ALL)
  await sent.prompt('FOUR\n\nQUEUED', [])
  await ok(redone, 'redo')
  assert.equal(await unsent(redone), undefined, "it is in DSH's queue")
  await shared.dsh.restart()
  assert.deepEqual(await Promise.all([replaced, sent, redone].map(unsent)), [
    ['QUEUED'],
    undefined,
    ['QUEUED'],
  ])
  reopens(t, replaced, [...ALL, 'FIVE'])
})

for (const stalled of ['restore', 'previewCheckpoints']) {
  longTest(
    `a timeout of ${stalled} at the send keeps the rewind, and the prompt goes out afterwards`,
    async (t) => {
      const session = await threeTurns(shared.dsh)
      await onSend(t)
      await ok(session, 'rewind', { turn: 2 })
      await onSend(t, 500)
      await injectFault(shared.dsh, { kind: 'stalls', only: [stalled] })
      t.after(() => injectFault(shared.dsh, undefined))
      await session.prompt('FOUR', [bash('cp a seen')])
      const { pending, alert: waiting } = await view(session)
      assert.deepEqual([pending?.files, waiting?.code, disk(session).a], ['on-send', 'FILES_WAITING', '3'])
      await onSend(t)
      await resumeEngine(shared.dsh)
      const request = await until(() => requestsOf(session).find((one) => heard(one).includes('FOUR')))
      await session.idle()
      assert.deepEqual([heard(request), disk(session)], [['ONE', 'FOUR'], { a: '1', seen: '1' }])
      const { cuts, alert } = await view(session)
      assert.deepEqual([cuts[0].restores.length, alert, await unsent(session)], [1, undefined, undefined])
      reopens(t, session, ['ONE', 'FOUR'])
    },
  )
}

test('to-dos that DSH refuses to put back are reported', async () => {
  const todos = [{ content: 'Do it', status: 'pending' }]
  const session = await threeTurns(shared.dsh, { THREE: [call('todo_write', { todos })] })
  await shared.dsh.inHost((ctx, id) => {
    const { session } = ctx.get('agents').get(id)
    const append = session.append.bind(session)
    session.append = (type, ...rest) => {
      if (type === 'todo/write') throw new Error('Not in this version')
      return append(type, ...rest)
    }
  }, session.id)
  await ok(session, 'rewind', { turn: 3 })
  assert.match((await ok(session, 'errors')).errors[0]?.message ?? '', /to-dos.*Not in this version/)
})

longTest('the rewind of a deleted session lets its checkpoints go, and no other does', async () => {
  const deleted = await threeTurns(shared.dsh)
  const other = await shared.dsh.createSession({ cwd: deleted.cwd })
  await other.prompt('ONE', [bash('printf 1 >b')])
  for (const session of [deleted, other]) await ok(session, 'rewind', { turn: 1 })
  await ok(other, 'timeline')
  await shared.dsh.stop()
  const sessions = path.join(shared.dsh.home, 'sessions')
  const folder = fs.readdirSync(sessions, { recursive: true }).find((name) => name.endsWith(deleted.id))
  fs.rmSync(path.join(sessions, folder), { recursive: true })
  await shared.dsh.start()
  const dataDir = path.join(shared.dsh.home, 'plugins/turnback')
  const holds = async () => (await listStores({ dataDir })).find(({ root }) => root === deleted.cwd).holds
  await until(async () => !(await holds()).includes(deleted.id))
  assert.deepEqual(await holds(), [other.id])
})

shared.loadAndContinue()
