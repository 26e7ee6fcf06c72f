// Files outside the workspace come back if a file tool wrote them. Nothing else out there is looked at.
import assert from 'node:assert/strict'
import test from 'node:test'
import { file, lines, link, readTree } from './support/disk.mjs'
import { assertSound, storeGit } from './support/git.mjs'
import { needs } from './support/needs.mjs'
import { ALL, scene } from './support/scene.mjs'
import { session } from './support/turns.mjs'

const LIB = '../sibling/lib.js'
const beside = (t, settings) =>
  scene(
    t,
    { a: '1', [LIB]: file(lines(), 0o640), '../sibling/other.js': 'other' },
    { under: 'project', ...settings },
  )

async function wrote(main, work) {
  await main.begin()
  await main.writeTool(work)
  return main.end()
}

test(
  'what a file tool wrote next door is listed by its absolute path, and comes back',
  needs('git'),
  async (t) => {
    const s = await beside(t)
    const [main, all] = [session(s), () => readTree(s.path('..'))]
    const before = all()
    const turn = await wrote(main, { [LIB]: 'broken', '../sibling/new.js': 'new', a: '2' })
    const after = all()
    const outside = [s.path(LIB), s.path('../sibling/new.js')]
    assert.deepEqual([turn.fileCount, turn.scoped.files.map((row) => row.path)], [1, outside])
    const plain = await main.preview({ fromTurn: 1 })
    assert.deepEqual([plain.files.length, plain.warnings[0].scopes], [1, ['outside']])
    await s.ws.maintain({ full: true })
    await s.restart()
    const { files } = await main.preview({ fromTurn: 1, ...ALL })
    assert.deepEqual(
      files.filter((row) => row.scope === 'outside').map((row) => row.path),
      outside,
    )
    const undone = await main.restore({ fromTurn: 1, ...ALL })
    assert.deepEqual(all(), before)
    await main.restore({ undo: [undone.checkpoint], ...ALL })
    assert.deepEqual(all(), after)
    await assertSound(s.ws)
  },
)

test('later edits to it are merged, and are never the work of a shell call', async (t) => {
  const s = await beside(t)
  const main = session(s)
  await wrote(main, { [LIB]: lines({ 2: 'agent' }) })
  const { scoped } = await main.turn({
    [LIB]: lines({ 2: 'agent', 18: 'someone' }),
    '../sibling/other.js': '2',
    a: '2',
  })
  assert.equal(scoped, undefined)
  await main.restore({ fromTurn: 1, ...ALL })
  assert.deepEqual(
    [s.read(LIB), s.read('../sibling/other.js'), s.read('a')],
    [lines({ 18: 'someone' }), '2', '1'],
  )
})

test('it stays when skipped, not named, confined, or in an exact restore', async (t) => {
  const s = await beside(t)
  const main = session(s)
  await wrote(main, { [LIB]: 'first' })
  const { id } = await wrote(main, { [LIB]: 'second' })
  for (const choices of [{ skip: [s.path(LIB)] }, { paths: ['.'] }, { confined: true }, { exact: true }]) {
    await main.restore({ undo: [id], ...ALL, ...choices })
    assert.equal(s.read(LIB), 'second', JSON.stringify(choices))
  }
  const { token } = await main.preview({ undo: [id], ...ALL, paths: [s.path(LIB)] })
  const [diff] = (await s.ws.previewDiff({ token, session: 'main', paths: [s.path(LIB)] })).files
  assert.deepEqual([diff.secret, diff.patch.includes('+first')], [true, true])
  s.write({ [LIB]: 'in the meantime' })
  await assert.rejects(s.ws.restore(token, { session: 'main', seq: 1 }), {
    code: 'PREVIEW_STALE',
    path: s.path(LIB),
  })
  await assert.rejects(main.preview({ undo: [id], ...ALL, paths: [s.path('../sibling/other.js')] }), {
    code: 'BAD_REQUEST',
  })
})

test('its folder is made again, and it can be named from the workspace', async (t) => {
  const s = await beside(t)
  const main = session(s)
  await wrote(main, { [LIB]: 'broken' })
  s.write({ '../sibling': null })
  await main.restore({ fromTurn: 1, ...ALL, resolve: { [LIB]: 'overwrite' } })
  assert.equal(s.read(LIB), lines())
})

test('a write through a link is undone where it landed', needs('posix'), async (t) => {
  const s = await beside(t)
  s.write({ shared: link('../sibling') })
  const main = session(s)
  await wrote(main, { 'shared/lib.js': 'broken' })
  assert.deepEqual((await main.restore({ fromTurn: 1, ...ALL })).written, [s.path(LIB)])
  assert.equal(s.read(LIB), lines())
})

test(
  'what is excluded, switched off, in a repository or in the store is never captured',
  needs('git'),
  async (t) => {
    const cases = [
      [{ exclude: ['sibling/'] }, LIB],
      [{ protect: { outside: false } }, LIB],
      [{}, '../sibling/.git/config'],
      [{}, '../../data/own.txt'],
    ]
    for (const [settings, name] of cases) {
      const s = await beside(t, settings)
      s.write({ [name]: 'private words' })
      assert.equal((await wrote(session(s), { [name]: 'x' })).scoped, undefined, name)
      assert.doesNotMatch(await storeGit(s.ws, 'cat-file', '--batch-all-objects', '--batch'), /private words/)
    }
  },
)
