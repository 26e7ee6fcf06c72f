import assert from 'node:assert/strict'
import { test } from 'node:test'
import { file, folder, link, movedFrom } from './support/disk.mjs'
import { commit, gitBytes } from './support/git.mjs'
import { seeded, seeds } from './support/random.mjs'
import { ALL, scene, UNKEPT } from './support/scene.mjs'
import { numbered } from './support/texts.mjs'
import { session } from './support/turns.mjs'

const MAIN = { session: 'main' }
const IS_POSIX = process.platform !== 'win32'
const PNG = Buffer.from('89504e470d0a1a0a0000000d', 'hex')
const decoded = ({ base64 }) => Buffer.from(base64, 'base64')

async function listed(s, source = MAIN) {
  const { files } = await s.ws.changes(source)
  return files.map(
    ({ path, status, additions, deletions }) => `${path} ${status} +${additions} -${deletions}`,
  )
}

test("a session's changes are net, and have nothing of mine or of another session's", async (t) => {
  const s = await scene(t, { a: numbered(), back: '1\n', old: numbered({ 1: 'moves' }), gone: 'x\n' })
  const [agent, other] = [session(s), session(s, 'other')]
  await agent.turn({ a: numbered({ 2: 'one' }), back: '2\n', brief: '1\n', new: movedFrom('old') })
  s.write({ a: numbered({ 2: 'one', 8: 'mine' }), mine: '1\n' })
  const theirs = await other.turn({ theirs: '1\n' })
  await agent.turn({ a: numbered({ 2: 'two', 8: 'mine', 16: 'two' }), back: '1\n', brief: null, gone: null })
  const expected = ['a modified +2 -2', 'gone deleted +0 -1', 'new renamed +0 -0']
  assert.deepEqual(await listed(s), expected)

  await s.refuses(agent.preview({ undo: [theirs.id] }), { code: 'NO_POINT' })
  await agent.restore({ undo: [theirs.id], anySession: true })
  assert.deepEqual([s.exists('theirs'), (await other.list())[0].undone], [false, 'wholly'])
  assert.deepEqual([await listed(s), await listed(s, { session: 'other' })], [expected, []])

  const [{ patch, hunks }] = (await s.ws.changes({ ...MAIN, paths: ['a'] })).files
  assert.deepEqual(patch.match(/^[+-]\w.*/gm), ['-line 2', '+two', '-line 16', '+two'])
  const side = async (side) => String(decoded(await s.ws.content({ ...MAIN, path: 'a', side })))
  assert.deepEqual([await side('before'), await side('after')], [numbered({ 8: 'mine' }), s.read('a')])
  await agent.restore({ net: true, paths: ['a'], hunks: { a: [hunks[0].id] } })
  await agent.restore({ net: true, paths: ['gone', 'new'] })
  assert.deepEqual([s.read('a'), await listed(s)], [numbered({ 8: 'mine', 16: 'two' }), ['a modified +1 -1']])
  s.write({ a: numbered({ 8: 'mine' }) })
  assert.deepEqual(await listed(s), [])
})

test("a turn's hunks say which are undone, and any two moments can be compared", async (t) => {
  const s = await scene(t, { a: numbered() })
  const agent = session(s)
  const { id } = await agent.turn({ a: numbered({ 2: 'one', 9: 'one', 16: 'one' }) })
  const second = await session(s, 'other').turn({ b: '1\n' })
  const hunks = async () => (await s.ws.changes({ id, paths: ['a'] })).files[0].hunks
  await agent.restore({ undo: [id], hunks: { a: [(await hunks())[0].id] } })
  s.write({ a: numbered({ 9: 'mine', 16: 'one' }) })
  assert.deepEqual(
    (await hunks()).map(({ state }) => state),
    ['undone', 'conflict', 'clean'],
  )
  assert.deepEqual(await listed(s, { from: id, to: second.id }), ['b added +1 -0'])
  assert.deepEqual(await listed(s, { from: second.id, to: `${id}^` }), [
    'a modified +3 -3',
    'b deleted +0 -1',
  ])
  assert.deepEqual(await listed(s, { from: second.id }), ['a modified +2 -2'])
  await agent.restore({ between: { from: id, to: second.id } })
  assert.equal(s.exists('b'), false)
  const [gone] = (await s.ws.changes({ id: second.id, paths: ['b'] })).files
  assert.deepEqual([gone.conflict, gone.hunks[0].state], [undefined, 'undone'])
  for (const [request, code] of [
    [{}, 'BAD_REQUEST'],
    [{ id, from: id }, 'BAD_REQUEST'],
    [{ id, maxChars: 0 }, 'BAD_REQUEST'],
    [{ id, paths: ['../a'] }, 'BAD_REQUEST'],
    [{ id: 'abcdefab' }, 'NO_POINT'],
    [{ from: '0'.repeat(40) }, 'NO_POINT'],
  ])
    await assert.rejects(s.ws.changes(request), { code })
})

test('my edit to a file that a later turn renames is mine still', async (t) => {
  const start = { old: numbered() }
  const [s, copy] = [await scene(t, start), await scene(t, start)]
  const agent = session(s)
  await agent.turn({ old: numbered({ 2: 'one' }), draft: 'a\nb\n' })
  s.write({ old: numbered({ 2: 'one', 8: 'mine' }), draft: 'a\nb\nmine\n' })
  await agent.turn({ new: movedFrom('old'), final: movedFrom('draft') })
  assert.deepEqual(await listed(s), ['final renamed +2 -0', 'new renamed +1 -1'])
  gitBytes(copy.root, ['apply'], decoded(await s.ws.patch(MAIN)))
  assert.deepEqual([copy.read('new'), copy.read('final')], [numbered({ 2: 'one' }), 'a\nb\n'])
  assert.deepEqual(await agent.states({ fromTurn: 1 }), { final: 'conflict', new: 'merged' })
  await agent.restore({ net: true, keepConflicts: true })
  assert.deepEqual([s.read('old'), s.read('final')], [numbered({ 8: 'mine' }), 'a\nb\nmine\n'])
  assert.deepEqual(await listed(s), ['final renamed +2 -0'])
})

test('a file that I rename back stays listed while it has lines of the turn', async (t) => {
  const s = await scene(t, { edited: numbered(), same: 'same\n' })
  const agent = session(s)
  await agent.turn({ edited: null, new: numbered({ 2: 'agent' }), moved: movedFrom('same') })
  s.write({ edited: movedFrom('new'), same: movedFrom('moved') })
  assert.deepEqual(await listed(s), ['edited modified +1 -1'])
  const [{ patch }] = (await s.ws.changes({ ...MAIN, paths: ['edited'] })).files
  assert.deepEqual(patch.match(/^[+-]\w.*/gm), ['-line 2', '+agent'])

  s.write({ edited: numbered({ 9: 'mine' }) })
  assert.deepEqual(await listed(s), [])
})

test('a new file that I delete and a turn makes again is no conflict', async (t) => {
  const s = await scene(t)
  const agent = session(s)
  await agent.turn({ new: '1\n' })
  s.write({ new: null })
  await agent.turn({ new: '2\n' })
  const [{ conflict, hunks }] = (await s.ws.changes({ ...MAIN, paths: ['new'] })).files
  assert.deepEqual([conflict, hunks.map(({ state }) => state)], [undefined, ['clean']])
})

test("an undo from a session's changes has only the rows that they list, and speaks only for those", async (t) => {
  const s = await scene(t, { a: '0\n', b: '0\n', mine: '0\n' })
  const agent = session(s)
  const turns = [await agent.turn({ a: '1\n' }), await agent.turn({ b: '1\n' })]
  s.write({ mine: '1\n' })
  await agent.restore({ version: { at: turns[0].id, path: 'mine' } })
  assert.deepEqual(await agent.states({ net: true }), { a: 'clean', b: 'clean' })
  const first = (await agent.restore({ net: true, paths: ['a'] })).checkpoint
  const second = (await agent.restore({ net: true, paths: ['b'] })).checkpoint
  const undone = async () =>
    (await agent.list()).flatMap(({ id, undoneBy }) => (undoneBy ? [[id, undoneBy]] : []))
  assert.deepEqual(await undone(), [
    [turns[1].id, second],
    [turns[0].id, first],
  ])
  const redo = (await agent.restore({ undo: [first] })).checkpoint
  assert.deepEqual(await undone(), [
    [first, redo],
    [turns[1].id, second],
  ])
})

test('git applies the patch in a workspace below the top of its repository', async (t) => {
  const s = await scene(t, { a: '0\n', old: numbered() }, { under: 'packages/my app' })
  commit(s.path('../..'))
  const before = s.tree()
  await session(s).turn({ a: '1\n', new: movedFrom('old') })
  gitBytes(s.root, ['apply', '-R'], decoded(await s.ws.patch(MAIN)))
  assert.deepEqual(s.tree(), before)
})

test('a file that is ignored at either end of a comparison is secret, though the rule is gone', async (t) => {
  const s = await scene(t, { '.gitignore': '.env\n', '.env': 'key=1\n' })
  const { id } = await session(s).turn({ '.gitignore': null, '.env': 'key=2\n' })
  for (const span of [{ from: `${id}^` }, { from: 'now', to: `${id}^` }])
    for (const source of [span, { ...span, ...ALL }]) {
      assert.doesNotMatch(String(decoded(await s.ws.patch(source))), /key=/)
      assert.doesNotMatch(JSON.stringify(await s.ws.changes({ ...source, paths: ['.'] })), /key=/)
    }
})

test('a file that was moved in from an ignored place is secret in a preview too', async (t) => {
  const s = await scene(t, { '.gitignore': '.env\n', '.env': 'key=1\n' }, UNKEPT)
  const { token } = await s.preview(await s.change({ shown: movedFrom('.env') }))
  assert.equal((await s.ws.previewDiff({ token, paths: ['shown'] })).files[0].secret, true)
})

test('a reviewed mark is stored, and lapses only when a turn changes the file', async (t) => {
  const s = await scene(t, { a: numbered(), b: '0\n' })
  const agent = session(s)
  const files = async () => (await s.ws.changes({ ...MAIN, paths: ['.'] })).files
  const reviewed = async () => (await files()).filter((own) => own.reviewed).map(({ path }) => path)
  await agent.turn({ a: numbered({ 2: 'one', 16: 'one' }), b: '1\n' })
  const [a, b] = await files()
  await s.ws.markReviewed({ ...MAIN, files: { a: a.stamp, b: b.stamp } })
  await agent.restore({ net: true, paths: ['a'], hunks: { a: [a.hunks[0].id] } })
  s.write({ a: numbered({ 8: 'mine', 16: 'one' }) })
  await s.ws.maintain({ full: true })
  await s.restart()
  assert.deepEqual(await reviewed(), ['a', 'b'])
  await agent.turn({ b: '2\n' })
  await s.ws.markReviewed({ ...MAIN, files: { b: b.stamp } })
  assert.deepEqual(await reviewed(), ['a'])
  await s.ws.markReviewed({ ...MAIN, files: { a: null } })
  assert.deepEqual(await reviewed(), [])
})

test('turns that have expired or were unprotected are named, and left out', async (t) => {
  const s = await scene(t, {}, { keepTurns: 2 })
  const agent = session(s)
  for (const name of ['a', 'b', 'c']) await agent.turn({ [name]: `${name}\n` })
  await s.ws.annotate({ ...MAIN, turn: 3, unprotected: { code: 'IO', message: 'No.' } })
  const { files, missingTurns } = await s.ws.changes(MAIN)
  assert.deepEqual([files.map(({ path }) => path), missingTurns], [['b'], [1, 3]])
  assert.deepEqual((await s.ws.changes({ ...MAIN, expectTurns: [2, 3, 4] })).missingTurns, [3, 4])
  const [{ id }] = await agent.list()
  for (const call of [s.ws.changes, s.ws.patch]) await assert.rejects(call({ id }), { code: 'NO_POINT' })
})

test('the patch has only what the session did, and applies to the folder as it began', async (t) => {
  const start = { a: numbered() }
  const [s, copy] = [await scene(t, start), await scene(t, start)]
  const agent = session(s)
  await agent.turn({ a: numbered({ 2: 'one' }) })
  s.write({ a: numbered({ 2: 'one', 4: 'mine\nand more' }) })
  await agent.turn({ a: numbered({ 2: 'one', 4: 'mine\nand more', 6: 'two' }) })
  gitBytes(copy.root, ['apply'], decoded(await s.ws.patch(MAIN)))
  assert.equal(copy.read('a'), numbered({ 2: 'one', 6: 'two' }))
})

test('a patch names what it leaves out, and has a secret only if that is named exactly', async (t) => {
  const start = { '.gitignore': '*.env\n', 'app/.env': 'key=1\n', 'b.env': 'key=3\nkey=4\n', a: '1\n' }
  const s = await scene(t, start, { maxFileBytes: 100 })
  commit(s.root)
  await session(s).turn(() => {
    s.write({
      'app/.env': 'key=2\n',
      shown: movedFrom('b.env'),
      a: '2\n',
      big: 'x'.repeat(200),
      empty: folder(),
    })
    gitBytes(s.root, ['tag', 'v1'])
  })
  const whole = await s.ws.patch({ ...MAIN, ...ALL, paths: ['.'] })
  assert.deepEqual(Object.fromEntries(whole.omitted.map(({ path, reason }) => [path, reason])), {
    '.git/refs/tags/v1': 'repository',
    'app/.env': 'secret',
    big: 'too-large',
    empty: 'folder',
    shown: 'secret',
  })
  for (const source of [MAIN, { ...MAIN, ...ALL }]) {
    assert.doesNotMatch(String(decoded(await s.ws.patch(source))), /key=/)
    assert.doesNotMatch(JSON.stringify(await s.ws.changes({ ...source, paths: ['.'] })), /key=/)
  }
  assert.match(
    String(decoded(await s.ws.patch({ ...MAIN, ...ALL, paths: ['app/.env'] }))),
    /-key=1\n\+key=2\n/,
  )
})

test("a preview's two sides can be read, and a picture is known by its bytes", async (t) => {
  const s = await scene(t, { a: PNG })
  const change = await s.change({ a: '<svg/>' })
  const { token } = await s.preview(change)
  const [before, after] = await Promise.all(
    ['before', 'after'].map((side) => s.ws.content({ token, path: 'a', side })),
  )
  assert.deepEqual(
    [before.image, String(decoded(before)), after.image, decoded(after)],
    [undefined, '<svg/>', 'image/png', PNG],
  )
})

const NAMES = ['a', 'b c', 'd/e', 'd/中文', '-f', ...(IS_POSIX ? ['q"\\', 'tab\tline\n', 'end '] : [])]
if (process.platform === 'linux') NAMES.push('raw\uefff')

test('git applies the patch of any session, forwards and backwards', async (t) => {
  for (const seed of seeds(12)) {
    const random = seeded(seed)
    const line = () =>
      `${random.pick(['', '\xd6\xd0', '-- x', '@@', `w${random.below(99)}`])}${random.pick(['\n', '\n', '\r\n'])}`
    const base = random.some(30, line)
    const text = () =>
      Buffer.from(
        base.map((own) => (random.oneIn(6) ? line() : own)).join('') + random.pick(['', 'end']),
        'latin1',
      )
    const binary = () => Buffer.concat([PNG, random.bytes(random.below(300))])
    // Backwards, git itself forgets the mode of a deleted file.
    const hasModes = IS_POSIX && seed % 2 === 1
    const mode = () => (hasModes && random.oneIn(3) ? 0o755 : 0o644)
    const entry = () =>
      hasModes && random.oneIn(6)
        ? link(random.pick(NAMES))
        : file(random.pick([text, text, binary, () => ''])(), mode())
    const start = [['d/stays', '1'], ...random.some(8, () => [random.pick(NAMES), entry()])]
    const [s, copy] = [await scene(t, start), await scene(t, start)]
    const [agent, before] = [session(s), s.tree()]
    const step = () => {
      const [name, source] = [
        random.pick(NAMES),
        random.pick(Object.keys(s.tree()).filter((own) => NAMES.includes(own))),
      ]
      s.write([
        [name, random.pick([entry(), entry(), null, source && source !== name ? movedFrom(source) : null])],
      ])
    }
    for (let turn = 0; turn < 3; turn++) await agent.turn(() => random.some(4, step))
    const patch = await s.ws.patch(MAIN)
    assert.deepEqual(patch.omitted, [], `seed ${seed}`)
    const apply = (...options) =>
      gitBytes(copy.root, ['-c', 'core.autocrlf=false', 'apply', '--allow-empty', ...options], decoded(patch))
    apply()
    assert.deepEqual(copy.tree(), s.tree(), `seed ${seed}`)
    if (hasModes) continue
    apply('-R')
    assert.deepEqual(copy.tree(), before, `seed ${seed}`)
  }
})
