// Absent is not deleted: what a snapshot did not cover is never lost to an undo.
import assert from 'node:assert/strict'
import test from 'node:test'
import { movedFrom } from './support/disk.mjs'
import { needs } from './support/needs.mjs'
import { scene, UNKEPT } from './support/scene.mjs'

const LARGE = 'x'.repeat(2000)

test('an exact restore leaves what a later rule ignores', async (t) => {
  const s = await scene(t)
  const { before } = await s.change({ a: '2' })
  s.write({ '.gitignore': 'data/\n*.db\n', 'data/x': 'keep', 'new/my.db': 'keep' })
  await s.goTo(before)
  assert.deepEqual(['a', 'data/x', 'new/my.db'].map(s.read), ['1', 'keep', 'keep'])
  assert.equal(s.exists('.gitignore'), false)
})

for (const [name, rules] of Object.entries({ emptied: '', deleted: null, negated: '*\n!*\n' })) {
  for (const how of ['undo', 'exact restore']) {
    test(`ignored files stay through an ${how} after the rules were ${name}`, async (t) => {
      const s = await scene(t, { '.gitignore': '.env\nnotes/\n', '.env': 'key', 'notes/deep/n': 'mine' })
      const original = s.tree()
      const change = await s.change({ '.gitignore': rules })
      await (how === 'undo' ? s.undo(change) : s.goTo(change.before))
      assert.deepEqual(s.tree(), original)
    })
  }
}

test('files stay when a setting or a manifest no longer hides them', async (t) => {
  const tree = {
    'package.json': '{}',
    'dist/a': '1',
    'own/b': '2',
    'env/pyvenv.cfg': '',
    'env/c': '3',
    big: LARGE,
  }
  const s = await scene(t, tree, { exclude: ['own'], maxFileBytes: 1000 })
  const before = await s.snapshot()
  await s.ws.configure({})
  s.write({ 'package.json': null, 'env/pyvenv.cfg': null })
  await s.goTo(before)
  assert.deepEqual(['package.json', 'dist/a', 'own/b', 'env/c', 'big'].map(s.read), [
    '{}',
    '1',
    '2',
    '3',
    LARGE,
  ])
})

for (const secret of ['secret', 'private/secret']) {
  test(`a created ${secret} that is then ignored and edited keeps its key`, async (t) => {
    const s = await scene(t)
    const change = await s.change({ [secret]: 'template' })
    s.write({ '.gitignore': `${secret.split('/')[0]}\n`, [secret]: 'key' })
    await s.refuses(() => s.undo(change), { code: 'CONFLICT', path: secret })
    const undone = await s.undo(change, { resolve: { [secret]: 'overwrite' } })
    assert.equal(s.exists(secret), false)
    await s.ws.maintain({ full: true })
    await s.undo(undone)
    assert.equal(s.read(secret), 'key')
    await s.goTo(change.before)
    assert.equal(s.read(secret), 'key')
  })
}

test('an edit is undone in a file that has been ignored since', async (t) => {
  const s = await scene(t)
  const change = await s.change({ a: '2' })
  s.write({ '.gitignore': 'a\n' })
  const undone = await s.undo(change)
  assert.equal(s.read('a'), '1')
  await s.undo(undone)
  assert.equal(s.read('a'), '2')
})

test('a deleted file does not go back over an ignored one', async (t) => {
  const s = await scene(t)
  const change = await s.change({ a: null })
  s.write({ '.gitignore': 'a\n', a: 'mine' })
  await s.refuses(() => s.undo(change), { code: 'CONFLICT', path: 'a' })
  await s.goTo(change.before)
  assert.equal(s.read('a'), 'mine')
})

test('files on either side of the size cap are left and reported', async (t) => {
  const tree = { a: '1', shrunk: LARGE, grown: 'small', edited: LARGE, same: LARGE, edge: 'x'.repeat(1000) }
  const s = await scene(t, tree, { maxFileBytes: 1000 })
  const work = { created: LARGE, shrunk: 'small', grown: LARGE, edited: `${LARGE}!` }
  const change = await s.change({ a: '2', edge: 'y', ...work })
  const skipped = ['created', 'edited', 'grown', 'same'].map((path) => ({ path, reason: 'too-large' }))
  assert.deepEqual((await s.ws.snapshot()).skipped, skipped)
  const left = Object.fromEntries(Object.keys(work).map((name) => [name, 'uncovered']))
  assert.deepEqual(await s.states(change), { a: 'clean', edge: 'clean', ...left })
  await s.undo(change)
  assert.deepEqual(['a', 'edge', ...Object.keys(work)].map(s.read), ['1', tree.edge, ...Object.values(work)])
})

test('a file that outgrew the cap is stored before it is overwritten', async (t) => {
  const s = await scene(t, { a: '1' }, { maxFileBytes: 1000 })
  const change = await s.change({ a: '2' })
  s.write({ a: LARGE })
  await s.refuses(() => s.undo(change), { code: 'CONFLICT', path: 'a' })
  const undone = await s.undo(change, { resolve: { a: 'overwrite' } })
  assert.equal(s.read('a'), '1')
  const redone = await s.undo(undone)
  assert.equal(s.read('a'), LARGE)
  await s.undo(redone)
  assert.equal(s.read('a'), '1')
})

for (const kept of ['x/a.log', 'x/deep/a.log', 'x/node_modules/m/index.js', 'x/large']) {
  test(`${kept} is in the way of a file, until it is stored and overwritten`, async (t) => {
    const s = await scene(t, { '.gitignore': '*.log\n', x: 'file' }, { maxFileBytes: 1000 })
    const change = await s.change({ x: null, [kept]: kept === 'x/large' ? LARGE : 'keep' })
    const after = s.tree()
    await s.refuses(() => s.undo(change), { code: 'CONFLICT', path: 'x' })
    await s.refuses(() => s.goTo(change.before), { code: 'CONFLICT', path: 'x' })
    const undone = await s.undo(change, { resolve: { x: 'overwrite' } })
    assert.equal(s.read('x'), 'file')
    await s.undo(undone)
    assert.deepEqual(s.tree(), after)
  })
}

const MOVES = [
  ['an ignored file', { 'config.txt': movedFrom('.env') }, 'config.txt'],
  [
    'an ignored file, then edited',
    [
      ['config.txt', movedFrom('.env')],
      ['config.txt', 'key, edited'],
    ],
    'config.txt',
    needs('birthTime'),
  ],
  ['an ignored file, over a covered one', { a: movedFrom('.env') }, 'a'],
  ['an ignored file, into a new folder', { 'n/m/env': movedFrom('.env') }, 'n/m/env'],
  ['a file of an ignored folder', { plan: movedFrom('notes/plan') }, 'plan'],
  ['an ignored folder', { docs: movedFrom('notes') }, 'docs/plan'],
  ['a patched dependency', { 'vendor.js': movedFrom('node_modules/m.js') }, 'vendor.js'],
  ['a file from outside', { inside: movedFrom('../outside') }, 'inside'],
]
const HIDDEN = { '.env': 'key', 'notes/plan': 'plan', 'node_modules/m.js': 'patched', '../outside': 'far' }
for (const [name, work, path, options = {}] of MOVES) {
  test(`the only copy stays: ${name} was moved in`, options, async (t) => {
    const s = await scene(t, { '.gitignore': '.env\nnotes/\n', a: '1', ...HIDDEN })
    const change = await s.change(work)
    await s.refuses(() => s.undo(change), { code: 'CONFLICT', path })
    await s.restart()
    await s.refuses(() => s.goTo(change.before), { code: 'CONFLICT', path })
  })
}

test('the only copy stays: an ignored file was moved just after it was written', async (t) => {
  const s = await scene(t, { '.gitignore': '.env\n' })
  await s.snapshot()
  s.write({ '.env': 'key' })
  const change = await s.change({ 'config.txt': movedFrom('.env') })
  await s.refuses(() => s.undo(change), { code: 'CONFLICT', path: 'config.txt' })
})

test('copies, and files saved by way of an ignored name, are no conflict', async (t) => {
  const s = await scene(t, { '.gitignore': '.env\n*.tmp\n', '.env': 'key', a: '1' })
  await s.roundTrip({ copy: 'key', 'a.tmp': '2', a: movedFrom('a.tmp'), 'b.tmp': '3', b: movedFrom('b.tmp') })
})

test('a new file is no conflict because an ignored one was deleted', async (t) => {
  const s = await scene(t, { '.gitignore': '*.log\n', 'old.log': 'log' })
  const change = await s.change({ 'old.log': null, created: 'new' })
  assert.deepEqual(await s.states(change), { created: 'clean', 'old.log': 'uncovered' })
})

test('uncovered files and folders that a change removed are listed as lost', async (t) => {
  const hidden = { 'notes/n': '1', 'd/a.log': '2', 'node_modules/m': '3', big: LARGE }
  const s = await scene(
    t,
    { '.gitignore': 'notes\n*.log\n', 'd/a': '1', ...hidden },
    { maxFileBytes: 1000, ...UNKEPT },
  )
  const change = await s.change({ notes: null, d: null, node_modules: null, big: null })
  const { files } = await s.preview(change)
  assert.deepEqual(
    files.filter((row) => row.lost).map((row) => [row.path, row.state, row.reason]),
    [
      ['big', 'uncovered', 'too-large'],
      ['d/a.log', 'uncovered', 'ignored'],
      ['node_modules', 'uncovered', 'generated'],
      ['notes', 'uncovered', 'ignored'],
    ],
  )
  await s.undo(change)
  assert.deepEqual(Object.keys(s.tree()), ['.gitignore', 'd', 'd/a'])
})

test('an ignored file that is about to be written is covered from then on', async (t) => {
  const tree = { '.gitignore': '.env\nlocal/\n', '.env': 'key', 'local/a': '1', 'local/b': '1' }
  const s = await scene(t, tree)
  await s.snapshot()
  await s.snapshot({ include: ['.env', s.path('local/a'), 'local/new/c'], quick: true })
  await s.restart()
  await s.roundTrip({ '.env': 'clobbered', 'local/a': null, 'local/new/c': '1' })
  assert.deepEqual(await s.states(await s.change({ 'local/b': '2' })), { 'local/b': 'uncovered' })
})
