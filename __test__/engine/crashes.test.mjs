// Real processes, killed with no warning.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { isDeepStrictEqual } from 'node:util'
import { deleteStore, listStores } from '../../engine/index.mjs'
import { manyFiles } from './support/disk.mjs'
import { assertSound } from './support/git.mjs'
import { hasChanged, killDuring, killUndo } from './support/kill.mjs'
import { has } from './support/needs.mjs'
import { scene } from './support/scene.mjs'

/** A change of 600 files: edited, deleted and created, with a file and a folder that swap kinds. */
async function largeChange(t) {
  const s = await scene(t, {
    ...manyFiles(400, 'old'),
    ...manyFiles(100, 'gone', 'gone/'),
    x: 'file',
    'y/f': 'inner',
  })
  const undone = s.tree()
  const change = await s.change({
    ...manyFiles(400, 'new'),
    gone: null,
    ...manyFiles(100, 'made', 'made/'),
    x: null,
    'x/f': 'in',
    y: 'flat',
  })
  return { s, change, undone, done: s.tree(), store: await s.storeDir() }
}

/** Kills undos until one is caught with some files back and some not. */
async function interrupt(s, change) {
  for (let attempt = 0; attempt < 20; attempt++) {
    await killUndo(s, change, hasChanged(s.path('d0/f0')))
    if ((await s.ws.status()).interrupted) return
    await s.goTo(change.after)
  }
  assert.fail('no kill landed inside a restore')
}

test('after a kill at any moment of a restore, recovery leaves all old or all new', async (t) => {
  const { s, change, undone, done, store } = await largeChange(t)
  const moments = [
    () => () => true,
    () => hasChanged(path.join(store, 'journal')),
    () => () => fs.readdirSync(s.path('d15')).some((name) => name.startsWith('.')),
    ...['made/d0/f0', 'd0/f0', 'd9/f9'].map((name) => () => hasChanged(s.path(name))),
  ]
  let halfDone = 0
  for (const moment of moments) {
    await killUndo(s, change, moment())
    const { interrupted } = await s.ws.status()
    halfDone += Number(![done, undone].some((tree) => isDeepStrictEqual(s.tree(), tree)))
    await s.ws.recover()
    assert.equal((await s.ws.status()).interrupted, false)
    if (!interrupted && isDeepStrictEqual(s.tree(), undone)) await s.goTo(change.after)
    assert.deepEqual(s.tree(), done)
  }
  assert.notEqual(halfDone, 0, 'no kill landed inside a restore')
  await s.undo(change)
  assert.deepEqual(s.tree(), undone)
  if (has('git')) await assertSound(s.ws)
})

test('until a recovery, restores are refused, and it spares files edited since', async (t) => {
  const { s, change, done } = await largeChange(t)
  const { token } = await s.preview(change)
  await interrupt(s, change)
  await s.refuses(() => s.ws.restore(token), { code: 'RECOVERY_NEEDED' })
  const [{ key }] = await listStores({ dataDir: s.dataDir })
  await assert.rejects(deleteStore({ dataDir: s.dataDir, key }), { code: 'RECOVERY_NEEDED' })

  const edits = { 'd0/f0': 'mine', 'd9/f9': 'mine', 'gone/mine': 'mine' }
  s.write(edits)
  const { gone, ...edited } = s.tree()
  await s.snapshot()
  await s.ws.maintain({ full: true })
  await killDuring(s, (doomed) => doomed.recover, hasChanged(s.path('made')))
  await s.restart()
  await s.ws.recover()
  const kept = Object.fromEntries(Object.keys(edits).map((name) => [name, edited[name]]))
  assert.deepEqual(s.tree(), { ...done, ...kept, gone })
  assert.deepEqual(await s.ws.recover(), { files: [], spared: [] })
  await s.roundTrip({ x: null })
})

test('a kill during a snapshot or maintenance costs no history', async (t) => {
  const { s, change, undone, store } = await largeChange(t)
  const packs = path.join(store, 'git/objects/pack')
  const packsChange = () => {
    const first = fs.readdirSync(packs).join()
    return () => fs.readdirSync(packs).join() !== first
  }
  const temporaryFile = () => () => fs.readdirSync(store).some((name) => /^(incoming|repack)/.test(name))
  for (const [round, moment] of [temporaryFile, packsChange].entries()) {
    s.write(manyFiles(100, `round ${round}`))
    await killDuring(s, (doomed) => doomed.snapshot, moment())
    await s.snapshot()
    await killDuring(s, (doomed) => () => doomed.maintain({ full: true }), moment())
  }
  await s.ws.maintain()
  assert.deepEqual(
    fs.readdirSync(store).filter((name) => name.endsWith('.tmp')),
    [],
  )
  await s.goTo(change.before)
  assert.deepEqual(s.tree(), undone)
  if (has('git')) await assertSound(s.ws)
})
