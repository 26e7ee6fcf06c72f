// A real full disk: a small tmpfs, mounted where only the engine's own process and this test see it.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { needs } from './support/needs.mjs'
import { seeded } from './support/random.mjs'
import { remote } from './support/remote.mjs'
import { scene } from './support/scene.mjs'

const random = seeded('full disk')
const MIB = 1 << 20

/** A scene whose `root` or `dataDir` is a disk of 8 MiB. */
async function onSmallDisk(t, which) {
  const s = await scene(t, {})
  fs.mkdirSync(s[which], { recursive: true })
  const mount = 'mount -t tmpfs -o size=8m tmpfs "$0" && exec "$@"'
  const execArgv = ['-rm', 'sh', '-c', mount, s[which], process.execPath]
  s.ws = await remote(s, {}, { execPath: 'unshare', execArgv })
  s[which] = `/proc/${s.ws.pid}/root${s[which]}`
  const filler = `${s[which]}/filler`
  const fill = (leaving = 0) => {
    const { bavail, bsize } = fs.statfsSync(s[which])
    fs.appendFileSync(filler, Buffer.alloc(bavail * bsize - leaving))
  }
  return { s, fill, free: () => fs.rmSync(filler) }
}

test('a snapshot that would fill the disk is refused, and the old ones stay', needs('linux'), async (t) => {
  const { s } = await onSmallDisk(t, 'dataDir')
  s.write({ a: '1' })
  const change = await s.change({ a: '2' })
  const { bytes } = await s.ws.status()
  s.write({ 'videos/v': random.bytes(9 * MIB) })
  await assert.rejects(s.snapshot(), { code: 'LIMIT_EXCEEDED', message: /dataDir.*videos/ })
  assert.equal((await s.ws.status()).bytes, bytes)
  s.write({ 'videos/v': Buffer.alloc(9 * MIB) })
  await s.undo(change)
  assert.equal(s.read('a'), '1')
})

test('an undo may use the space that snapshots leave free', needs('linux'), async (t) => {
  const { s, fill } = await onSmallDisk(t, 'dataDir')
  s.write({ a: '1' })
  const change = await s.change({ a: '2' })
  fill(200 << 10)
  s.write({ b: 'mine' })
  await assert.rejects(s.snapshot(), { code: 'LIMIT_EXCEEDED' })
  await s.undo(change)
  assert.equal(s.read('a'), '1')
})

test("with no byte left on the store's disk, nothing is restored or lost", needs('linux'), async (t) => {
  const { s, fill, free } = await onSmallDisk(t, 'dataDir')
  s.write({ a: '1' })
  const change = await s.change({ a: '2' })
  const { token } = await s.preview(change)
  fill()
  await s.refuses(() => s.ws.restore(token), { code: 'IO' })
  await s.ws.maintain({ full: true }).catch((error) => assert.equal(error.code, 'IO'))
  free()
  await s.undo(change)
  assert.equal(s.read('a'), '1')
})

test("a restore that does not fit on the workspace's disk changes nothing", needs('linux'), async (t) => {
  const { s, fill, free } = await onSmallDisk(t, 'root')
  // Files are written side by side, and any that needs room can be the first to find none.
  s.write({ '.gitignore': 'filler\n', a: '', 'd/large': random.bytes(2 * MIB), z: '' })
  const original = s.tree()
  const change = await s.change({ a: '2', d: null, z: '2', created: '1' })
  fill(MIB)
  await s.refuses(() => s.undo(change), { code: 'IO', path: 'd/large' })
  free()
  await s.undo(change)
  assert.deepEqual(s.tree(), original)
})
