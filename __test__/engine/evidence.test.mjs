// What a person saves while a command runs. The rates are in the benchmark: here is what must hold on any machine.
import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import net from 'node:net'
import path from 'node:path'
import test from 'node:test'
import { mapped, SAVED, SAVES, saveInEveryWay, THEIRS } from '../rig/saves.mjs'
import { until } from '../rig/until.mjs'
import { command, sampled, WAIT } from './support/commands.mjs'
import { needs } from './support/needs.mjs'
import { remote } from './support/remote.mjs'
import { scene, statesOf } from './support/scene.mjs'
import { session } from './support/turns.mjs'

const LINUX = needs('linux')
const lines = (change = {}) => Array.from({ length: 20 }, (_, at) => `${change[at + 1] ?? at + 1}\n`).join('')
const doubtsOf = ({ files }) => Object.fromEntries(files.map((row) => [row.path, row.by?.doubt ?? row.state]))

async function turn(t, tree, settings) {
  const s = await scene(t, tree, settings)
  const agent = session(s)
  await agent.begin()
  const preview = (more) => agent.preview({ fromTurn: 1, ...more })
  return { s, agent, preview, doubts: async () => doubtsOf(await preview()) }
}

const all = (paths, value) => Object.fromEntries(paths.map((path) => [path, value]))
const stayAlone = ({ files }) =>
  files.flatMap((row) => (row.state === 'uncertain' && row.by.doubt ? [row.path] : []))

/** Runs `step` over and over until the test says so, and reads no more than that. */
const repeating = (step) => `echo waiting; until read -t 0; do ${step}; done; read _`

test(
  'all that is done by hand while a command sleeps stays, and its own work goes back',
  LINUX,
  async (t) => {
    const { s, agent, preview } = await turn(t, {
      ...THEIRS,
      a: '0\n',
      removed: 'x',
      mode: 'y',
      from: lines(),
    })
    const line = `${WAIT}; echo 2 >a`
    const run = await command(s, agent, line)
    const began = Date.now()
    await run.meanwhile(() => {
      saveInEveryWay(s.root)
      fs.rmSync(s.path('removed'))
      fs.chmodSync(s.path('mode'), 0o600)
      fs.renameSync(s.path('from'), s.path('to'))
    })
    await run.end()
    const plan = await preview()
    assert.deepEqual(doubtsOf(plan), { ...all([...SAVED, 'removed', 'mode', 'to'], 'idle'), a: 'clean' })
    for (const { path, by } of plan.files) {
      assert.equal(by.command, line)
      assert.ok(path === 'removed' ? !by.time : by.time > began - 1100 && by.time <= Date.now(), path)
    }
    const left = s.tree()
    await agent.end()
    await agent.restore({ fromTurn: 1 })
    assert.equal(s.read('a'), '0\n')
    await s.write({ a: '2\n' })
    assert.deepEqual(s.tree(), left)
  },
)

for (const [what, step, text] of [
  ['computes', ':'],
  ['starts one process after another', 'sleep 0.005'],
  ['prints all the time', 'echo ok; sleep 0.005', 'a line of mine\n'.repeat(20_000)],
  ['writes a little all the time', 'echo ok >>log; sleep 0.005', 'a line of mine\n'.repeat(20_000)],
]) {
  test(`a ${text ? 'large ' : ''}save is spared beside a command that ${what}`, LINUX, async (t) => {
    const { s, agent, preview } = await turn(t, THEIRS)
    const run = await command(s, agent, `${repeating(step)}; ${WAIT}`, { isBusy: true })
    await run.meanwhile(() => saveInEveryWay(s.root, text))
    await run.waiting()
    await run.end()
    assert.deepEqual(stayAlone(await preview()), SAVED)
  })
}

test("a small save with an editor's backup is spared beside a command that writes much", LINUX, async (t) => {
  const { s, agent, preview } = await turn(t, THEIRS)
  const run = await command(s, agent, repeating('seq 5000 >out; sleep 0.002'), { isBusy: true })
  await run.meanwhile(() => SAVES.vim(s.path('vim'), '1\n'))
  await run.end()
  assert.deepEqual(stayAlone(await preview()), ['vim'])
})

/** Each makes the rows that it names, while no other part of its command writes a byte. */
const OWN_WORK = [
  ['rm removed', 'removed'],
  ['rm -r tree', 'tree/inner'],
  ['mv from to', 'to'],
  ['mv folder moved', 'moved/inner'],
  ['mv ../outside arrived', 'arrived'],
  ['mv grown extended; echo 1 >>extended', 'extended'],
  ['chmod 600 mode', 'mode'],
  ['truncate -s 10 shorter', 'shorter'],
  ['truncate -s 100000 longer', 'longer'],
  [': >emptied', 'emptied'],
  ['touch touched; mkdir made', 'touched', 'made'],
  ['ln source linked; ln -s source symbolic', 'linked', 'symbolic'],
  ['cp source copied; cp -p source kept-time', 'copied', 'kept-time'],
  ['fallocate -l 100000 allocated', 'allocated'],
  ['echo 1 >>appended; sleep 0.05; touch appended', 'appended'],
  ['printf x | dd of=patched conv=notrunc status=none', 'patched'],
  ['echo rewritten >rewritten', 'rewritten'],
  ['for n in 1 2 3; do echo $n; sleep 0.03; done >slow', 'slow'],
  [mapped('mapped'), 'mapped'],
  [mapped('mapped-longer', { size: 3000 }), 'mapped-longer'],
  [mapped('mapped-new', { size: 6000, text: 'b"mapped" * 1000' }), 'mapped-new'],
  ['(sleep 0.05; echo late >child) & wait', 'child'],
  ['sed -i~ 1d backed-up; rm backed-up~', 'backed-up'],
]

test('what a command does with few bytes or none is never doubted', LINUX, async (t) => {
  const names =
    'removed tree/inner from folder/inner grown mode shorter longer emptied source appended patched rewritten backed-up'
  const files = [...names.split(' '), 'mapped', 'mapped-longer'].map((name) => [name, `${name}\n`.repeat(50)])
  const { s, agent, preview } = await turn(t, Object.fromEntries(files))
  fs.writeFileSync(path.join(s.base, 'outside'), lines())
  const run = await command(
    s,
    agent,
    `${WAIT}; ${OWN_WORK.map(([line]) => `${line}; sleep 0.05`).join('; ')}; ${WAIT}`,
  )
  await run.meanwhile({ mine: 'by hand' })
  await run.waiting()
  await run.end()
  const { files: rows } = await preview()
  assert.deepEqual(
    rows.map((row) => row.path).sort(),
    ['mine', ...OWN_WORK.flatMap((work) => work.slice(1))].sort(),
  )
  assert.deepEqual(
    rows.flatMap((row) => (row.uncertain || row.keepsUncertain ? [row.path] : [])),
    ['mine'],
  )
})

test('a snapshot in the middle of a command casts no doubt on what it goes on to write', LINUX, async (t) => {
  const { s, agent, preview } = await turn(t, { log: '' })
  const run = await command(
    s,
    agent,
    `exec 3>>log; ${repeating('echo a line >&3; sleep 0.002')}; ${WAIT}; echo >&3`,
    { isBusy: true },
  )
  await run.waiting()
  for (let round = 0; round < 10; round++) await s.ws.snapshot({ quick: true })
  run.goOn()
  await run.waiting()
  await run.end()
  const [{ state, keepsUncertain }] = (await preview()).files
  assert.deepEqual([state, keepsUncertain], ['clean', undefined])
})

test('a child that has outlived its parent is still part of the command', LINUX, async (t) => {
  const { s, agent, preview } = await turn(t, {})
  const orphan = `setsid bash -c '${WAIT}; echo late >orphan; ${WAIT}; touch done' <&3 &`
  const run = await command(s, agent, `exec 3<&0; (${orphan}) | cat`)
  await run.meanwhile({ mine: 'by hand' })
  await run.meanwhile()
  await run.end()
  assert.deepEqual(statesOf(await preview()), { mine: 'uncertain', orphan: 'clean', done: 'clean' })
})

test(
  'a brief command in a sandbox is never doubted, though the host is slow to see it end',
  LINUX,
  async (t) => {
    const { s, agent, preview } = await turn(t, {})
    const job = await command(s, agent, WAIT, { kind: 'job' })
    await job.waiting()
    const names = [...'abcdefgh']
    for (const name of names) {
      const run = await command(s, agent, `exec bwrap --dev-bind / / --unshare-pid sh -c 'echo 1 >${name}'`)
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100)
      await run.end()
    }
    await job.end()
    assert.deepEqual(doubtsOf(await preview()), all(names, 'clean'))
  },
)

for (const [order, script, expected] of [
  ['the command first', `sed -i s/^3$/agent/ a; ${WAIT}; ${WAIT}`, lines({ 16: 'mine' })],
  ['the person first', `${WAIT}; ${WAIT}; echo agent >>a`, lines({ 16: 'mine' })],
  [
    'the command before and after',
    `sed -i s/^3$/agent/ a; ${WAIT}; sed -i s/^9$/too/ a; ${WAIT}`,
    lines({ 16: 'mine' }),
  ],
  ['in one line', `sed -i s/^16$/16agent/ a; ${WAIT}; ${WAIT}`, undefined],
]) {
  test(`of a file that both wrote, ${order}, only what can be told apart goes back`, LINUX, async (t) => {
    const { s, agent, preview } = await turn(t, { a: lines() })
    const run = await command(s, agent, script)
    const { samples } = (await s.ws.status()).evidence
    await run.waiting()
    // Enough quiet samples that the busy ones are few, however slow the start was.
    await sampled(s, 4 * ((await s.ws.status()).evidence.samples - samples))
    await s.write({ a: s.read('a').replace(/^16.*$/m, 'mine') })
    await sampled(s, 20)
    run.goOn()
    await run.waiting()
    await run.end()
    await agent.end()
    await s.ws.maintain({})
    await s.restart()
    const [row] = (await preview()).files
    assert.deepEqual(
      [row.state === 'uncertain', row.keepsUncertain],
      expected ? [false, true] : [true, undefined],
    )
    const left = s.read('a')
    const { checkpoint } = await agent.restore({ fromTurn: 1 })
    assert.equal(s.read('a'), expected ?? left)
    if (checkpoint) await agent.restore({ undo: [checkpoint] })
    await agent.restore({ fromTurn: 1, also: ['a'] })
    assert.equal(s.read('a'), lines())
  })
}

for (const kind of ['a Unix socket', 'TCP']) {
  test(`what a server writes for a command that waits on ${kind} is the command's`, LINUX, async (t) => {
    const { s, agent, preview } = await turn(t, {})
    const server = net
      .createServer()
      .listen(kind === 'TCP' ? { host: '127.0.0.1', port: 0 } : `${s.base}/socket`)
    t.after(() => server.close())
    await once(server, 'listening')
    const address = server.address()
    const target =
      kind === 'TCP'
        ? `AF_INET); s.connect(("127.0.0.1", ${address.port})`
        : `AF_UNIX); s.connect("${address}"`
    const client = `python3 -S -c 'from socket import *; s = socket(${target}); print("waiting", flush=True); input()'`
    const run = await command(s, agent, client)
    await run.meanwhile({ built: 'for the command' }, 15)
    await run.end()
    const [row] = (await preview()).files
    assert.deepEqual([row.path, row.state], ['built', 'clean'])
  })
}

test('sockets between its own processes hide nothing', LINUX, async (t) => {
  const { s, agent, doubts } = await turn(t, {})
  const sockets =
    'p = socketpair(); l = create_server(("127.0.0.1", 0)); c = create_connection(l.getsockname())'
  const run = await command(
    s,
    agent,
    `python3 -S -c 'from socket import *; ${sockets}; print("waiting", flush=True); input()'`,
  )
  await run.meanwhile({ mine: 'by hand' })
  await run.end()
  assert.deepEqual(await doubts(), { mine: 'idle' })
})

test("an idle job makes nothing uncertain, and what it writes is still its turn's", LINUX, async (t) => {
  const { s, agent, doubts } = await turn(t, { a: '0\n' })
  const job = await command(s, agent, `${WAIT}; echo 1 >log; ${WAIT}`, { kind: 'job' })
  await job.waiting()
  await s.write({ mine: 'by hand' })
  assert.deepEqual(await doubts(), {})

  const other = session(s, 'other')
  await sampled(s)
  await other.turn({ a: '1\n' })
  assert.deepEqual(await other.states({ fromTurn: 1 }), { a: 'clean' })

  job.goOn()
  await job.waiting()
  await job.end()
  assert.deepEqual(await doubts(), { log: 'uncertain' })
})

test("beside two sessions' commands, only what neither can have made has a reason", LINUX, async (t) => {
  const { s, agent, doubts } = await turn(t, {})
  const other = session(s, 'other')
  await other.begin()
  const mine = await command(s, agent, WAIT)
  const theirs = await command(s, other, `${WAIT}; echo 1 >theirs; ${WAIT}`, { mark: 'other' })
  await mine.waiting()
  await theirs.meanwhile({ saved: 'by hand' })
  await theirs.waiting()
  await theirs.end()
  await mine.end()
  assert.deepEqual(await doubts(), { saved: 'idle', theirs: 'uncertain' })
})

test('where no process is found nothing is doubted or promised, and status says so', LINUX, async (t) => {
  const { s, agent, preview } = await turn(t, {})
  const end = await agent.open('shell', { summary: 'elsewhere', processes: { mark: 'TEST_SESSION=nobody' } })
  await s.write({ made: 'by a command that was not seen' })
  await until(async () => (await s.ws.status()).evidence.watchedMs > 300)
  await end()
  const [{ state, by }] = (await preview()).files
  assert.deepEqual([state, by.command, by.watch], ['clean', 'elsewhere', 'none'])
  assert.equal((await s.ws.status()).evidence.state, 'not-found')

  const run = await command(s, agent, WAIT)
  await run.waiting()
  const named = spawnSync('grep', ['-rls', '--include=comm', 'turnback-sample', `/proc/${process.pid}/task`])
  const sampler = String(named.stdout).trim()
  assert.ok(sampler)
  await run.end()
  assert.equal((await s.ws.status()).evidence.state, 'on')
  await until(() => !fs.existsSync(sampler))
})

test('where /proc is hidden all is as without evidence, and status says so', LINUX, async (t) => {
  const s = await scene(t, {})
  const hide = 'mount --bind /dev/null /proc/$$/io && exec "$@"'
  s.ws = await remote(
    s,
    {},
    { execPath: 'unshare', execArgv: ['-rm', 'sh', '-c', hide, 'sh', process.execPath] },
  )
  const agent = session(s)
  await agent.begin()
  await agent.shell({ made: '1' }, { processes: {} })
  assert.deepEqual(await agent.states({ fromTurn: 1 }), { made: 'clean' })
  assert.deepEqual((await s.ws.status()).evidence, {
    state: 'hidden',
    samples: 0,
    watchedMs: 0,
    cpuMicros: 0,
  })
})

test('each row of a command says which it was and when the file was written', async (t) => {
  const { s, agent, preview } = await turn(t, { old: lines() })
  const began = Math.floor(Date.now() / 1000) * 1000
  await agent.shell({ a: '1', b: '2' }, { summary: 'make' })
  await agent.shell(
    () => {
      fs.writeFileSync(s.path('b'), '3')
      fs.utimesSync(s.path('b'), 1e9, 1e9)
    },
    { summary: 'make again' },
  )
  await agent.writeTool({ c: '4' })
  const [a, b, c] = (await preview()).files.map((row) => row.by)
  assert.deepEqual([a.command, a.watch, b.command, c], ['make', 'none', 'make again', undefined])
  for (const { time } of [a, b]) assert.ok(time >= began - 1000 && time <= Date.now())
})

test("a person's word on a row is remembered, and can be taken back", async (t) => {
  const { s, agent, preview } = await turn(t, { a: lines(), from: 'moved\n'.repeat(9) })
  await agent.writeTool({ a: lines({ 3: 'tool' }) })
  await agent.shell({ a: lines({ 3: 'tool', 16: 'mine' }), b: 'mine', c: 'theirs' })
  await agent.shell(() => fs.renameSync(s.path('from'), s.path('to')))
  await agent.call('job', { log: 'theirs' })
  await agent.end()
  const claim = async (name, party) => {
    const { path, oldPath, by } = (await preview()).files.find((row) => row.path === name)
    await s.ws.claim({ paths: [path, oldPath ?? []].flat(), changes: by.changes, party })
  }
  for (const name of ['a', 'b', 'c', 'to']) await claim(name, 'person')
  await claim('c', undefined)
  await claim('log', 'agent')
  await s.ws.maintain({})
  await s.restart()
  const claimed = (await preview()).files.map((row) => row.by.claimed)
  assert.deepEqual(claimed, ['person', 'person', undefined, 'agent', 'person'])
  assert.deepEqual(
    (await agent.list())[0].files.flatMap((row) => (row.uncertain ? [row.path] : [])),
    ['a', 'b', 'to'],
  )

  const { changes } = (await preview()).files[1].by
  await assert.rejects(s.ws.claim({ paths: ['log'], changes, party: 'agent' }), { code: 'BAD_REQUEST' })
  await assert.rejects(s.ws.claim({ paths: ['../b'], changes, party: 'agent' }), { code: 'BAD_REQUEST' })
  await assert.rejects(s.ws.claim({ paths: ['b'], changes: [999], party: 'agent' }), { code: 'NO_POINT' })
  await agent.restore({ fromTurn: 1 })
  assert.deepEqual(Object.keys(s.tree()).sort(), ['a', 'b', 'to'])
  assert.equal(s.read('a'), lines({ 16: 'mine' }))
})
