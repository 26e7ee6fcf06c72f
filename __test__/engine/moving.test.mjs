// History follows a folder that is renamed or moved. A copy starts its own.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { adoptStore, findWorkspace, listStores } from '../../engine/index.mjs'
import { needs } from './support/needs.mjs'
import { scene } from './support/scene.mjs'
import { session } from './support/turns.mjs'

const knowsFolders = needs('birthTime')
const labels = async (ws) => (await ws.timeline()).checkpoints.map(({ label }) => label)
const warned = async (ws, code) => (await ws.status()).warnings.filter((warning) => warning.code === code)
const listed = async ({ dataDir }) =>
  (await listStores({ dataDir })).map(({ root, exists }) => [root, exists])
const read = (root) => fs.readFileSync(path.join(root, 'a'), 'utf8')

/** A workspace with one named turn, and a free path in another folder. */
async function withHistory(t) {
  const s = await scene(t, { a: '1', 'src/b': 'b', 'src/c': 'c' })
  const { id } = await session(s).turn({ a: '2' })
  await s.ws.annotate({ session: 'main', id, label: 'Keep' })
  fs.mkdirSync(path.join(s.base, 'elsewhere'))
  return { s, id, there: path.join(s.base, 'elsewhere', 'renamed') }
}

/** As between two volumes. */
function moveByCopying(from, to) {
  fs.cpSync(from, to, { recursive: true })
  fs.rmSync(from, { recursive: true })
}

test('history follows a move, also for a process that knows the old path', knowsFolders, async (t) => {
  const { s, id, there } = await withHistory(t)
  fs.renameSync(s.root, there)
  const found = await findWorkspace({ dataDir: s.dataDir, folder: path.join(there, 'src') })
  assert.deepEqual([found.root, found.warnings, await listed(s)], [there, [], [[s.root, false]]])
  const moved = await s.open({ root: there })
  assert.deepEqual([await labels(moved), await listed(s)], [['Keep'], [[there, true]]])
  const { checkpoint } = await session(s, 'main', moved).restore({ undo: [id] })
  assert.equal(read(there), '1')

  for (const old of [s.ws, await s.open()]) {
    assert.deepEqual(await labels(old), [undefined, 'Keep'])
    assert.ok((await warned(old, 'WORKSPACE_MOVED'))[0].message.includes(there))
  }
  await session(s).restore({ undo: [checkpoint] })
  assert.deepEqual([read(there), fs.existsSync(s.root)], ['2', false])
  fs.renameSync(there, s.root)
  assert.deepEqual([(await labels(s.ws)).length, await listed(s)], [3, [[s.root, true]]])
})

test('a copy starts its own history, and cannot adopt that of the original', async (t) => {
  const { s, there } = await withHistory(t)
  const [{ key }] = await listStores({ dataDir: s.dataDir })
  fs.cpSync(s.root, there, { recursive: true, preserveTimestamps: true })
  const copy = await s.open({ root: there })
  assert.deepEqual(
    [await labels(copy), await warned(copy, 'MAYBE_MOVED'), await labels(s.ws)],
    [[], [], ['Keep']],
  )
  for (const bad of [{ key }, { key: '..' }, { key, root: path.join(there, 'a') }])
    await assert.rejects(adoptStore({ dataDir: s.dataDir, root: there, ...bad }), { code: 'BAD_REQUEST' })
})

test('a folder made afresh keeps the store until the original claims it', knowsFolders, async (t) => {
  const { s, there } = await withHistory(t)
  fs.renameSync(s.root, there)
  s.write({ a: 'fresh' })
  await s.snapshot()
  assert.deepEqual(await labels(s.ws), ['Keep'])
  const original = await s.open({ root: there })
  assert.deepEqual([await labels(original), await labels(s.ws)], [['Keep'], []])
  await s.roundTrip({ a: 'edited' })
  assert.deepEqual([read(there), await labels(original)], ['2', ['Keep']])
  assert.deepEqual(await listed(s), [
    [there, true],
    [s.root, true],
  ])
})

test('two folders that swap names swap stores, and one made again can move on', knowsFolders, async (t) => {
  const { s, there } = await withHistory(t)
  fs.mkdirSync(there)
  const second = await s.open({ root: there })
  await second.save({ session: 'main', seq: 1, label: 'Second' })
  fs.renameSync(s.root, `${there}-aside`)
  fs.renameSync(there, s.root)
  fs.renameSync(`${there}-aside`, there)
  assert.deepEqual([await labels(s.ws), await labels(second)], [['Second'], ['Keep']])
  fs.rmdirSync(s.root)
  s.write({ a: 'cloned again' })
  await s.snapshot()
  fs.renameSync(s.root, `${s.root}-later`)
  assert.deepEqual(await labels(await s.open({ root: `${s.root}-later` })), ['Second'])
})

/** Edits the store's marker while no process has it open. */
async function remark(s, change) {
  const file = path.join(await s.storeDir(), 'turnback.json')
  await s.ws.close()
  const text = fs.readFileSync(file, 'utf8')
  assert.notEqual(change(text), text)
  fs.writeFileSync(file, change(text))
}
const onAnotherVolume = (text) =>
  text.replace(/"volume":(\d+)/, (_, number) => `"volume":${Number(number) + 1}`)

const UNSURE = {
  'it went to another volume': async (s, there) => moveByCopying(s.root, there),
  'its store is of format 1': async (s, there) => {
    await remark(s, () => JSON.stringify({ format: 1, root: s.root }))
    fs.renameSync(s.root, there)
  },
  "its volume's number has changed, and all its files": async (s, there) => {
    await remark(s, onAnotherVolume)
    s.write({ 'src/b': 'other', 'src/c': 'other' })
    fs.renameSync(s.root, there)
  },
}
for (const [why, move] of Object.entries(UNSURE)) {
  test(`a moved folder is offered its store when ${why}`, knowsFolders, async (t) => {
    const { s, id, there } = await withHistory(t)
    const [{ key }] = await listStores({ dataDir: s.dataDir })
    await move(s, there)
    const { hasStore, warnings } = await findWorkspace({ dataDir: s.dataDir, folder: there })
    assert.deepEqual([hasStore, warnings.length], [false, 1])
    assert.ok(warnings[0].message.includes(s.root) && warnings[0].message.endsWith(`turnback adopt ${key}`))
    const moved = await s.open({ root: there })
    const checkpoint = await moved.save({ session: 'new', seq: 1, label: 'New' })
    assert.deepEqual(await warned(moved, 'MAYBE_MOVED'), warnings)
    const own = path.basename(path.dirname((await moved.status()).gitDir))

    const adopt = () => adoptStore({ dataDir: s.dataDir, key, root: there })
    await moved.hold({ session: 'new', checkpoints: [checkpoint.id] })
    await assert.rejects(adopt, { code: 'CONFLICT' })
    await moved.hold({ session: 'new' })
    assert.deepEqual(await adopt(), { displaced: [own], warnings: [] })
    assert.deepEqual([await labels(moved), await warned(moved, 'MAYBE_MOVED')], [['Keep'], []])
    await session(s, 'main', moved).restore({ undo: [id] })
    assert.equal(read(there), '1')
    await adoptStore({ dataDir: s.dataDir, key: own, root: there })
    assert.deepEqual(await labels(moved), ['New'])
    await moved.forget({ paths: ['a'] })
    await adopt()
    const back = await adoptStore({ dataDir: s.dataDir, key: own, root: there })
    assert.match(back.warnings[0].message, new RegExp(`${key} may have captured`))
  })
}

test('an unrelated folder is offered nothing, even if it has the inode of a deleted one', async (t) => {
  const { s, there } = await withHistory(t)
  fs.rmSync(s.root, { recursive: true })
  fs.mkdirSync(there)
  fs.writeFileSync(path.join(there, 'a'), 'other')
  const other = await s.open({ root: there })
  assert.deepEqual([await labels(other), await warned(other, 'MAYBE_MOVED')], [[], []])
})

test(
  'after a restart, a folder is not made again where it was renamed or its volume is gone',
  knowsFolders,
  async (t) => {
    const { s, id } = await withHistory(t)
    fs.renameSync(s.root, `${s.root}-new`)
    await s.restart()
    await assert.rejects(session(s).restore({ undo: [id] }), { code: 'IO', message: /renamed to .*work-new/ })
    await remark(s, onAnotherVolume)
    fs.rmSync(`${s.root}-new`, { recursive: true })
    await s.restart()
    await assert.rejects(session(s).restore({ undo: [id] }), {
      code: 'IO',
      message: /the disk that it was in/,
    })
    assert.equal(fs.existsSync(s.root), false)
  },
)
