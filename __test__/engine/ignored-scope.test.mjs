// Ignored files come back with the `ignored` scope, and stay as they are without it.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { file, folder, lines, link, manyFiles, movedFrom, readTree } from './support/disk.mjs'
import { assertSound, storedPaths, storeGit } from './support/git.mjs'
import { needs } from './support/needs.mjs'
import { ALL, scene } from './support/scene.mjs'
import { session } from './support/turns.mjs'

const PROJECT = {
  '.gitignore': '.env*\nnotes/\ndata/\n*.log\nnode_modules/\nout/\nbin/\n',
  'package.json': '{}',
  'a.js': '1',
  '.env': file(lines({ 1: 'KEY=secret' }), 0o600),
  notes: folder(0o700),
  'notes/plan.md': 'plan',
  'notes/empty': folder(),
  'data/a.csv': 'a',
  'data/deep/b.bin': Buffer.alloc(40_000, 7),
  'app.log': 'log',
  'node_modules/m/index.js': '1',
  'out/app.js': 'built',
  'out/report.docx': 'written by hand',
  'bin/Debug/net8.0/app.db': 'rows',
}
const rowsOf = ({ files }) => files.map((row) => [row.path, row.state, row.scope].join(' ').trim())
const codesOf = ({ warnings }) => warnings.map((warning) => warning.code)

const ROUND_TRIPS = {
  'removed with their folders': { '.env': null, notes: null, data: null, 'a.js': '2' },
  overwritten: { '.env': 'KEY=', 'data/deep/b.bin': Buffer.alloc(40_000, 8) },
  'removed from an ignored folder': { 'data/a.csv': null },
  'given other modes': { '.env': file(lines({ 1: 'KEY=secret' }), 0o644), notes: folder(0o755) },
  renamed: { '.env.bak': movedFrom('.env'), 'data/plan.md': movedFrom('notes/plan.md') },
  'moved to a covered name': { 'config.txt': movedFrom('.env') },
  'moved over a covered file': { 'a.js': movedFrom('.env') },
  'moved with covered ones': {
    'web/a.js': movedFrom('a.js'),
    'web/.env': movedFrom('.env'),
    'web/data': movedFrom('data'),
  },
  'replaced by another kind': { '.env': link('a.js'), 'notes/plan.md': folder(), 'data/deep': 'a file' },
  'overwritten as their rules go': {
    '.gitignore': '*.log\nnode_modules/\nout/\nbin/\n',
    '.env': 'x',
    'data/a.csv': null,
  },
  'a document among build output, removed': { 'out/report.docx': null },
  'a database deep in build output, overwritten': { 'bin/Debug/net8.0/app.db': 'oops' },
  'a document among build output, overwritten': { 'out/report.docx': 'oops' },
}
for (const [name, work] of Object.entries(ROUND_TRIPS)) {
  test(`ignored files come back, and go again with a redo: ${name}`, needs('posix'), async (t) => {
    const s = await scene(t, PROJECT)
    const [main, before] = [session(s), s.tree()]
    const turn = await main.turn(work)
    assert.deepEqual([turn.protection, turn.gaps], ['protected', []])
    assert.ok(turn.scoped.files.every((row) => row.scope === 'ignored'))
    const after = s.tree()
    const undone = await main.restore({ fromTurn: 1, ...ALL })
    assert.deepEqual(s.tree(), before)
    assert.equal((await main.list()).at(-1).undone, 'wholly')
    await s.undo(undone, ALL)
    assert.deepEqual(s.tree(), after)
    await s.goTo(turn.before, ALL)
    assert.deepEqual(s.tree(), before)
  })
}

test(
  'without the scope they stay, nothing is called lost, and the warning says how',
  needs('git'),
  async (t) => {
    const s = await scene(t, PROJECT)
    const main = session(s)
    const turn = await main.turn({ 'a.js': '2', '.env': 'KEY=', notes: null })
    assert.deepEqual([turn.scoped.ordinary, turn.scoped.files[0].path], [1, '.env'])
    const preview = await main.preview({ fromTurn: 1 })
    assert.deepEqual(rowsOf(preview), ['.env uncovered ignored', 'a.js clean', 'notes uncovered ignored'])
    assert.ok(preview.files.every((row) => !row.lost))
    assert.deepEqual([codesOf(preview), preview.warnings[0].scopes], [['OTHER_SCOPES'], ['ignored']])
    const restored = await main.restore({ fromTurn: 1 })
    assert.deepEqual([restored.written, s.read('.env'), s.exists('notes')], [['a.js'], 'KEY=', false])

    assert.equal((await main.list()).at(-1).undone, 'partly')
    const rest = await main.restore({ undo: [turn.id], ...ALL })
    assert.deepEqual(rest.written, ['.env', 'notes/plan.md'])
    assert.deepEqual(codesOf(await main.preview({ undo: [turn.id] })), [])
    for (const id of [turn.before, rest.after])
      assert.deepEqual(await storedPaths(s.ws, id), ['.gitignore', 'a.js', 'package.json'])
    await s.ws.maintain({ full: true })
    await assertSound(s.ws)
  },
)

test('one is merged and attributed like any other file', async (t) => {
  const s = await scene(t, PROJECT)
  const main = session(s)
  await main.begin()
  await main.shell({ '.env': lines({ 1: 'KEY=agent' }) })
  s.write({ '.env': lines({ 1: 'KEY=agent', 15: 'MINE=1' }), 'data/a.csv': 'mine' })
  await main.end()
  assert.deepEqual(rowsOf(await main.preview({ fromTurn: 1, ...ALL })), ['.env merged ignored'])
  await main.restore({ fromTurn: 1, ...ALL })
  assert.deepEqual([s.read('.env'), s.read('data/a.csv')], [lines({ 1: 'KEY=secret', 15: 'MINE=1' }), 'mine'])
})

test('one that the turn made stays, unless it is named exactly', async (t) => {
  const s = await scene(t, PROJECT)
  const main = session(s)
  const turn = await main.turn({ '.env.local': 'k', 'data/new/result.csv': 'r', 'a.js': '2' })
  const { files } = await main.preview({ fromTurn: 1, ...ALL })
  assert.deepEqual(
    files.filter((row) => row.advised === false).map((row) => [row.path, row.reason, row.leftAlone]),
    [
      ['.env.local', 'created', true],
      ['data/new/result.csv', 'created', true],
    ],
  )
  assert.deepEqual(codesOf(await main.preview({ fromTurn: 1 })), [])
  const undo = (choices) => main.restore({ undo: [turn.id], ...ALL, ...choices })
  assert.deepEqual((await undo()).deleted, [])
  assert.equal((await main.list()).at(-1).undone, 'wholly')
  assert.deepEqual((await undo({ paths: ['data'] })).deleted, [])
  assert.deepEqual((await undo({ paths: ['.env.local'] })).deleted, ['.env.local'])
  assert.deepEqual((await undo({ also: ['data/new/result.csv'] })).deleted, ['data/new/result.csv'])
  assert.equal(s.exists('data/new'), false)
})

test('one that a file tool wrote needs no scope, and is secret all the same', async (t) => {
  const s = await scene(t, PROJECT)
  const main = session(s)
  await main.begin()
  await main.writeTool({ '.env': 'KEY=' })
  await main.shell({ 'notes/plan.md': 'changed', 'a.js': '2' })
  const { id } = await main.end()
  assert.deepEqual(rowsOf(await main.preview({ fromTurn: 1, ...ALL })), [
    '.env clean',
    'a.js clean',
    'notes/plan.md clean ignored',
  ])
  const patched = async (paths) => {
    const { files } = await s.ws.checkpointDiff({ session: 'main', id, paths, ...ALL })
    return files.map((row) => [row.path, row.secret === true, row.patch !== undefined])
  }
  assert.deepEqual(await patched(['.']), [
    ['.env', true, false],
    ['a.js', false, true],
    ['notes/plan.md', true, false],
  ])
  assert.deepEqual(await patched(['.env', 'notes/plan.md']), [
    ['.env', true, true],
    ['notes/plan.md', true, true],
  ])
})

test('a secret stays one when its rule goes, or it gets another name', async (t) => {
  const s = await scene(t, PROJECT)
  const main = session(s)
  await main.begin()
  await main.writeTool({ '.env': 'KEY=written' })
  await main.shell({
    'plan.txt': movedFrom('notes/plan.md'),
    '.gitignore': '*.log\nnode_modules/\nout/\nbin/\n',
  })
  const { id } = await main.end()
  await s.ws.maintain()
  const { files } = await s.ws.checkpointDiff({ session: 'main', id, paths: ['.'] })
  assert.deepEqual(
    files.filter((row) => row.patch).map((row) => row.path),
    ['.gitignore'],
  )
})

test('what is made again has no rows and raises no alarm', needs('posix'), async (t) => {
  const s = await scene(t, {
    ...PROJECT,
    'dist/a.js': '1',
    'target/x': '1',
    'Cargo.toml': '',
    'src/__pycache__/a.pyc': '1',
    'src/a.py': '',
  })
  const main = session(s)
  const build = { 'out/app.js': null, 'out/chunks/1.js': '1', 'build/new.js': '1', '.venv/pyvenv.cfg': '' }
  const turn = await main.turn({
    ...build,
    node_modules: null,
    dist: null,
    target: null,
    'src/__pycache__': null,
    'app.log': null,
  })
  assert.deepEqual([turn.protection, turn.gaps, turn.scoped], ['protected', [], undefined])
  const preview = await main.preview({ fromTurn: 1, ...ALL })
  assert.deepEqual([preview.files, codesOf(preview)], [[], ['INSTALL_AGAIN']])

  await main.turn({ out: null })
  await main.restore({ fromTurn: 2, ...ALL })
  assert.deepEqual(Object.keys(readTree(s.path('out'))), ['report.docx'])
})

test('a file is not lost because the turn made its folder look like build output', async (t) => {
  const s = await scene(t, { 'build/notes.md': 'mine', 'build/other.md': 'stays' })
  await s.roundTrip({ 'package.json': '{}', 'build/notes.md': null })
})

test('a lockfile that goes back asks for another install', async (t) => {
  const s = await scene(t, { 'package.json': '{}', 'package-lock.json': '1' })
  const change = await s.change({
    'package.json': '{ }',
    'package-lock.json': '2',
    'node_modules/pad/i.js': '1',
  })
  const { warnings } = await s.preview(change, ALL)
  assert.deepEqual(
    warnings.map(({ code, paths }) => [code, paths]),
    [['INSTALL_AGAIN', ['package-lock.json']]],
  )
})

test('the smallest come first, and the status says what is left out', async (t) => {
  const data = { 'data/big1': 'x'.repeat(3000), 'data/big2': 'y'.repeat(3001), 'data/small': 's' }
  const protect = { ignoredBytes: 4000, large: false }
  const s = await scene(t, { '.gitignore': '.env\ndata/\n', '.env': 'key', ...data }, { protect })
  const main = session(s)
  await s.snapshot()
  const status = (await s.ws.status()).scopes.find(({ scope }) => scope === 'ignored')
  assert.deepEqual(
    [status.files, status.bytes, status.largest[0]],
    [3, 3004, { path: 'data/big1', bytes: 3000 }],
  )
  assert.deepEqual(status.leftOut, [{ path: 'data/big2', reason: 'budget' }])
  const turn = await main.turn({ data: null, '.env': null })
  assert.deepEqual(turn.gaps, [{ path: 'data/big2', kind: 'file', reason: 'ignored', lost: true }])
  assert.deepEqual((await main.restore({ fromTurn: 1, ...ALL })).written, ['.env', 'data/big1', 'data/small'])
})

test('a folder of very many ignored files costs nothing else, and is named', async (t) => {
  const s = await scene(t, { '.gitignore': '.env\ndata/\n', 'svc/.env': 'key', 'data/mine': '1' })
  const { gaps } = await session(s).turn({ 'data/mine': null, ...manyFiles(10_050, '', 'data/') })
  assert.deepEqual(gaps, [{ path: 'data', kind: 'folder', reason: 'ignored' }])
  await s.undo(await s.change({ 'svc/.env': null }), ALL)
  assert.equal(s.read('svc/.env'), 'key')
  assert.deepEqual((await s.ws.status()).scopes[0].leftOut, [{ path: 'data', reason: 'crowded' }])
})

test('`exclude` and the switch keep the bytes out of the store', needs('git'), async (t) => {
  for (const settings of [{ exclude: ['.env'] }, { protect: { ignored: false } }]) {
    const s = await scene(t, PROJECT, settings)
    const change = await s.change({ '.env': null })
    assert.deepEqual(
      (await s.preview(change, ALL)).files.map((row) => [row.state, row.lost]),
      [['uncovered', true]],
    )
    const objects = await storeGit(s.ws, 'cat-file', '--batch-all-objects', '--batch')
    assert.doesNotMatch(objects, /KEY=secret/)
  }
})

test('a turn that only reads stores nothing', async (t) => {
  const s = await scene(t, PROJECT)
  await s.snapshot()
  const packs = `${(await s.ws.status()).gitDir}/objects/pack`
  const before = fs.readdirSync(packs)
  await session(s).turn(() => s.tree())
  assert.deepEqual(fs.readdirSync(packs), before)
})
