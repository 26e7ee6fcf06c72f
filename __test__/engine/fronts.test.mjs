// What the engine decides for a front, so that one without DSH need not.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { checkPatterns, deleteStore, listStores } from '../../engine/index.mjs'
import { remote } from './support/remote.mjs'
import { scene } from './support/scene.mjs'
import { session } from './support/turns.mjs'

const ids = (checkpoints) => checkpoints.map(({ id }) => id)

test("a token carries its caller's note, and serves only its purpose", async (t) => {
  const s = await scene(t, { a: '1', b: '1' })
  const main = session(s)
  const turn = await main.turn({ a: '2', b: '2' })
  const note = { any: ['json', 1] }
  const preview = await main.preview({ fromTurn: 1, skip: ['b'], purpose: 'mine', note })
  const { token } = preview
  const [own, expired] = [{ session: 'main', purpose: 'mine' }, { code: 'PREVIEW_EXPIRED' }]
  assert.deepEqual(await s.ws.recall({ token, ...own }), { ...preview, note })
  for (const other of [{ purpose: 'other' }, { session: 'other' }]) {
    await assert.rejects(s.ws.recall({ token, ...own, ...other }), expired)
    await s.refuses(() => s.ws.restore(token, { ...own, seq: 15, ...other }), expired)
  }
  await s.refuses(() => s.ws.restore(token, { session: 'main', seq: 15 }), expired)
  const { outcome, checkpoint } = await s.ws.restore(token, { ...own, seq: 15, hold: { fromTurn: 1 } })
  assert.deepEqual(outcome, { notable: [preview.files[1]], warnings: [], undid: [], note })
  assert.deepEqual(ids(await main.list({ data: { any: note.any } })), [checkpoint])
  await assert.rejects(s.ws.recall({ token, ...own }), expired)

  await s.restart({ keepTurns: 1 })
  for (const a of ['3', '4']) await main.turn({ a })
  assert.deepEqual((await listStores({ dataDir: s.dataDir }))[0].holds, ['main'])
  assert.deepEqual(ids(await main.list({ turn: 1 })), [turn.id])
})

test('a preview says what stands in the way of its restore, and so does its token later', async (t) => {
  const s = await scene(t)
  const main = session(s)
  await main.turn({ a: '2' })
  s.write({ a: 'mine' })
  const { token, obstacle, elsewhere } = await main.preview({ fromTurn: 1, purpose: 'p' })
  assert.deepEqual([obstacle.code, obstacle.path, elsewhere], ['CONFLICT', 'a', []])
  await session(s, 'other', await remote(s)).begin()
  assert.deepEqual((await s.ws.recall({ token, session: 'main', purpose: 'p' })).elsewhere, ['other'])
})

test('typed choices: a folder stands for its rows, a slip is refused, and one word settles all conflicts', async (t) => {
  const s = await scene(t, { 'src/a': '1', src2: '1', b: '1' })
  const main = session(s)
  await main.turn({ 'src/a': '2', src2: '2', b: '2' })
  s.write({ b: 'mine' })
  await assert.rejects(main.preview({ fromTurn: 1, leave: ['sr'] }), { code: 'BAD_REQUEST', message: /"sr"/ })
  await main.restore({ fromTurn: 1, leave: ['src'], resolveAll: 'overwrite' })
  assert.deepEqual(['src/a', 'src2', 'b'].map(s.read), ['2', '1', '1'])
})

test('a fork is the guest of a restore that undid work which it lacks, and a reopen passes over that', async (t) => {
  const s = await scene(t, { a: '0' })
  const main = session(s)
  await main.turn({ a: '1' })
  await main.turn({ b: '2' })
  const { checkpoint } = await main.restore({ fromTurn: 2 })
  for (const [to, belowSeq, rows] of [
    ['short', 20, { a: 'clean' }],
    ['whole', 21, { a: 'clean' }],
  ]) {
    await s.ws.inherit({ from: 'main', to, belowSeq, restores: [checkpoint] })
    assert.deepEqual(ids(await session(s, to).list({ kind: 'restore' })), [checkpoint])
    assert.deepEqual(await session(s, to).states({ fromTurn: 1 }), rows)
  }
  assert.deepEqual(await session(s, 'short').states({ undo: [], sinceSeq: 20 }), {})
  assert.deepEqual(await session(s, 'whole').states({ undo: [], sinceSeq: 21 }), { b: 'clean' })
  await assert.rejects(main.preview({ undo: [], sinceSeq: 20, expectTurns: [3] }), {
    code: 'NO_POINT',
    turn: 3,
  })
})

test('a store keeps its settings for a caller that has none', async (t) => {
  const s = await scene(t, { a: '1', secret: '1', 'home/b': '1', large: '12345' })
  await s.restart({ storeSettings: 'write', never: [s.path('home')], exclude: ['other'] })
  await s.ws.configure({ exclude: ['secret'], maxFileBytes: 2 })
  await s.snapshot()
  const covered = async (options) => {
    const workspace = await s.open(options)
    await workspace.warmUp()
    return (await workspace.status()).covered
  }
  assert.equal(await covered({ storeSettings: 'read' }), 1)
  assert.equal(await covered({ storeSettings: 'read', maxFileBytes: 9 }), 2)
  assert.equal(await covered({}), 4)
  fs.writeFileSync(path.join(await s.storeDir(), 'settings.json'), '{"never')
  await assert.rejects(covered({ storeSettings: 'read' }), {
    code: 'STORE_CORRUPT',
    message: /settings\.json/,
  })
})

test('a store that is deleted under an open workspace gets its settings again', async (t) => {
  const s = await scene(t, { a: '1', secret: '1' }, { storeSettings: 'write', exclude: ['secret'] })
  await deleteStore({ dataDir: s.dataDir, key: path.basename(await s.storeDir()) })
  await s.snapshot()
  const terminal = await s.open({ storeSettings: 'read', exclude: undefined })
  assert.equal((await terminal.status({ afresh: true })).covered, 1)
})

test('a store knows when maintenance is due, whichever process ran the turns', async (t) => {
  const s = await scene(t, { a: '0' }, { autoMaintenance: { checkEveryTurns: 2 } })
  await session(s, 'other', await remote(s)).turn({ a: '1' })
  assert.equal(await s.ws.maintainIfDue(), undefined)
  await session(s).turn({ a: '2' })
  const both = await Promise.all([s.ws.maintainIfDue(), s.ws.maintainIfDue()])
  assert.deepEqual(
    both.filter(Boolean).map(({ expired }) => expired),
    [0],
  )
})

test('every bad pattern is named', async () => {
  const bad = await checkPatterns({ include: ['ok', '../up'], exclude: ['build[', '*.log'] })
  assert.deepEqual(
    bad.map(({ setting, pattern }) => `${setting} ${pattern}`),
    ['include ../up', 'exclude build['],
  )
})

test('a redo is offered the newest restore since the last turn that no redo has taken back', async (t) => {
  const s = await scene(t, { a: '1', b: '1' })
  const main = session(s)
  const offered = async () => ids(await main.list({ redoable: true }))
  await main.turn({ a: '2', b: '2' })
  const first = (await main.restore({ fromTurn: 1, paths: ['a'] })).checkpoint
  const second = (await main.restore({ fromTurn: 1, paths: ['b'] })).checkpoint
  await s.ws.save({ session: 'main', seq: 15 })
  assert.deepEqual(await offered(), [second, first])
  await main.restore({ undo: [second] }, { data: { rewind: { undid: [second] } } })
  assert.deepEqual(await offered(), [first])
  await main.turn({ c: '1' })
  assert.deepEqual(await offered(), [])
})

test('a long reply arrives whole and in order, over several turns of the event loop', async (t) => {
  const s = await scene(t, {})
  const names = Array.from({ length: 1500 }, (_, n) => `${1000 + n} 名 ${'x'.repeat(100)}`)
  const change = await s.change(Object.fromEntries(names.map((name) => [name, '1'])))
  const parse = t.mock.method(JSON, 'parse')
  const { token, files } = await s.preview(change)
  assert.deepEqual(
    files.map(({ path }) => path),
    names,
  )
  assert.ok(parse.mock.calls.every((call) => call.arguments[0].length < 70_000))
  assert.deepEqual((await s.ws.restore(token)).deleted, names)
})

test('a checkpoint is undone by its name, and the restore can be asked for again', async (t) => {
  const s = await scene(t, { a: '1', b: '1' })
  const [main, other] = [session(s), session(s, 'other')]
  const { id } = await main.turn({ a: '2', b: '2', c: '2' })
  for (const name of ['1', 'TURN-1', id.toUpperCase()])
    assert.equal(await s.ws.checkpointId({ session: 'main', name }), id)
  for (const name of ['1', id]) await assert.rejects(other.preview({ name }), { code: 'NO_POINT' })

  const explained = { explain: true, purpose: 'p' }
  const undone = await other.restore(
    { name: id, anySession: true, skip: ['b'], ...explained },
    { purpose: 'p' },
  )
  const undo = { id, kind: 'turn', turn: 1, some: true, session: 'main' }
  assert.deepEqual([undone.outcome.note, undone.outcome.owner], [{ undo }, 'main'])
  const redone = await other.restore({ name: undone.checkpoint, ...explained }, { purpose: 'p' })
  assert.deepEqual(redone.outcome.takenBack, { undid: [undone.checkpoint], whole: true })

  const gist = ({ checkpoint, written, deleted, outcome }) => [
    checkpoint,
    written,
    deleted,
    outcome.takenBack,
  ]
  assert.deepEqual((await s.ws.restores({ session: 'other' })).map(gist), [undone, redone].map(gist))
  const { note } = await main.preview({ net: true, paths: ['a'], ...explained })
  assert.deepEqual(note, { review: { of: 'changes', path: 'a' } })
})

test('turns that the store failed to record are listed in their places', async (t) => {
  const s = await scene(t)
  const main = session(s)
  const first = await main.turn({ a: '2' })
  main.number += 1
  await main.turn({ a: '3' })
  const failed = { protection: 'unprotected', unprotected: { code: 'IO', message: 'Full' } }
  const unrecorded = [2, 1].map((turn) => ({ ...first, ...failed, id: `turn-${turn}`, turn, seq: turn * 10 }))
  const listed = async (more) =>
    (await main.list({ unrecorded, ...more })).map((own) => `${own.turn} ${own.protection}`)
  assert.deepEqual(await listed(), ['3 protected', '2 unprotected', '1 unprotected'])
  assert.deepEqual(await listed({ limit: 2 }), ['3 protected', '2 unprotected'])
  assert.deepEqual(await listed({ query: 'a' }), ['3 protected', '1 unprotected'])
})
