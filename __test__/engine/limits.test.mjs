// Past a limit comes a refusal that says what to change. Below it, size and depth are no obstacle.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { blobId, manyFiles, walk } from './support/disk.mjs'
import { assertSound } from './support/git.mjs'
import { has, needs } from './support/needs.mjs'
import { seeded } from './support/random.mjs'
import { remote } from './support/remote.mjs'
import { scene } from './support/scene.mjs'
import { session } from './support/turns.mjs'

const random = seeded('limits')
const MIB = 1 << 20
const packsOf = (s) => [...walk(s.dataDir)].map(([name]) => name).filter((name) => name.endsWith('.pack'))

test('too many files are refused before any is stored, naming the largest folder', async (t) => {
  const s = await scene(t, { a: '1', 'src/b': '1', ...manyFiles(300, 'x', 'Downloads/') }, { maxFiles: 100 })
  const refusal = { code: 'LIMIT_EXCEEDED', message: /maxFiles.*Downloads/ }
  await assert.rejects(s.snapshot(), refusal)
  await assert.rejects(session(s).begin(), refusal)
  assert.deepEqual(packsOf(s), [])
  assert.equal((await session(s).list())[0].unprotected.code, 'LIMIT_EXCEEDED')
  await s.ws.configure({ maxFiles: 100, exclude: ['Downloads'] })
  await s.roundTrip({ a: '2' })
})

for (const quick of [false, true]) {
  test(`maxFiles counts covered files, to the last one${quick ? ', in quick snapshots' : ''}`, async (t) => {
    const s = await scene(
      t,
      { ...manyFiles(30, 'x'), ...manyFiles(30, 'x', 'node_modules/') },
      { maxFiles: 30 },
    )
    const id = await s.snapshot()
    s.write({ 'd0/more': '' })
    for (let n = 0; n < 2; n++) await assert.rejects(s.snapshot({ quick }), { code: 'LIMIT_EXCEEDED' })
    s.write({ 'd0/more': null })
    assert.equal(await s.snapshot({ quick }), id)
  })
}

test(
  'too many bytes are refused before any is stored, naming the largest folder',
  needs('posix'),
  async (t) => {
    const s = await scene(t, { a: '1', ...manyFiles(100, 'x', 'Videos/') })
    for (const name of Object.keys(manyFiles(100, 'x', 'Videos/'))) fs.truncateSync(s.path(name), 60 * MIB)
    await assert.rejects(s.snapshot(), { code: 'LIMIT_EXCEEDED', message: /maxStoreBytes.*Videos/ })
    assert.deepEqual(packsOf(s), [])
  },
)

test('an undo past maxFiles says to raise it, and then works', async (t) => {
  const s = await scene(t)
  const change = await s.change(manyFiles(30, 'x'))
  await s.ws.configure({ maxFiles: 10 })
  await s.refuses(() => s.undo(change), { code: 'LIMIT_EXCEEDED', message: /raise maxFiles/ })
  await s.ws.configure({ maxFiles: 100 })
  await s.undo(change)
  assert.deepEqual(Object.keys(s.tree()), ['a'])
})

test('files around the sizes of buffers make a round trip', async (t) => {
  const sizes = [1 << 16, MIB, 4 * MIB].flatMap((size) => [size - 1, size, size + 1])
  const s = await scene(t, Object.fromEntries(sizes.map((size) => [size, random.bytes(size)])))
  await s.roundTrip(Object.fromEntries(sizes.map((size) => [size, Buffer.alloc(size)])))
  await s.ws.maintain({ full: true })
  if (has('git')) await assertSound(s.ws)
})

test('a large file is streamed, not held in memory', needs('linux'), async (t) => {
  const SIZE = 160 * MIB
  const s = await scene(t, { large: random.bytes(MIB) }, { maxFileBytes: SIZE })
  fs.truncateSync(s.path('large'), SIZE)
  const id = blobId(fs.readFileSync(s.path('large')))
  s.ws = await remote(s)
  const peak = () => 1024 * /VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${s.ws.pid}/status`, 'utf8'))[1]
  const idle = peak()
  const change = await s.change({ large: null })
  await s.ws.maintain({ full: true })
  await s.ws.diff({ ...change, paths: ['large'] })
  await s.undo(change)
  assert.equal(blobId(fs.readFileSync(s.path('large'))), id)
  assert.ok(peak() - idle < SIZE / 2, `memory grew by ${peak() - idle} bytes`)
})

/** Visits each level of `d/d/…` by way of the working directory, since no path reaches that far. */
function inDeepTree(root, depth, { down = () => {}, bottom = () => {}, up = () => {} }) {
  const start = process.cwd()
  process.chdir(root)
  try {
    for (let level = 0; level < depth; level++) {
      down()
      process.chdir('deep')
    }
    const result = bottom()
    for (let level = 0; level < depth; level++) {
      process.chdir('..')
      up()
    }
    return result
  } finally {
    process.chdir(start)
  }
}
const makeDeep = (root, depth) =>
  inDeepTree(root, depth, { down: () => fs.mkdirSync('deep'), bottom: () => fs.writeFileSync('f', 'bottom') })
const removeDeep = (root, depth) =>
  inDeepTree(root, depth, { bottom: () => fs.unlinkSync('f'), up: () => fs.rmdirSync('deep') })

test('a tree deeper than any path comes back', needs('linux'), async (t) => {
  const DEPTH = 850
  const s = await scene(t)
  makeDeep(s.root, DEPTH)
  await s.snapshot()
  await s.restart()
  await s.undo(await s.change(() => removeDeep(s.root, DEPTH)))
  const edit = () => inDeepTree(s.root, DEPTH, { bottom: () => fs.writeFileSync('f', 'edited') })
  const before = await s.snapshot({ quick: true })
  edit()
  await s.undo({ before, after: await s.snapshot({ quick: true }) })
  assert.equal(inDeepTree(s.root, DEPTH, { bottom: () => fs.readFileSync('f', 'utf8') }), 'bottom')
  removeDeep(s.root, DEPTH)
  await s.ws.maintain({ full: true })
  await assertSound(s.ws)
})

test('what lies deeper than git goes is reported as skipped', needs('linux'), async (t) => {
  const s = await scene(t)
  makeDeep(s.root, 2100)
  const { skipped } = await s.ws.snapshot()
  await s.undo(await s.change({ a: '2' }))
  removeDeep(s.root, 2100)
  assert.deepEqual(
    [s.read('a'), skipped],
    ['1', [{ path: path.join(...Array(2001).fill('deep')), reason: 'too-deep' }]],
  )
  await assertSound(s.ws)
})
