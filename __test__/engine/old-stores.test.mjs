// Stores that released versions wrote still open, and restore.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { blobId, file, folder, link, readTree, writeTree } from './support/disk.mjs'
import { assertSound, git } from './support/git.mjs'
import { needs } from './support/needs.mjs'
import { ALL, scene } from './support/scene.mjs'
import { session } from './support/turns.mjs'

const FIXTURES = new URL('fixtures/', import.meta.url)

const treeOf = (entries) =>
  entries.map(({ name, mode, base64, target }) => {
    if (target) return [name, link(target)]
    return [name, base64 === undefined ? folder(mode) : file(Buffer.from(base64, 'base64'), mode)]
  })

/** Later versions may add fields. */
const cutTo = (shape, value) => Object.fromEntries(Object.keys(shape ?? {}).map((key) => [key, value[key]]))
const without = (tree, pattern) =>
  Object.fromEntries(Object.entries(tree).filter(([name]) => !pattern.test(name)))

for (const name of fs.readdirSync(FIXTURES).filter((own) => own.endsWith('.json'))) {
  test(name, needs('linux'), async (t) => {
    const { store, workspace, recovered, trees, checkpoints, scoped } = JSON.parse(
      fs.readFileSync(new URL(name, FIXTURES)),
    )
    const s = await scene(t, treeOf(workspace))
    // A store is found by its folder's name, so that is part of the format.
    writeTree(path.join(s.dataDir, `ws-work-${blobId(s.root).slice(0, 16)}`), treeOf(store))
    await assertSound(s.ws)

    const main = session(s)
    assert.deepEqual(
      (await main.list()).map((point, n) => cutTo(checkpoints[n], point)),
      checkpoints,
    )
    assert.deepEqual(await session(s, 'fork').turns(), [1, 2])

    await s.refuses(() => main.restore({ fromTurn: 1 }), { code: 'RECOVERY_NEEDED' })
    assert.notDeepEqual((await s.ws.recover()).files, [])
    assert.deepEqual(s.tree(), recovered)

    await s.refuses(() => main.restore({ fromTurn: 3 }), { code: 'CONFLICT', path: 'debug.txt' })
    await main.restore({ undo: [checkpoints.find((point) => point.kind === 'restore').id] })
    assert.equal(s.exists('text.md'), false)
    for (const turn of [4, 2, 1]) {
      await main.restore({ fromTurn: turn, keepConflicts: true }, { seq: 50 })
      assert.deepEqual(without(s.tree(), /^(many|debug)/), without(trees[turn - 1], /^debug/), `turn ${turn}`)
      await s.ws.maintain({ full: true })
    }
    await s.roundTrip({ odd: null })
    const { warnings } = await s.ws.status()
    assert.equal(
      warnings.some(({ code }) => code === 'SCOPES_ADDED'),
      name === 'store-v1.json',
    )
    assert.equal(JSON.parse(fs.readFileSync(path.join(await s.storeDir(), 'turnback.json'))).format, 2)
    if (scoped) {
      await session(s, 'scopes').restore({ fromTurn: 1, ...ALL })
      assert.deepEqual(without(readTree(s.path('scoped')), /^\.git\//), without(scoped.tree, /^\.git\//))
      assert.equal(git(s.path('scoped'), 'rev-parse', 'HEAD'), scoped.head)
      git(s.path('scoped'), 'fsck', '--strict')
    }
    await assertSound(s.ws)
  })
}
