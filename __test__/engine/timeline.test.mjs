// Checkpoints: listing, naming, rewinding and forking.
import assert from 'node:assert/strict'
import test from 'node:test'
import { lines, manyFiles } from './support/disk.mjs'
import { scene } from './support/scene.mjs'
import { session } from './support/turns.mjs'

async function threeTurns(t, settings) {
  const s = await scene(t, { a: '0' }, settings)
  const main = session(s)
  const points = []
  for (const a of '123') points.push(await main.turn({ a }))
  return { s, main, points }
}

test('a turn is listed with its prompt, files and calls, over a restart', async (t) => {
  const s = await scene(t, { a: lines() })
  const main = session(s)
  const prompt = '改一下 "a"\n\u2028😀\0'
  assert.equal((await main.begin({ prompt, data: { own: [1] } })).state, 'open')
  await main.shell({ a: lines({ 2: 'x' }) }, { summary: 'sed' })
  await main.shell({})
  await main.writeTool({ 'd/b': '1\n2\n' })
  const point = await main.end({ outcome: 'cancelled' })
  await s.restart()
  assert.deepEqual(await main.list(), [point])
  assert.deepEqual(
    [point.prompt, point.data, point.state, point.outcome, point.additions, point.deletions],
    [prompt, { own: [1] }, 'closed', 'cancelled', 3, 1],
  )
  assert.deepEqual(
    point.files.map((row) => [row.path, row.status]),
    [
      ['a', 'modified'],
      ['d/b', 'added'],
    ],
  )
  assert.deepEqual(
    point.calls.map((call) => [call.id, call.summary]),
    [
      ['call1', 'sed'],
      ['call3', undefined],
    ],
  )
  const { files } = await s.ws.checkpointDiff({ session: 'main', id: point.id, call: 'call1', paths: ['.'] })
  assert.deepEqual(
    files.map((row) => row.patch.match(/^[-+]\w.*/gm)),
    [['-line 2', '+x']],
  )
})

test('lists are newest first, and bounded unless asked', async (t) => {
  const { main } = await threeTurns(t)
  await main.turn(manyFiles(120, 'x'))
  assert.deepEqual(
    (await main.list({ limit: 2 })).map((point) => [point.turn, point.fileCount, point.files.length]),
    [
      [4, 120, 100],
      [3, 1, 1],
    ],
  )
  assert.equal((await main.list({ allFiles: true }))[0].files.length, 120)
})

test('a rewind takes back turns and restores alike, and can be moved or redone', async (t) => {
  const { s, main } = await threeTurns(t)
  s.write({ mine: 'mine' })
  const first = await main.restore({ fromTurn: 2 })
  assert.equal(s.read('a'), '1')
  const second = await main.restore({ fromTurn: 3 })
  assert.equal(s.read('a'), '2')
  await main.restore({ undo: [second.checkpoint, first.checkpoint] })
  assert.equal(s.read('a'), '3')
  await main.turn({ a: '4' })
  await main.restore({ fromTurn: 1 })
  assert.deepEqual([s.read('a'), s.read('mine')], ['0', 'mine'])
})

test('one call of a turn can be undone alone', async (t) => {
  const s = await scene(t, { a: lines() })
  const main = session(s)
  await main.begin()
  await main.shell({ a: lines({ 2: 'first' }), b: '1' })
  await main.shell({ a: lines({ 2: 'first', 18: 'second' }) })
  const { id } = await main.end()
  await main.restore({ undo: [id], call: 'call1' })
  assert.deepEqual([s.read('a'), s.exists('b')], [lines({ 18: 'second' }), false])
  await assert.rejects(main.preview({ undo: [id], call: 'unknown' }), { code: 'NO_POINT' })
})

test('a saved point is restored exactly', async (t) => {
  const { s, main } = await threeTurns(t)
  const saved = s.tree()
  const { id, label } = await s.ws.save({ session: 'main', seq: 35, label: ' 好 ../refs\\x ' })
  s.write({ a: 'mine', b: 'mine' })
  await main.restore({ undo: [id] })
  assert.deepEqual([label, s.tree()], ['好 ../refs\\x', saved])
})

test("a session can use neither another's checkpoints nor its tokens", async (t) => {
  const { s, main, points } = await threeTurns(t)
  const { id } = points[2]
  const { token } = await main.preview({ undo: [id] })
  await assert.rejects(session(s, 'other').preview({ undo: [id] }), { code: 'NO_POINT' })
  await assert.rejects(s.ws.annotate({ session: 'other', id, label: 'x' }), { code: 'NO_POINT' })
  for (const record of [undefined, { session: 'other', seq: 0 }]) {
    await s.refuses(() => s.ws.restore(token, record), { code: 'PREVIEW_EXPIRED' })
  }
})

test('a turn that was noted without snapshots is unprotected', async (t) => {
  const { s, main } = await threeTurns(t)
  await s.ws.annotate({
    session: 'main',
    turn: 4,
    seq: 40,
    unprotected: { code: 'IO', message: 'Too slow.' },
  })
  await s.refuses(() => main.restore({ fromTurn: 2 }), { code: 'NO_POINT', turn: 4, message: /Too slow/ })
})

test('a fork has the checkpoints from before it, and then goes its own way', async (t) => {
  const { s, main } = await threeTurns(t)
  await main.restore({ fromTurn: 3 }, { also: ['fork'] })
  await s.ws.inherit({ from: 'main', to: 'fork', belowSeq: 30 })
  const fork = Object.assign(session(s, 'fork'), { number: 2 })
  await fork.turn({ b: 'fork' })
  await s.restart()
  assert.deepEqual(
    (await fork.list()).map((point) => point.turn ?? point.kind),
    [3, 'restore', 2, 1],
  )
  assert.deepEqual(
    (await main.list()).map((point) => point.turn ?? point.kind),
    ['restore', 3, 2, 1],
  )
  await fork.restore({ fromTurn: 2 })
  assert.deepEqual([s.read('a'), s.exists('b')], ['1', false])
})

test("a fork keeps the turns that its parent's count has dropped", async (t) => {
  const { s, main } = await threeTurns(t, { keepTurns: 3 })
  await s.ws.inherit({ from: 'main', to: 'fork', belowSeq: 30 })
  for (const b of '456') await main.turn({ b })
  await s.ws.maintain({ full: true })
  const fork = session(s, 'fork')
  assert.deepEqual(
    [await main.turns(), await fork.turns()],
    [
      [4, 5, 6],
      [1, 2],
    ],
  )
  await fork.restore({ fromTurn: 1, resolve: { a: 'overwrite' } })
  assert.deepEqual(['a', 'b'].map(s.read), ['0', '6'])
})
