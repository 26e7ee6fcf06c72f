// Who changed it: a session owns what changed during its tool calls, and no more.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { setImmediate, setTimeout as sleep } from 'node:timers/promises'
import { lines, link, manyFiles, movedFrom } from './support/disk.mjs'
import { needs } from './support/needs.mjs'
import { remote } from './support/remote.mjs'
import { scene } from './support/scene.mjs'
import { session } from './support/turns.mjs'

const ALL = { fromTurn: 1 }

async function begun(t, tree = {}) {
  const s = await scene(t, tree)
  const main = session(s)
  await main.begin()
  return { s, main }
}

test("what changed between calls and between turns is someone else's", async (t) => {
  const { s, main } = await begun(t, { a: lines() })
  s.write({ early: '1' })
  await main.shell({ a: lines({ 2: 'agent' }) })
  s.write({ a: lines({ 2: 'agent', 10: 'mine' }) })
  await main.shell({ a: lines({ 2: 'agent', 10: 'mine', 18: 'agent' }) })
  s.write({ late: '2' })
  await main.end()
  s.write({ between: '3' })
  await main.turn({ b: '4' })
  assert.deepEqual(await main.states(ALL), { a: 'merged', b: 'clean' })
  await main.restore(ALL)
  assert.deepEqual(
    [s.read('a'), Object.keys(s.tree())],
    [lines({ 10: 'mine' }), ['a', 'between', 'early', 'late']],
  )
})

test('a file tool owns its paths and their new folders, and nothing else', async (t) => {
  const { s, main } = await begun(t)
  await main.call('file', { 'n/m/a': '1', mine: '2' }, { paths: [s.path('n/m/a'), s.path('../outside')] })
  await main.end()
  await main.restore(ALL)
  assert.deepEqual(Object.keys(s.tree()), ['mine'])
})

test('a file tool that writes through a link owns what it reaches', needs('posix'), async (t) => {
  const { s, main } = await begun(t, {
    '.gitignore': 'local/\n',
    'local/real': '1',
    alias: link('local/real'),
  })
  await main.call('file', () => fs.writeFileSync(s.path('alias'), '2'), { paths: ['alias'] })
  await main.restore(ALL)
  assert.equal(s.read('local/real'), '1')
})

for (const beside of [undefined, 'shell', 'job']) {
  test(`ignored files that a file tool wrote come back${beside ? `, with a ${beside} open` : ''}`, async (t) => {
    const { s, main } = await begun(t, { '.gitignore': '.env\nlocal/\n', '.env': 'key', 'local/d/a': '1' })
    const original = s.tree()
    if (beside) await main.open(beside)
    await main.writeTool({ '.env': 'clobbered' })
    await main.writeTool({ 'local/d/a': '2', 'local/new/b': '3' })
    await main.end()
    assert.deepEqual(await main.states(ALL), {
      '.env': 'clean',
      'local/d/a': 'clean',
      'local/new/b': 'clean',
    })
    await main.restore(ALL)
    assert.deepEqual(s.tree(), original)
  })
}

/** The steps in which DSH's file tools write `d/name`. */
function stagedWrite(s, name) {
  const folder = s.path(`d/.${name}.4711.521f27f1-d3fb-4872-92bf-2621fd1715e4.tmpdir`)
  const [staged, target] = [`${folder}/${name}.tmp`, s.path(`d/${name}`)]
  return [
    () => fs.mkdirSync(folder),
    () => fs.writeFileSync(staged, 'written'),
    () => (fs.existsSync(target) ? fs.renameSync : fs.linkSync)(staged, target),
    () => fs.rmSync(folder, { recursive: true }),
  ]
}

for (const ignored of ['', '*.tmp', '.*']) {
  test(`a file tool's write is undone cleanly wherever a shell call cuts into it, ignoring "${ignored}"`, async (t) => {
    const s = await scene(t, { '.gitignore': ignored, 'd/old.txt': 'old' })
    const [main, original] = [session(s), s.tree()]
    const cuts = [0, 1, 2, 3].flatMap((from) =>
      [1, 2, 3, 4].filter((to) => to > from).map((to) => [from, to]),
    )
    for (const name of ['old.txt', 'new.txt']) {
      for (const [from, to] of cuts) {
        await main.begin()
        const endWrite = await main.open('file', { paths: [`d/${name}`] })
        const steps = stagedWrite(s, name)
        for (const step of steps.slice(0, from)) step()
        // Longer than a tick of the file clock, so that the staged file is older than the next snapshot.
        await sleep(15)
        await main.shell(() => {
          for (const step of steps.slice(from, to)) step()
        })
        for (const step of steps.slice(to)) step()
        await endWrite()
        await main.end()
        const turn = { fromTurn: main.number }
        assert.deepEqual(await main.states(turn), { [`d/${name}`]: 'clean' }, `steps ${from} to ${to}`)
        await main.restore(turn)
        assert.deepEqual(s.tree(), original)
      }
    }
  })
}

test('a folder whose name only resembles a staging folder is undone like any other', async (t) => {
  const { main } = await begun(t)
  const uuid = '521f27f1-d3fb-4872-92bf-2621fd1715e4'
  const folders = [
    '.a.tmpdir',
    `a.1.${uuid}.tmpdir`,
    `.a.pid.${uuid}.tmpdir`,
    '.a.1.uuid.tmpdir',
    `.a.1.${uuid}`,
  ]
  const each = (value) => Object.fromEntries(folders.map((folder) => [`${folder}/a.tmp`, value]))
  await main.shell(each('1'))
  assert.deepEqual(await main.states(ALL), each('clean'))
})

test('a file moved out of an ignored place stays, whatever later turns do with it', async (t) => {
  const { s, main } = await begun(t, { '.gitignore': '.env\n', '.env': 'key' })
  await main.shell({ config: movedFrom('.env') })
  await main.end()
  await main.turn({ renamed: movedFrom('config') })
  await main.turn({ 'next.tmp': 'key, edited', renamed: movedFrom('next.tmp') })
  await s.refuses(() => main.restore(ALL), { code: 'CONFLICT', path: 'renamed' })
  await main.restore({ fromTurn: 2 })
  assert.equal(s.read('config'), 'key')
  await s.refuses(() => main.restore(ALL), { code: 'CONFLICT', path: 'config' })
  await main.begin()
  await main.writeTool({ config: 'key, edited by a file tool' })
  await s.refuses(() => main.restore(ALL), { code: 'CONFLICT', path: 'config' })
})

for (const where of ['this process', 'another process']) {
  const pair = async (t) => {
    const { s, main } = await begun(t, { a: lines() })
    const other = session(s, 'other', where === 'this process' ? s.ws : await remote(s))
    await other.begin()
    return { s, main, other }
  }

  test(`a rewind keeps the work of a session in ${where}`, async (t) => {
    const { s, main, other } = await pair(t)
    await main.shell({ a: lines({ 2: 'main' }), ours: '1' })
    await other.shell({ a: lines({ 2: 'main', 18: 'other' }), theirs: '2' })
    await Promise.all([main.end(), other.end()])
    await main.restore(ALL)
    assert.deepEqual([s.read('a'), s.exists('ours')], [lines({ 18: 'other' }), false])
    assert.deepEqual(await other.states(ALL), { a: 'merged', theirs: 'clean' })
  })

  test(`only the overlap with a shell in ${where} is uncertain`, async (t) => {
    const { s, main, other } = await pair(t)
    const endOurs = await main.open('shell')
    s.write({ ours: '1' })
    await other.writeTool({ written: '2' })
    const endTheirs = await other.open('shell')
    s.write({ either: '3' })
    await endOurs()
    s.write({ theirs: '4' })
    await endTheirs()
    assert.deepEqual(await main.states(ALL), { either: 'uncertain', ours: 'clean' })
    assert.deepEqual(await other.states(ALL), { either: 'uncertain', theirs: 'clean', written: 'clean' })
    await main.restore(ALL)
    assert.deepEqual(['ours', 'either'].map(s.exists), [false, true])
    await main.restore({ ...ALL, paths: ['either'] })
    assert.equal(s.exists('either'), false)
  })
}

test('what changes beside a job is uncertain, and stays with the turn that started it', async (t) => {
  const { s, main } = await begun(t)
  const endJob = await main.open('job')
  await main.end()
  s.write({ either: '1' })
  await main.begin()
  await main.writeTool({ written: '2' })
  await endJob()
  s.write({ mine: '3' })
  await main.end()
  assert.deepEqual(await main.states({ fromTurn: 2 }), { written: 'clean' })
  assert.deepEqual(await main.states(ALL), { either: 'uncertain', written: 'clean' })
})

test("a subagent's call counts for its turn after that has ended", async (t) => {
  const { s, main } = await begun(t)
  await main.end()
  await main.shell({ c: '1' })
  assert.deepEqual(
    (await main.list())[0].files.map((row) => row.path),
    ['c'],
  )
  await main.restore(ALL)
  assert.deepEqual(s.tree(), {})
})

test('a restore belongs to no tool call', async (t) => {
  const s = await scene(t, { '.gitignore': '.env\n', '.env': 'key' })
  const main = session(s)
  await main.turn({ a: '1', '.gitignore': '' })
  await main.begin()
  await main.shell(async () => {
    s.write({ early: '2' })
    await main.restore({ undo: [(await main.list())[1].id] })
    s.write({ late: '3' })
  })
  assert.deepEqual(
    (await main.end()).files.map((row) => row.path),
    ['early', 'late'],
  )
})

test("what a tool writes during a restore is still the tool's", async (t) => {
  const s = await scene(t, manyFiles(100, 'old'))
  const { token } = await s.preview(await s.change(manyFiles(100, 'new')))
  const main = session(s)
  await main.begin()
  await main.shell(async () => {
    let restored = false
    const restoring = s.ws.restore(token).finally(() => {
      restored = true
    })
    while (!restored && s.ws.progress()?.phase !== 'restore') await setImmediate()
    s.write({ meanwhile: '1' })
    await restoring
  })
  assert.deepEqual(await main.states(ALL), { meanwhile: 'clean' })
})

test('a change that only the full scan finds is blamed on nobody for certain', needs('linux'), async (t) => {
  const { s, main } = await begun(t, { 'd/a': '1' })
  fs.linkSync(s.path('d/a'), s.path('../other-name'))
  s.write({ '../other-name': '2' })
  // Within a tick of the file clock, a write's event may still be on its way.
  await sleep(25)
  await main.shell({ b: '1' })
  await main.end()
  assert.deepEqual(await main.states(ALL), { b: 'clean', 'd/a': 'uncertain' })
})

/** Kills a process once its pulse is later than the last change of a file. */
async function killAfter(s, doomed, name) {
  const owners = `${await s.storeDir()}/owners`
  const pulse = () => fs.statSync(`${owners}/${fs.readdirSync(owners)[0]}`).mtimeMs
  while (pulse() <= fs.statSync(s.path(name)).ctimeMs) await sleep(10)
  await doomed.kill()
  // A tool's last writes may come a moment after its process has died.
  await sleep(200)
}

test('a turn cut off by a crash is closed and marked, and later edits are not its own', async (t) => {
  const s = await scene(t, {})
  const doomed = await remote(s)
  const dying = session(s, 'main', doomed)
  await dying.begin()
  await dying.shell({ finished: '1' })
  await dying.open('shell')
  s.write({ halfway: '2' })
  assert.deepEqual(await s.ws.activity(), [{ session: 'main', turn: 1 }])
  const main = session(s)
  assert.equal((await main.list())[0].state, 'open')
  s.write({ last: '3' })
  await killAfter(s, doomed, 'last')
  s.write({ mine: '4' })
  assert.deepEqual([(await main.list())[0].state, await s.ws.activity()], ['interrupted', []])
  assert.deepEqual(await main.states(ALL), {
    finished: 'clean',
    halfway: 'clean',
    last: 'clean',
    mine: 'uncertain',
  })
  s.write({ later: '5' })
  await main.restore(ALL)
  assert.deepEqual(Object.keys(s.tree()), ['later', 'mine'])
})

const FOLDER_MOVES = {
  renamed: [['src', 'lib']],
  'moved into another': [['src', 'other/src']],
  'swapped for another': [
    ['src', 'spare'],
    ['other', 'src'],
    ['spare', 'other'],
  ],
}
for (const [how, moves] of Object.entries(FOLDER_MOVES)) {
  test(`after a crash in a call, what is in a folder that I have ${how} stays`, async (t) => {
    const s = await scene(t, { 'src/deep/a': 'a', 'other/deep/a': 'other', 'docs/c': 'c' })
    const before = s.tree()
    const doomed = await remote(s)
    const dying = session(s, 'main', doomed)
    await dying.begin()
    await dying.open('shell')
    s.write({ 'src/deep/a': 'rewritten', 'docs/c': 'rewritten' })
    await killAfter(s, doomed, 'docs/c')
    for (const [from, to] of moves) fs.renameSync(s.path(from), s.path(to))
    const expected = { ...s.tree(), 'docs/c': before['docs/c'] }
    await session(s).restore(ALL)
    assert.deepEqual(s.tree(), expected)
  })
}

test('after a crash between calls, no later edit is listed', async (t) => {
  const s = await scene(t, {})
  const doomed = await remote(s)
  const dying = session(s, 'main', doomed)
  await dying.begin()
  await dying.shell({ finished: '1' })
  await doomed.kill()
  s.write({ mine: '2' })
  assert.deepEqual(await session(s).states(ALL), { finished: 'clean' })
})
