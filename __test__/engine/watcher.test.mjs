// A quick snapshot may trust the watcher, and must still see what a fresh scan sees.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { Worker } from 'node:worker_threads'
import { churn } from './support/churn.mjs'
import { manyFiles, movedFrom, writeTree } from './support/disk.mjs'
import { needs } from './support/needs.mjs'
import { seeded, seeds } from './support/random.mjs'
import { remote } from './support/remote.mjs'
import { scene } from './support/scene.mjs'

/** Compares with a scan that has neither a watcher's word nor a stat cache. */
async function assertQuickIsRight(s) {
  const before = await s.snapshot({ quick: true })
  fs.rmSync(path.join(await s.storeDir(), 'stat-cache'), { force: true })
  const fresh = await s.open()
  const after = (await fresh.snapshot()).id
  assert.deepEqual((await fresh.diff({ before, after })).files, [])
  await fresh.close()
}

for (const seed of seeds(2)) {
  test(`random changes between quick snapshots, seed ${seed}`, async (t) => {
    const s = await scene(t, {})
    const random = seeded(seed)
    for (let round = 0; round < 40; round++) {
      churn(s.root, random, 1 + random.below(10))
      await assertQuickIsRight(s)
    }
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
    const limit = Number(fs.readFileSync('/proc/sys/fs/inotify/max_queued_events', 'utf8'))
    for (let n = 0; n < limit + 10; n++) fs.utimesSync(s.path(`d${n % 2}/f${n % 2}`), n, n)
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
  test(`a quick snapshot is right after ${name}`, needs('linux'), async (t) => {
    const s = await scene(t, manyFiles(20, 'old'))
    fs.linkSync(s.path('d7/f7'), s.path('../linked'))
    await s.snapshot()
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
