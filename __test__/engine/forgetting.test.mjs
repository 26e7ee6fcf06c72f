// What is forgotten is nowhere on the disk afterwards, and all other history still works.
import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { deleteStore, listStores } from '../../engine/index.mjs'
import { churn } from './support/churn.mjs'
import { lines, movedFrom, readTree } from './support/disk.mjs'
import { assertSound, shell } from './support/git.mjs'
import { needs } from './support/needs.mjs'
import { seeded, seeds } from './support/random.mjs'
import { idsOf, remainsOf } from './support/remains.mjs'
import { remote } from './support/remote.mjs'
import { gitRows, PRUNE, shown } from './support/repository.mjs'
import { ALL, scene } from './support/scene.mjs'
import { seal } from './support/seal.mjs'
import { connect } from './support/sqlite.mjs'
import { session } from './support/turns.mjs'

const SECRET = 'sk-live-4f9a27c1d8e3'
const withGit = needs('git')
const withShell = needs('git', 'posix')
const secret = (version) => lines({ 3: `KEY=${SECRET}-${version}` }, '\n', 200)
const codes = ({ warnings }) => warnings.map(({ code }) => code)
const remains = (s, ...more) => remainsOf(s.dataDir, SECRET, ...more)

const PLACES = [
  ['an ordinary file', 'config/keys', 'git'],
  ['an ignored file', '.env', 'git'],
  ['a file in an ignored folder', 'private/deep/keys', 'git'],
  ['a document among build output', 'out/keys.docx', 'git'],
  ['a name that git refuses', 'config/git~1', 'git'],
  ['a folder', 'config/inner/keys', 'git', {}, 'config/inner'],
  ['a large file', 'config/keys', 'large', { maxFileBytes: 1000 }],
  ['a file outside', '../sibling/keys', 'git'],
]
for (const [what, file, holder, settings, named = file] of PLACES) {
  test(`${what} is erased, stays on the disk, and is never captured again`, withGit, async (t) => {
    const tree = { '.gitignore': '.env\nprivate/\nout/\n', a: '0', 'config/other': '0', [file]: secret(0) }
    const s = await scene(t, tree, settings)
    const main = session(s)
    const first = await s.snapshot()
    const turns = []
    for (const n of [1, 2]) {
      await main.begin()
      if (file.startsWith('..')) await main.writeTool({ [file]: secret(n) })
      await main.shell({ [file]: null, a: `${n}`, 'config/other': `${n}` })
      await main.shell({ [file]: secret(n) })
      turns.push(await main.end())
      await s.ws.maintain({ full: true })
    }
    const saved = await s.ws.save({ session: 'main', seq: 25, label: 'Keep' })
    await main.turn({ a: '3' })

    const foreseen = await s.ws.forget({ paths: [named], dryRun: true })
    const affected = foreseen.checkpoints.map(({ id }) => id)
    assert.deepEqual(affected, [saved.id, turns[1].id, turns[0].id])
    assert.deepEqual([foreseen.versions, foreseen.heldBy, foreseen.warnings], [3, 4, []])
    assert.deepEqual(remains(s), [holder])
    assert.deepEqual(await s.ws.forget({ paths: [named] }), foreseen)
    assert.deepEqual(remains(s, ...[0, 1, 2].flatMap((n) => idsOf(secret(n)))), [])
    await assertSound(s.ws)
    assert.deepEqual((await s.ws.status()).forgotten, foreseen.paths)

    const { files } = await main.preview({ fromTurn: 1, ...ALL })
    const row = files.find(({ path }) => path === foreseen.paths[0])
    assert.deepEqual([row.state, row.reason, row.lost], ['uncovered', 'forgotten', true])
    await main.restore({ fromTurn: 1, ...ALL })
    assert.deepEqual([s.read('a'), s.read('config/other'), s.read(file)], ['0', '0', secret(2)])
    await main.restore({ undo: [saved.id], ...ALL })
    assert.equal(s.read('a'), '2')
    await s.goTo(first, ALL)
    assert.deepEqual([s.read('a'), s.read(file)], ['0', secret(2)])

    await s.restart({ include: ['*'] })
    await main.begin()
    await main.writeTool({ [file]: secret(3) })
    await main.end()
    await s.ws.maintain()
    assert.deepEqual(remains(s), [])
    assert.deepEqual(await s.ws.captureAgain({ paths: [named] }), { forgotten: [] })
    await main.begin()
    await main.writeTool({ [file]: null })
    await main.restore({ undo: [(await main.end()).id], ...ALL })
    assert.equal(s.read(file), secret(3))
  })
}

test('no restore deletes, overwrites or stores a forgotten file', withGit, async (t) => {
  const s = await scene(t, { d: 'a file' })
  const change = await s.change({ d: null, 'd/keys': secret(1), 'new/keys': secret(2), 'new/b': '1' })
  await s.ws.forget({ paths: ['d/keys', 'new/keys'] })
  const { token } = await s.preview(change, { resolve: { d: 'overwrite' }, ...ALL })
  await s.ws.restore(token).catch((error) => assert.equal(error.code, 'CONFLICT'))
  await s.goTo(change.before, { keepConflicts: true, ...ALL })
  assert.deepEqual([s.read('d/keys'), s.read('new/keys'), s.exists('new/b')], [secret(1), secret(2), false])
  assert.deepEqual(remains(s), [])
})

test('a later write to a forgotten file is told as a loss, and the forgetting itself is none', async (t) => {
  const s = await scene(t, { keys: secret(0), a: '0' })
  const main = session(s)
  await main.begin()
  await main.shell(() => s.ws.forget({ paths: ['keys'] }))
  const turns = [await main.end(), await main.turn({ keys: 'oops' }), await main.turn({ a: '1' })]
  assert.deepEqual(
    turns.map(({ gaps }) => gaps),
    [[], [{ path: 'keys', kind: 'file', reason: 'forgotten', lost: true }], []],
  )
})

const RENAMES = {
  'a file': ['svc/keys', 'svc/renamed'],
  'its folder': ['svc', 'backend', 'backend/keys'],
}
for (const [what, [from, to, file = to]] of Object.entries(RENAMES)) {
  for (const when of ['before', 'after']) {
    test(`the undo of a rename keeps the only copy: ${what}, ${when} the forgetting`, async (t) => {
      const s = await scene(t, { 'svc/keys': secret(0), 'svc/other': 'other' })
      const main = session(s)
      await s.snapshot()
      if (when === 'after') await s.ws.forget({ paths: ['svc/keys'] })
      const { id } = await main.turn({ [to]: movedFrom(from), a: '1' })
      if (when === 'before') await s.ws.forget({ paths: ['svc/keys'] })
      const copies = () => [file, 'svc/keys'].filter(s.exists).map(s.read)
      const { checkpoint } = await main.restore({ undo: [id], keepConflicts: true, ...ALL })
      assert.deepEqual([s.exists('a'), s.read('svc/other'), copies()], [false, 'other', [secret(0)]])
      await main.restore({ undo: [checkpoint], keepConflicts: true, ...ALL })
      assert.deepEqual([s.read('a'), copies()[0]], ['1', secret(0)])
    })
  }
}

for (const renames of [0, 1, 2]) {
  test(`a rewind of two renames keeps the only copy, forgotten after ${renames} of them`, async (t) => {
    const s = await scene(t, { name0: secret(0) })
    const main = session(s)
    await s.snapshot()
    for (const done of [0, 1, 2]) {
      if (done > 0) await main.turn({ [`name${done}`]: movedFrom(`name${done - 1}`) })
      if (done === renames) await s.ws.forget({ paths: ['name0'] })
    }
    await main.restore({ fromTurn: 1, keepConflicts: true, ...ALL })
    assert.deepEqual(fs.readdirSync(s.root).map(s.read), [secret(0)])
  })
}

test('what another process forgets after it has deleted the store is not captured again', async (t) => {
  const s = await scene(t, { first: '1', keys: secret(0) })
  await s.snapshot()
  await s.ws.forget({ paths: ['first'] })
  await deleteStore({ dataDir: s.dataDir, key: path.basename(await s.storeDir()) })
  const other = await s.open()
  await other.snapshot()
  await other.forget({ paths: ['keys'] })
  await s.snapshot()
  assert.deepEqual(remains(s), [])
})

test('what crashes, damage and git have left in the store goes too', withGit, async (t) => {
  const s = await scene(t, { keys: secret(0), a: '0' })
  const change = await s.change({ keys: secret(1), a: '1' })
  const store = await s.storeDir()
  const packs = path.join(store, 'git/objects/pack')
  const pack = fs.readdirSync(packs).find((name) => name.endsWith('.pack'))
  for (const stray of ['damaged/1-x.pack', 'repack.tmp', 'incoming.tmp', 'git/objects/pack/tmp_pack_1']) {
    fs.cpSync(path.join(packs, pack), path.join(store, stray))
  }
  for (const stray of ['large/1-1-1.2.tmp', 'large/1-1-1.link', 'repositories/3.tmp', 'git/objects/ab/cd'])
    s.write({ [path.relative(s.root, path.join(store, stray))]: SECRET })
  await s.ws.forget({ paths: ['keys'] })
  assert.deepEqual(remains(s), [])
  await s.undo(change)
  assert.equal(s.read('a'), '0')
})

test('a database goes with its log', needs('git', 'python'), async (t) => {
  const s = await scene(t, { trip: '1', 'trip-journal': 'day 1' })
  const statements = ['pragma journal_mode=wal', 'create table t(v)', `insert into t values ('${SECRET}')`]
  await (await connect(s, 'app.db', ...statements)).kill()
  await s.snapshot()
  const { paths } = await s.ws.forget({ paths: ['app.db', 'trip'] })
  assert.deepEqual(paths, ['app.db', 'app.db-journal', 'app.db-shm', 'app.db-wal', 'trip'])
  assert.deepEqual(remains(s), [])
  assert.deepEqual(await s.ws.captureAgain({ paths: ['app.db'] }), { forgotten: ['trip'] })
})

test('copies under other names, in prompts and in other stores are named, and stay', withGit, async (t) => {
  const s = await scene(t, { 'sub/keys': secret(0), 'sub/empty': '', blank: '' })
  const main = session(s)
  await (await s.open({ root: s.path('sub') })).snapshot()
  await main.turn({ backup: secret(0) })
  await main.begin()
  await main.shell({ 'sub/keys': null, renamed: secret(1) }, { summary: `sed s/x/${SECRET}-0/` })
  const { id } = await main.end()
  const result = await s.ws.forget({ paths: ['sub/keys', 'sub/empty'] })
  assert.deepEqual(result.copies, [
    { path: 'backup', place: 'store' },
    { path: 'renamed', place: 'store' },
    { path: s.path('sub'), place: 'other-store' },
  ])
  assert.deepEqual([result.mentions, codes(result)], [[id], ['COPIES_REMAIN', 'OTHER_STORES', 'MENTIONED']])
  await s.undo(await s.change({ backup: null }))
  assert.equal(s.read('backup'), secret(0))
})

test('a renamed large file is named as a copy', async (t) => {
  const s = await scene(t, { old: secret(0) }, { maxFileBytes: 100 })
  await s.change({ new: movedFrom('old') })
  assert.deepEqual((await s.ws.forget({ paths: ['old'] })).copies, [{ path: 'new', place: 'store' }])
  await s.undo(await s.change({ new: null }), ALL)
  assert.equal(s.read('new'), secret(0))
})

for (const packing of ['true', 'git gc -q']) {
  test(`versions in git are named, and leave the store's links: ${packing}`, withShell, async (t) => {
    const s = await scene(t, { a: '0' })
    const [main, sh] = [session(s), (line) => shell(s.root, line)]
    const commitKeys = (n) => {
      s.write({ keys: secret(n) })
      sh('git add keys; git commit -qm Keys')
    }
    sh('git init -q --template=; git add a; git commit -qm First; git switch -qc side')
    // It is so like the secret that git stores the one as a delta of the other.
    s.write({ a: lines({}, '\n', 199) })
    sh('git commit -qam Side; git tag -am One v1; git switch -q main')
    for (const n of [0, 1]) commitKeys(n)
    sh(packing)
    await s.snapshot()
    assert.deepEqual(remains(s), ['git', 'repositories'])
    const result = await s.ws.forget({ paths: ['keys'] })
    assert.deepEqual([result.copies, codes(result)], [[{ path: '.git', place: 'git' }], ['IN_GIT']])
    assert.deepEqual(remains(s), [])
    await s.restart()
    await main.turn(() => commitKeys(2))
    assert.deepEqual(remains(s), [])

    const before = shown(s.root)
    const pruned = await main.turn(() => sh(`git branch -qD side; git tag -d v1; ${PRUNE}`))
    await main.restore({ undo: [pruned.id], ...ALL })
    assert.equal(shown(s.root), before)
    await s.ws.maintain()
    await s.ws.close()
    assert.deepEqual(remains(s), [])
    await s.restart()
    const deleted = await main.turn({ '.git': null })
    const [{ state, lost }] = gitRows(await main.preview({ undo: [deleted.id], ...ALL }))
    assert.deepEqual([state, lost], ['uncovered', true])
  })
}

test('what git has purged, and only the store still has, goes with its LFS file', withShell, async (t) => {
  const sum = createHash('sha256').update(secret(1)).digest('hex')
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${sum}\nsize 1\n`
  const s = await scene(t, { a: '0', 'vault/keys': secret(0), 'vault/model': pointer })
  shell(
    s.root,
    'git init -q --template=; git add a; git commit -qm A; git add -A; git commit -qm B; git gc -q',
  )
  s.write({ [`.git/lfs/objects/${sum.slice(0, 2)}/${sum.slice(2, 4)}/${sum}`]: secret(1), vault: null })
  await s.change(() => shell(s.root, `git reset -q --hard HEAD~; rm -r .git/lfs .git/ORIG_HEAD; ${PRUNE}`))
  assert.deepEqual(remains(s), ['repositories'])
  assert.deepEqual((await s.ws.forget({ paths: ['vault'] })).copies, [])
  assert.deepEqual(remains(s), [])
})

test("git's config can be forgotten, and so can a folder with a repository", withShell, async (t) => {
  const s = await scene(t, { a: '0', 'vendor/keys': secret(0) })
  const start = 'git init -q --template=; git add .; git commit -qm A'
  shell(s.path('vendor'), start)
  shell(s.root, `${start.replace('.;', 'a;')}; git remote add origin https://${SECRET}@example.invalid/r`)
  const change = await s.change(() => shell(s.root, 'git config a.b c; git branch side'))
  await assert.rejects(s.ws.forget({ paths: ['.git/HEAD'] }), { code: 'BAD_REQUEST' })
  await s.ws.forget({ paths: ['.git/config', 'vendor'] })
  await s.restart()
  await s.undo(change, ALL)
  assert.deepEqual([shell(s.root, 'git config a.b; git branch'), remains(s)], ['c\n* main\n', []])
  await s.undo(await s.change({ '.git': null }), ALL)
  assert.equal(shell(s.root, 'git log --format=%s'), 'A\n')
  await s.ws.captureAgain({ paths: ['.git/config'] })
  shell(s.root, 'git config a.b d')
  await s.goTo(change.before, { keepConflicts: true, ...ALL })
  assert.equal(shell(s.root, 'git config a.b'), 'd\n')
})

test('another process loses its tokens, keeps its turn and stops capturing', withGit, async (t) => {
  const s = await scene(t, { keys: secret(0), a: '0' })
  const other = await remote(s)
  const theirs = session(s, 'theirs', other)
  await theirs.turn({ keys: secret(1) })
  const { token } = await theirs.preview({ fromTurn: 1 })
  await theirs.begin()
  const end = await theirs.open('shell')
  s.write({ a: '1' })
  await s.ws.forget({ paths: ['keys'] })
  await assert.rejects(other.restore(token, { session: 'theirs', seq: 1 }), { code: 'PREVIEW_EXPIRED' })
  s.write({ keys: secret(2), b: '1' })
  await end()
  await theirs.end()
  await theirs.restore({ fromTurn: 2 })
  await other.close()
  assert.deepEqual([s.read('a'), s.exists('b'), s.read('keys')], ['0', false, secret(2)])
  assert.deepEqual(remains(s, ...idsOf(secret(1))), [])
})

test('a pending rewind is told of, and can still be taken back', withGit, async (t) => {
  const s = await scene(t, { keys: 'none', a: '0' })
  const main = session(s)
  const turn = await main.turn({ keys: secret(1), a: '1' })
  const { checkpoint } = await main.restore({ fromTurn: 1 }, { hold: { fromTurn: 1 } })
  await assert.rejects(s.ws.forget({ checkpoint: turn.id }), { code: 'CONFLICT' })
  assert.deepEqual(codes(await s.ws.forget({ paths: ['keys'] })), ['REWIND_PENDING'])
  await main.restore({ undo: [checkpoint] })
  assert.deepEqual([s.read('a'), s.read('keys'), remains(s)], ['1', 'none', []])
})

test('an interrupted restore comes first', withGit, async (t) => {
  const s = await scene(t, { keys: secret(0) })
  const change = await s.change({ keys: secret(1) })
  const journal = { restore: 1, ...change }
  await fs.promises.writeFile(path.join(await s.storeDir(), 'journal'), seal(journal))
  await assert.rejects(s.ws.forget({ paths: ['keys'] }), { code: 'RECOVERY_NEEDED' })
  await s.ws.recover()
  await s.ws.forget({ paths: ['keys'] })
  assert.deepEqual([s.read('keys'), remains(s)], [secret(0), []])
})

test('a checkpoint goes with its prompt, its commands and what only it held', withGit, async (t) => {
  const s = await scene(t)
  const main = session(s)
  await main.turn({ a: '2' })
  await main.begin({ prompt: `${'long '.repeat(500)} ${SECRET}-prompt` })
  await main.shell({ scratch: secret(0), b: '1' }, { summary: `echo ${SECRET}-command` })
  await assert.rejects(s.ws.forget({ checkpoint: (await main.list())[0].id }), { code: 'CONFLICT' })
  await main.shell({ scratch: null })
  const { id } = await main.end()
  await main.turn({ a: '3' })
  const { checkpoints } = await s.ws.forget({ checkpoint: id, dryRun: true })
  assert.deepEqual([checkpoints.map(({ turn }) => turn), remains(s)], [[2], ['git', 'timeline']])
  await s.ws.forget({ checkpoint: id })
  assert.deepEqual([await main.turns(), remains(s)], [[1, 3], []])
  await assert.rejects(s.ws.forget({ checkpoint: id }), { code: 'NO_POINT' })
  await main.restore({ fromTurn: 1 })
  assert.deepEqual([s.read('a'), s.read('b')], ['1', '1'])
})

test('patterns stand for what is stored, and a mistyped path is refused', async (t) => {
  const tree = { 'a.pem': '1', 'd/b.pem': '2', 'data/x': '3', 'data/y': '4', 'kept.pem': '5', c: '6' }
  const s = await scene(t, tree, { include: ['/kept.pem'] })
  await s.change({ 'a.pem': null })
  const matches = async (...matching) => (await s.ws.forget({ matching })).paths
  const [listed] = await listStores({
    dataDir: s.dataDir,
    matching: ['*.pem', '!a.pem'],
    include: ['/kept.pem'],
  })
  assert.deepEqual(listed.matches, ['d/b.pem'])
  assert.deepEqual(await matches('*.pem', 'data/'), ['a.pem', 'd/b.pem', 'data'])
  assert.deepEqual(await matches('*.pem', '*.mp4'), [])
  const bad = [{}, { paths: ['C.txt'] }, { paths: ['.'] }, { paths: [''] }, { matching: ['a['] }]
  for (const request of [...bad, { paths: ['c'], checkpoint: 'x' }])
    await assert.rejects(s.ws.forget(request), { code: 'BAD_REQUEST' })
  await assert.rejects(s.ws.captureAgain({ paths: ['data/x'] }), { code: 'BAD_REQUEST' })
  assert.deepEqual((await s.ws.status()).forgotten, ['a.pem', 'd/b.pem', 'data'])
})

for (const seed of seeds(4)) {
  test(`a random history is the same without the path, and no restore destroys it: seed ${seed}`, async (t) => {
    const s = await scene(t, { 'a/a': '1', 'a/b/f': '2', 'b/f': '3', 'x.log': '4' })
    const [main, random, ids] = [session(s), seeded(seed), []]
    for (let turn = 0; turn < 6; turn++) ids.push((await main.turn(() => churn(s.root, random, 4))).id)
    const forgotten = random.pick(['a', 'a/a', 'a/b', 'b/f', 'x.log'])
    const entries = (folder, isInside) =>
      Object.entries(readTree(folder)).filter(([name]) => `${name}/`.startsWith(`${forgotten}/`) === isInside)
    async function exported(id, when) {
      const folder = path.join(s.base, `${id}-${when}`)
      await s.ws.export({ id, folder })
      return { rest: entries(folder, false), own: entries(folder, true) }
    }
    const before = await Promise.all(ids.map((id) => exported(id, 'before')))
    await s.ws.forget({ paths: [forgotten] })
    for (const [at, id] of ids.entries())
      assert.deepEqual(await exported(id, 'after'), { rest: before[at].rest, own: [] })

    // It may go along with a folder that is renamed back.
    const live = entries(s.root, true).map(([, what]) => what)
    for (const request of [{ fromTurn: 4 }, { undo: [ids[1]] }, { fromTurn: 1, exact: true }]) {
      await main.restore({ ...request, keepConflicts: true, ...ALL })
      const all = Object.values(readTree(s.root))
      assert.deepEqual(
        live.filter((what) => !all.includes(what)),
        [],
      )
    }
  })
}
