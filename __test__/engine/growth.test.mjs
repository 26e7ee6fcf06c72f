// A store grows by what changed, and drops history only when repacking cannot make room. Then it says so.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { until } from '../rig/until.mjs'
import { assertSound, storeGit } from './support/git.mjs'
import { has, needs } from './support/needs.mjs'
import { seeded } from './support/random.mjs'
import { scene } from './support/scene.mjs'
import { session } from './support/turns.mjs'

const random = seeded('growth')
const MIB = 1 << 20
const bytesOf = async (s) => (await s.ws.status()).bytes
const evictions = async (s) => (await s.ws.status()).warnings.filter(({ code }) => code === 'HISTORY_EVICTED')

/** Plays turns that each overwrite 100 bytes of `data` and insert a few. Returns the file before each. */
async function editOften(s, player, turns) {
  const versions = []
  for (let n = 0; n < turns; n++) {
    const old = fs.readFileSync(s.path('data'))
    const [at, later] = [0, old.length >> 1].map((start) => start + ((n * 40_009) % (old.length >> 2)))
    const parts = [old.subarray(0, at), random.bytes(100), old.subarray(at + 100, later), random.bytes(7)]
    await player.turn({ data: Buffer.concat([...parts, old.subarray(later)]) })
    versions.push(old)
  }
  return versions
}

async function assertRestores(s, player, versions, turns) {
  for (const fromTurn of turns) {
    await player.restore({ fromTurn, exact: true })
    assert.ok(fs.readFileSync(s.path('data')).equals(versions[fromTurn - 1]), `before turn ${fromTurn}`)
  }
}

test('a large file that changes a little each turn costs one copy after maintenance', async (t) => {
  const s = await scene(t, { data: random.bytes(5 * MIB), other: random.bytes(16 * MIB) })
  const main = session(s)
  const versions = []
  for (const turns of [10, 1]) {
    versions.push(...(await editOften(s, main, turns)))
    const { bytesAfter } = await s.ws.maintain()
    assert.ok(bytesAfter < 21.2 * MIB, `${bytesAfter} bytes after ${versions.length} turns`)
  }
  if (has('git')) await assertSound(s.ws)
  await assertRestores(s, main, versions, [1, 6, 11])
})

test('so it does after many turns, and when its oldest versions have expired', async (t) => {
  const s = await scene(t, { data: random.bytes(MIB) })
  const main = session(s)
  const versions = await editOften(s, main, 40)
  assert.ok((await s.ws.maintain()).bytesAfter < 1.2 * MIB)
  await s.ws.configure({ keepTurns: 30 })
  await s.ws.maintain()
  // These many packs set off a roll-up, which meets the expired versions as waste that was too small to remove.
  for (let n = 0; n < 50; n++) await session(s, `other${n}`).turn({ small: `${n}` })
  const packs = `${(await s.ws.status()).gitDir}/objects/pack`
  await until(() => fs.readdirSync(packs).length < 48)
  assert.ok((await bytesOf(s)) < 1.5 * MIB, `${await bytesOf(s)} bytes`)
  await assertRestores(s, main, versions, [11, 16, 17, 40])
})

test(
  'so it does in a pack that has its versions whole, as version 0.1 left them',
  needs('git'),
  async (t) => {
    const s = await scene(t, { data: random.bytes(MIB) })
    const main = session(s)
    const versions = await editOften(s, main, 3)
    await storeGit(s.ws, 'repack', '-adf', '--window=0')
    const { bytesBefore, bytesAfter } = await s.ws.maintain()
    assert.ok(bytesBefore > 4 * MIB && bytesAfter < 1.2 * MIB, `from ${bytesBefore} to ${bytesAfter} bytes`)
    await assertRestores(s, main, versions, [1])
  },
)

test('copies of a large file are merged without anyone asking', async (t) => {
  const s = await scene(t, { data: random.bytes(5 * MIB) })
  await editOften(s, session(s), 3)
  await until(async () => (await bytesOf(s)) < 6 * MIB)
})

test('a huge folder that gains a file in each call costs what changed', async (t) => {
  // Long names give a few thousand files a listing as large as that of 100,000.
  const names = Array.from({ length: 20_000 }, () => `d/${random.bytes(100).toString('hex')}`)
  const s = await scene(t, Object.fromEntries(names.map((name) => [name, ''])))
  const main = session(s)
  await main.begin()
  const { bytesAfter: start } = await s.ws.maintain()
  for (let n = 0; n < 6; n++) await main.shell({ [`d/${n}`]: 'new' })
  await main.end()
  const { bytesAfter } = await s.ws.maintain()
  assert.ok(bytesAfter - start < 50_000, `${bytesAfter - start} bytes for six files`)
  assert.deepEqual(await main.states({ fromTurn: 1, call: 'call2' }), { 'd/1': 'clean' })
})

test('a store at its quota is repacked before any history goes', async (t) => {
  const s = await scene(t, { data: random.bytes(MIB), theirs: '1' }, { maxStoreBytes: 4 * MIB })
  const [main, other] = [session(s), session(s, 'other')]
  await other.turn({ theirs: '2' })
  const versions = await editOften(s, main, 10)
  assert.ok((await bytesOf(s)) <= 4 * MIB)
  await s.ws.configure({ maxStoreBytes: 1.5 * MIB })
  assert.equal((await s.ws.maintain()).expired, 0)
  assert.deepEqual([await other.turns(), (await main.turns()).length, await evictions(s)], [[1], 10, []])
  await assertRestores(s, main, versions, [1])
})

test('history that goes for the quota is reported until the quota is raised', async (t) => {
  const s = await scene(t, {}, { maxStoreBytes: MIB })
  const main = session(s)
  for (let n = 0; n < 6; n++) await main.turn({ data: random.bytes(MIB / 4) })
  const dropped = 6 - (await main.turns()).length
  await s.ws.maintain({ full: true })
  await s.restart()
  const [{ message }, ...more] = await evictions(s)
  assert.match(message, new RegExp(`maxStoreBytes \\(1.0 MiB\\).* ${dropped} checkpoints were dropped`))
  assert.deepEqual(more, [])
  await s.ws.configure({ maxStoreBytes: 2 * MIB })
  assert.deepEqual(await evictions(s), [])
})

test('a preview costs no history, however full the store is', async (t) => {
  const s = await scene(t, { a: '1' }, { maxStoreBytes: MIB })
  const main = session(s)
  await main.turn({ data: random.bytes(0.6 * MIB) })
  await main.turn({ data: null })
  await main.turn({ a: '2' })
  s.write({ mine: random.bytes(0.6 * MIB) })
  assert.deepEqual(await main.states({ fromTurn: 3 }), { a: 'clean' })
  assert.deepEqual(await main.turns(), [1, 2, 3])
})

test('after the undo of a turn that overdrew the quota, later turns are protected and so is the redo', async (t) => {
  const s = await scene(t, { a: '1' }, { maxStoreBytes: MIB })
  const main = session(s)
  const data = random.bytes(3 * MIB)
  await main.turn({ data })
  const { checkpoint } = await main.restore({ fromTurn: 1 })
  await s.restart()
  await s.ws.maintain()
  s.write({ mine: '1' })
  await main.turn({ a: '2' })
  await main.restore({ fromTurn: 2 })
  await main.restore({ undo: [checkpoint] })
  assert.ok(fs.readFileSync(s.path('data')).equals(data) && s.read('a') === '1')
})

test('so they are after what overdrew it is deleted by hand', async (t) => {
  const s = await scene(t, { a: '1' }, { maxStoreBytes: MIB })
  const main = session(s)
  await main.turn({ data: random.bytes(3 * MIB) })
  s.write({ data: null, mine: '1' })
  await main.turn({ a: '2' })
  assert.ok((await s.ws.maintain()).bytesAfter < MIB)
  await main.restore({ fromTurn: 2 })
  assert.equal(s.read('a'), '1')
})
