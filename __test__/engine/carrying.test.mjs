// A rename carries what is in the folder, covered or not, and so does its undo.
import assert from 'node:assert/strict'
import test from 'node:test'
import { file, folder, movedFrom, readIdentities } from './support/disk.mjs'
import { commit, git } from './support/git.mjs'
import { needs } from './support/needs.mjs'
import { scene, UNKEPT } from './support/scene.mjs'
import { session } from './support/turns.mjs'

const SERVICE = { 'svc/main.js': 'main', 'svc/lib/util.js': 'util', 'svc/.env': file('key', 0o600) }
const RENAME = { backend: movedFrom('svc') }
const service = (t, more, settings) =>
  scene(t, { '.gitignore': '.env\n*.log\ndata/\n', ...SERVICE, ...more }, settings)
const carriedOf = ({ files }) => files.filter((row) => row.carried).map((row) => `${row.oldPath} ${row.path}`)

test('ignored, generated and large files go back with their folder, and none is called lost', async (t) => {
  const more = {
    'svc/lib/a.log': 'log',
    'svc/data/rows.csv': 'rows',
    'svc/node_modules/m/index.js': 'dependency',
    'svc/big': 'x'.repeat(2000),
    'svc/only/.env': 'alone',
  }
  const s = await service(t, more, { maxFileBytes: 1000 })
  const [main, before, identity] = [session(s), s.tree(), readIdentities(s.root)['svc/.env']]
  const turn = await main.turn(RENAME)
  const after = s.tree()
  assert.deepEqual([turn.protection, turn.lostCount], ['protected', 0])
  const preview = await main.preview({ fromTurn: 1 })
  assert.deepEqual(
    carriedOf(preview),
    ['.env', 'big', 'data', 'lib/a.log', 'node_modules', 'only/.env'].map(
      (name) => `svc/${name} backend/${name}`,
    ),
  )
  assert.deepEqual(
    preview.files.filter((row) => row.lost || row.leftAlone),
    [],
  )
  const undone = await main.restore({ fromTurn: 1 })
  assert.deepEqual([s.tree(), readIdentities(s.root)['svc/.env']], [before, identity])
  assert.deepEqual(await main.states({ fromTurn: 1 }), {})
  await s.restart()
  await main.restore({ undo: [undone.checkpoint] })
  assert.deepEqual(s.tree(), after)
  await main.restore({ fromTurn: 1, exact: true })
  assert.deepEqual(s.tree(), before)
})

const RENAMES = {
  'into a new folder': { 'apps/api': movedFrom('svc') },
  'twice, in and out': [
    ['backend', movedFrom('svc')],
    ['backend/core', movedFrom('backend/lib')],
  ],
  'and edited': { ...RENAME, 'backend/main.js': 'edited', 'backend/new.js': 'new' },
  'with a file put in its place': { ...RENAME, svc: 'now a file' },
  'with an empty folder put in its place': { ...RENAME, svc: folder() },
}
for (const [name, work] of Object.entries(RENAMES)) {
  test(`a folder renamed ${name} makes a round trip`, async (t) => {
    const s = await service(t, { 'svc/lib/.env': 'inner key' })
    await s.roundTrip(work)
  })
}

test('a folder with nothing but ignored files makes a round trip', async (t) => {
  const s = await scene(t, { '.gitignore': '.env\n', 'svc/.env': 'key' })
  await s.roundTrip(RENAME)
})

test('files that only the old name hid go back too', async (t) => {
  const s = await service(t, { '.gitignore': '/svc/.env\n/svc/data/\n', 'svc/data/deep/rows.csv': 'rows' })
  const change = await s.roundTrip(RENAME)
  assert.deepEqual(
    (await s.preview(change)).files.filter((row) => row.state !== 'clean' || row.lost),
    [],
  )
})

test('ignored files that a file tool wrote go back too, without its edits', async (t) => {
  const s = await service(t, { 'svc/data/a.csv': 'a', 'svc/data/b.csv': 'b' })
  const [main, before] = [session(s), s.tree()]
  await main.begin()
  await main.writeTool({ 'svc/.env': 'agent', 'svc/data/a.csv': 'agent' })
  await main.shell(RENAME)
  const [turn, after] = [await main.end(), s.tree()]
  assert.equal(turn.lostCount, 0)
  const undone = await main.restore({ fromTurn: 1 })
  assert.deepEqual(s.tree(), before)
  await main.restore({ undo: [undone.checkpoint] })
  assert.deepEqual(s.tree(), after)
})

test('what is in a folder that was renamed to an ignored name is not called lost', async (t) => {
  const s = await service(t, { '.gitignore': '.env\n*.bak\n' })
  const main = session(s)
  assert.equal((await main.turn({ 'svc.bak': movedFrom('svc') })).lostCount, 0)
  await main.restore({ fromTurn: 1 })
  assert.deepEqual([s.read('svc/main.js'), s.read('svc.bak/.env')], ['main', 'key'])
})

test('a nested repository moves back whole', needs('git'), async (t) => {
  const s = await service(t, { 'svc/.gitignore': '.env\n' })
  commit(s.path('svc'))
  const change = await s.roundTrip(RENAME)
  await s.undo(change)
  assert.equal(git(s.path('svc'), 'status', '--porcelain'), '')
})

test('an ignored file keeps the edits made since, and my new file stays where I put it', async (t) => {
  const s = await service(t)
  const change = await s.change(RENAME)
  s.write({ 'backend/.env': 'new key', 'backend/mine.js': 'mine' })
  const after = s.tree()
  const undone = await s.undo(change)
  assert.deepEqual(
    [s.read('svc/.env'), s.read('backend/mine.js'), s.exists('backend/.env')],
    ['new key', 'mine', false],
  )
  await s.undo(undone)
  assert.deepEqual(s.tree(), after)
})

test('one that the turn also overwrote goes back as it is, and the loss is told', async (t) => {
  const s = await service(t)
  await s.ws.configure(UNKEPT)
  const main = session(s)
  const turn = await main.turn({ ...RENAME, 'backend/.env': 'overwritten' })
  assert.deepEqual(turn.gaps, [{ path: 'svc/.env', kind: 'file', reason: 'ignored', lost: true }])
  await main.restore({ fromTurn: 1 })
  assert.deepEqual([s.read('svc/.env'), s.exists('backend')], ['overwritten', false])
})

test('it never replaces an ignored file that is in its old place', async (t) => {
  const s = await service(t)
  const change = await s.change(RENAME)
  const { token } = await s.preview(change)
  s.write({ 'svc/.env': 'mine' })
  await s.refuses(() => s.ws.restore(token), { code: 'PREVIEW_STALE' })
  await s.undo(change)
  assert.deepEqual([s.read('svc/.env'), s.read('backend/.env')], ['mine', 'key'])
})

test('it stays if it is skipped, or if all the files of its folder are', async (t) => {
  for (const skip of [['backend/.env'], ['backend/main.js', 'backend/lib/util.js']]) {
    const s = await service(t)
    await s.undo(await s.change(RENAME), { skip })
    assert.deepEqual([s.read('backend/.env'), s.exists('svc/.env')], ['key', false])
  }
})

test('renames in two turns, with a rewind between, come back to the first name', async (t) => {
  const s = await service(t)
  const [main, before] = [session(s), s.tree()]
  await main.turn(RENAME)
  await main.turn({ api: movedFrom('backend') })
  await main.restore({ fromTurn: 2 })
  await main.turn({ server: movedFrom('backend') })
  await main.restore({ fromTurn: 1 })
  assert.deepEqual(s.tree(), before)
})
