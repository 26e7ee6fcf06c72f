import assert from 'node:assert/strict'
import { test } from 'node:test'
import { withSettings } from '../host/support.mjs'
import { bash, pause, subagent, tempDir, until, write, writeFiles } from '../rig/index.mjs'
import { longTest } from '../rig/size.mjs'
import {
  disk,
  fileAppears,
  heard,
  hears,
  ok,
  refused,
  requestsOf,
  runningJobs,
  sharedDsh,
  threeTurns,
  view,
  waitingFor,
} from './scenes.mjs'

const shared = sharedDsh()
const { reopens } = shared
const job = (command) => bash(command, { run_in_background: true })
const jobNotices = (request) => request.texts.filter((text) => text.startsWith('background job'))
const liveSubagents = (session) =>
  shared.dsh.inHost(
    (ctx, id) =>
      ctx
        .get('agents')
        .list()
        .filter(({ session, status }) => session.header.parentSession === id && status === 'running').length,
    session.id,
  )

/** ONE's job has ended, and its wake-up is held by a rewind to 2. */
async function withHeldWakeUp() {
  const session = await threeTurns(shared.dsh, { ONE: [job(waitingFor('go'))], TWO: [job('sleep 600')] })
  await ok(session, 'rewind', { turn: 2 })
  const requests = requestsOf(session).length
  writeFiles(session.cwd, { go: '' })
  await until(async () => (await view(session)).pending.held === 1)
  await session.idle()
  assert.equal(requestsOf(session).length, requests)
  return session
}

test('a running turn is stopped, and writes nothing afterwards', async (t) => {
  const session = await shared.dsh.createSession()
  await session.prompt('ONE', [bash('printf 1 >a')])
  await session.prompt('TWO', [bash('printf 2 >a')])
  await session.send('THREE', [bash(`touch started; ${waitingFor('go')}; printf 3 >a`)])
  await fileAppears(session, 'started')
  await ok(session, 'rewind', { turn: 3 })
  assert.deepEqual(disk(session), { a: '2' })
  assert.deepEqual(await runningJobs(session), [])
  writeFiles(session.cwd, { go: '' })
  await hears(session, 'FOUR', ['ONE', 'TWO'], [bash('sleep 0.3')])
  assert.equal(disk(session).a, '2')
  reopens(t, session, ['ONE', 'TWO', 'FOUR'])
})

test('a token of a running turn holds only if the turn changed nothing more', async (t) => {
  const session = await shared.dsh.createSession()
  const [first, second] = [pause(), pause()]
  await session.send('ONE', [write('a', '1'), first, second])
  await first.reached
  const early = await ok(session, 'rewind', { turn: 1, dryRun: true })
  assert.equal(early.stops, true)
  first.release(write('b', '1'))
  await second.reached
  await refused(session, 'rewind', { turn: 1, token: early.token }, 'PREVIEW_STALE')
  assert.deepEqual(disk(session), { a: '1', b: '1' })
  const third = pause()
  await session.send('TWO', [write('c', '2'), third])
  await third.reached
  const { token } = await ok(session, 'rewind', { turn: 1, dryRun: true })
  await ok(session, 'rewind', { turn: 1, token })
  assert.deepEqual(disk(session), {})
  reopens(t, session, [])
})

test("the rewound turn's job stops and an older one goes on", async (t) => {
  const session = await threeTurns(shared.dsh, { ONE: [job('sleep 601')], TWO: [job('sleep 602')] })
  await ok(session, 'rewind', { turn: 2 })
  assert.deepEqual(await runningJobs(session), ['sleep 601'])
  assert.equal(disk(session).a, '1')
  assert.deepEqual(jobNotices(await hears(session, 'FOUR', ['ONE'])), [])
  reopens(t, session, ['ONE', 'FOUR'])
})

longTest('a held wake-up survives a restart and comes with the next prompt, once', async (t) => {
  const session = await withHeldWakeUp()
  await shared.dsh.restart()
  assert.equal(jobNotices(await hears(session, 'FOUR', ['ONE'])).length, 1)
  assert.equal(jobNotices(await hears(session, 'FIVE', ['ONE', 'FOUR'])).length, 1)
  await ok(session, 'rewind', { turn: 1, paths: ['a'] })
  assert.equal(disk(session).a, '0')
  reopens(t, session, [])
})

test('redo starts the turn that a held wake-up was owed', async (t) => {
  const session = await withHeldWakeUp()
  await ok(session, 'redo')
  const request = await until(() => requestsOf(session).find((request) => jobNotices(request).length > 0))
  assert.deepEqual(heard(request), ['ONE', 'TWO', 'THREE'])
  assert.equal(jobNotices(request).length, 2, 'the model also learns that its other job was stopped')
  await session.idle()
  reopens(t, session, ['ONE', 'TWO', 'THREE'])
})

test('what a subagent wrote after its turn ended goes with that turn', async (t) => {
  const late = pause()
  shared.dsh.model.script('Write c late', [late])
  const session = await threeTurns(shared.dsh, { TWO: [subagent('Write c late')] })
  await late.reached
  late.release(write('c', 'late'))
  await until(() => requestsOf(session).length === 8)
  await session.idle()
  assert.equal(disk(session).c, 'late')
  await ok(session, 'rewind', { turn: 2 })
  assert.deepEqual(disk(session), { a: '1' })
  reopens(t, session, ['ONE'])
})

test("a rewound turn's subagent is stopped, and its farewell never heard", async (t) => {
  const working = pause()
  shared.dsh.model.script('Keep writing', [write('c', 'c'), working])
  const session = await threeTurns(shared.dsh, { TWO: [subagent('Keep writing')] })
  const { sessionId: child } = await working.reached
  await refused(shared.dsh.session(child), 'rewind', { turn: 1 }, 'BAD_REQUEST')
  await ok(session, 'rewind', { turn: 2 })
  assert.deepEqual([disk(session), await liveSubagents(session)], [{ a: '1' }, 0])
  const request = await hears(session, 'FOUR', ['ONE'])
  assert.ok(!request.texts.some((text) => text.includes(child)))
  reopens(t, session, ['ONE', 'FOUR'])
})

test('an older subagent goes on, so only the chat can be rewound meanwhile', async (t) => {
  const working = pause()
  shared.dsh.model.script('Think on', [working])
  const session = await threeTurns(shared.dsh, { ONE: [subagent('Think on')] })
  await working.reached
  await refused(session, 'rewind', { turn: 2 }, 'SESSION_RUNNING')
  await ok(session, 'rewind', { turn: 2, mode: 'chat' })
  assert.equal(await liveSubagents(session), 1)
  working.release('The answer is teal.')
  await until(async () => (await view(session)).pending.held === 1)
  const request = await hears(session, 'FOUR', ['ONE'])
  assert.ok(request.texts.includes('The answer is teal.'))
  reopens(t, session, ['ONE', 'FOUR'])
})

test('another agent in the folder refuses the rewind before anything is stopped', async (t) => {
  const cwd = tempDir()
  const [session, other] = [await shared.dsh.createSession({ cwd }), await shared.dsh.createSession({ cwd })]
  await session.prompt('ONE', [write('a', '1'), job('sleep 603')])
  const working = pause()
  await other.send('OTHER', [write('theirs', 'x'), working])
  await working.reached
  const { agents } = await refused(session, 'rewind', { turn: 1 }, 'SESSION_RUNNING')
  assert.deepEqual(
    agents.map(({ sessionId }) => sessionId),
    [other.id],
  )
  assert.deepEqual(await runningJobs(session), ['sleep 603'])
  await ok(session, 'rewind', { turn: 1, stopOthers: true })
  assert.deepEqual(disk(session), { theirs: 'x' })
  reopens(t, session, [])
})

test('a prompt that starts its turn while the rewind is being planned follows the rewind', async (t) => {
  const session = await threeTurns(shared.dsh)
  await shared.dsh.inHost((ctx, id) => {
    const agent = ctx.get('agents').get(id)

    const { cancel } = agent
    // It arrives at the worst moment: claimed by a turn that is stopped before its first step.
    agent.cancel = (...args) => {
      agent.cancel = cancel
      const content = [{ type: 'text', text: 'MEANWHILE' }]
      agent.followup({ id: 'meanwhile', role: 'user', content, source: { kind: 'user' } })
      agent.cancel(...args)
    }
  }, session.id)
  shared.dsh.model.script('MEANWHILE', [])
  await ok(session, 'rewind', { turn: 2 })
  const request = await until(() =>
    requestsOf(session).find((request) => heard(request).includes('MEANWHILE')),
  )
  assert.deepEqual([heard(request), disk(session).a], [['ONE', 'MEANWHILE'], '1'])
  await session.idle()
  reopens(t, session, ['ONE', 'MEANWHILE'])
})

test('a rewind does not wait for the snapshot of a turn that has yet to be let in', async (t) => {
  await withSettings(t, shared.dsh, { timeoutMs: 3_600_000 }, { timeoutMs: 30_000 })
  const session = await threeTurns(shared.dsh)
  await shared.dsh.inHost((ctx, id) => {
    const off = ctx.on(
      'agent/pre-step',
      async ({ agent, signal }, next) => {
        if (agent.id !== id) return next()
        off()
        globalThis.turnHeld = true
        await new Promise((stopped) => signal.addEventListener('abort', stopped))
        return next()
      },
      { prepend: true },
    )
  }, session.id)
  await session.send('FOUR', [])
  await until(() => shared.dsh.inHost(() => globalThis.turnHeld))
  const rewinding = ok(session, 'rewind', { turn: 2 })
  await until(() => disk(session).a === '1')
  await rewinding
  await until(() => heard(requestsOf(session).at(-1)).includes('FOUR'))
  await session.idle()
  assert.deepEqual(heard(requestsOf(session).at(-1)), ['ONE', 'FOUR'])
  reopens(t, session, ['ONE', 'FOUR'])
})

test('a conflict refuses the rewind before its jobs are stopped', async (t) => {
  const session = await threeTurns(shared.dsh)
  writeFiles(session.cwd, { a: 'mine' })
  await session.prompt('FOUR', [job('sleep 600')])
  await refused(session, 'rewind', { turn: 3 }, 'CONFLICT')
  assert.deepEqual(await runningJobs(session), ['sleep 600'])
  await ok(session, 'rewind', { turn: 3, resolve: { a: 'keep' } })
  assert.deepEqual(await runningJobs(session), [])
  reopens(t, session, ['ONE', 'TWO'])
})

test('two rewinds at once end as one of them', async (t) => {
  const session = await threeTurns(shared.dsh)
  await Promise.all([ok(session, 'rewind', { turn: 2 }), ok(session, 'rewind', { turn: 3 })])
  const { turn } = (await view(session)).pending
  assert.equal(disk(session).a, String(turn - 1))
  reopens(t, session, ['ONE', 'TWO'].slice(0, turn - 1))
})

shared.loadAndContinue()
