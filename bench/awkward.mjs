// Workspaces in which a careless engine's cost is out of all proportion to what changed.
import assert from 'node:assert/strict'
import { randomBytes, randomInt } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { setImmediate as nextTick } from 'node:timers/promises'
import { isolatedEngine } from './contenders/isolated.mjs'
import { MIB } from './disk.mjs'
import { median, timed } from './timing.mjs'

/** @import { Awkward, Stage } from './types.d.ts' */

const session = 'bench'

/** @type {(root: string, name: string, contents: string | Buffer) => void} */
function write(root, name, contents) {
  fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true })
  fs.writeFileSync(path.join(root, name), contents)
}

/** Begins a turn of one shell call, and does that call. @type {(stage: Stage, turn: number, work: () => void) => Promise<void>} */
async function playCall({ workspace }, turn, work) {
  await workspace.beginTurn({ session, turn, seq: turn })
  await workspace.beginCall({ session, turn, call: `${turn}`, tool: 'bash', kind: 'shell' })
  work()
  await workspace.endCall({ session, call: `${turn}` })
}

/** @type {(stage: Stage, turn: number, work: () => void) => Promise<unknown>} */
const playTurn = (stage, turn, work) =>
  playCall(stage, turn, work).then(() => stage.workspace.endTurn({ session, turn }))

/** What each turn adds to the store for good, in KiB. @type {(stage: Stage, work: (turn: number) => void) => Promise<number>} */
async function growthPerTurn(stage, work) {
  const TURNS = 10
  await stage.workspace.snapshot()
  const { bytesAfter: before } = await stage.workspace.maintain()
  for (let turn = 1; turn <= TURNS; turn++) await playTurn(stage, turn, () => work(turn))
  return ((await stage.workspace.maintain()).bytesAfter - before) / TURNS / 1024
}

/** Repeats a call in a process of its own. @type {(stage: Stage, method: string, request: unknown, times: number) => Promise<{ ms: number, peak: number }>} */
async function inIsolation({ workspace, root, store }, method, request, times) {
  await workspace.close()
  const engine = isolatedEngine(root, store)
  await engine.load()
  const costs = []
  for (let n = 0; n < times; n++) costs.push(await engine.measure(method, 'ask', { method, request }))
  await engine.close()
  return { ms: median(costs.map(({ ms }) => ms)), peak: Math.max(...costs.map(({ peak }) => peak)) }
}

/** @type {Awkward[]} */
export const AWKWARD = [
  {
    title: 'a file that changes by 100 bytes in each of 10 turns',
    size: 50 * 1024,
    counts: 'KiB',
    async run(stage, size) {
      const contents = randomBytes(size * 1024)
      write(stage.root, 'data', contents)
      const growth = await growthPerTurn(stage, () => {
        randomBytes(100).copy(contents, randomInt(contents.length - 100))
        write(stage.root, 'data', contents)
      })
      return { 'store growth a turn, KiB': growth }
    },
  },
  {
    title: 'a folder that gains one file in each call',
    size: 100_000,
    counts: 'files',
    async run(stage, size) {
      for (let n = 0; n < size; n++)
        write(stage.root, `uploads/${randomBytes(8).toString('hex')}.txt`, `${n}`)
      const growth = await growthPerTurn(stage, (turn) => write(stage.root, `uploads/${turn}`, 'new'))
      return { 'store growth a call, KiB': growth }
    },
  },
  {
    title: 'a 3 MB file that agent and person edit in turn',
    size: 100,
    counts: 'turns',
    async run(stage, size) {
      const lines = Array.from({ length: 50_000 }, () => `${randomBytes(30).toString('hex')}\n`)
      /** @param {number} line */
      const edit = (line) => {
        lines[line] = 'edited\n'
        write(stage.root, 'shared.txt', lines.join(''))
      }
      edit(0)
      for (let turn = 1; turn <= size; turn++) {
        await playTurn(stage, turn, () => edit(turn * 100))
        edit(turn * 100 + 50)
      }
      const { ms, peak } = await inIsolation(stage, 'previewCheckpoints', { session, fromTurn: 1 }, 3)
      return { 'preview of all turns, ms': ms, 'peak memory in three previews, MiB': peak }
    },
  },
  {
    title: 'folders within folders, deleted by a turn',
    size: 1990,
    counts: 'deep',
    async run(stage, size) {
      const { root, store, workspace } = stage
      // From the inside out, since no path may be that long.
      write(root, 'd/file', 'innermost')
      for (let depth = 1; depth < size; depth++) {
        fs.mkdirSync(path.join(root, 'outer'))
        fs.renameSync(path.join(root, 'd'), path.join(root, 'outer/d'))
        fs.renameSync(path.join(root, 'outer'), path.join(root, 'd'))
      }
      const before = (await workspace.snapshot()).id
      fs.renameSync(path.join(root, 'd'), path.join(store, 'deleted'))
      const after = (await workspace.snapshot()).id
      const undo = await timed(async () =>
        workspace.restore((await workspace.preview({ undo: [{ before, after }] })).token),
      )
      assert.equal(undo.value.after, before, 'The folders did not come back')
      const { peak } = await inIsolation(stage, 'preview', { undo: [undo.value] }, 1)
      return { 'undo, ms': undo.ms, "peak memory in the redo's preview, MiB": peak }
    },
  },
  {
    title: 'files that grow past maxFileBytes while a snapshot reads',
    size: 2040,
    counts: 'MiB',
    async run({ root, workspace }, size) {
      await workspace.configure({ maxFileBytes: MIB })
      const names = Array.from({ length: 64 }, (_, n) => `${n}.bin`)
      for (const name of names) write(root, name, randomBytes(MIB))
      let isDone = false
      const snapshot = timed(() => workspace.snapshot().finally(() => (isDone = true)))
      while (!isDone && workspace.progress()?.phase !== 'store') await nextTick()
      for (const name of names.filter((_, n) => n % 8 === 7))
        fs.truncateSync(path.join(root, name), size * MIB)
      const { value, ms } = await snapshot
      assert.notEqual(value.skipped.length, 0, 'No file was skipped for having grown')
      return { 'snapshot, ms': ms }
    },
  },
  {
    title: 'a search for the last file of a turn',
    size: 50_000,
    counts: 'files',
    async run(stage, size) {
      await playTurn(stage, 1, () => {
        for (let n = 0; n < size; n++) write(stage.root, `part${n % 100}/file${n}.txt`, `${n}\n`)
      })
      const searches = []
      for (let n = 0; n < 12; n++)
        searches.push(await timed(() => stage.workspace.timeline({ session, query: `file${size - 1}.txt` })))
      assert.equal(searches[0].value.total, 1, 'The turn was not found')
      return {
        'first search, ms': searches[0].ms,
        'each later one, ms': median(searches.slice(1).map(({ ms }) => ms)),
        'reply, KiB': JSON.stringify(searches[0].value).length / 1024,
      }
    },
  },
  {
    title: 'a regenerated file of numbers below 1,000',
    size: 1_000_000,
    counts: 'lines',
    async run(stage, size) {
      const generate = () =>
        write(stage.root, 'numbers.txt', Array.from({ length: size }, () => `${randomInt(1000)}\n`).join(''))
      generate()
      await playCall(stage, 1, generate)
      const [counted, next] = await Promise.all([
        timed(() => stage.workspace.endTurn({ session, turn: 1 })),
        timed(() => playCall(stage, 2, () => {})),
      ])
      return {
        "the next turn's first tool waits, ms": next.ms,
        'until its lines are counted, ms': counted.ms,
      }
    },
  },
]
