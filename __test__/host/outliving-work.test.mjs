import assert from 'node:assert/strict'
import { test } from 'node:test'
import { bash, call, pause, readFiles, subagent, until, write, writeFiles } from '../rig/index.mjs'
import {
  checkpointOf,
  countTo,
  exists,
  ok,
  pathsOf,
  refused,
  setSandboxMode,
  sharedDsh,
  signal,
  statesOf,
  undoTurn,
  untilSignal,
  WITH_SIGNALS,
} from './support.mjs'

const shared = sharedDsh()

/** Waits until the turn that a finished job or subagent wakes has ended too. */
async function wokenInto(session, turn) {
  await until(async () => (await checkpointOf(session, turn))?.state === 'closed')
  await session.idle()
}

const workflow = (prompt, more) =>
  call('workflow', {
    script: `return await agent(${JSON.stringify(prompt)})`,
    meta: { name: 'fan-out', description: 'Fan out' },
    ...more,
  })

test('a subagent works for the turn that started it, also after later turns', async () => {
  const session = await shared.session()
  const late = pause()
  shared.dsh.model.script('Late child', [late, write('by-tool', 'x')])
  await session.prompt('Delegate', [subagent('Late child')])
  await late.reached
  await countTo(session, 2, 2)
  writeFiles(session.cwd, { mine: 'by hand' })

  const { id } = await checkpointOf(session, 2)
  await refused(session, 'undo', { token: (await ok(session, 'preview', { id })).token }, 'SESSION_RUNNING')
  late.release(bash('echo 1 >by-shell'))
  await wokenInto(session, 3)

  assert.deepEqual(pathsOf(await checkpointOf(session, 1)), ['by-shell', 'by-tool'])
  assert.deepEqual(pathsOf(await checkpointOf(session, 2)), ['a'])
  assert.equal((await checkpointOf(session, 3)).prompt, undefined)
  await undoTurn(session, 1)
  assert.deepEqual(readFiles(session.cwd), { a: '2\n', mine: 'by hand' })
})

test('a subagent that is sent more to do works for the turn that sent it', async () => {
  const session = await shared.session()
  const first = pause()
  shared.dsh.model.script('Lasting child', [first])
  await session.prompt('Delegate once', [subagent('Lasting child')])
  const { sessionId: child } = await first.reached
  first.release(bash('echo 1 >first'))
  await wokenInto(session, 2)

  shared.dsh.model.script(/Second errand/, [bash('echo 1 >second')])
  await session.prompt('Delegate again', [
    call('send_message', { agent_id: child, message: 'Second errand' }),
  ])
  await until(async () => pathsOf(await checkpointOf(session, 3)).includes('second'))
  assert.deepEqual(pathsOf(await checkpointOf(session, 1)), ['first'])
})

test("a workflow owns its agents' writes, and no edit made while it waits for them", async () => {
  const session = await shared.session()
  await setSandboxMode(session, 'danger-full-access')
  const thinking = pause()
  shared.dsh.model.script('Workflow child', [thinking])
  await session.send('Run a workflow', [workflow('Workflow child')])
  await thinking.reached
  writeFiles(session.cwd, { mine: 'by hand' })
  thinking.release(bash('echo 1 >fanned'))
  await session.idle()
  assert.deepEqual(pathsOf(await checkpointOf(session, 1)), ['fanned'])
})

test('a background workflow works for its turn, also through agents that it starts later', async () => {
  const session = await shared.session()
  await setSandboxMode(session, 'danger-full-access')
  const thinking = pause()
  shared.dsh.model.script('First stage', [thinking])
  shared.dsh.model.script('Second stage', [bash('echo 1 >staged')])
  const script = 'await agent("First stage"); return await agent("Second stage")'
  await session.prompt('Run it in the background', [workflow('', { script, run_in_background: true })])
  await thinking.reached
  await countTo(session, 2, 2)
  thinking.release('Done.')
  await wokenInto(session, 3)
  assert.deepEqual(pathsOf(await checkpointOf(session, 1)), ['staged'])
})

for (const [how, options] of [
  ['started in the background', { run_in_background: true }],
  ['that timed out into the background', { timeoutMs: 200 }],
]) {
  test(`what a job ${how} writes after its turn is uncertain, and is undone only when named`, async () => {
    const session = await shared.session(WITH_SIGNALS)
    await session.prompt('Start a job', [
      bash('echo 1 >a'),
      bash(`${untilSignal('go')}; echo 1 >late`, options),
    ])
    signal(session, 'go')
    await wokenInto(session, 2)
    writeFiles(session.cwd, { afterwards: 'by hand' })

    const { id } = await checkpointOf(session, 1)
    assert.deepEqual(statesOf(await ok(session, 'preview', { id })), { a: 'clean', late: 'uncertain' })
    await undoTurn(session, 1)
    assert.ok(exists(session, 'late'))
    await undoTurn(session, 1, { paths: ['late'] })
    assert.deepEqual(readFiles(session.cwd), { a: '0\n', afterwards: 'by hand' })
  })
}

shared.reopenAll()
