// The store keeps within its limits, drops the oldest first, and never what someone relies on.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { deleteStore, listStores } from '../../engine/index.mjs'
import { until } from '../rig/until.mjs'
import { lines, walk } from './support/disk.mjs'
import { assertSound } from './support/git.mjs'
import { has } from './support/needs.mjs'
import { seeded } from './support/random.mjs'
import { scene } from './support/scene.mjs'
import { recordsOf, seal } from './support/seal.mjs'
import { session } from './support/turns.mjs'

const random = seeded('retention')
const MB = 1_000_000
const noise = (size = MB) => ({ data: random.bytes(size) })
const bytesOnDisk = (s) =>
  [...walk(s.dataDir)].reduce((sum, [, , stat]) => sum + (stat.isFile() ? Number(stat.size) : 0), 0)
const name = (s, turn, label = 'Keep') => s.ws.annotate({ session: 'main', turn, label })

async function play(player, count, work = () => ({ a: String(player.number + 1) })) {
  for (let n = 0; n < count; n++) await player.turn(work())
}

test('twenty large turns stay within the quota, with the named and the newest', async (t) => {
  const s = await scene(t, noise(), { maxStoreBytes: 5 * MB })
  const main = session(s)
  const trees = [s.tree()]
  for (let turn = 1; turn <= 20; turn++) {
    await main.turn(noise())
    trees.push(s.tree())
    if (turn === 1) await name(s, 1)
    assert.ok(bytesOnDisk(s) <= 5 * MB, `${bytesOnDisk(s)} bytes after turn ${turn}`)
  }
  assert.deepEqual(await main.turns(), [1, 20])
  assert.deepEqual(await main.states({ fromTurn: 20 }), { data: 'clean' })
  await s.refuses(() => main.restore({ fromTurn: 1, expectTurns: [1, 2, 3] }), { code: 'NO_POINT', turn: 2 })
  await main.restore({ fromTurn: 1, exact: true })
  assert.deepEqual(s.tree(), trees[0])
  if (has('git')) await assertSound(s.ws)
})

test('plain snapshots stay until the quota needs the room, and the oldest go first', async (t) => {
  const s = await scene(t, {}, { maxStoreBytes: MB, keepTurns: 1, maxRecords: 1 })
  const ids = []
  const alive = () =>
    Promise.all(
      ids.map((id) =>
        s.ws.diff({ before: id, after: id }).then(
          () => 'kept',
          (e) => e.code,
        ),
      ),
    )
  for (let n = 1; n <= 8; n++) {
    s.write(noise(MB / 5))
    ids.push(await s.snapshot())
    assert.ok(bytesOnDisk(s) <= MB)
    if (n !== 4) continue
    await s.ws.maintain({ full: true })
    assert.deepEqual(await alive(), Array(4).fill('kept'))
  }
  assert.deepEqual(await alive(), [...Array(4).fill('NO_POINT'), ...Array(4).fill('kept')])
})

const RELIANCES = {
  'a name': (s) => name(s, 1),
  'a pending rewind': (s) => s.ws.hold({ session: 'main', fromTurn: 1 }),
  'a live token': (s) => session(s).preview({ fromTurn: 1 }),
  'a recent restore': async (s) => {
    await s.ws.configure({ maxStoreBytes: MB, previewTtlMs: 2000 })
    await session(s).restore({ fromTurn: 1 })
    // Until then, its token would keep the snapshots too.
    await sleep(2000)
  },
}
for (const [what, rely] of Object.entries(RELIANCES)) {
  test(`rather than drop what ${what} needs, a snapshot is refused`, async (t) => {
    const s = await scene(t, noise(MB / 4), { maxStoreBytes: MB })
    const original = s.tree()
    const { before } = await session(s).turn(noise(MB / 4))
    await rely(s)
    await s.restart()
    const bytes = bytesOnDisk(s)
    s.write(noise(0.6 * MB))
    await assert.rejects(s.snapshot(), { code: 'LIMIT_EXCEEDED', message: /maxStoreBytes/ })
    assert.equal(bytesOnDisk(s), bytes)
    s.write({ data: null })
    await s.ws.maintain({ full: true })
    await s.goTo(before)
    assert.deepEqual(s.tree(), original)
  })
}

test('keepTurns counts for each session, and spares names, holds and restores', async (t) => {
  const s = await scene(t, { a: '0' }, { keepTurns: 2 })
  const [main, other] = [session(s), session(s, 'other')]
  await other.turn({ b: '1' })
  await play(main, 2)
  await name(s, 1)
  await s.ws.hold({ session: 'main', fromTurn: 2 })
  const { checkpoint } = await main.restore({ fromTurn: 2 })
  await play(main, 3)
  assert.deepEqual([await main.turns(), await other.turns()], [[1, 2, 4, 5], [1]])
  await assert.rejects(main.preview({ fromTurn: 3 }), { code: 'NO_POINT', turn: 3 })
  await name(s, 1, '')
  await s.ws.hold({ session: 'main' })
  assert.equal((await s.ws.maintain()).expired, 2)
  assert.deepEqual(
    (await main.list()).map((point) => point.turn ?? point.id),
    [5, 4, checkpoint],
  )
})

test('maxRecords counts for the whole workspace', async (t) => {
  const s = await scene(t, { a: '0' }, { maxRecords: 3 })
  const [main, other] = [session(s), session(s, 'other')]
  await play(main, 3)
  await play(other, 2)
  assert.deepEqual([await main.turns(), await other.turns()], [[3], [1, 2]])
})

test('maintenance frees the space of what has expired', async (t) => {
  const s = await scene(t, {})
  const main = session(s)
  await play(main, 8, () => noise(MB / 4))
  const before = s.tree()
  await main.turn(noise(MB / 4))
  await s.ws.configure({ keepTurns: 1 })
  const { bytesBefore, bytesAfter, expired } = await s.ws.maintain()
  assert.deepEqual([expired, bytesAfter, (await s.ws.status()).bytes], [8, bytesOnDisk(s), bytesOnDisk(s)])
  assert.ok(bytesBefore > 2 * MB && bytesAfter < 0.55 * MB, `from ${bytesBefore} to ${bytesAfter} bytes`)
  await main.restore({ fromTurn: 9 })
  assert.deepEqual(s.tree(), before)
})

test('a file that comes back after it was swept is stored again', async (t) => {
  const s = await scene(t, { a: 'old' }, { keepTurns: 1 })
  const main = session(s)
  await play(main, 3)
  await (await s.open()).maintain({ full: true })
  s.write({ a: 'old' })
  await s.roundTrip({ a: null })
})

test('small packs roll up by themselves, and versions of a file become deltas', async (t) => {
  const filler = random.bytes(20_000).toString('hex').replace(/.{80}/g, '$&\n')
  const version = (n) => filler + lines({ 5: `version ${n}` })
  const s = await scene(t, {})
  const ids = []
  for (let n = 0; n < 60; n++) {
    s.write({ text: version(n) })
    ids.push(await s.snapshot({ quick: true }))
  }
  const packs = `${(await s.ws.status()).gitDir}/objects/pack`
  await until(() => fs.readdirSync(packs).length < 60)
  await s.ws.maintain()
  assert.ok(bytesOnDisk(s) < 200_000, `${bytesOnDisk(s)} bytes`)
  for (const n of [0, 31, 59]) {
    await s.goTo(ids[n])
    assert.equal(s.read('text'), version(n))
  }
})

test('the store of a vanished workspace is listed, and deleted only on request', async (t) => {
  const s = await scene(t, { a: '1', '../second/b': '1', '../data/foreign/HEAD': '' })
  const second = await s.open({ root: s.path('../second') })
  await Promise.all([s.snapshot(), second.snapshot()])
  await second.close()
  s.write({ '../second': null })
  await s.ws.maintain({ full: true })
  const list = () => listStores({ dataDir: s.dataDir })
  const [vanished, present] = await list()
  assert.deepEqual([vanished.root, vanished.exists, present.exists], [s.path('../second'), false, true])
  assert.equal(vanished.bytes + present.bytes, bytesOnDisk(s))
  await deleteStore({ dataDir: s.dataDir, key: vanished.key })
  assert.deepEqual([await list(), bytesOnDisk(s)], [[present], present.bytes])
})

test('keepDays is off by default, and then expires what is older, unless it is named or held', async (t) => {
  const s = await scene(t)
  const main = session(s)
  await play(main, 5)
  await name(s, 2)
  await s.ws.hold({ session: 'main', checkpoints: [(await main.list({ turn: 3 }))[0].id] })
  const file = `${await s.storeDir()}/timeline`
  await s.ws.close()
  const daysOld = ({ turn }) => (turn === 5 ? 9 : 11)
  const aged = (record) => ({ ...record, time: record.time && record.time - daysOld(record) * 86_400_000 })
  fs.writeFileSync(
    file,
    recordsOf(file).reduce((text, record) => text + seal([aged(record)]), ''),
  )
  for (const keepDays of [undefined, 0, 12]) {
    await s.restart({ keepDays })
    assert.equal((await s.ws.maintain()).expired, 0)
  }
  await s.ws.configure({ keepDays: 10 })
  await main.turn({ a: 'new' })
  assert.deepEqual(await main.turns(), [2, 3, 5, 6])
})

test('the listing names the paths that take the most room, with all their versions', async (t) => {
  const tree = { '.gitignore': '.env', small: '1', once: random.bytes(30_000), '.env': random.bytes(10_000) }
  const s = await scene(t, { ...tree, large: random.bytes(90_000) }, { maxFileBytes: 50_000 })
  await play(session(s), 3, () => ({ 'd/often': random.bytes(20_000) }))
  await s.ws.maintain()
  const [[plain], [{ largest }]] = await Promise.all(
    [{}, { largest: true }].map((more) => listStores({ dataDir: s.dataDir, ...more })),
  )
  assert.equal(plain.largest, undefined)
  const rounded = largest.slice(0, 4).map(({ path, bytes }) => `${path} ${Math.round(bytes / 10_000)}`)
  assert.deepEqual(rounded, ['large 9', 'd/often 6', 'once 3', '.env 1'])
})
