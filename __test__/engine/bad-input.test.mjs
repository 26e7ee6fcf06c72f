// A bad id, token, path or setting gets an error that names it, and changes nothing.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { checkSettings, deleteStore } from '../../engine/index.mjs'
import { blobId } from './support/disk.mjs'
import { scene } from './support/scene.mjs'

const naming = (code, text) => (error) => {
  assert.deepEqual([error.code, error.message.includes(text)], [code, true], `${text}: ${error.message}`)
  return true
}

test('ids', async (t) => {
  const s = await scene(t)
  const { before, after } = await s.change({ a: '2' })
  const uses = [
    (id) => s.ws.diff({ before: id, after }),
    (id) => s.ws.diff({ before, after: id }),
    (id) => s.undo({ before: id, after }),
    (id) => s.goTo(id),
  ]
  const foreign = await (await scene(t, { other: '1' })).snapshot()
  for (const use of uses) {
    for (const id of ['', '../x', `${before}^`, `${before} `, 'a/b', '说明']) {
      await s.refuses(() => use(id), naming('BAD_REQUEST', id))
    }
    for (const id of ['HEAD', '--all', '0'.repeat(40), before.slice(0, 12), blobId('1'), foreign]) {
      await s.refuses(() => use(id), naming('NO_POINT', id))
    }
    for (const id of [undefined, null, 7, {}, [before], '\ud800']) {
      await s.refuses(() => use(id), { code: 'BAD_REQUEST' })
    }
  }
})

test('tokens', async (t) => {
  const s = await scene(t)
  const { token } = await s.preview(await s.change({ a: '2' }))
  for (const bad of ['', '../x', 'a b', undefined, 7])
    await s.refuses(() => s.ws.restore(bad), { code: 'BAD_REQUEST' })
  await s.refuses(() => s.ws.restore('unknown'), naming('PREVIEW_EXPIRED', 'unknown'))
  await assert.rejects((await scene(t)).ws.restore(token), { code: 'PREVIEW_EXPIRED' })
  await s.ws.restore(token)
  assert.equal(s.read('a'), '1')
})

test('paths', async (t) => {
  const s = await scene(t, { a: '1', '../outside': 'theirs' })
  const change = await s.change({ a: '2' })
  for (const path of ['', '..', '../outside', 'd/../../outside', s.path('../outside'), 'a\0']) {
    const expected = { code: 'BAD_REQUEST', path }
    await s.refuses(() => s.undo(change, { paths: ['a', path] }), expected)
    await s.refuses(() => s.undo(change, { resolve: { [path]: 'overwrite' } }), expected)
    await s.refuses(() => s.ws.diff({ ...change, paths: [path] }), expected)
    await s.refuses(() => s.ws.snapshot({ include: [path] }), expected)
  }
  await s.refuses(() => s.undo(change, { paths: ['typo'] }), naming('BAD_REQUEST', 'typo'))
})

test('requests of the wrong shape', async (t) => {
  const s = await scene(t)
  const change = await s.change({ a: '2' })
  for (const [method, request, field] of [
    ['preview', undefined, 'undo'],
    ['preview', { undo: [change], to: change.before }, 'undo'],
    ['preview', { undo: change }, 'undo'],
    ['preview', { undo: [change], paths: 'a' }, 'paths'],
    ['preview', { undo: [change], resolve: { a: 'merge' } }, 'resolve'],
    ['snapshot', { include: 'a' }, 'include'],
    ['snapshot', { quick: 'yes' }, 'quick'],
    ['diff', change.before, 'request'],
    ['maintain', { full: 1 }, 'full'],
    ['beginTurn', { session: 's', turn: -1, seq: 0 }, 'turn'],
    ['save', { session: 's', seq: 0, label: 'x'.repeat(501) }, 'label'],
  ]) {
    await s.refuses(() => s.ws[method](request), naming('BAD_REQUEST', field))
  }
  assert.deepEqual(await s.states([]), {})
  assert.equal((await s.ws.timeline()).total, 0)
})

test('an unknown field is accepted, and named', async (t) => {
  const s = await scene(t, { a: '1', b: '1' }, { maxFile: 5 })
  const named = ({ warnings }) => warnings?.map(({ code, message }) => `${code} ${/"(.*)"/.exec(message)[1]}`)
  const change = await s.change({ a: '2', b: '2' })
  const preview = await s.preview({ ...change, befor: 'x' }, { path: ['a'], keepConflicts: true })
  assert.deepEqual(
    [preview.files.length, named(preview)],
    [2, ['UNKNOWN_FIELD path', 'UNKNOWN_FIELD undo.befor']],
  )
  assert.deepEqual(named(await s.ws.diff({ ...change, path: ['a'] })), ['UNKNOWN_FIELD path'])
  assert.deepEqual(named(await s.ws.maintain({ ful: true })), ['UNKNOWN_FIELD ful'])
  assert.deepEqual(named(await s.ws.status()), ['UNKNOWN_FIELD maxFile'])
  await s.ws.configure({ maxFiles: 5 })
  assert.deepEqual(named(await s.ws.status()), [])
  const undone = await s.ws.restore(preview.token, { session: 's', seq: 0, data: { any: 1 } })
  const replies = [undone, await s.ws.diff(undone), await s.preview(undone, { paths: ['a'] })]
  assert.deepEqual(replies.map(named), [undefined, undefined, []])
})

test('settings', async (t) => {
  const s = await scene(t)
  const NUMBERS = [
    'maxFileBytes',
    'maxFiles',
    'maxStoreBytes',
    'maxRecords',
    'keepTurns',
    'maxDiffChars',
    'previewTtlMs',
  ]
  const bad = [
    ...NUMBERS.flatMap((name) => [0, -1, 1.5, '10', Number.NaN].map((value) => [name, value])),
    ...['include', 'exclude'].flatMap((name) =>
      ['a', [1], ['a['], ['../x'], ['C:\\x']].map((value) => [name, value]),
    ),
    ['merge', 'no'],
  ]
  for (const [name, value] of bad) {
    for (const use of [checkSettings, s.ws.configure, (settings) => s.open(settings)]) {
      await assert.rejects(use({ [name]: value }), naming('BAD_REQUEST', name))
    }
  }
  for (const name of ['root', 'dataDir']) {
    for (const value of [undefined, '', 7, 'a\0'])
      await assert.rejects(s.open({ [name]: value }), naming('BAD_REQUEST', name))
  }
  for (const root of [s.path('a'), s.path('missing')])
    await assert.rejects(s.open({ root }), naming('BAD_REQUEST', 'root'))
  assert.equal(fs.existsSync(s.dataDir), false)
  await s.ws.configure(Object.fromEntries(NUMBERS.map((name) => [name, Number.MAX_SAFE_INTEGER])))
  await s.roundTrip({ a: '2' })
})

test('a dataDir that is a file', async (t) => {
  const s = await scene(t, { a: '1', '../data': 'a file' })
  await assert.rejects(s.snapshot(), naming('IO', s.dataDir))
})

test('a key that names no store of ours deletes nothing', async (t) => {
  const s = await scene(t, { a: '1', '../data/other/HEAD': "another plugin's" })
  for (const key of ['', '.', '..', '../work', 'other']) {
    await assert.rejects(deleteStore({ dataDir: s.dataDir, key }), { code: 'BAD_REQUEST' })
  }
  assert.deepEqual([s.read('a'), s.read('../data/other/HEAD')], ['1', "another plugin's"])
})

test('a vanished workspace is an error, and never an empty snapshot', async (t) => {
  const s = await scene(t)
  const change = await s.change({ a: '2' })
  const { token } = await s.preview(change)
  fs.renameSync(s.root, `${s.root}-moved`)
  await assert.rejects(s.snapshot({ quick: true }), { code: 'IO' })
  await assert.rejects(s.ws.restore(token), { code: 'IO' })
  fs.renameSync(`${s.root}-moved`, s.root)
  await s.undo(change)
  assert.equal(s.read('a'), '1')
})
