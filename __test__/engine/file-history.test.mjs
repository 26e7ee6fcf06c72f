import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { movedFrom } from './support/disk.mjs'
import { commit, git } from './support/git.mjs'
import { seeded, seeds } from './support/random.mjs'
import { ALL, scene } from './support/scene.mjs'
import { connect, sql } from './support/sqlite.mjs'
import { numbered } from './support/texts.mjs'
import { session } from './support/turns.mjs'

const textOf = ({ base64 }) => String(Buffer.from(base64, 'base64'))
const versionsOf = async (s, path) => (await s.ws.fileHistory({ path })).versions
const told = ({ by, checkpoint, status, path }) =>
  `${checkpoint ? `${checkpoint.session} ${checkpoint.turn ?? checkpoint.kind}` : by}: ${status} ${path}`

test("a file's history goes through renames and sessions, and any version comes back", async (t) => {
  const texts = [
    numbered(),
    numbered({ 1: 'one' }),
    numbered({ 1: 'one', 5: 'mine' }),
    numbered({ 5: 'mine', 9: 'two' }),
  ]
  const s = await scene(t, { a: texts[0] })
  const [agent, other] = [session(s), session(s, 'other')]
  await agent.turn({ a: texts[1] })
  s.write({ a: texts[2] })
  await agent.turn({ unrelated: '1\n' })
  await other.begin({ prompt: 'Move it' })
  await other.writeTool({ b: texts[3] })
  await other.shell({ a: null })
  await other.end()
  s.write({ 'deep/c': movedFrom('b') })
  await agent.turn({ unrelated: '2\n' })
  await agent.turn({ deep: null })

  const versions = await versionsOf(s, 'deep/c')
  assert.deepEqual(versions.map(told), [
    'main 4: deleted deep/c',
    'others: renamed deep/c',
    'other 1: renamed b',
    'others: modified a',
    'main 1: modified a',
    'start: added a',
  ])
  const { oldPath, additions, deletions, checkpoint } = versions[2]
  assert.deepEqual([oldPath, additions, deletions, checkpoint.prompt], ['a', 2, 2, 'Move it'])
  assert.equal(told((await versionsOf(s, 'a'))[0]), 'other 1: renamed b')
  assert.deepEqual(await s.ws.fileHistory({ path: 'deep/c', limit: 1 }), {
    path: 'deep/c',
    versions: [versions[0]],
    total: 6,
  })
  await assert.rejects(s.ws.content({ at: versions[0].at, path: 'deep/c' }), { code: 'NO_POINT' })
  const [newest, , , , oldest] = versions.slice(1).map(({ at, path }) => ({ at, path }))
  const { patch } = await s.ws.compareVersions({ from: oldest, to: newest })
  assert.deepEqual(patch.match(/^[+-].*/gm), [
    '--- a/a',
    '+++ b/deep/c',
    '-line 5',
    '+mine',
    '-line 9',
    '+two',
  ])

  const before = s.tree()
  for (const [number, { at, path }] of versions.slice(1).entries()) {
    const expected = texts[[3, 3, 2, 1, 0][number]]
    assert.equal(textOf(await s.ws.content({ at, path })), expected)
    const { checkpoint, written, deleted } = await agent.restore({ version: { at, path, as: 'deep/c' } })
    assert.deepEqual([s.read('deep/c'), written, deleted], [expected, ['deep/c'], []])
    await agent.restore({ undo: [checkpoint] })
    assert.deepEqual(s.tree(), before)
  }
  for (const as of ['../x', '.git/config', '.'])
    await s.refuses(agent.preview({ version: { ...oldest, as } }), { code: 'BAD_REQUEST' })
  await s.refuses(agent.preview({ version: { at: oldest.at, path: 'unrelated' } }), { code: 'NO_POINT' })
})

test('bringing a version back replaces my edit, which stays in the history', async (t) => {
  const s = await scene(t, { a: '0\n', b: '0\n' })
  const agent = session(s)
  const { id } = await agent.turn({ a: '1\n', b: '1\n' })
  s.write({ a: 'mine\n' })
  await agent.restore({ version: { at: `${id}^`, path: 'a' } })
  const [restore, mine] = await versionsOf(s, 'a')
  assert.deepEqual([s.read('a'), s.read('b'), told(restore)], ['0\n', '1\n', 'main restore: modified a'])
  assert.equal(textOf(await s.ws.content({ at: mine.at, path: 'a' })), 'mine\n')
})

test('work between a preview and its restore is not taken for an edit by others', async (t) => {
  const s = await scene(t, { a: '0\n', b: '0\n' })
  const agent = session(s)
  const { token } = await agent.preview({ undo: [(await agent.turn({ a: '1\n' })).id] })
  await session(s, 'other').turn({ b: '1\n' })
  await s.ws.restore(token, { session: 'main', seq: 15 })
  assert.deepEqual((await versionsOf(s, 'b')).map(told), ['other 1: modified b', 'start: added b'])
})

test('ignored, outside, large and binary files have a history, and say what they are', async (t) => {
  const start = { '.gitignore': '.env\n', '.env': 'key=1\n', image: Buffer.from([0]) }
  const s = await scene(t, start, { maxFileBytes: 100 })
  const [agent, outside] = [session(s), path.join(s.base, 'outside')]
  fs.writeFileSync(outside, 'old\n')
  await agent.begin()
  await agent.call('file', () => fs.writeFileSync(outside, 'new\n'), { paths: [outside] })
  await agent.shell({ '.env': 'key=2\n', image: Buffer.from([0, 1]), big: 'x'.repeat(200) })
  const { id } = await agent.end()
  for (const [name, old] of [
    ['.env', 'key=1\n'],
    [outside, 'old\n'],
  ]) {
    const versions = await versionsOf(s, name)
    assert.deepEqual(
      versions.map(({ by, secret }) => [by, secret]),
      [
        ['checkpoint', true],
        ['start', true],
      ],
    )
    const version = { at: versions[1].at, path: versions[1].path }
    const replies = [
      s.ws.blame({ path: name }),
      s.ws.content(version),
      s.ws.compareVersions({ from: version, to: version }),
    ]
    assert.deepEqual(
      (await Promise.all(replies)).map(({ secret }) => secret),
      [true, true, true],
    )
    await agent.restore({ version, ...ALL })
    assert.equal(fs.readFileSync(path.resolve(s.root, name), 'utf8'), old)
  }
  s.write({ '.gitignore': null })
  assert.equal((await s.ws.content({ at: id, path: '.env' })).secret, true)
  assert.deepEqual(
    [(await versionsOf(s, 'image'))[0].binary, (await versionsOf(s, 'big'))[0].oversized],
    [true, true],
  )
  await assert.rejects(s.ws.blame({ path: 'image' }), { code: 'BAD_REQUEST' })
  await assert.rejects(s.ws.content({ at: 'now', path: 'big' }), { code: 'LIMIT_EXCEEDED' })
  await assert.rejects(s.ws.blame({ path: 'nothing' }), { code: 'NO_POINT' })
  assert.deepEqual(await versionsOf(s, 'nothing'), [])
})

test('a database comes back with its log, and so under no other name', async (t) => {
  const s = await scene(t, { trip: '1\n', 'trip-journal': 'Day one\n' })
  const agent = session(s)
  await (
    await connect(s, 'app.db', 'pragma journal_mode=wal', 'create table t(x)', 'insert into t values(1)')
  ).kill()
  const { id: at } = await agent.turn({})
  for (const [path, as] of [
    ['app.db', 'copy.db'],
    ['trip', 'app.db'],
  ])
    await s.refuses(agent.preview({ version: { at, path, as }, ...ALL }), {
      code: 'BAD_REQUEST',
      path: 'app.db',
    })
  sql(s.path('app.db'), 'delete from t')
  await agent.restore({ version: { at, path: 'app.db' }, ...ALL })
  await agent.restore({ version: { at, path: 'trip', as: 'copy' } })
  assert.deepEqual([sql(s.path('app.db'), 'select * from t'), s.read('copy')], [[[1]], '1\n'])
})

test('a long file comes in pieces', async (t) => {
  const bytes = Buffer.alloc(2 ** 23 + 3, 'abcdefg')
  const s = await scene(t, { a: bytes })
  const [first, last] = await Promise.all(
    [0, 2 ** 23].map((offset) => s.ws.content({ at: 'now', path: 'a', offset })),
  )
  assert.deepEqual([first.more, last.more, last.size], [true, undefined, bytes.length])
  assert.ok(textOf(first) + textOf(last) === String(bytes))
})

test('a line that an undo brought back keeps its author, for as long as that is on record', async (t) => {
  const s = await scene(t, { a: 'old\n' })
  const agent = session(s)
  const first = await agent.turn({ a: 'old\r\none\n' })
  const second = await agent.turn({ a: 'old\r\ntwo\n' })
  assert.equal((await s.ws.blame({ path: 'a', at: first.id })).lines[1].checkpoint, first.id)
  const restore = await agent.restore({ undo: [second.id] })
  s.write({ a: 'old\r\none\nmine' })
  const { lines, checkpoints } = await s.ws.blame({ path: 'a' })
  assert.deepEqual(lines, [
    { text: 'old', checkpoint: first.id },
    { text: 'one', checkpoint: first.id },
    { text: 'mine', others: true },
  ])
  assert.deepEqual(
    checkpoints.map(({ id, turn }) => [id, turn]),
    [[first.id, 1]],
  )
  await s.restart({ keepTurns: 1 })
  await agent.turn({ b: '1\n' })
  assert.equal((await s.ws.blame({ path: 'a' })).lines[1].checkpoint, restore.checkpoint)
})

test('what an expired or unprotected turn did is not put down to others', async (t) => {
  const s = await scene(t, { a: '', b: '0\n' }, { keepTurns: 2 })
  const agent = session(s)
  const add = (line) => ({ a: `${s.read('a')}${line}\n` })
  await session(s, 'other').turn({ b: '1\n' })
  await agent.turn(add('expired'))
  await agent.turn({ b: '2\n' })
  s.write(add('mine'))
  await agent.begin()
  await s.ws.annotate({ session: 'main', turn: 3, unprotected: { code: 'IO', message: 'No.' } })
  s.write(add('unprotected'))
  await agent.end()
  const { lines } = await s.ws.blame({ path: 'a' })
  assert.deepEqual(lines, [{ text: 'expired' }, { text: 'mine', others: true }, { text: 'unprotected' }])
  assert.deepEqual(
    (await versionsOf(s, 'a')).map(({ unrecorded }) => unrecorded),
    [true, undefined, true, undefined],
  )
})

test('blame at a checkpoint names no later one, though that left the same files', async (t) => {
  const s = await scene(t)
  const ids = []
  const agent = session(s)
  for (const a of ['one\n', 'two\n', 'one\n']) ids.push((await agent.turn({ a })).id)
  for (const [at, author] of [
    [ids[0], ids[0]],
    [`${ids[1]}^`, ids[0]],
    [ids[2], ids[2]],
  ])
    assert.equal((await s.ws.blame({ path: 'a', at })).lines[0].checkpoint, author)
})

test('blame agrees with git blame', async (t) => {
  for (const seed of seeds(3)) {
    const random = seeded(seed)
    // No line repeats or moves, so there is one right answer.
    let count = 0
    const line = () => `a line of the file, number ${++count}\n`
    let [name, lines] = ['f0', Array.from({ length: 30 }, line)]
    const [s, mirror] = [await scene(t, { f0: lines.join('') }), await scene(t, { f0: lines.join('') })]
    const agents = [session(s), session(s, 'other')]
    const authors = new Map()
    const record = (author) => {
      commit(mirror.root)
      authors.set(git(mirror.root, 'rev-parse', 'HEAD'), author)
    }
    await agents[0].turn({})
    record(undefined)
    for (let step = 1; step <= 10; step++) {
      const old = name
      if (random.oneIn(4)) name = `f${step}`
      lines = lines.flatMap((own) => (random.oneIn(12) ? random.pick([[], [line()], [own, line()]]) : [own]))
      const work = { [old]: null, [name]: lines.join('') }
      mirror.write(work)
      if (random.oneIn(3)) {
        s.write(work)
        await random.pick(agents).turn({ other: `${step}\n` })
        record('others')
      } else record((await random.pick(agents).turn(work)).id)
    }
    const expected = git(mirror.root, 'blame', '--porcelain', name)
      .match(/^[0-9a-f]{40}/gm)
      .map((id) => authors.get(id))
    const found = (await s.ws.blame({ path: name })).lines.map(
      ({ checkpoint, others }) => checkpoint ?? (others && 'others'),
    )
    assert.deepEqual(found, expected, `seed ${seed}`)
  }
})

test('a forgotten file has no version left to read, and the history of others stays whole', async (t) => {
  const s = await scene(t, { a: '0\n', key: 'hidden 0\n' })
  const agent = session(s)
  const { id } = await agent.turn({ a: '1\n', key: 'hidden 1\n' })
  await agent.turn({ key: 'hidden 2\n' })
  await s.ws.forget({ paths: ['key'] })
  assert.deepEqual((await versionsOf(s, 'a')).map(told), ['main 1: modified a', 'start: added a'])
  assert.equal((await s.ws.blame({ path: 'a' })).lines[0].checkpoint, id)
  assert.deepEqual(
    (await versionsOf(s, 'key')).filter(({ stored }) => stored),
    [],
  )
  await assert.rejects(s.ws.content({ at: id, path: 'key' }), { code: 'NO_POINT' })
  assert.doesNotMatch(textOf(await s.ws.patch({ session: 'main', paths: ['.', 'key'], ...ALL })), /hidden/)
})
