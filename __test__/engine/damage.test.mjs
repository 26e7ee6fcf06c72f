// A lost or damaged store costs its history and no more: no wrong byte reaches the workspace, and the
// next snapshot protects it again.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { walk } from './support/disk.mjs'
import { seeded } from './support/random.mjs'
import { scene } from './support/scene.mjs'
import { session } from './support/turns.mjs'

const random = seeded('damage')
const [OLD, STEADY] = [random.bytes(20_000), random.bytes(20_000)]

const filesOf = (store, pattern) =>
  [...walk(store)].filter(([name, , stat]) => stat.isFile() && pattern.test(name)).map(([, at]) => at)
const toEach = (pattern, harm) => (store) => {
  const files = filesOf(store, pattern)
  assert.notEqual(files.length, 0)
  for (const at of files) harm(at)
}
const remove = (name) => (store) => fs.rmSync(path.join(store, name), { recursive: true })
const halve = (at) => fs.truncateSync(at, fs.statSync(at).size >> 1)
function flip(at, find = (bytes) => bytes.length >> 1) {
  const bytes = fs.readFileSync(at)
  const position = find(bytes)
  if (position < 0) return
  bytes[position] ^= 1
  fs.writeFileSync(at, bytes)
}
const flipInside = (content) =>
  toEach(/\.pack$/, (at) => flip(at, (bytes) => bytes.indexOf(content.subarray(900, 920))))

/** Each harm, and whether the history is lost to it. */
const HARMS = {
  'the whole store is deleted': [remove('..'), true],
  'its objects are deleted': [remove('git/objects'), true],
  'its packs are deleted': [toEach(/\.pack$/, fs.unlinkSync), true],
  'its packs are cut short': [toEach(/\.pack$/, halve), true],
  'its packs are emptied': [toEach(/\.pack$/, (at) => fs.truncateSync(at)), true],
  'a bit flips in the file to restore': [flipInside(OLD), true],
  'a bit flips in a file that has not changed': [flipInside(STEADY), false],
  'its indexes are cut short': [toEach(/\.idx$/, halve), 'if closed'],
  'a bit flips in its indexes': [toEach(/\.idx$/, flip), 'if closed'],
  'its timeline is deleted': [remove('timeline'), true],
  'its refs are deleted': [remove('git/refs'), false],
  'its stat cache is damaged': [toEach(/^stat-cache$/, flip), false],
  "its marker and git's files are emptied": [
    toEach(/json$|HEAD$|config$/, (at) => fs.truncateSync(at)),
    false,
  ],
}
for (const [name, [harm, lost]] of Object.entries(HARMS)) {
  for (const closed of [false, true]) {
    test(`${name}, while ${closed ? 'closed' : 'open'}`, async (t) => {
      const s = await scene(t, { a: OLD, b: '1', 'd/steady': STEADY })
      const original = s.tree()
      const change = await s.change({ a: '2', b: '2', created: '1' })
      const store = await s.storeDir()
      if (closed) await s.ws.close()
      harm(store)
      if (closed) await s.restart()
      if (lost === true || (lost && closed))
        await s.refuses(() => s.undo(change), { code: /^(STORE_CORRUPT|NO_POINT)$/ })
      else assert.deepEqual(await s.undo(change).then(s.tree), original)
      await s.roundTrip({ a: '3', b: null, d: null })
      await s.ws.maintain({ full: true })
      await s.roundTrip({ a: OLD })
    })
  }
}

for (const name of ['its objects are deleted', 'a bit flips in the file to restore']) {
  test(`${name} between a preview and its restore`, async (t) => {
    const s = await scene(t, { a: OLD, b: '1' })
    const { token } = await s.preview(await s.change({ a: '2', b: '2', created: '1' }))
    HARMS[name][0](await s.storeDir())
    await s.refuses(() => s.ws.restore(token), { code: 'STORE_CORRUPT' })
    await s.roundTrip({ a: '3' })
  })
}

const INDEX_HARMS = { flipped: flip, 'cut short': halve, deleted: fs.unlinkSync }
for (const [name, harm] of Object.entries(INDEX_HARMS)) {
  test(`indexes that are ${name} while the store is open are written again, before it is too late`, async (t) => {
    const s = await scene(t, { a: OLD, 'd/steady': STEADY })
    const original = s.tree()
    const change = await s.change({ a: '2' })
    const indexes = filesOf(await s.storeDir(), /\.idx$/)
    const contents = () => indexes.map((at) => fs.readFileSync(at))
    const sound = contents()
    for (const at of indexes) harm(at)
    await s.snapshot()
    assert.deepEqual(contents(), sound)
    await s.restart()
    await s.undo(change)
    assert.deepEqual(s.tree(), original)
  })
}

test('a file is not overwritten while its stored copy is damaged', async (t) => {
  const s = await scene(t)
  const change = await s.change({ a: OLD })
  const { token } = await s.preview(change)
  flipInside(OLD)(await s.storeDir())
  await s.refuses(() => s.ws.restore(token), { code: 'STORE_CORRUPT' })
  await s.undo(await s.undo(change))
  assert.deepEqual(fs.readFileSync(s.path('a')), OLD)
})

test('turns go on after the objects are lost', async (t) => {
  const s = await scene(t)
  const main = session(s)
  await main.turn({ a: '2' })
  remove('git/objects')(await s.storeDir())
  await main.turn({ a: '3' })
  assert.deepEqual(await main.turns(), [1, 2])
  await s.refuses(() => main.restore({ fromTurn: 1 }), { code: 'STORE_CORRUPT' })
  await main.restore({ fromTurn: 2 })
  assert.equal(s.read('a'), '2')
})

for (const name of ['its packs are deleted', 'its packs are cut short']) {
  test(`${name} between two calls, and the next turn can be undone`, async (t) => {
    const s = await scene(t, { steady: STEADY, a: '1' })
    const main = session(s)
    await main.begin()
    await main.shell({ a: '2' })
    HARMS[name][0](await s.storeDir())
    await main.shell({ a: '3' })
    await main.end()
    await main.turn({ steady: null, a: '4' })
    await main.restore({ fromTurn: 2 })
    assert.deepEqual([fs.readFileSync(s.path('steady')), s.read('a')], [STEADY, '3'])
  })
}

test('a damaged line of the timeline costs the turn that it was about', async (t) => {
  const s = await scene(t, { a: '1', b: '1' })
  const main = session(s)
  await main.turn({ a: '2' })
  await main.turn({ b: '2' })
  const timeline = path.join(await s.storeDir(), 'timeline')
  await s.ws.close()
  flip(timeline, (bytes) => bytes.indexOf('"change"'))
  fs.appendFileSync(timeline, '0badc0de [{"type":"cut off')
  await s.restart()
  await s.refuses(() => main.restore({ fromTurn: 1 }), { code: 'NO_POINT', turn: 1 })
  await main.restore({ fromTurn: 2 })
  assert.deepEqual(['a', 'b'].map(s.read), ['2', '1'])
})

test('a store of a later format is refused, and left as it is', async (t) => {
  const s = await scene(t)
  await s.snapshot()
  const marker = path.join(await s.storeDir(), 'turnback.json')
  fs.writeFileSync(marker, '{"format":3}')
  await assert.rejects(s.snapshot(), { code: 'STORE_CORRUPT', message: /Upgrade/ })
  assert.equal(fs.readFileSync(marker, 'utf8'), '{"format":3}')
})

test('a turn whose snapshots are lost is no longer listed as protected', async (t) => {
  const s = await scene(t)
  const main = session(s)
  assert.equal((await main.turn({ a: '2' })).protection, 'protected')
  toEach(/\.pack$/, fs.unlinkSync)(await s.storeDir())
  const [{ protection, unprotected }] = await main.list()
  assert.deepEqual([protection, unprotected.code], ['unprotected', 'STORE_CORRUPT'])
})
