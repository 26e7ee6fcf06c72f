// What an ordinary user may not read or write. Root may do anything, so this process stops being root.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { checkSettings } from '../../engine/index.mjs'
import { file, folder, manyFiles, walk } from './support/disk.mjs'
import { needs } from './support/needs.mjs'
import { scene } from './support/scene.mjs'
import { session } from './support/turns.mjs'

const NOBODY = 65534
if (process.getuid?.() === 0) {
  // This loads the addon while the checkout can still be read.
  await checkSettings({})
  process.setgroups([])
  process.setgid(NOBODY)
  process.setuid(NOBODY)
}
const options = needs('nonRoot')

function setWritable(top, writable) {
  for (const [, at, stat] of [...walk(top), ['', top, fs.statSync(top)]]) {
    fs.chmodSync(at, (stat.isDirectory() ? 0o500 : 0o400) | (writable ? 0o200 : 0))
  }
}

for (const [name, mode] of [
  ['secret', 0],
  ['closed', 0],
  ['closed', 0o400],
  ['closed', 0o300],
]) {
  test(
    `a ${name === 'secret' ? 'file' : 'folder'} of mode ${mode.toString(8)} is skipped, and never deleted`,
    options,
    async (t) => {
      const s = await scene(t, { a: '1', secret: 'kept', 'closed/f': 'kept' })
      const open = await s.snapshot()
      const usual = fs.statSync(s.path(name)).mode
      fs.chmodSync(s.path(name), mode)
      const change = await s.change({ a: '2' })
      assert.deepEqual((await s.ws.snapshot()).skipped, [{ path: name, reason: 'unreadable' }])
      await s.goTo(open)
      assert.equal(s.read('a'), '1')
      fs.chmodSync(s.path(name), usual)
      assert.equal(await s.snapshot({ quick: true }), open)
      await s.goTo(change.before)
      assert.deepEqual(['secret', 'closed/f'].map(s.read), ['kept', 'kept'])
    },
  )
}

test('unreadable ignore files and repositories cost no protection', options, async (t) => {
  const s = await scene(t, { a: '1', '.gitignore': file('a\n', 0), '.git/HEAD': '', '.git': folder(0) })
  await s.undo(await s.change({ a: '2' }))
  assert.equal(s.read('a'), '1')
})

test('what cannot be stored is not overwritten', options, async (t) => {
  const s = await scene(t)
  const change = await s.change({ a: '2' })
  s.write({ a: file('mine', 0) })
  await assert.rejects(s.undo(change, { resolve: { a: 'overwrite' } }), { code: 'CONFLICT', path: 'a' })
  fs.chmodSync(s.path('a'), 0o600)
  assert.equal(s.read('a'), 'mine')
})

const READ_ONLY = {
  'an edit in a read-only folder': [{ 'd/a': '1', d: folder(0o555) }, { 'd/a': '2' }],
  'a created read-only tree': [{}, { 'd/e/a': file('1', 0o444), 'd/e': folder(0o555), d: folder(0o500) }],
  'a folder that the change made read-only': [{ 'd/a': '1' }, { 'd/a': '2', 'd/b': '1', d: folder(0o555) }],
  'a deleted read-only folder': [
    { 'd/a': '1', d: folder(0o555) },
    [
      ['d', folder(0o755)],
      ['d', null],
    ],
  ],
}
for (const [name, [before, work]] of Object.entries(READ_ONLY)) {
  test(`round trip: ${name}`, options, async (t) => {
    await (await scene(t, before)).roundTrip(work)
  })
}

for (const [name, work] of Object.entries({
  replaced: { 'z/b': '2' },
  removed: { 'z/c': '1' },
  created: { 'z/b': null },
})) {
  test(`a file that cannot be ${name} is named, and no other changes`, options, async (t) => {
    const s = await scene(t, { ...manyFiles(30, 'old'), gone: '1', 'z/b': '1' })
    const original = s.tree()
    const change = await s.change({ ...manyFiles(40, 'new'), gone: null, ...work })
    const usual = fs.statSync(s.path('z')).mode
    fs.chmodSync(s.path('z'), 0o555)
    await s.refuses(() => s.undo(change), { code: 'IO', path: Object.keys(work)[0] })
    assert.equal((await s.ws.status()).interrupted, false)
    fs.chmodSync(s.path('z'), usual)
    await s.undo(change)
    assert.deepEqual(s.tree(), original)
  })
}

test('an unwritable store fails snapshots and restores, and never gives an older id', options, async (t) => {
  const s = await scene(t)
  const change = await s.change({ a: '2' })
  const { token } = await s.preview(change)
  setWritable(s.dataDir, false)
  await s.refuses(() => s.ws.restore(token), { code: 'IO' })
  s.write({ a: '3' })
  for (const quick of [true, true, false]) await assert.rejects(s.snapshot({ quick }), { code: 'IO' })
  assert.equal((await s.ws.diff(change)).files.length, 1)
  setWritable(s.dataDir, true)
  const third = await s.snapshot({ quick: true })
  await s.goTo(change.before)
  await s.goTo(third)
  assert.equal(s.read('a'), '3')
})

test('a turn that could not be recorded is unprotected, and no rewind crosses it', options, async (t) => {
  const s = await scene(t, {})
  const main = session(s)
  await main.turn({ b: '1' })
  setWritable(s.dataDir, false)
  await assert.rejects(main.begin(), { code: 'IO' })
  s.write({ b: '2' })
  await assert.rejects(main.end())
  setWritable(s.dataDir, true)
  const third = await main.turn({ b: '3' })
  assert.deepEqual(
    (await main.list()).map((point) => point.unprotected?.code),
    [undefined, 'IO', undefined],
  )
  await s.refuses(() => main.restore({ fromTurn: 1 }), { code: 'NO_POINT', turn: 2 })
  await main.restore({ undo: [third.id] })
  assert.equal(s.read('b'), '2')
  await main.restore({ fromTurn: 1, exact: true })
  assert.deepEqual(s.tree(), {})
})
