import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { file, link, movedFrom } from './support/disk.mjs'
import { gitBytes } from './support/git.mjs'
import { seeded, seeds } from './support/random.mjs'
import { ALL, scene } from './support/scene.mjs'
import { numbered } from './support/texts.mjs'
import { session } from './support/turns.mjs'

const THREE = { 2: 'agent 2', 10: 'agent 10', 18: 'agent 18' }
const idsOf = (hunks) => hunks.map(({ id }) => id)

async function hunksOf(s, request, path = 'a', display = {}) {
  const { token } = await session(s).preview(request)
  const { files } = await s.ws.previewDiff({ token, session: 'main', paths: [path], ...display })
  return files[0]?.hunks
}

/** A turn that has made three edits to `a`. */
async function threeEdits(t, settings) {
  const s = await scene(t, { a: numbered(), b: '1\n' }, settings)
  const agent = session(s)
  const turn = { undo: [(await agent.turn({ a: numbered(THREE) })).id] }
  return { s, agent, turn, ids: idsOf(await hunksOf(s, turn)) }
}

test('beside an edit of mine, one hunk is undone, one kept and one overwritten', async (t) => {
  const { s, agent, turn, ids } = await threeEdits(t)
  s.write({ a: numbered({ ...THREE, 3: 'mine' }) })
  assert.deepEqual(await agent.states(turn), { a: 'conflict' })
  const hunks = await hunksOf(s, turn)
  assert.deepEqual(idsOf(hunks), ids)
  assert.deepEqual(
    hunks.map(({ state }) => state),
    ['conflict', 'clean', 'clean'],
  )
  const [{ agent: own, earlier, present }] = hunks
  assert.deepEqual([own, earlier, present], ['agent 2\n', 'line 2\n', 'agent 2\n'])
  assert.match(hunks[2].patch, /^--- a\/a\n\+\+\+ b\/a\n@@ -15,6 \+15,6 @@\n( .*\n){3}-agent 18\n\+line 18\n/)

  const third = { ...turn, hunks: { a: [ids[2]] } }
  assert.deepEqual(await agent.states(third), { a: 'merged' })
  assert.deepEqual(
    (await hunksOf(s, third)).map(({ leftAlone }) => leftAlone),
    [true, true, undefined],
  )
  await agent.restore(third)
  assert.equal(s.read('a'), numbered({ 2: 'agent 2', 3: 'mine', 10: 'agent 10' }))
  await s.refuses(agent.preview(third), { code: 'PREVIEW_STALE', path: 'a' })

  const first = { ...turn, hunks: { a: [ids[0]] } }
  await s.refuses(agent.restore(first), { code: 'CONFLICT' })
  await agent.restore({ ...first, resolve: { a: 'overwrite' } })
  assert.equal(s.read('a'), numbered({ 3: 'mine', 10: 'agent 10' }))
  const [restore, , point] = await agent.list()
  assert.deepEqual(
    [restore.rejected, point.undone],
    [[{ path: 'a', id: ids[0], line: 2, lines: 1 }], 'partly'],
  )

  await s.ws.maintain({ full: true })
  await s.restart()
  for (const request of [turn, { fromTurn: 1 }, { net: true }]) {
    assert.deepEqual(idsOf(await hunksOf(s, request)), [ids[1]])
    const { checkpoint } = await agent.restore(request)
    assert.equal(s.read('a'), numbered({ 3: 'mine' }))
    await agent.restore({ undo: [checkpoint] })
    assert.equal(s.read('a'), numbered({ 3: 'mine', 10: 'agent 10' }))
  }
})

test('`keep` leaves the named hunks that collide, and the clean ones go back', async (t) => {
  for (const choice of [{ resolve: { a: 'keep' } }, { keepConflicts: true }, { resolveAll: 'keep' }]) {
    const { s, agent, turn, ids } = await threeEdits(t)
    s.write({ a: numbered({ ...THREE, 10: 'mine' }) })
    await agent.restore({ ...turn, hunks: { a: ids }, ...choice })
    assert.equal(s.read('a'), numbered({ 10: 'mine' }))
  }
})

test('overwriting replaces what became of the hunk, and nothing of mine around it', async (t) => {
  const s = await scene(t)
  const agent = session(s)
  for (const [before, after, mine, expected] of [
    ['a\nx = 1\nz\n', 'a\nx = 2\nz\n', 'a\nnote\nx = 22\nmore\nz\n', 'a\nnote\nx = 1\nmore\nz\n'],
    ['a\nb\nc\n', 'a\nB\nc\n', 'a\nmine\nalso\n', 'a\nb\nalso\n'],
    ['a\nb\nc\n', 'a\nc\n', 'a\nC\n', 'a\nb\nC\n'],
    ['a\nb\nc\n', 'a\nB\nc\n', 'a\nc\n', 'a\nb\nc\n'],
    ['a\r\nb', 'a\r\nline B', 'a\r\nline B\r\nmine', 'a\r\nb\r\nmine'],
    ['\ufeffx = 1\n', '\ufeffx = 2\n', '\ufeffmine\nx = 2\n', '\ufeffmine\nx = 1\n'],
    [null, 'new\n', 'new\nmine\n', 'mine\n'],
    ['old\n', null, 'mine\n', 'old\n'],
    ['a\nb\nc\nd\n', 'A\nb\nc\nD\n', null, 'a\nb\nc\nD\n'],
  ]) {
    s.write({ a: before })
    const turn = { undo: [(await agent.turn({ a: after })).id] }
    s.write({ a: mine })
    const [{ id, state }] = await hunksOf(s, turn)
    assert.equal(state, 'conflict')
    await agent.restore({ ...turn, hunks: { a: [id] }, resolve: { a: 'overwrite' } })
    assert.equal(s.read('a'), expected)
  }
})

test('other files go back whole, an empty list leaves a file alone, and an unknown id is stale', async (t) => {
  const s = await scene(t, { a: numbered(), b: '1\n', c: '1\n', image: Buffer.from([0, 1]) })
  const agent = session(s)
  const work = { a: numbered(THREE), b: '2\n', c: '2\n', image: Buffer.from([0, 2]), link: link('a') }
  const turn = { undo: [(await agent.turn(work)).id] }
  const [id] = idsOf(await hunksOf(s, turn))
  for (const path of ['image', 'link']) assert.equal(await hunksOf(s, turn, path), undefined)
  for (const hunks of [{ a: [id, 'gone'] }, { b: [id] }, { image: [id] }, { nowhere: [id] }])
    await s.refuses(agent.preview({ ...turn, hunks }), { code: 'PREVIEW_STALE' })
  await agent.restore({ ...turn, hunks: { a: [id], c: [] } })
  assert.deepEqual(['a', 'b', 'c'].map(s.read), [numbered({ ...THREE, 2: 'line 2' }), '1\n', '2\n'])
})

test('a renamed file keeps its name and mode until its last hunk goes', async (t) => {
  const s = await scene(t, { old: numbered() })
  const agent = session(s)
  const before = s.tree()
  const turn = {
    undo: [
      (
        await agent.turn([
          ['a', movedFrom('old')],
          ['a', file(numbered(THREE), 0o755)],
        ])
      ).id,
    ],
  }
  const renamed = s.tree()
  const [first, ...rest] = idsOf(await hunksOf(s, turn))
  const { checkpoint } = await agent.restore({ ...turn, hunks: { a: [first] } })
  assert.deepEqual([s.exists('old'), s.read('a')], [false, numbered({ ...THREE, 2: 'line 2' })])
  await agent.restore({ undo: [checkpoint] })
  assert.deepEqual(s.tree(), renamed)
  await agent.restore({ ...turn, hunks: { a: rest } })
  await agent.restore({ ...turn, hunks: { a: [first] } })
  assert.deepEqual(s.tree(), before)
})

test("a rewind's hunks are those of all its turns, without my edits between them", async (t) => {
  const s = await scene(t, { a: numbered() })
  const agent = session(s)
  await agent.turn({ a: numbered({ 2: 'one', 10: 'one' }) })
  s.write({ a: numbered({ 2: 'mine', 6: 'mine', 10: 'one' }) })
  await agent.turn({ a: numbered({ 2: 'mine', 6: 'mine', 10: 'two', 18: 'two' }) })
  const hunks = await hunksOf(s, { fromTurn: 1 })
  assert.deepEqual(
    hunks.map(({ state, oldStart, agent, earlier, present }) => [state, oldStart, agent, earlier, present]),
    [
      ['conflict', 2, 'one\n', 'line 2\n', 'mine\n'],
      ['clean', 10, ...Array(3)],
      ['clean', 18, ...Array(3)],
    ].map((row) => [...row]),
  )
  const request = { fromTurn: 1, hunks: { a: [hunks[1].id] }, rewind: {} }
  const { left, remember } = await agent.preview(request)
  assert.deepEqual([left.paths, remember.leftOut], [['a'], [{ path: 'a' }]])
  await agent.restore(request)
  assert.equal(s.read('a'), numbered({ 2: 'mine', 6: 'mine', 18: 'two' }))
  await agent.restore({ fromTurn: 1, hunks: { a: [hunks[0].id] }, resolve: { a: 'overwrite' } })
  await agent.restore({ fromTurn: 1 })
  assert.equal(s.read('a'), numbered({ 6: 'mine' }))
})

test('a hunk that was undone and taken back collides like any other', async (t) => {
  const { s, agent, turn, ids } = await threeEdits(t)
  await agent.restore({ undo: [(await agent.restore({ ...turn, hunks: { a: [ids[0]] } })).checkpoint] })
  s.write({ a: numbered({ ...THREE, 2: 'mine' }) })
  assert.deepEqual(await agent.states(turn), { a: 'conflict' })
})

test('a hunk that I undid and then wrote my own way stays undone, unless a turn makes it again', async (t) => {
  const { s, agent, turn, ids } = await threeEdits(t)
  await agent.restore({ ...turn, hunks: { a: [ids[0]] } })
  const again = { undo: [(await agent.turn({ a: numbered(THREE) })).id] }
  s.write({ a: numbered({ ...THREE, 2: 'mine' }) })
  assert.deepEqual(
    [await agent.states(turn), await agent.states(again)],
    [{ a: 'merged' }, { a: 'conflict' }],
  )
})

test('to take one undo back leaves the hunk that another undid beside my edit', async (t) => {
  const { s, agent, turn, ids } = await threeEdits(t)
  s.write({ a: numbered({ ...THREE, 3: 'mine' }) })
  await agent.restore({ ...turn, hunks: { a: [ids[0]] }, resolve: { a: 'overwrite' } })
  for (const hunks of [{ a: [ids[2]] }, undefined]) {
    await agent.restore({ undo: [(await agent.restore({ ...turn, hunks })).checkpoint] })
    assert.deepEqual(idsOf(await hunksOf(s, turn)), ids.slice(1))
  }
})

test('rejected hunks are found where they are now, less those that were taken back', async (t) => {
  const s = await scene(t, { a: numbered() })
  const agent = session(s)
  const turn = { undo: [(await agent.turn({ a: numbered({ ...THREE, 2: 'one\ntwo\nthree', 18: 'x' }) })).id] }
  const restores = []
  const restore = async (request) => restores.push((await agent.restore(request)).checkpoint)
  const lines = async () => (await s.ws.rejections({ restores })).places.map(({ line }) => line)
  for (const id of idsOf(await hunksOf(s, turn)).reverse()) await restore({ ...turn, hunks: { a: [id] } })
  s.write({ a: `mine\n${s.read('a')}`.replace('line 6\n', 'line 6\nmine\n') })
  assert.deepEqual(await lines(), [3, 12, 20])
  await restore({ undo: [restores[1]] })
  const takeBack = { undo: [restores[0]] }
  await restore({ ...takeBack, hunks: { a: idsOf(await hunksOf(s, takeBack)) } })
  assert.deepEqual(await lines(), [3])
})

test('the undo of its only hunk does not take a file out of a renamed folder that stays', async (t) => {
  const s = await scene(t, { 'old/a': numbered(), 'old/b': '1\n' })
  const [agent, before] = [session(s), s.tree()]
  const turn = { undo: [(await agent.turn({ new: movedFrom('old'), 'new/a': numbered({ 2: 'one' }) })).id] }
  const hunks = { 'new/a': idsOf(await hunksOf(s, turn, 'new/a')) }
  const { checkpoint } = await agent.restore({ ...turn, paths: ['new/a'], hunks })
  assert.deepEqual([s.exists('old'), s.read('new/a')], [false, numbered()])
  await agent.restore({ undo: [checkpoint] })
  await agent.restore({ ...turn, hunks })
  assert.deepEqual(s.tree(), before)
})

test('with `merge` off, the rest still goes back after one hunk, but not past an edit of mine', async (t) => {
  const { s, agent, turn, ids } = await threeEdits(t, { merge: false })
  await agent.restore({ ...turn, hunks: { a: [ids[0]] } })
  assert.deepEqual(await agent.states(turn), { a: 'clean' })
  s.write({ a: numbered({ ...THREE, 2: 'line 2', 6: 'mine' }) })
  assert.deepEqual(await agent.states(turn), { a: 'conflict' })
})

test("an ignored file's hunks need its scope, and are shown only if it is named exactly", async (t) => {
  const s = await scene(t, { '.gitignore': '.env\n', 'app/.env': numbered() })
  const agent = session(s)
  const { id } = await agent.turn({ 'app/.env': numbered(THREE) })
  const listed = async (path) => (await s.ws.changes({ id, paths: [path], ...ALL })).files[0]
  const { secret, patch, hunks } = await listed('app')
  assert.deepEqual([secret, patch, hunks], [true, undefined, undefined])
  const request = { undo: [id], hunks: { 'app/.env': [(await listed('app/.env')).hunks[0].id] } }
  await s.refuses(agent.preview(request), { code: 'PREVIEW_STALE' })
  await agent.restore({ ...request, ...ALL })
  assert.equal(s.read('app/.env'), numbered({ ...THREE, 2: 'line 2' }))
})

test('every hunk is listed however little may be shown, and other encodings come byte by byte', async (t) => {
  const { s, agent, turn, ids } = await threeEdits(t)
  const cut = await hunksOf(s, turn, 'a', { maxChars: 120 })
  assert.deepEqual([idsOf(cut), cut.map(({ truncated }) => truncated)], [ids, [undefined, true, true]])
  const { id } = await agent.turn({ b: Buffer.from('d6d0cec40a', 'hex') })
  const [{ patch }] = await hunksOf(s, { undo: [id] }, 'b', { latin1: true })
  assert.match(new TextDecoder('gbk').decode(Buffer.from(patch, 'latin1')), /\n-中文\n\+1\n$/)
})

/** Lines that repeat, as braces do, so that a comparison has choices. Bytes are spelled as Latin-1. */
function randomVersions(random) {
  const ends = random.pick([['\n'], ['\r\n'], ['\n', '\r\n']])
  const word = () =>
    random.oneIn(2) ? random.pick(['}', '', '\xd6\xd0']) : `w${random.below(random.pick([3, 999]))}`
  const line = () => word() + random.pick(ends)
  const before = random.some(40, line)
  const edit = (own) =>
    random.oneIn(4) ? random.pick([[], [line()], [own, ...random.some(3, line)]]) : [own]
  const finish = (lines) =>
    random.oneIn(12)
      ? null
      : Buffer.from(lines.join('').replace(random.oneIn(3) ? /\r?\n$/ : /$^/, ''), 'latin1')
  return [before, before.flatMap(edit)].map(finish)
}

test('any hunks and then the rest undo the file, redo is exact, and no other byte changes', async (t) => {
  const s = await scene(t, {})
  const oracle = await scene(t, {})
  const bytes = (of) => (of.exists('a') ? fs.readFileSync(of.path('a')) : null)
  const linesOf = (text) => text?.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? []
  let undone = 0
  for (const seed of seeds(30)) {
    const random = seeded(seed)
    const [before, after] = randomVersions(random)
    s.write({ a: before })
    const change = await s.change({ a: after })
    const source = { from: change.before, to: change.after }
    const hunks = (await s.ws.changes({ ...source, paths: ['.'] })).files[0]?.hunks ?? []
    const [chosen, rest] = [[], []]
    for (const hunk of hunks) (random.oneIn(2) ? chosen : rest).push(hunk)
    if (chosen.length === 0) continue
    undone += chosen.length

    const [shown] = (await s.ws.previewDiff({ ...(await s.preview(change)), paths: ['a'], latin1: true }))
      .files
    assert.deepEqual(idsOf(shown.hunks), idsOf(hunks), `seed ${seed}`)
    const one = random.pick(shown.hunks)
    oracle.write({ a: after })
    gitBytes(oracle.root, ['apply'], Buffer.from(one.patch, 'latin1'))
    const alone = await s.undo(change, { hunks: { a: [one.id] } })
    assert.deepEqual(bytes(s), bytes(oracle), `seed ${seed}`)
    await s.undo(alone)

    const expected = linesOf(after)
    for (const { oldStart, oldLines, newStart, newLines } of chosen.toReversed())
      expected.splice(newStart - 1, newLines, ...linesOf(before).slice(oldStart - 1, oldStart - 1 + oldLines))
    const first = await s.undo(change, { hunks: { a: idsOf(chosen) } })
    const between = bytes(s)
    assert.deepEqual(linesOf(between), expected, `seed ${seed}`)
    for (const choices of [{ hunks: { a: idsOf(rest) } }, {}]) {
      const second = await s.undo(change, choices)
      assert.deepEqual(bytes(s), before, `seed ${seed}`)
      await s.undo(second)
      assert.deepEqual(bytes(s), between, `seed ${seed}`)
    }
    await s.undo(first)
    assert.deepEqual(bytes(s), after, `seed ${seed}`)
  }
  assert.ok(undone > 0)
})

test('turns, my edits and undone hunks in any order: a rewind leaves exactly my edits', async (t) => {
  for (const seed of seeds(6)) {
    const [random, s] = [seeded(seed), await scene(t, { a: numbered({}, 40) })]
    const agent = session(s)
    const mine = {}
    let count = 0
    // The agent has the even lines. Mine are next to them, and none is changed twice.
    const edit = (number, text) =>
      s.write({ a: s.read('a').replace(new RegExp(`^(line|agent) ${number}\\b.*`, 'm'), text) })
    const turn = () =>
      agent.turn(() => {
        for (const number of random.some(4, () => 2 + 2 * random.below(19)))
          edit(number, `agent ${number} v${++count}`)
      })
    const undoSome = async (request, keep) => {
      const ids = idsOf((await hunksOf(s, request)) ?? []).filter(keep)
      if (ids.length > 0) await agent.restore({ ...request, hunks: { a: ids }, resolve: { a: 'overwrite' } })
    }
    await turn()
    for (let step = 0; step < 8; step++) {
      const [kind, number] = [random.below(3), 1 + 2 * random.below(20)]
      if (kind === 0) await turn()
      if (kind === 1) await undoSome({ net: true }, () => random.oneIn(2))
      if (kind === 2) mine[number] = `line ${number} mine`
      if (kind === 2) edit(number, mine[number])
    }
    const [{ patch = '' } = {}] = (await s.ws.changes({ session: 'main', paths: ['a'] })).files
    assert.doesNotMatch(patch, /^[+-].*mine/m, `seed ${seed}`)
    assert.deepEqual(patch.match(/(?<=^\+)agent.*/gm), s.read('a').match(/^agent.*/gm), `seed ${seed}`)
    await undoSome({ fromTurn: 1 }, () => true)
    assert.equal(s.read('a'), numbered(mine, 40), `seed ${seed}`)
    assert.deepEqual(
      [await agent.states({ fromTurn: 1 }), (await s.ws.changes({ session: 'main' })).files],
      [{}, []],
      `seed ${seed}`,
    )
  }
})
