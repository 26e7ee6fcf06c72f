// Past a limit comes a refusal that says what to change. Below it, size and depth are no obstacle.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { blobId, manyFiles, walk } from './support/disk.mjs'
import { assertSound, storedPaths } from './support/git.mjs'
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

test('an undo works past maxFiles, while snapshots are refused', async (t) => {
  const s = await scene(t)
  const change = await s.change(manyFiles(30, 'x'))
  await s.ws.configure({ maxFiles: 10 })
  await assert.rejects(s.snapshot(), { code: 'LIMIT_EXCEEDED', message: /raise maxFiles/ })
  await s.undo(change)
  assert.deepEqual(Object.keys(s.tree()), ['a'])
})

test('a turn that takes the workspace past maxFiles is undone, and so is an earlier one', async (t) => {
  const s = await scene(t, { a: '1' }, { maxFiles: 10 })
  const main = session(s)
  const first = await main.turn({ a: '2' })
  const second = await main.turn(manyFiles(30, 'x'))
  const { protection, problem } = await s.ws.status()
  assert.deepEqual(
    [second.protection, protection, problem.code],
    ['protected', 'unprotected', 'LIMIT_EXCEEDED'],
  )
  await assert.rejects(main.begin(), { code: 'LIMIT_EXCEEDED' })
  await main.restore({ undo: [first.id] })
  assert.deepEqual([s.read('a'), s.read('d0/f0')], ['1', 'x 0\n'])
  await main.restore({ undo: [second.id] })
  assert.deepEqual(Object.keys(s.tree()), ['a'])
})

test('an undo far past maxStoreBytes stores only the files that it concerns', needs('posix'), async (t) => {
  const s = await scene(t, { a: '1', 'd/b': '1' }, { maxStoreBytes: 8 * MIB })
  const main = session(s)
  const turn = await main.turn({ a: '2', 'd/b': null, 'new/c': '1' })
  const videos = manyFiles(30, '', 'new/videos/')
  s.write(videos)
  for (const name of Object.keys(videos)) fs.truncateSync(s.path(name), 60 * MIB)
  const undone = await main.restore({ undo: [turn.id] })
  assert.deepEqual([s.read('a'), s.read('d/b'), s.exists('new/c')], ['1', '1', false])
  assert.equal(fs.statSync(s.path('new/videos/d0/f0')).size, 60 * MIB)
  if (has('git')) assert.deepEqual(await storedPaths(s.ws, undone.before), ['a', 'new/c'])
  await main.restore({ undo: [undone.checkpoint] })
  assert.deepEqual([s.read('a'), s.exists('d/b'), s.read('new/c')], ['2', false, '1'])
})

for (const restarts of [false, true]) {
  test(`a workspace that a turn deleted is made again${restarts ? ', after a restart' : ''}`, async (t) => {
    const s = await scene(t, { a: '1', 'd/b': '2' })
    const [main, before] = [session(s), s.tree()]
    const turn = await main.turn(() => fs.rmSync(s.root, { recursive: true }))
    assert.deepEqual([turn.protection, turn.fileCount], ['protected', 2])
    if (restarts) await s.restart()
    await main.preview({ fromTurn: 1 })
    assert.equal(fs.existsSync(s.root), false, 'a preview writes nothing')
    await main.restore({ fromTurn: 1 })
    assert.deepEqual(s.tree(), before)
    await s.roundTrip({ a: '3' })
  })
}

test('a deleted workspace is not made again where its parent is gone too', async (t) => {
  const s = await scene(t, { a: '1' }, { under: 'disk/project' })
  const main = session(s)
  await main.turn({ a: '2' })
  fs.rmSync(path.dirname(s.root), { recursive: true })
  await assert.rejects(main.restore({ fromTurn: 1 }), { code: 'IO' })
  assert.equal(fs.existsSync(path.dirname(s.root)), false)
})

test('texts that would take long to compare are not compared, and still go back', async (t) => {
  const numbers = () =>
    `${[...new Uint16Array(random.bytes(400_000).buffer)].map((n) => n % 1000).join('\n')}\n`
  const [old, regenerated] = [numbers(), numbers()]
  const s = await scene(t, { numbers: old, edited: old })
  const main = session(s)
  const turn = await main.turn({ numbers: regenerated, edited: `first\n${old}last\n` })
  assert.deepEqual(
    turn.files.map((file) => [file.path, file.additions, file.oversized]),
    [
      ['edited', 2, undefined],
      ['numbers', 0, true],
    ],
  )
  s.write({ numbers: `mine\n${regenerated}` })
  assert.deepEqual(await main.states({ fromTurn: 1 }), { edited: 'clean', numbers: 'conflict' })
  await main.restore({ fromTurn: 1, resolve: { numbers: 'overwrite' } })
  assert.equal(s.read('numbers'), old)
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
