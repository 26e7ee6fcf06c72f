import assert from 'node:assert/strict'
import path from 'node:path'
import { afterEach, test } from 'node:test'
import { openWorkspace } from '../../engine/index.mjs'
import { crashDuring, homeWithFaultyEngine, injectFault, resumeEngine } from '../rig/faults.mjs'
import { bash, call, read, readFiles, until, write } from '../rig/index.mjs'
import { longTest } from '../rig/size.mjs'
import {
  checkpointOf,
  countTo,
  ok,
  refused,
  reloadPlugin,
  say,
  sharedDsh,
  text,
  timeline,
  undoTurn,
  updateSettings,
  withSettings,
} from './support.mjs'

const shared = sharedDsh(() => ({
  home: homeWithFaultyEngine(),
  config: { timeoutMs: 60_000, gitTimeoutMs: 500 },
}))

const inject = (fault) => injectFault(shared.dsh, fault)
const resume = () => resumeEngine(shared.dsh)
const stalled = () => until(() => shared.dsh.inHost(() => Boolean(globalThis.resumeEngine)))
const engineCalls = async (name) =>
  (await shared.dsh.inHost(() => globalThis.engineCalls)).filter((made) => made.name === name)
/** With `timeoutMs` at its default, its alias above applies. */
const shortTimeout = (t) => withSettings(t, shared.dsh, { timeoutMs: 30_000 }, { timeoutMs: 60_000 })

afterEach(() => inject(undefined))

for (const [kind, code] of [
  ['throws', 'INTERNAL'],
  ['panics', 'INTERNAL'],
  ['unavailable', 'ENGINE_UNAVAILABLE'],
  ['hangs', 'TIMEOUT'],
]) {
  test(`with an engine that ${kind === 'unavailable' ? 'is missing' : kind} on every call, turns complete and no prompt is lost`, async (t) => {
    if (kind === 'hangs') await shortTimeout(t)
    const opened = await shared.session()
    await countTo(opened, 1)
    await timeline(opened)
    await inject({ kind })
    const fresh = await shared.session()

    for (const session of [opened, fresh]) {
      await session.prompt('First', [bash('echo first >a'), write('b', 'first')])
      const { texts, results } = await session.prompt('Second', [bash('echo second >c')])
      assert.deepEqual(readFiles(session.cwd), { a: 'first\n', b: 'first', c: 'second\n' })
      assert.deepEqual(
        texts.filter((said) => ['First', 'Second'].includes(said)),
        ['First', 'Second'],
      )
      assert.ok(results.every(({ isError }) => !isError))
    }
    const { checkpoints, problem } = await ok(fresh, 'timeline')
    assert.equal(problem.code, code)
    assert.deepEqual(
      checkpoints.map(({ prompt, unprotected }) => [prompt, unprotected.code]),
      [
        ['Second', code],
        ['First', code],
      ],
    )
    assert.ok(
      (await ok(fresh, 'errors')).errors.some((error) => error.code === code && error.sessionId === fresh.id),
    )

    await inject(undefined)
    await updateSettings(shared.dsh, { timeoutMs: 60_000 })
    // After costly failures the first snapshot is not waited for, and its success ends the back-off.
    await opened.prompt('Nothing to do')
    await timeline(opened)
    await countTo(opened, 5, 5)
    await undoTurn(opened, 5)
    assert.equal(text(opened, 'a'), 'first\n')
  })
}

test('neither the model nor a tool that only reads waits for the snapshot, and no tool writes before it', async () => {
  const session = await shared.session()
  await inject({ kind: 'stalls', only: ['beginTurn'] })
  await session.send('Read, then write', [
    read('a'),
    call('glob', { pattern: '*' }),
    call('job_list'),
    bash('echo 1 >a'),
  ])
  await until(async () =>
    (await session.events()).some(({ type, data }) => type === 'tool/call' && data.name === 'bash'),
  )
  assert.equal(text(session, 'a'), '0\n')
  await resume()
  await session.idle()
  await undoTurn(session, 1)
  assert.equal(text(session, 'a'), '0\n')
})

test('a turn can be cancelled while its tool waits, and stays protected', async () => {
  const session = await shared.session()
  await inject({ kind: 'stalls', only: ['beginCall'] })
  await session.send('Waits', [bash('echo 1 >a')])
  await stalled()
  await session.cancel()
  await resume()
  const { outcome, unprotected } = await checkpointOf(session, 1)
  assert.deepEqual([outcome, unprotected, text(session, 'a')], ['aborted', undefined, '0\n'])
})

test('a snapshot that finishes after its tool gave up does not make the turn look protected', async (t) => {
  const session = await shared.session()
  await shortTimeout(t)
  await inject({ kind: 'stalls', only: ['beginTurn'] })
  await countTo(session, 1)
  await resume()
  const { unprotected, id } = await until(() => checkpointOf(session, 1))
  assert.match(unprotected.message, /timeoutMs \(500 ms\)/)
  assert.equal((await session.post('preview', { id })).body.code, 'NO_POINT')
})

longTest('after two timeouts tools stop waiting, until a snapshot succeeds again', async (t) => {
  const session = await shared.session()
  await shortTimeout(t)
  await inject({ kind: 'hangs', only: ['beginTurn'] })
  await countTo(session, 2)
  // Were the third turn to wait, it would outlast the test.
  await updateSettings(shared.dsh, { timeoutMs: 3_600_000 })
  await countTo(session, 3, 3)
  assert.match((await checkpointOf(session, 3)).unprotected.message, /no longer wait/)

  await inject(undefined)
  await session.prompt('Nothing to do')
  await timeline(session)
  await countTo(session, 5, 5)
  await undoTurn(session, 5)
  assert.equal(text(session, 'a'), '3\n')
})

test('a confirm restores and records in one engine call, after at most one look at its token', async () => {
  const session = await shared.session()
  await countTo(session, 2)
  async function callsOf(route, request) {
    await timeline(session)
    const isOwn = ({ name }) => name !== 'maintainIfDue'
    const made = async () => (await shared.dsh.inHost(() => globalThis.engineCalls)).filter(isOwn)
    const { length } = await made()
    await ok(session, route, request)
    return (await made()).slice(length).map(({ name }) => name)
  }
  const { token } = await ok(session, 'preview', { id: '2' })
  assert.deepEqual(await callsOf('undo', { token }), ['restore'])
  const dryRun = await ok(session, 'rewind', { turn: 1, dryRun: true })
  assert.deepEqual(await callsOf('rewind', { token: dryRun.token }), ['recall', 'restore'])
  const holds = async () =>
    (await ok(session, 'stores')).stores.find(({ root }) => root === session.cwd).holds
  assert.deepEqual([text(session, 'a'), await holds()], ['0\n', [session.id]])
  assert.deepEqual(await callsOf('redo', {}), ['previewCheckpoints', 'restore'])
  assert.deepEqual(await holds(), [])
})

test('a preview that nobody waits for any more is cancelled', async () => {
  const session = await shared.session()
  await countTo(session, 1)
  await timeline(session)
  await inject({ kind: 'stalls', only: ['previewCheckpoints'] })
  const page = new AbortController()
  const body = JSON.stringify({ sessionId: session.id, id: '1' })
  const asked = shared.dsh.fetch('/api/turnback/preview', { method: 'POST', body, signal: page.signal })
  await stalled()
  page.abort()
  await assert.rejects(asked)
  await until(() => shared.dsh.inHost(() => globalThis.engineSignal.aborted))
  await resume()
  const { code } = await until(async () => (await engineCalls('previewCheckpoints')).at(-1).failure)
  assert.equal(code, 'CANCELLED')
})

longTest(
  'a rewind that gave up on a silent engine leaves the chat, and is completed once its restore ends',
  async (t) => {
    const session = await shared.session()
    await countTo(session, 2)
    await timeline(session)
    await shortTimeout(t)
    await inject({ kind: 'stalls', only: ['restore'] })
    await refused(session, 'rewind', { turn: 2 }, 'TIMEOUT')
    assert.equal(text(session, 'a'), '2\n')
    await resume()
    assert.equal((await ok(session, 'conversation')).pending.turn, 2)
    assert.equal(text(session, 'a'), '1\n')
    await ok(session, 'redo')
    assert.equal(text(session, 'a'), '2\n')
  },
)

test('the chat alone can be rewound while the engine hangs', async (t) => {
  const session = await shared.session()
  await countTo(session, 2)
  await timeline(session)
  await shortTimeout(t)
  await inject({ kind: 'hangs' })
  const { token } = await ok(session, 'rewind', { turn: 2, mode: 'chat', dryRun: true })
  await refused(session, 'branch', { token }, 'PREVIEW_EXPIRED')
  await refused(session, 'rewind', { token: `${token}A` }, 'PREVIEW_EXPIRED')
  await ok(session, 'rewind', { token })
  await refused(session, 'rewind', { token }, 'PREVIEW_EXPIRED')
  const { texts } = await session.prompt('Write nothing')
  assert.deepEqual(
    texts.filter((said) => said.startsWith('Write ')),
    ['Write 1', 'Write nothing'],
  )
  assert.equal(text(session, 'a'), '2\n')
})

test('a tool waits for a restore in a folder around its own', async () => {
  const session = await shared.session({ 'sub/a': '0\n' })
  await session.prompt('Edit', [bash('echo 1 >sub/a')])
  const other = await shared.session({}, { cwd: path.join(session.cwd, 'sub') })
  await timeline(other)
  await inject({ kind: 'stalls', only: ['restore'] })
  const undone = undoTurn(session, 1)
  await stalled()
  await other.send('Copy it', [bash('cp a copy')])
  await until(async () => (await other.events()).some(({ type }) => type === 'tool/call'))
  // Its own snapshots are done by now, so only the restore holds it.
  await timeline(other)
  assert.ok(!(await other.events()).some(({ type }) => type === 'job/registered'))
  await resume()
  await undone
  await other.idle()
  assert.equal(text(other, 'copy'), '0\n')
})

test('opening a session takes the first snapshot, and a slow one reports its progress', async () => {
  const response = await shared.dsh.fetch('/api/turnback/events')
  await shared.dsh.inHost(
    () => void Object.assign(globalThis, { engineProgress: { phase: 'scan', done: 3, total: 9 } }),
  )
  await inject({ kind: 'stalls', only: ['warmUp'] })
  const session = await shared.session()
  const pushed = (progress) =>
    `data: ${JSON.stringify({ type: 'progress', sessionIds: [session.id], progress })}\n\n`
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader()
  let received = ''
  while (!received.includes(pushed({ phase: 'scan', done: 3, total: 9 })))
    received += (await reader.read()).value
  await shared.dsh.inHost(() => delete globalThis.engineProgress)
  await resume()
  while (!received.includes(pushed(undefined))) received += (await reader.read()).value
  await reader.cancel()
  await until(async () => (await ok(session, 'stores')).stores.some(({ root }) => root === session.cwd))
})

test('autoMaintenance decides how often the store is tidied, and when fully', async (t) => {
  const earlier = (await engineCalls('maintainIfDue')).length
  const session = await shared.session()
  const usual = { autoMaintenance: { enabled: true, checkEveryTurns: 5, thresholdBytes: 2 ** 29 } }
  await withSettings(t, shared.dsh, { autoMaintenance: { enabled: false, checkEveryTurns: 2 } }, usual)
  const checks = () => engineCalls('maintainIfDue')
  await until(async () => (await checks()).length > earlier)
  async function upkeepAfter(turn) {
    const { length } = await checks()
    await countTo(session, turn, turn)
    await until(async () => (await checks())[length]?.isOver)
    const workspace = await openWorkspace({
      root: session.cwd,
      dataDir: path.join(shared.dsh.home, 'plugins/turnback'),
    })
    const { turnsSinceMaintenance, bytesAfterRepack } = await workspace.status().finally(workspace.close)
    return [turnsSinceMaintenance, bytesAfterRepack > 0 ? 'repacked' : 'not repacked']
  }
  await upkeepAfter(1)
  assert.deepEqual(await upkeepAfter(2), [2, 'not repacked'])
  await updateSettings(shared.dsh, { autoMaintenance: { enabled: true } })
  assert.deepEqual(await upkeepAfter(3), [0, 'not repacked'])
  await updateSettings(shared.dsh, { autoMaintenance: { thresholdBytes: 1 } })
  assert.deepEqual(await upkeepAfter(4), [1, 'not repacked'])
  assert.deepEqual(await upkeepAfter(5), [0, 'repacked'])
})

test('a restore cut off by a crash blocks others until it is recovered, even those with nothing to write', async (t) => {
  const session = await shared.session({ 'many/0': '0' })
  await session.prompt('Fill', [bash('for n in $(seq 3000); do echo 1 >many/$n; done')])
  await session.prompt('Nothing to do')
  const asTurnLeftIt = readFiles(session.cwd)
  await crashDuring(session, 'many/1', () => undoTurn(session, 1))

  assert.match(await say(session, 'list'), /Run \/time_machine recover/)
  assert.match((await session.command('/time_machine rewind 1 files')).text, /^RECOVERY_NEEDED/)
  for (const turn of [1, 2])
    for (const mode of ['all', 'files']) await refused(session, 'rewind', { turn, mode }, 'RECOVERY_NEEDED')

  await withSettings(t, shared.dsh, { restoreFiles: 'on-send' }, { restoreFiles: 'now' })
  await ok(session, 'rewind', { turn: 2 })
  await session.prompt('Nothing to do')
  const { alert } = await ok(session, 'conversation')
  assert.equal(alert?.code, 'FILES_NOT_RESTORED')
  assert.match(alert.message, /recover/)

  await say(session, 'recover')
  assert.deepEqual(readFiles(session.cwd), asTurnLeftIt)
  await say(session, 'rewind 1 files')
  assert.deepEqual(readFiles(session.cwd), { 'many/0': '0' })
})

longTest('the plugin can be unloaded while its engine hangs', async () => {
  const session = await shared.session()
  await countTo(session, 1)
  await inject({ kind: 'hangs', only: ['close'] })
  await reloadPlugin(shared.dsh)
  await undoTurn(session, 1)
  assert.equal(text(session, 'a'), '0\n')
})

shared.reopenAll()
