// A quick snapshot may trust the watcher, and must still see what a fresh scan sees.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { Worker } from 'node:worker_threads'
import { until } from '../rig/until.mjs'
import { churn } from './support/churn.mjs'
import { manyFiles, movedFrom, writeTree } from './support/disk.mjs'
import { has, needs } from './support/needs.mjs'
import { seeded, seeds } from './support/random.mjs'
import { remote } from './support/remote.mjs'
import { scene } from './support/scene.mjs'
import { session } from './support/turns.mjs'

/** Compares with a scan that has neither a watcher's word nor a stat cache. */
async function assertQuickIsRight(s) {
  const before = await s.snapshot({ quick: true })
  fs.rmSync(path.join(await s.storeDir(), 'stat-cache'), { force: true })
  const fresh = await s.open()
  const after = (await fresh.snapshot()).id
  assert.deepEqual((await fresh.diff({ before, after })).files, [])
  await fresh.close()
}

/** Makes more events than any watcher keeps. Two files take turns, since repeated events are merged. */
function overflow(s, names = ['one', 'other']) {
  const inotify = has('linux') && Number(fs.readFileSync('/proc/sys/fs/inotify/max_queued_events', 'utf8'))
  const files = names.map((name) => fs.openSync(s.path(name), 'a'))
  for (let n = 0; n < (inotify || 30_000) + 10; n++) fs.futimesSync(files[n % 2], n, n)
  for (const file of files) fs.closeSync(file)
}

for (const seed of seeds(2)) {
  test(`random changes between quick snapshots, seed ${seed}`, async (t) => {
    const s = await scene(t, {})
    const random = seeded(seed)
    for (let round = 0; round < 40; round++) {
      churn(s.root, random, 1 + random.below(10))
      if (random.below(20) === 0 || round === 30) {
        overflow(s)
        churn(s.root, random, 5)
      }
      await assertQuickIsRight(s)
    }
    assert.equal((await s.ws.status()).watching, has('watcher'))
  })

  test(`random changes during quick snapshots, seed ${seed}`, async (t) => {
    const s = await scene(t, {})
    const stop = new Int32Array(new SharedArrayBuffer(4))
    const writer = new Worker(new URL('support/churn.mjs', import.meta.url), {
      workerData: { root: s.root, seed, stop },
    })
    s.closers.push(() => writer.terminate())
    for (let round = 0; round < 20; round++) {
      Atomics.store(stop, 0, 0)
      writer.postMessage('go')
      const stopped = once(writer, 'message')
      for (let n = 0; n < 3; n++) await s.snapshot({ quick: true })
      const last = s.snapshot({ quick: true })
      Atomics.store(stop, 0, 1)
      await Promise.all([stopped, last])
      await assertQuickIsRight(s)
    }
  })
}

const TRAPS = {
  'an overflowing queue': (s) => {
    overflow(s, ['d0/f0', 'd1/f1'])
    s.write({ 'd5/f5': 'after the overflow', 'new/deep/f': '1' })
  },
  'a hard link written from outside': (s) => s.write({ '../linked': 'changed' }),
  'a new hard link written inside': (s) => {
    fs.linkSync(s.path('d5/f5'), s.path('d6/twin'))
    s.write({ 'd6/twin': 'changed' })
  },
  'a replaced root': (s) => {
    fs.renameSync(s.root, `${s.root}-old`)
    writeTree(s.root, manyFiles(20, 'other'))
  },
  'a root made anew': (s) => {
    fs.rmSync(s.root, { recursive: true })
    writeTree(s.root, manyFiles(20, 'other'))
  },
  'two folders swapped': (s) => s.write({ t: movedFrom('d5'), d5: movedFrom('d6'), d6: movedFrom('t') }),
  'a folder edited while it was away': (s) =>
    s.write({ '../t': movedFrom('d5'), '../t/f5': 'changed', d5: movedFrom('../t') }),
}
for (const [name, spring] of Object.entries(TRAPS)) {
  test(`a quick snapshot is right after ${name}`, needs('watcher'), async (t) => {
    const s = await scene(t, manyFiles(20, 'old'))
    fs.linkSync(s.path('d7/f7'), s.path('../linked'))
    await s.snapshot({ quick: true })
    spring(s)
    await assertQuickIsRight(s)
    s.write({ 'd5/f5': 'and later' })
    await assertQuickIsRight(s)
  })
}

test('a write through a file that is still open is seen', async (t) => {
  const s = await scene(t, { 'd/log': '' })
  const descriptor = fs.openSync(s.path('d/log'), 'a')
  for (const text of 'abc') {
    fs.writeSync(descriptor, text)
    await assertQuickIsRight(s)
  }
  fs.closeSync(descriptor)
})

test('a quick snapshot still has a `.git` file that leads nowhere', needs('watcher'), async (t) => {
  const s = await scene(t, { 'deep/module/.git': 'gitdir: ../../gone\n', 'deep/module/a': '1' })
  await s.snapshot()
  // Only a folder whose stamp has settled is passed over.
  await until(() => Date.now() - fs.statSync(s.path('deep/module/a')).ctimeMs > 50)
  const full = await s.snapshot()
  assert.equal(await s.snapshot({ quick: true }), full)
})

test('with too few watches, they are given back and snapshots scan', needs('linux'), async (t) => {
  const s = await scene(t, manyFiles(20, 'old'))
  const limit = 'echo 5 >/proc/sys/user/max_inotify_watches && exec "$@"'
  s.ws = await remote(
    s,
    {},
    { execPath: 'unshare', execArgv: ['-r', 'sh', '-c', limit, 'sh', process.execPath] },
  )
  await s.snapshot()
  assert.equal((await s.ws.status()).watching, false)
  s.write(manyFiles(20, 'new'))
  await assertQuickIsRight(s)
})

test(
  "a change that the watcher misses is found at the turn's end, and on Windows ends the watching",
  needs('watcher'),
  async (t) => {
    const s = await scene(t, manyFiles(20, 'old'))
    const main = session(s)
    await main.begin()
    await main.shell({ 'd1/f1': 'heard' })
    const before = await s.snapshot({ quick: true })
    fs.linkSync(s.path('d7/f7'), s.path('../linked'))
    s.write({ '../linked': 'unheard' })
    await until(() => Date.now() - fs.statSync(s.path('../linked')).ctimeMs > 50)
    const isMissed = (await s.snapshot({ quick: true })) === before
    const { after } = await main.end()
    assert.deepEqual(
      (await s.ws.diff({ before, after })).files.map(({ path }) => path),
      ['d7/f7'],
    )
    assert.equal((await s.ws.status()).watching, has('linux') || !isMissed)
  },
)

test('watching leaves no file behind, and between turns no folder held', async (t) => {
  const s = await scene(t, { a: '1' }, { under: 'inner' })
  const tree = s.tree()
  await session(s).turn({ a: '1' })
  assert.deepEqual(s.tree(), tree)
  const [above, moved] = [path.dirname(s.root), path.join(s.base, 'moved')]
  fs.renameSync(above, moved)
  assert.deepEqual(fs.readdirSync(path.join(moved, 'inner')), ['a'])
})

test('an early answer to the end of a call comes after its files were read', async (t) => {
  const s = await scene(t, manyFiles(200, 'old'))
  const main = session(s)
  await main.begin()
  await main.open('shell')
  s.write(manyFiles(200, 'agent'))
  await s.ws.endCall({ session: 'main', call: 'call1', early: true })
  s.write({ 'd0/f0': 'mine', created: 'mine' })
  await main.end()
  await main.restore({ fromTurn: 1, resolve: { 'd0/f0': 'keep' } })
  assert.deepEqual([s.read('d0/f0'), s.read('created')], ['mine', 'mine'])
  assert.equal(s.read('d1/f1'), manyFiles(2, 'old')['d1/f1'])
})

test(
  "a quick preview lists the watcher's view, and only a full one can be restored",
  needs('linux'),
  async (t) => {
    const s = await scene(t, { a: 'old', b: 'old' })
    await session(s).turn({ a: 'agent', b: 'agent' })
    const preview = (quick) => s.ws.previewCheckpoints({ session: 'main', fromTurn: 1, quick })
    const states = ({ files }) => files.map(({ state }) => state)
    assert.notEqual((await preview(true)).token, '', 'a small workspace is simply scanned')

    for (let n = 0; n < 5_000; n++) fs.writeFileSync(s.path(`empty${n}`), '')
    await until(() => Date.now() - fs.statSync(s.root).ctimeMs > 50)
    await s.snapshot()
    fs.linkSync(s.path('b'), s.path('../linked'))
    s.write({ '../linked': 'unheard' })
    const first = await preview(true)
    assert.deepEqual([first.token, states(first)], ['', ['clean', 'clean']])
    await assert.rejects(s.ws.restore(first.token), { code: 'BAD_REQUEST' })
    assert.deepEqual(states(await preview(false)), ['clean', 'conflict'])
  },
)
