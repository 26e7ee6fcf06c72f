// Many real processes on one store.
import assert from 'node:assert/strict'
import test from 'node:test'
import { assertSound } from './support/git.mjs'
import { has } from './support/needs.mjs'
import { remote } from './support/remote.mjs'
import { scene } from './support/scene.mjs'
import { session } from './support/turns.mjs'

const ROUNDS = 10

/** Runs `work` in eight processes at once, while this one maintains the store without pause. */
async function inEightProcesses(s, work) {
  const workspaces = await Promise.all(Array.from({ length: 8 }, () => remote(s)))
  let busy = true
  const working = Promise.all(workspaces.map((workspace, n) => work(workspace, `writer${n}`))).finally(() => {
    busy = false
  })
  const maintain = async () => {
    for (let round = 0; busy; round++) await s.ws.maintain({ full: round % 2 === 0 })
  }
  const [results] = await Promise.all([working, maintain()])
  await Promise.all(workspaces.map((workspace) => workspace.kill()))
  if (has('git')) await assertSound(s.ws)
  return results.flat()
}

test("every id holds its writer's bytes, and no lock is left", async (t) => {
  const s = await scene(t, {})
  const taken = await inEightProcesses(s, async (workspace, name) => {
    const own = []
    for (let round = 0; round < ROUNDS; round++) {
      const text = `${name} round ${round}`
      s.write({ [name]: text })
      own.push({ name, text, id: (await workspace.snapshot({ quick: round % 2 === 1 })).id })
      if (round === 5) await workspace.maintain()
    }
    return own
  })
  for (const { name } of taken) s.write({ [name]: null })
  const before = await s.snapshot()
  for (const { name, text, id } of taken) {
    const [{ patch }] = (await s.ws.diff({ before, after: id, paths: [name] })).files
    assert.ok(patch.includes(`\n+${text}\n`), patch)
  }
})

test('sessions record, expire and rewind their own turns side by side', async (t) => {
  const s = await scene(t, {}, { keepTurns: 2 })
  await inEightProcesses(s, async (workspace, name) => {
    const own = session(s, name, workspace)
    // The texts recur, so snapshots come to rely on objects that a sweep is about to drop.
    for (const text of ['1', '2', '3', '1', '2']) {
      await own.begin()
      await own.writeTool({ [name]: `${name} ${text}` })
      await own.end()
    }
    assert.deepEqual(await own.turns(), [4, 5])
    assert.deepEqual((await own.restore({ fromTurn: 5 })).written, [name])
    assert.equal(s.read(name), `${name} 1`)
  })
})

test('of two processes that restore the same change, one finds its preview stale', async (t) => {
  const s = await scene(t)
  const change = await s.change({ a: '2' })
  const workspaces = [s.ws, await remote(s)]
  const previews = await Promise.all(workspaces.map((workspace) => workspace.preview({ undo: [change] })))
  const results = await Promise.allSettled(
    workspaces.map((workspace, n) => workspace.restore(previews[n].token)),
  )
  assert.deepEqual(
    [results.map((result) => result.reason?.code).sort(), s.read('a')],
    [['PREVIEW_STALE', undefined], '1'],
  )
})
