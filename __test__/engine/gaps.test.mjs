// No loss is silent, "protected" is said only when true, and nothing that can come back is called lost.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { manyFiles, movedFrom, writeTree } from './support/disk.mjs'
import { commit, storedPaths } from './support/git.mjs'
import { needs } from './support/needs.mjs'
import { scene, UNKEPT } from './support/scene.mjs'
import { session } from './support/turns.mjs'

const LARGE = 'x'.repeat(50_000)
const HIDDEN = {
  '.gitignore': '.env*\ndata/\n*.log\n*.dump\n',
  '.env': 'key 1',
  'data/a.csv': 'a',
  'data/deep/b.csv': 'b',
  'app.log': 'log',
  'all.dump': LARGE,
  'node_modules/m.js': '1',
  'train.bin': LARGE,
}
const hidden = (t) => scene(t, HIDDEN, { maxFileBytes: 20_000, ...UNKEPT })

/** The work, and each gap's path with whether it is a loss. */
const CASES = {
  'an ignored file removed': [{ '.env': null }, { '.env': true }],
  'an ignored file overwritten with as many bytes': [{ '.env': 'key 2' }, { '.env': true }],
  'a large ignored file overwritten': [{ 'all.dump': 'oops' }, { 'all.dump': true }],
  'a file removed from an ignored folder': [{ 'data/deep/b.csv': null }, { 'data/deep/b.csv': true }],
  'a file overwritten in an ignored folder': [{ 'data/a.csv': 'z' }, { 'data/a.csv': true }],
  'a file over the cap made small': [{ 'train.bin': 'oops' }, { 'train.bin': true }],
  'a file over the cap changed': [{ 'train.bin': `${LARGE}!` }, { 'train.bin': true }],
  'an ignored file overwritten as its rule goes': [
    { '.gitignore': 'data/\n*.log\n*.dump\n', '.env': 'x' },
    { '.env': true },
  ],
  'an ignored file created': [{ '.env.local': '1' }, { '.env.local': false }],
  'an ignored file renamed': [{ '.env.old': movedFrom('.env') }, { '.env': false, '.env.old': false }],
  'an ignored file written with the same bytes': [{ '.env': 'key 1' }, {}],
  'a log and a dependency changed': [{ 'app.log': 'more', 'new.log': '1', 'node_modules/m.js': '2' }, {}],
  'the rules emptied': [{ '.gitignore': '*.dump\n' }, {}],
}
for (const [name, [work, gaps]] of Object.entries(CASES)) {
  test(`the turn and the preview tell the truth: ${name}`, async (t) => {
    const main = session(await hidden(t))
    const turn = await main.turn(work)
    const losses = Object.keys(gaps).filter((own) => gaps[own])
    assert.deepEqual(Object.fromEntries(turn.gaps.map((gap) => [gap.path, gap.lost === true])), gaps)
    assert.equal(turn.protection, Object.keys(gaps).length > 0 ? 'partial' : 'protected')
    assert.equal(turn.lostCount, losses.length)
    const { files } = await main.preview({ fromTurn: 1 })
    assert.deepEqual(
      files.filter((row) => row.lost).map((row) => row.path),
      losses,
    )
    for (const own of losses)
      assert.ok(
        turn.files.some((row) => row.path === own),
        own,
      )
    assert.deepEqual(await main.list(), [turn])
  })
}

test('a loss is told although something else has taken the name', async (t) => {
  const main = session(await hidden(t))
  await main.begin()
  await main.shell({ data: null, '.env': 'overwritten' })
  await main.shell({ 'data/new.csv': 'new' })
  await main.writeTool({ '.env': 'written' })
  const { gaps } = await main.end()
  assert.deepEqual(
    gaps.filter((gap) => gap.lost).map((gap) => gap.path),
    ['.env', 'data'],
  )
})

test('ignored files are told of, and never stored', needs('git'), async (t) => {
  const s = await hidden(t)
  const { after } = await s.change({ '.env': 'secret' })
  assert.deepEqual(await storedPaths(s.ws, after), ['.gitignore'])
  assert.equal((await s.ws.status()).ignored, 4)
})

test('of a crowded ignored folder, only a change to its own names is told', async (t) => {
  const s = await scene(t, { '.gitignore': 'data/\n', ...manyFiles(10_001, '', 'data/') })
  const main = session(s)
  assert.equal((await main.turn({ 'data/d0/f0': null })).protection, 'protected')
  assert.deepEqual((await main.turn({ 'data/d1': null })).gaps, [
    { path: 'data', kind: 'folder', reason: 'ignored' },
  ])
})

const IGNORING = { '.gitignore': 'local.cfg\nnotes/\nbig\n' }
const SAME_TURN = {
  overwritten: { 'local.cfg': 'agent' },
  removed: { 'local.cfg': null },
  'large, and overwritten': { big: 'y'.repeat(50_000) },
  'in a folder': { 'notes/a': 'agent', 'notes/deep/b': null },
  'with its folder': { notes: null },
}
for (const [name, work] of Object.entries(SAME_TURN)) {
  for (const calls of [[{ ...IGNORING, ...work }], [IGNORING, work]]) {
    test(`a file that the same turn ignored goes back: ${name}, in ${calls.length} calls`, async (t) => {
      const s = await scene(t, {
        '.gitignore': '',
        'local.cfg': 'mine',
        big: LARGE,
        'notes/a': 'a',
        'notes/deep/b': 'b',
      })
      const [main, before] = [session(s), s.tree()]
      await main.begin()
      for (const each of calls) await main.shell(each)
      const [turn, after] = [await main.end(), s.tree()]
      assert.deepEqual([turn.protection, turn.gaps], ['protected', []])
      const undone = await main.restore({ fromTurn: 1 })
      assert.deepEqual(s.tree(), before)
      await main.restore({ undo: [undone.checkpoint] })
      assert.deepEqual(s.tree(), after)
    })
  }
}

test('one that I have edited since it was ignored is uncertain, and stays', async (t) => {
  const s = await scene(t, { 'local.cfg': 'mine' })
  const change = await s.change({ ...IGNORING, 'local.cfg': 'agent' })
  s.write({ 'local.cfg': 'my secret' })
  assert.deepEqual(await s.states(change), { '.gitignore': 'clean', 'local.cfg': 'uncertain' })
  await s.undo(change)
  assert.equal(s.read('local.cfg'), 'my secret')
})

for (const rules of ['*\n!*/\n', '*\n!*/\n!.bashrc\n!*.md\n', '*.*\n', '/projects/**\n!/projects/*/\n']) {
  test(
    `rules from above that ignore any file are not applied: ${JSON.stringify(rules)}`,
    needs('git'),
    async (t) => {
      const s = await scene(
        t,
        { 'main.js': '1', '.gitignore': '.env\n', '.env': 'key' },
        { under: 'projects/app' },
      )
      const home = path.join(s.base, 'work')
      writeTree(home, { '.gitignore': rules })
      commit(home, '.gitignore')
      await s.roundTrip({ 'main.js': '2', 'src/new.js': '1' })
      const { protection, warnings, ignored } = await s.ws.status()
      assert.deepEqual(
        [protection, warnings.map(({ code }) => code), ignored],
        ['protected', ['OUTER_RULES_UNUSED'], 1],
      )
    },
  )
}

test('a workspace of which nothing is covered is not called protected', async (t) => {
  const s = await scene(t, { '.gitignore': '*\n', a: '1' }, UNKEPT)
  assert.equal((await session(s).turn({ a: '2' })).protection, 'partial')
  const { protection, problem } = await s.ws.status()
  assert.deepEqual([protection, problem.code], ['unprotected', 'NOTHING_COVERED'])
  fs.rmSync(s.path('.gitignore'))
  await s.snapshot()
  assert.equal((await s.ws.status()).protection, 'protected')
})
