// Random turns among ignored files, large files and build output. With every scope, a turn that is called protected
// goes back exactly. Without scopes, a store that keeps them plans the same writes as one that does not.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { churn } from './support/churn.mjs'
import { walk } from './support/disk.mjs'
import { assertSound } from './support/git.mjs'
import { has } from './support/needs.mjs'
import { seeded, seeds } from './support/random.mjs'
import { ALL, scene, UNKEPT } from './support/scene.mjs'
import { session } from './support/turns.mjs'

const MAX_FILE_BYTES = 100
const START = {
  'root/.gitignore': '/b\nc\n',
  'root/a/c': 'ignored',
  'root/b/a/f': 'ignored',
  'root/a/a': 'a',
}

function stir(s, random) {
  fs.mkdirSync(s.path('root'), { recursive: true })
  churn(s.path('root'), random, 1 + random.below(5))
  const files = [...walk(s.root)].filter(([name, , stat]) => stat.isFile() && /\/[abcf]$/.test(name))
  if (files.length > 0 && random.oneIn(2))
    fs.writeFileSync(random.pick(files)[1], random.bytes(random.pick([8, 2 * MAX_FILE_BYTES])))
}

/** The files but for those that are made again by themselves, or may be taken for such. */
function precious(tree) {
  const marked = Object.keys(tree).flatMap((name) => name.match(/^(.*\/)pyvenv\.cfg$/)?.[1] ?? [])
  const isRemade = (name) => /x\.log|build/.test(name) || marked.some((folder) => name.startsWith(folder))
  return (other) =>
    Object.entries(other).filter(([name, entry]) => !isRemade(name) && !entry.startsWith('folder'))
}

const writesOf = ({ files }) =>
  files.filter((row) => !row.leftAlone).map((row) => [row.path, row.oldPath, row.state, row.reason])

for (const seed of seeds(3)) {
  test(`random turns with every scope, seed ${seed}`, async (t) => {
    const random = seeded(`scopes ${seed}`)
    const s = await scene(t, START, { maxFileBytes: MAX_FILE_BYTES })
    const [main, unkept] = [session(s), await s.open({ dataDir: `${s.base}/unkept`, ...UNKEPT })]
    let exact = 0
    for (let step = 0; step < 25; step++) {
      await s.snapshot()
      await s.ws.maintain()
      const [before, { id: unkeptBefore }] = [s.tree(), await unkept.snapshot()]
      const turn = await main.turn(() => stir(s, random))
      const [after, { id: unkeptAfter }] = [s.tree(), await unkept.snapshot()]
      await s.ws.maintain()
      const plain = await unkept.preview({
        undo: [{ before: unkeptBefore, after: unkeptAfter }],
        keepConflicts: true,
      })
      if (!/build/.test(Object.keys(before)))
        assert.deepEqual(
          writesOf(await s.preview(turn, { keepConflicts: true })),
          writesOf(plain),
          `step ${step}`,
        )

      const { files } = await main.preview({ undo: [turn.id], ...ALL })
      const resolve = Object.fromEntries(
        files.filter((row) => row.state === 'conflict').map((row) => [row.path, 'overwrite']),
      )
      const request = {
        undo: [turn.id],
        ...ALL,
        also: files.map((row) => row.path),
        resolve,
        keepConflicts: true,
      }
      const preview = await main.preview(request)
      const undone = await s.ws.restore(preview.token, { session: 'main', seq: 0 })
      if (turn.protection === 'protected' && preview.files.every((row) => row.resolution !== 'keep')) {
        const among = precious({ ...before, ...after })
        assert.deepEqual(among(s.tree()), among(before), `step ${step}`)
        exact++
      }
      if (undone.checkpoint) await main.restore({ undo: [undone.checkpoint], ...ALL })
      assert.deepEqual(s.tree(), after, `the redo of step ${step}`)
    }
    assert.ok(exact > 10, `only ${exact} turns were protected`)
    await s.restart()
    if (has('git')) await assertSound(s.ws)
  })
}
