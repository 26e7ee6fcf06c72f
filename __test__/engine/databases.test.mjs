// An SQLite file and its log go back together or not at all. SQLite itself judges what is left.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { movedFrom } from './support/disk.mjs'
import { needs } from './support/needs.mjs'
import { remote } from './support/remote.mjs'
import { ALL, scene, UNKEPT } from './support/scene.mjs'
import { connect, sql } from './support/sqlite.mjs'
import { session } from './support/turns.mjs'

const WAL = 'pragma journal_mode = wal'
const TABLE = 'create table t (n, filler)'
const insert = (count) =>
  `with recursive c(n) as (values (1) union all select n + 1 from c where n < ${count}) insert into t select n, randomblob(300) from c`
const rowsOf = ({ files }) => files.map((row) => [row.path, row.state, row.reason])
const withDatabases = needs('python')

function assertRows(s, count, name = 'app.db') {
  assert.deepEqual(sql(s.path(name), 'pragma integrity_check'), [['ok']])
  assert.deepEqual(sql(s.path(name), 'select count(*) from t'), [[count]])
}

/** Writes rows, checkpoints, writes more, and dies with those in the log. */
async function writeAndDie(s, name = 'app.db') {
  const server = await connect(s, name, insert(200), 'pragma wal_checkpoint(truncate)', insert(50))
  await server.kill()
}

async function withTable(t, tree, name = 'app.db') {
  const s = await scene(t, { a: '1', ...tree })
  sql(s.path(name), WAL, TABLE, insert(10))
  return s
}

test('a database whose log is ignored is left alone, and the turn says so', withDatabases, async (t) => {
  const s = await withTable(t, { '.gitignore': '*-wal\n*-shm\n' })
  await s.ws.configure(UNKEPT)
  const main = session(s)
  const turn = await main.turn(() => writeAndDie(s).then(() => s.write({ a: '2' })))
  assert.deepEqual(
    [turn.protection, turn.gaps],
    ['partial', [{ path: 'app.db', kind: 'file', reason: 'database' }]],
  )
  assert.deepEqual(rowsOf(await main.preview({ fromTurn: 1 })), [
    ['a', 'clean', undefined],
    ['app.db', 'uncovered', 'database'],
  ])
  await main.restore({ undo: [turn.id], paths: ['.'], resolve: { 'app.db': 'overwrite' } })
  assert.equal(s.read('a'), '1')
  assertRows(s, 260)

  // That reader has folded the log into the database, which can now go back.
  await main.restore({ undo: [turn.id], resolve: { 'app.db': 'overwrite' } })
  assertRows(s, 10)
})

test(
  'a database that had rows in an ignored log is never put back without them',
  withDatabases,
  async (t) => {
    const s = await withTable(t, { '.gitignore': '*-wal\n*-shm\n' })
    await s.ws.configure(UNKEPT)
    await writeAndDie(s)
    const main = session(s)
    const turn = await main.turn(() => sql(s.path('app.db'), 'delete from t where n > 5'))
    assert.deepEqual(turn.gaps, [{ path: 'app.db', kind: 'file', reason: 'database', lost: true }])
    for (const exact of [false, true]) await main.restore({ fromTurn: 1, exact })
    assertRows(s, 15)
  },
)

test('the log of an ignored database is left alone', withDatabases, async (t) => {
  const s = await withTable(t, { '.gitignore': '*.db\n' })
  const change = await s.change(() => writeAndDie(s))
  assert.deepEqual(rowsOf(await s.preview(change)), [['app.db', 'uncovered', 'ignored']])
  await s.undo(change)
  assertRows(s, 260)
})

for (const logged of [false, true]) {
  test(
    `a stored database ${logged ? 'and its log go' : 'goes'} back as one row, and redo too`,
    withDatabases,
    async (t) => {
      const s = await withTable(t)
      if (logged) await writeAndDie(s)
      const change = await s.change(() => writeAndDie(s))
      assert.deepEqual(rowsOf(await s.preview(change)), [['app.db', 'clean', undefined]])
      const undone = await s.undo(change, { paths: ['app.db'] })
      assert.deepEqual([s.exists('app.db-wal'), s.exists('app.db-shm')], [logged, false])
      const redone = await s.undo(undone)
      await s.undo(redone)
      assertRows(s, logged ? 260 : 10)
      await s.undo(undone, { resolve: { 'app.db': 'overwrite' } })
      assertRows(s, logged ? 510 : 260)
    },
  )
}

test('rows written since, in the log alone, make a conflict', withDatabases, async (t) => {
  const s = await withTable(t)
  const change = await s.change(() => sql(s.path('app.db'), insert(100)))
  await (await connect(s, 'app.db', insert(1))).kill()
  await s.refuses(() => s.undo(change), { code: 'CONFLICT', path: 'app.db' })
  await s.undo(change, { resolve: { 'app.db': 'overwrite' } })
  assertRows(s, 10)
})

test('a transaction that was cut off goes back together with its journal', withDatabases, async (t) => {
  const s = await scene(t)
  sql(s.path('app.db'), TABLE, insert(500))
  const change = await s.change(async () => {
    const server = await connect(
      s,
      'app.db',
      'pragma cache_size = 1',
      'begin',
      'update t set filler = zeroblob(900)',
    )
    await server.kill()
  })
  assert.equal(s.exists('app.db-journal'), true)
  assert.deepEqual(rowsOf(await s.preview(change)), [['app.db', 'clean', undefined]])
  const undone = await s.undo(change)
  assert.equal(s.exists('app.db-journal'), false)
  await s.undo(undone)
  assertRows(s, 500)
})

for (const [mode, ignored] of [
  ['delete', ''],
  ['wal', ''],
  ['wal', '*-wal\n*-shm\n'],
]) {
  const name = `an open database is in use, in ${mode} mode${ignored && ' with its log ignored'}`
  test(name, withDatabases, async (t) => {
    const s = await scene(t, { a: '1', '.gitignore': ignored })
    sql(s.path('app.db'), `pragma journal_mode = ${mode}`, TABLE, insert(10))
    const server = await connect(s, 'app.db', 'select count(*) from t')
    const change = await s.change(() => server.run(insert(5)).then(() => s.write({ a: '2' })))
    const row = (await s.preview(change)).files.find((own) => own.path === 'app.db')
    assert.deepEqual([row.state, row.reason], ['conflict', 'in-use'])
    if (process.platform !== 'win32') assert.match(row.holder, new RegExp(`pid ${server.pid}`))
    await assert.rejects(s.undo(change, { resolve: { 'app.db': 'overwrite' } }), {
      code: 'CONFLICT',
      path: 'app.db',
    })
    await s.undo(change, { skip: ['app.db'] })
    assert.equal(s.read('a'), '1')
    await server.stop()
    assertRows(s, 15)
    await s.undo(change, { resolve: { 'app.db': 'overwrite' } })
    assertRows(s, 10)
  })
}

test(
  'a database that is opened after the preview stops the restore, not the token',
  withDatabases,
  async (t) => {
    const s = await scene(t)
    sql(s.path('app.db'), TABLE, insert(10))
    const { token } = await s.preview(await s.change(() => sql(s.path('app.db'), insert(5))))
    const server = await connect(s, 'app.db', 'select count(*) from t')
    await s.refuses(() => s.ws.restore(token), { code: 'CONFLICT', path: 'app.db' })
    await server.stop()
    await s.ws.restore(token)
    assertRows(s, 10)
  },
)

for (const ignored of ['', '*-wal\n*-shm\n']) {
  test(
    `a database and its ${ignored && 'ignored '}log follow their renamed folder`,
    withDatabases,
    async (t) => {
      const s = await withTable(t, { '.gitignore': ignored, 'svc/a': 'code' }, 'svc/app.db')
      await writeAndDie(s, 'svc/app.db')
      await s.roundTrip({ backend: movedFrom('svc') })
      assertRows(s, 260, 'backend/app.db')
    },
  )
}

test('a database that was renamed away from its ignored log is not deleted', withDatabases, async (t) => {
  const s = await withTable(t, { '.gitignore': '*-wal\n*-shm\n' })
  await s.ws.configure(UNKEPT)
  await writeAndDie(s)
  const change = await s.change({ 'old.db': movedFrom('app.db'), 'old.db-wal': movedFrom('app.db-wal') })
  await s.undo(change)
  assertRows(s, 260, 'old.db')
})

test('files that are only named like a database and its log are ordinary', async (t) => {
  const s = await scene(t, { trip: 'plan', 'trip-journal': 'day 1', 'a-wal': '1' })
  const change = await s.roundTrip({ trip: 'new plan', 'trip-journal': 'day 2', 'a-wal': null, 'b-shm': '2' })
  assert.equal((await s.preview(change)).files.length, 4)
})

const IGNORED = { 'the database and its log': 'app.db*', 'only its log': '*-wal\n*-shm' }
for (const [what, rules] of Object.entries(IGNORED)) {
  for (const maxFileBytes of [1 << 26, 30_000]) {
    test(
      `with scopes a dropped table comes back: ${what} ignored, cap ${maxFileBytes}`,
      withDatabases,
      async (t) => {
        const s = await withTable(t, { '.gitignore': rules })
        await s.ws.configure({ maxFileBytes })
        await writeAndDie(s)
        await s.snapshot()
        await s.ws.maintain()
        const main = session(s)
        const turn = await main.turn(async () =>
          (await connect(s, 'app.db', 'drop table t', 'vacuum')).kill(),
        )
        assert.deepEqual(
          [turn.protection, turn.scoped.files.map((row) => row.path)],
          ['protected', ['app.db']],
        )
        assert.equal((await main.preview({ fromTurn: 1 })).warnings[0].code, 'OTHER_SCOPES')
        const preview = await main.preview({ fromTurn: 1, ...ALL })
        assert.deepEqual(rowsOf(preview), [['app.db', 'clean', undefined]])
        assert.deepEqual(
          preview.warnings.map((warning) => warning.code),
          ['RESTART_SERVER'],
        )
        const undone = await main.restore({ fromTurn: 1, ...ALL })
        assert.equal(s.exists('app.db-shm'), false)
        const redone = await s.undo(undone, ALL)
        fs.cpSync(s.root, `${s.base}/copy`, { recursive: true })
        assert.deepEqual(sql(`${s.base}/copy/app.db`, 'select name from sqlite_master'), [])
        await s.undo(redone, ALL)
        assertRows(s, 260)
      },
    )
  }
}

test('an ignored database that a server has open is a conflict', withDatabases, async (t) => {
  const s = await withTable(t, { '.gitignore': 'app.db*' })
  const server = await connect(s, 'app.db', insert(1))
  const change = await s.change(() => server.run('delete from t'))
  await s.refuses(() => s.undo(change, { ...ALL, resolve: { 'app.db': 'overwrite' } }), { code: 'CONFLICT' })
  await server.stop()
  await s.undo(change, { ...ALL, resolve: { 'app.db': 'overwrite' } })
  assertRows(s, 11)
})

for (const mode of ['wal', 'delete']) {
  test(
    `whatever is captured beside a busy writer is whole, or is never restored: ${mode}`,
    withDatabases,
    async (t) => {
      const s = await scene(t, { '.gitignore': 'app.db*' })
      const setUp = [
        `pragma journal_mode = ${mode}`,
        'pragma synchronous = off',
        'pragma wal_autocheckpoint = 20',
      ]
      const server = await connect(s, 'app.db', ...setUp, TABLE, insert(2000))
      const ids = [await s.snapshot()]
      for (let round = 0; round < 4; round++) {
        const written = server.burst(Array(15).fill('update t set n = n + 1, filler = randomblob(300)'))
        ids.push(await s.snapshot(), await s.snapshot({ quick: true }))
        await written
      }
      await server.stop()
      const restored = []
      for (const id of new Set(ids)) {
        if ((await s.goTo(id, ALL)).written.length > 0) restored.push(id)
        // Each statement adds one to every row, so a torn one would spread them.
        assert.deepEqual(sql(s.path('app.db'), 'select count(distinct n - rowid) from t'), [[1]])
        assertRows(s, 2000)
      }
      assert.equal(restored[0], ids[0])
    },
  )
}

test('reading a database never drops the locks that this process has on it', needs('linux'), async (t) => {
  const s = await withTable(t, { '.gitignore': 'ignored.db' })
  fs.copyFileSync(s.path('app.db'), s.path('ignored.db'))
  // The lock survives `exec`, so the engine's process has it as DSH would.
  const locker = `import fcntl, os, sys
for name in sys.argv[1:3]:
    fd = os.open(name, os.O_RDWR); os.set_inheritable(fd, True); fcntl.lockf(fd, fcntl.LOCK_EX)
os.execv(sys.argv[3], sys.argv[3:])`
  const names = [s.path('app.db'), s.path('ignored.db')]
  const engine = await remote(
    s,
    {},
    { execPath: 'python3', execArgv: ['-c', locker, ...names, process.execPath] },
  )
  const { id } = await engine.snapshot()
  for (const name of names)
    assert.throws(() => sql(name, 'pragma busy_timeout = 0', 'select * from t'), /Command failed/)
  await engine.kill()
  s.write({ 'app.db': null, 'ignored.db': null })
  await s.goTo(id, ALL)
  for (const name of ['app.db', 'ignored.db']) assertRows(s, 10, name)
})

test('a database that goes back with its folder is never parted from its log', withDatabases, async (t) => {
  for (const choices of [{ skip: ['t/app.db-wal'] }, { paths: ['t/app.db', 't/code'] }]) {
    const s = await withTable(t, { 's/code': 'code' }, 's/app.db')
    await writeAndDie(s, 's/app.db')
    await s.undo(await s.change({ t: movedFrom('s') }), choices)
    assertRows(s, 260, choices.skip ? 't/app.db' : 's/app.db')
  }
})

test('a database that was written after its folder was renamed goes back whole', withDatabases, async (t) => {
  for (const rules of ['', '*.db*', '*-shm']) {
    const s = await withTable(t, { '.gitignore': rules, 's/code': 'code' }, 's/app.db')
    await writeAndDie(s, 's/app.db')
    const main = session(s)
    const turn = await main.turn(async () => {
      s.write({ t: movedFrom('s') })
      await (await connect(s, 't/app.db', insert(1))).kill()
    })
    assert.deepEqual(turn.gaps, [])
    await main.restore({ fromTurn: 1, ...ALL })
    assertRows(s, 260, 's/app.db')
  }
})

test('a database is lost with a large log that was only linked', withDatabases, async (t) => {
  const s = await withTable(t, {})
  await s.ws.configure({ maxFileBytes: 100_000, maxStoreBytes: 400_000 })
  await (await connect(s, 'app.db', insert(2000))).kill()
  const turn = await session(s).turn(async () => (await connect(s, 'app.db', 'delete from t')).kill())
  assert.deepEqual(
    turn.gaps.map((gap) => [gap.path, gap.lost]),
    [['app.db', true]],
  )
})
