// An undo goes on top of today's disk, and keeps what people have done since.
import assert from 'node:assert/strict'
import test from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { file, folder, lines, movedFrom } from './support/disk.mjs'
import { needs } from './support/needs.mjs'
import { scene, statesOf } from './support/scene.mjs'

const SAVED_AS = {
  LF: (edits) => lines(edits),
  CRLF: (edits) => lines(edits, '\r\n'),
  'a BOM and no last line end': (edits) => `\ufeff${lines(edits).trimEnd()}`,
  GBK: (edits) => Buffer.from(lines({ 10: '\xd6\xd0\xce\xc4', ...edits }), 'latin1'),
}
for (const [name, text] of Object.entries(SAVED_AS)) {
  test(`a later edit merges, in text with ${name}`, async (t) => {
    const s = await scene(t, { a: text({}), wanted: text({ 18: 'mine' }) })
    const change = await s.change({ a: text({ 2: 'agent' }) })
    s.write({ a: text({ 2: 'agent', 18: 'mine' }) })
    const edited = s.tree()
    assert.deepEqual(await s.states(change), { a: 'merged' })
    const undone = await s.undo(change)
    assert.equal(s.tree().a, edited.wanted)
    await s.undo(undone)
    assert.deepEqual(s.tree(), edited)
  })
}

const CONFLICTS = [
  ['a rewritten file', { a: '1' }, { a: '2' }, { a: 'mine' }],
  ['the same line', { a: lines() }, { a: lines({ 2: 'agent' }) }, { a: lines({ 2: 'mine' }) }],
  [
    'a binary file',
    { a: `\0${lines()}` },
    { a: `\0${lines({ 2: 'x' })}` },
    { a: `\0${lines({ 2: 'x', 18: 'y' })}` },
  ],
  ['an emptied file', { a: lines() }, { a: lines({ 2: 'agent' }) }, { a: '' }],
  ['a created file', {}, { a: lines() }, { a: lines({ 18: 'mine' }) }],
  ['a deleted file made anew', { a: '1' }, { a: null }, { a: 'mine' }],
  ['a file deleted since', { a: '1' }, { a: '2' }, { a: null }],
  [
    'a file that is now a folder',
    { a: '1' },
    { a: '2' },
    [
      ['a', null],
      ['a/mine', 'mine'],
    ],
  ],
  ['a folder where a deleted file was', { a: '1' }, { a: null }, { 'a/deep/mine': 'mine' }],
]
for (const [name, before, work, mine] of CONFLICTS) {
  test(`a conflict over ${name} is refused, kept, left out or overwritten`, async (t) => {
    const s = await scene(t, { ...before, b: '1' })
    const original = s.tree()
    const change = await s.change({ ...work, b: '2' })
    s.write(mine)
    const edited = s.tree()
    assert.deepEqual(await s.states(change), { a: 'conflict', b: 'clean' })
    await s.refuses(() => s.undo(change), { code: 'CONFLICT', path: 'a' })

    const spared = { ...edited, b: original.b }
    for (const [choices, outcome] of [
      [{ resolve: { a: 'keep' } }, spared],
      [{ keepConflicts: true }, spared],
      [{ paths: ['b'] }, spared],
      [{ resolve: { a: 'overwrite' } }, original],
    ]) {
      const undone = await s.undo(change, choices)
      assert.deepEqual(s.tree(), outcome)
      await s.undo(undone)
      assert.deepEqual(s.tree(), edited)
    }
  })
}

test('a file where a folder must go back is a conflict', async (t) => {
  const s = await scene(t, { 'd/a': '1' })
  const change = await s.change({ d: null })
  s.write({ d: 'mine' })
  await s.refuses(() => s.undo(change), { code: 'CONFLICT', path: 'd/a' })
  const undone = await s.undo(change, { resolve: { 'd/a': 'overwrite' } })
  assert.equal(s.read('d/a'), '1')
  await s.undo(undone)
  assert.equal(s.read('d'), 'mine')
})

test('with merge off, any later edit conflicts', async (t) => {
  const s = await scene(t, { a: lines() }, { merge: false })
  const change = await s.change({ a: lines({ 2: 'agent' }) })
  s.write({ a: lines({ 2: 'agent', 18: 'mine' }) })
  assert.deepEqual(await s.states(change), { a: 'conflict' })
})

test('a mode set since is kept', needs('posix'), async (t) => {
  const s = await scene(t, { a: file('1', 0o644) })
  const change = await s.change({ a: '2' })
  s.write({ a: file('2', 0o700) })
  await s.undo(change)
  assert.equal(s.tree().a, 'file 700 1')
})

test('what is already as before is not listed', async (t) => {
  const s = await scene(t, { a: '1', b: '1', c: lines() })
  const change = await s.change({ a: '2', b: null, 'd/new': '1', c: lines({ 2: 'agent' }) })
  s.write({ a: '1', b: '1', d: null, c: lines({ 18: 'mine' }) })
  assert.deepEqual(await s.states(change), {})
  const { before, after } = await s.undo(change)
  assert.equal(before, after)
})

test('a created folder stays for the files put in it since', async (t) => {
  const s = await scene(t, { '.gitignore': '*.log\n' })
  const change = await s.change({ 'd/a': '1', 'e/b': '2', 'f/c': '3', g: folder() })
  s.write({ 'd/mine': 'mine', 'e/x.log': 'log', 'g/mine': 'mine' })
  assert.deepEqual(await s.states(change), { 'd/a': 'clean', 'e/b': 'clean', 'f/c': 'clean' })
  await s.undo(change)
  assert.deepEqual(Object.keys(s.tree()), ['.gitignore', 'd', 'd/mine', 'e', 'e/x.log', 'g', 'g/mine'])
})

test('a run of changes is undone around the hand edits between them', async (t) => {
  const s = await scene(t, { a: lines(), b: '1' })
  const first = await s.change({ a: lines({ 2: 'one' }), b: '2', passing: 'x' })
  s.write({ a: lines({ 2: 'one', 10: 'mine' }), mine: 'mine' })
  const second = await s.change({ a: lines({ 2: 'one', 10: 'mine', 18: 'two' }), b: '3', passing: null })
  assert.deepEqual(await s.states([first, second]), { a: 'merged', b: 'clean' })
  await s.undo([first, second])
  assert.deepEqual([s.read('a'), s.read('b'), s.read('mine')], [lines({ 10: 'mine' }), '1', 'mine'])
})

test('a change and its undo cancel, whatever has happened since', async (t) => {
  const s = await scene(t)
  const change = await s.change({ a: '2', b: '1' })
  const undone = await s.undo(change)
  s.write({ a: 'mine', b: 'mine' })
  assert.deepEqual(await s.states([change, undone]), {})
})

test('an exact restore takes hand edits too, and can be undone', async (t) => {
  const s = await scene(t)
  const original = s.tree()
  const { before } = await s.change({ a: '2' })
  s.write({ a: 'mine', 'd/mine': 'mine' })
  const edited = s.tree()
  const restored = await s.goTo(before)
  assert.deepEqual(s.tree(), original)
  await s.undo(restored)
  assert.deepEqual(s.tree(), edited)
})

test('paths choose files and folders, and an empty list chooses none', async (t) => {
  const s = await scene(t, { 'd/a': '1', 'd/e/b': '1', dd: '1' })
  const change = await s.change({ 'd/a': '2', 'd/e/b': '2', dd: '2' })
  const chosen = async (...paths) => Object.keys(await s.states(change, { paths }))
  assert.deepEqual(await chosen(), [])
  for (const spelling of ['d', 'd/', './d', s.path('d')])
    assert.deepEqual(await chosen(spelling), ['d/a', 'd/e/b'])
  await s.undo(change, { paths: ['d/e/b', 'dd'] })
  assert.deepEqual(['d/a', 'd/e/b', 'dd'].map(s.read), ['2', '1', '1'])
})

for (const name of ['old', 'd/new']) {
  test(`a rename is undone as a whole, when chosen as ${name}`, async (t) => {
    const s = await scene(t, { old: lines() })
    const change = await s.change({ old: null, 'd/new': lines({ 2: 'agent' }) })
    s.write({ 'd/new': lines({ 2: 'agent', 18: 'mine' }) })
    assert.deepEqual(await s.states(change), { 'd/new': 'merged' })
    await s.undo(change, { paths: [name] })
    assert.deepEqual([Object.keys(s.tree()), s.read('old')], [['old'], lines({ 18: 'mine' })])
  })
}

test('a rename does not go back over a new file of the old name', async (t) => {
  const s = await scene(t, { old: lines() })
  const change = await s.change({ new: movedFrom('old') })
  s.write({ old: 'mine' })
  await s.refuses(() => s.undo(change), { code: 'CONFLICT' })
})

const OVERTAKEN = {
  'an edit': { a: '3' },
  'a deletion': { a: null },
  'a file where one must go back': { gone: 'mine' },
  'an edit to a file that must go': { 'd/new': 'mine' },
  'a file in a folder that must go': { 'd/mine': 'mine' },
  'a vanished parent': { parent: null },
}
for (const [name, edit] of Object.entries(OVERTAKEN)) {
  test(`a preview is stale after ${name}`, async (t) => {
    const s = await scene(t, { a: '1', gone: 'old', 'parent/gone': 'older' })
    const { token } = await s.preview(
      await s.change({ a: '2', gone: null, 'parent/gone': null, 'd/new': '1' }),
    )
    s.write(edit)
    await s.refuses(() => s.ws.restore(token), { code: 'PREVIEW_STALE' })
    assert.equal((await s.ws.status()).interrupted, false)
  })
}

test('edits outside the plan leave a preview good, and belong to no restore', async (t) => {
  const s = await scene(t, { a: '1', b: '1' })
  const { token } = await s.preview(await s.change({ a: '2' }))
  s.write({ a: '2', b: 'mine' })
  await s.undo(await s.ws.restore(token))
  assert.deepEqual([s.read('a'), s.read('b')], ['2', 'mine'])
})

test('a token works once, even when used twice at the same time', async (t) => {
  const s = await scene(t)
  const change = await s.change({ a: '2' })
  const preview = await s.preview(change)
  assert.deepEqual([statesOf(preview), s.read('a')], [{ a: 'clean' }, '2'])
  await s.preview(change)
  const results = await Promise.allSettled([s.ws.restore(preview.token), s.ws.restore(preview.token)])
  assert.deepEqual(
    results.map((result) => result.reason?.code),
    [undefined, 'PREVIEW_EXPIRED'],
  )
})

test('a token expires', async (t) => {
  const s = await scene(t, { a: '1' }, { previewTtlMs: 1 })
  const { token } = await s.preview(await s.change({ a: '2' }))
  await sleep(30)
  await s.refuses(() => s.ws.restore(token), { code: 'PREVIEW_EXPIRED' })
})
