// What I leave out stays out, and each change to a file has its own author.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { file, folder, lines, movedFrom } from './support/disk.mjs'
import { needs } from './support/needs.mjs'
import { scene } from './support/scene.mjs'
import { session } from './support/turns.mjs'

const FILES = ['src/a', 'src/new']
const modeOf = (s, name) => fs.statSync(s.path(name)).mode & 0o777
const rowOf = ({ files }, name) => files.find((row) => row.path === name)

for (const mode of [0o644, 0o700]) {
  test(
    `skipped files stay under a folder whose mode goes back, with mode ${mode.toString(8)}`,
    needs('posix'),
    async (t) => {
      const s = await scene(t, { src: folder(0o755), 'src/a': file('1', 0o644) })
      const change = await s.change({ src: folder(0o700), 'src/a': file('2', mode), 'src/new': '1' })
      await s.undo(change, { skip: FILES })
      assert.deepEqual([modeOf(s, 'src'), modeOf(s, 'src/a'), ...FILES.map(s.read)], [0o755, mode, '2', '1'])
    },
  )
}

test('a skipped folder is not its contents', needs('posix'), async (t) => {
  const s = await scene(t, { src: folder(0o755), 'src/a': '1' })
  await s.undo(await s.change({ src: folder(0o700), 'src/a': '2', 'new/b': '1' }), { skip: ['src', 'new'] })
  assert.deepEqual([modeOf(s, 'src'), s.read('src/a'), fs.readdirSync(s.path('new'))], [0o700, '1', []])
})

for (const choices of [{ skip: FILES }, { resolve: { 'src/a': 'keep' } }]) {
  test(`overwrite never clears a row that is left alone by ${Object.keys(choices)}`, async (t) => {
    const s = await scene(t, { src: 'a file' })
    const change = await s.change({ src: null, 'src/a': '1', 'src/new': '2' })
    const overwriting = { ...choices, resolve: { ...choices.resolve, src: 'overwrite' } }
    await s.refuses(() => s.undo(change, overwriting), { code: 'CONFLICT', path: 'src' })
    await s.undo(change, { ...overwriting, keepConflicts: true })
    assert.equal(s.read('src/a'), '1')
  })
}

test('skip beats paths and resolve, names a rename by either path, and may name no row', async (t) => {
  const s = await scene(t, { a: '1', old: 'renamed' })
  const change = await s.change({ a: '2', new: movedFrom('old') })
  s.write({ a: 'mine' })
  const choices = { skip: ['a', 'old', 'not/yet'], paths: ['a', 'new'], resolve: { a: 'overwrite' } }
  const { files, token } = await s.preview(change, choices)
  assert.deepEqual(
    files.map((row) => [row.skipped, row.leftAlone]),
    [
      [true, true],
      [true, true],
    ],
  )
  const before = s.tree()
  await s.ws.restore(token)
  assert.deepEqual(s.tree(), before)
})

async function besideJob(t) {
  const s = await scene(t, { a: lines() })
  const main = session(s)
  await main.begin()
  await main.writeTool({ a: lines({ 11: 'agent' }) })
  await main.open('job')
  await main.end()
  s.write({ a: lines({ 11: 'agent', 16: 'mine' }) })
  return { s, main }
}

for (const choices of [{}, { paths: ['a'] }]) {
  test(`a known edit is merged out from under an uncertain one, given ${JSON.stringify(choices)}`, async (t) => {
    const { s, main } = await besideJob(t)
    const { state, keepsUncertain, additions } = rowOf(await main.preview({ fromTurn: 1, ...choices }), 'a')
    assert.deepEqual([state, keepsUncertain, additions], ['merged', true, 1])
    await main.restore({ fromTurn: 1, ...choices })
    assert.equal(s.read('a'), lines({ 16: 'mine' }))
    assert.deepEqual(await main.states({ fromTurn: 1 }), { a: 'uncertain' })
  })
}

test('also takes the uncertain change too', async (t) => {
  const { s, main } = await besideJob(t)
  await main.restore({ fromTurn: 1, also: ['a'] })
  assert.equal(s.read('a'), lines())
})

test('a known edit that an uncertain one has changed stays uncertain', async (t) => {
  const { s, main } = await besideJob(t)
  s.write({ a: lines({ 11: 'mine' }) })
  assert.deepEqual(await main.states({ fromTurn: 1 }), { a: 'uncertain' })
})

test('what two calls of one turn may each have done is certain for the turn, and for neither call', async (t) => {
  const s = await scene(t, {})
  const main = session(s)
  await main.begin()
  const endFirst = await main.open('shell')
  s.write({ first: '1' })
  await main.shell({ either: '1' })
  await endFirst()
  const { id, additions } = await main.end()
  const of = (call) => main.states({ undo: [id], call })
  assert.deepEqual([await of(), additions], [{ either: 'clean', first: 'clean' }, 2])
  assert.deepEqual(await of('call1'), { either: 'uncertain', first: 'clean' })
  assert.deepEqual(await of('call2'), { either: 'uncertain' })
})

test('what a call does inside a program is its own', async (t) => {
  const main = session(await scene(t, {}))
  await main.begin()
  const endProgram = await main.open('shell', { call: 'program' })
  await main.shell({ inner: '1' }, { call: 'program:ptc:1' })
  await endProgram()
  const { id } = await main.end()
  assert.deepEqual(await main.states({ undo: [id], call: 'program:ptc:1' }), { inner: 'clean' })
})

test('the counts are of what the restore will do', async (t) => {
  const s = await scene(t, { a: lines() })
  const main = session(s)
  await main.turn({ a: lines({ 20: 'agent' }) })
  s.write({ a: lines({ 20: 'mine' }, '\n', 60) })
  const { state, additions, deletions } = rowOf(
    await main.preview({ fromTurn: 1, resolve: { a: 'overwrite' } }),
    'a',
  )
  assert.deepEqual([state, additions, deletions], ['conflict', 41, 1])
})

async function overwritten(t) {
  const s = await scene(t, { a: 'first' })
  const main = session(s)
  await main.turn({ a: 'turn 1' })
  await main.turn({ a: 'turn 2' })
  s.write({ a: 'mine' })
  return { s, main, rewind: await main.restore({ fromTurn: 2, resolve: { a: 'overwrite' } }) }
}

test('an edit that I chose to overwrite is no conflict a second time', async (t) => {
  const { s, main } = await overwritten(t)
  await main.restore({ fromTurn: 1 })
  assert.equal(s.read('a'), 'first')
})

test('it is one again once I have taken that back', async (t) => {
  const { main, rewind } = await overwritten(t)
  await main.restore({ undo: [rewind.checkpoint] })
  assert.deepEqual(await main.states({ fromTurn: 1 }), { a: 'conflict' })
})

test('a checkpoint says how far it stands undone', async (t) => {
  const s = await scene(t, {})
  const main = session(s)
  const saved = await s.ws.save({ session: 'main', seq: 1 })
  await main.begin()
  await main.shell({ a: '1' })
  await main.shell({ b: '1' })
  const { id } = await main.end()
  const later = await main.turn({ c: '1' })
  const undone = async (own = id) => (await main.list()).find((point) => point.id === own).undone
  const steps = [
    [{ undo: [id], skip: ['b'] }, 'partly'],
    [{ undo: [id], call: 'call2' }, 'wholly'],
  ]
  const restores = []
  for (const [request, expected] of steps) {
    restores.push((await main.restore(request)).checkpoint)
    assert.deepEqual([await undone(), await undone(later.id)], [expected, undefined])
  }
  await main.restore({ undo: restores })
  assert.equal(await undone(), undefined)
  await main.restore({ fromTurn: 1, skip: ['c'] })
  assert.deepEqual([await undone(), await undone(later.id)], ['wholly', undefined])
  await main.restore({ undo: [saved.id] })
  assert.deepEqual([await undone(later.id), await undone(saved.id)], ['wholly', undefined])
})
