// Every function of version 0.1, called as it was released. Replies may gain fields, but what is asserted here stays.
import assert from 'node:assert/strict'
import path from 'node:path'
import test from 'node:test'
import { checkSettings, deleteStore, listStores, openWorkspace } from '../../engine/index.mjs'
import { scene } from './support/scene.mjs'
import { gives, number, patchOf, text } from './support/shapes.mjs'

const SETTINGS = {
  include: ['kept.log'],
  exclude: ['skipped'],
  maxFileBytes: 1000,
  maxFiles: 100,
  maxStoreBytes: 1_000_000,
  maxRecords: 100,
  keepTurns: 10,
  maxDiffChars: 1000,
  previewTtlMs: 3_600_000,
  merge: true,
}

test('snapshots, previews, restores and stores', async (t) => {
  const s = await scene(t, { a: '1\n', b: '1\n', large: 'x'.repeat(2000), skipped: '1' })
  const { root, dataDir } = s
  await gives(checkSettings(SETTINGS), undefined)
  const ws = await openWorkspace({ root, dataDir, never: [path.join(root, 'home')], ...SETTINGS })
  s.closers.push(ws.close)
  await gives(ws.configure(SETTINGS), undefined)
  await gives(ws.warmUp(), undefined)
  const skipped = [{ path: 'large', reason: 'too-large' }]
  const { id: before } = await gives(ws.snapshot(), { id: text, skipped, warnings: [] })
  s.write({ a: '2\n', b: '2\n' })
  const { id: after } = await gives(ws.snapshot({ quick: true, include: ['a'] }), { id: text, warnings: [] })
  const modified = { status: 'modified', kind: 'file', additions: 1, deletions: 1 }
  await gives(ws.diff({ before, after }), { files: ['a', 'b'].map((path) => ({ path, ...modified })) })
  await gives(ws.diff({ before, after, paths: ['a'] }), { files: [{ path: 'a', patch: patchOf(1, 2) }] })

  s.write({ b: 'mine\n' })
  const undo = [{ before, after }]
  const blocked = await gives(ws.preview({ undo }), { files: [{ state: 'clean' }, { state: 'conflict' }] })
  await assert.rejects(ws.restore(blocked.token), { code: 'CONFLICT', message: /"b"/ })
  await gives(ws.preview({ undo, keepConflicts: true }), { files: [{ path: 'a' }, { resolution: 'keep' }] })
  const { token } = await gives(
    ws.preview({ undo, paths: ['b'], resolve: { b: 'overwrite' }, counts: true }),
    {
      token: text,
      files: [{ path: 'b', state: 'conflict', resolution: 'overwrite', ...modified }],
      warnings: [],
    },
  )
  await gives(ws.previewDiff({ token, paths: ['b'] }), { files: [{ path: 'b', patch: patchOf('mine', 1) }] })
  const undone = await gives(ws.restore(token), { before: text, after: text, written: ['b'], deleted: [] })
  await ws.restore((await gives(ws.preview({ undo: [undone] }), { warnings: [] })).token)
  assert.deepEqual(['a', 'b'].map(s.read), ['2\n', 'mine\n'])
  await gives(ws.restore((await ws.preview({ to: before })).token), { after: before })

  await gives(ws.recover(), { files: [], spared: [] })
  await gives(ws.maintain({ full: true }), { bytesBefore: number, bytesAfter: number, expired: 0 })
  const state = {
    root,
    gitDir: text,
    bytes: number,
    interrupted: false,
    checkpoints: 0,
    skipped,
    warnings: [],
  }
  await gives(ws.status(), { ...state, watching: (value) => typeof value === 'boolean' })
  assert.equal(ws.progress(), undefined)
  await gives(ws.close(), undefined)
  const [{ key }] = await gives(listStores({ dataDir }), [
    { key: text, root, dir: text, bytes: number, exists: true },
  ])
  await gives(deleteStore({ dataDir, key }), undefined)
  await gives(listStores({ dataDir }), [])
})

test('turns, calls and checkpoints', async (t) => {
  const s = await scene(t, { a: '1\n' })
  const { ws } = s
  const session = 'main'
  const turn = { session, turn: 1, seq: 10, prompt: 'Edit a', data: { any: ['json'] } }
  const { id } = await gives(ws.beginTurn(turn), {
    ...turn,
    id: text,
    kind: 'turn',
    state: 'open',
    time: number,
  })
  await gives((await s.open()).activity(), [{ session, turn: 1 }])
  const call = { session, turn: 1, call: 'c', tool: 'write', kind: 'file', paths: ['a'], summary: 'a' }
  await gives(ws.beginCall(call), undefined)
  s.write({ a: '2\n' })
  await gives(ws.endCall({ session, call: 'c' }), undefined)
  await gives(ws.endTurn({ session, turn: 1, outcome: 'completed' }), {
    ...{ id, state: 'closed', outcome: 'completed', before: text, after: text },
    ...{ files: [{ path: 'a', status: 'modified' }], fileCount: 1, additions: 1, deletions: 1 },
    calls: [{ id: 'c', tool: 'write', summary: 'a', ms: number }],
  })
  await gives(ws.annotate({ session, id, label: 'Good' }), { id, label: 'Good' })
  const unprotected = { code: 'IO', message: 'No disk' }
  await gives(ws.annotate({ session: 'other', turn: 3, seq: 30, prompt: 'Hi', unprotected }), {
    turn: 3,
    unprotected,
  })
  const saved = await gives(ws.save({ session, seq: 11, label: 'Now' }), { kind: 'save', label: 'Now' })
  await gives(ws.checkpointDiff({ session, id, call: 'c', paths: ['a'] }), {
    files: [{ patch: patchOf(1, 2) }],
  })
  await gives(ws.hold({ session, fromTurn: 1, checkpoints: [saved.id] }), undefined)

  const rows = {
    token: text,
    files: [{ path: 'a', state: 'clean', additions: 1, deletions: 1 }],
    warnings: [],
  }
  for (const request of [
    { undo: [id], call: 'c' },
    { undo: [id], exact: true },
    { fromTurn: 1, expectTurns: [1] },
  ])
    await gives(ws.previewCheckpoints({ session, ...request }), rows)
  await gives(ws.previewCheckpoints({ session, fromTurn: 1, except: [id] }), { files: [] })
  await gives(ws.previewCheckpoints({ session, to: saved.after }), { files: [] })
  await assert.rejects(ws.previewCheckpoints({ session, fromTurn: 2 }), { code: 'NO_POINT', turn: 2 })
  const { token } = await ws.previewCheckpoints({ session, fromTurn: 1 })
  const record = { session, seq: 12, also: ['guest'], data: { why: 'test' } }
  const { checkpoint } = await gives(ws.restore(token, record), { written: ['a'], checkpoint: text })
  await gives(ws.inherit({ from: session, to: 'fork', belowSeq: 11, also: [checkpoint] }), undefined)
  const restore = { id: checkpoint, kind: 'restore', data: record.data }
  await gives(ws.timeline({ session: 'fork', allFiles: true }), { checkpoints: [restore, { id }], total: 2 })
  await gives(ws.timeline({ limit: 1 }), { checkpoints: [restore], total: 4 })
})
