// The six rules of what a snapshot covers, and their order.
import assert from 'node:assert/strict'
import path from 'node:path'
import test from 'node:test'
import { commit } from './support/git.mjs'
import { needs } from './support/needs.mjs'
import { scene } from './support/scene.mjs'

const LARGE = 'x'.repeat(2000)

/** Edits the files, and asserts that an undo brings back those in `covered` and no other. */
async function check(t, { covered = [], left = [], tree, settings, tracked, written }) {
  const all = (text) => Object.fromEntries([...covered, ...left].map((name) => [name, text]))
  const s = await scene(t, { ...tree, ...all('1') }, settings)
  if (tracked) commit(s.root, ...tracked)
  assert.deepEqual((await s.ws.snapshot({ include: written })).skipped, [])
  await s.undo(await s.change(all('2')))
  assert.deepEqual(
    [...covered, ...left].filter((name) => s.read(name) === '1'),
    covered,
  )
}

const CASES = {
  '1: .git at any depth, over include and file tools': {
    settings: { include: ['*', '.git'] },
    written: ['.git/config', 'd/.git/config'],
    covered: ['.github/x', 'd/f', 'x.git/config'],
    left: ['.git/config', 'd/.git/config', 'module/.git'],
  },
  '2 over 3, 5 and 6': {
    tree: { '.gitignore': '*.log\nlocal/\n' },
    settings: { include: ['keep.log', 'local/in', 'vendor/own/', 'node_modules/mine'], exclude: ['vendor'] },
    covered: [
      'keep.log',
      'd/keep.log',
      'local/in',
      'local/d/keep.log',
      'vendor/own/a',
      'node_modules/mine/a.log',
    ],
    left: ['a.log', 'local/out', 'vendor/other', 'node_modules/theirs/a'],
  },
  '2 with a negation': {
    tree: { '.gitignore': '*.log\n' },
    settings: { include: ['*.log', '!b.*'] },
    covered: ['a.log', 'b.txt'],
    left: ['b.log'],
  },
  '3 over file tools and the negations of a .gitignore': {
    tree: { '.gitignore': '!*.csv\n' },
    settings: { exclude: ['*.csv', '!keep.csv', '/data/'] },
    written: ['a.csv', 'data/a'],
    covered: ['keep.csv', 'd/data/a'],
    left: ['a.csv', 'data/a'],
  },
  '3 over tracked files': {
    settings: { exclude: ['a', 'd/'] },
    tracked: ['a', 'b', 'd/c'],
    covered: ['b'],
    left: ['a', 'd/c'],
  },
  '4, tracked files, over 5 and 6': {
    tree: { '.gitignore': '*.log\nlocal/\n', 'package.json': '{}', 'env/pyvenv.cfg': '' },
    tracked: ['a.log', 'local/d/t', 'build/s', 'node_modules/m/i', 'env/t'],
    covered: ['a.log', 'local/d/t', 'build/s', 'build/new', 'node_modules/m/i', 'env/t', 'env/new'],
    left: ['b.log', 'local/d/u', 'build/a.log', 'dist/a'],
  },
  '4, files of file tools, over 5 and 6': {
    tree: { '.gitignore': '.env\n', 'env/pyvenv.cfg': '' },
    written: ['.env', 'node_modules/m/i', 'env/lib/patched'],
    covered: ['.env', 'node_modules/m/i', 'env/lib/patched'],
    left: ['d/.env', 'node_modules/m/j', 'env/lib/other'],
  },
  '5 without a repository': {
    tree: { '.gitignore': '*.log\n/top\nd/deep/\n', 'd/.gitignore': '!a.log\n!deep/x\n' },
    covered: ['d/a.log', 'd/top'],
    left: ['a.log', 'top', 'd/b.log', 'd/deep/x'],
  },
  '6: dependencies and caches': {
    tree: { 'any/pyvenv.cfg': '', 'd/cache/CACHEDIR.TAG': 'Signature: 8a477f597d28d172789f06886806bc55' },
    covered: ['d/node_modules', 'node_modules_notes/a', 'venv/a', 'env/a', 'vendor/a'],
    left: ['node_modules/a', 'd/e/__pycache__/a.pyc', 'any/lib/a', 'd/cache/a'],
  },
  '6: output only beside its manifest': {
    tree: { 'js/package.json': '{}', 'java/pom.xml': '', 'rust/Cargo.toml': '' },
    covered: [
      'include/target/a.h',
      'dist/a',
      'build/a',
      'out/a',
      'js/src/dist/a',
      'js/target/a',
      'rust/build/a',
    ],
    left: ['js/dist/a', 'js/build/a', 'js/out/a', 'java/target/a', 'rust/target/a'],
  },
  '6 never takes the root': {
    tree: { 'pyvenv.cfg': '' },
    settings: { under: 'node_modules' },
    covered: ['a', 'd/b'],
  },
  'patterns as people type them': {
    settings: {
      exclude: [
        '\ufeffone',
        ' two ',
        './three',
        'four\\deep',
        'five\r\nsix\r# old Mac',
        '',
        '# note',
        '数据/',
        '{a,b}',
      ],
    },
    covered: ['d/three', 'four/a', '# note', 'a'],
    left: ['one', 'two', 'three/a', 'four/deep/a', 'five', 'six', '数据/a', '{a,b}'],
  },
}
for (const [name, given] of Object.entries(CASES)) {
  test(`rule ${name}`, given.tracked ? needs('git') : {}, (t) => check(t, given))
}

test('rule 1: the size cap holds over include and file tools', async (t) => {
  const s = await scene(t, { a: LARGE, b: LARGE }, { maxFileBytes: 1000, include: ['a'] })
  const { skipped } = await s.ws.snapshot({ include: ['b'] })
  assert.deepEqual(
    skipped,
    [...'ab'].map((name) => ({ path: name, reason: 'too-large' })),
  )
})

test("rule 1: a store and DSH's home inside the workspace are never covered", async (t) => {
  const s = await scene(t, { a: '1', 'home/key': '1', 'homework/a': '1' })
  await s.restart({ dataDir: s.path('state/stores'), never: [s.path('home')], include: ['*'] })
  const change = await s.change({ a: '2', 'home/key': '2', 'homework/a': '2' })
  assert.deepEqual(await s.ws.snapshot(), { id: change.after, skipped: [], warnings: [] })
  await s.goTo(change.before)
  assert.deepEqual(['a', 'home/key', 'homework/a'].map(s.read), ['1', '2', '1'])
  await assert.rejects(s.open({ dataDir: s.root }), { code: 'BAD_REQUEST', message: /dataDir/ })
  await assert.rejects(s.open({ never: [path.join(s.root, '.')] }), { code: 'BAD_REQUEST' })
})

for (const quick of [false, true]) {
  test(`coverage follows each change of the rules${quick ? ', in quick snapshots' : ''}`, async (t) => {
    const s = await scene(t, { 'd/dist/e/f': '0' })
    const steps = [
      [{ '.gitignore': 'f\n' }, false],
      [{ 'd/.gitignore': '!f\n' }, true],
      [{ 'd/package.json': '{}' }, false],
      [{ 'd/package.json': null }, true],
      [{ 'd/dist/pyvenv.cfg': '' }, false],
      [{ 'd/dist/pyvenv.cfg': null }, true],
      [() => s.ws.configure({ exclude: ['e'] }), false],
      [() => s.ws.configure({ exclude: ['e'], include: ['f'] }), true],
      [() => s.ws.configure({ maxFileBytes: 5 }), false],
      [() => s.restart(), true],
    ]
    for (const [index, [work, covered]] of steps.entries()) {
      await s.snapshot()
      await s.write(work)
      const before = await s.snapshot({ quick })
      s.write({ 'd/dist/e/f': `step ${index}` })
      const { files } = await s.ws.diff({ before, after: await s.snapshot({ quick }) })
      assert.equal(
        files.some((row) => row.status === 'modified'),
        covered,
        `step ${index}`,
      )
    }
  })
}
