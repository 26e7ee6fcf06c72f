// What the scopes cost on a clone with history and dependencies, and that huge things are not copied.
import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { capture } from '../../scripts/lib/run.mjs'
import { git } from '../contenders/git.mjs'
import { turnback } from '../contenders/turnback.mjs'
import { editFiles, pickFiles, readIntoCache } from '../copies.mjs'
import { cachedFolder, MIB, remove, scratch, sizeOf } from '../disk.mjs'
import { inTurn, median, quiet, timed } from '../timing.mjs'

/** @import { Figure, Plan, Tree } from '../types.d.ts' */

const OFF = { protect: { ignored: false, large: false, repository: false, outside: false } }
/** @type {import('../../engine/index.d.ts').Scope[]} */
const ALL = ['ignored', 'large', 'repository', 'outside']
const AS_SOMEONE = ['-c', 'user.name=bench', '-c', 'user.email=bench@localhost', '-c', 'gc.auto=0']

/** @type {(root: string, ...args: string[]) => Promise<unknown>} */
const gitIn = (root, ...args) => git(path.join(root, '.git'), [...AS_SOMEONE, ...args], root)

/** The tree with 50 commits, packed as after a clone, and what a person at work has ignored. @param {Tree} tree */
async function project(tree) {
  const root = cachedFolder(`${tree.source}-project`, (folder) => {
    capture('cp', ['-a', `${tree.source}/.`, folder])
    fs.appendFileSync(path.join(folder, '.gitignore'), '\nnode_modules/\n.env\n/notes/\n')
    fs.writeFileSync(path.join(folder, '.env'), 'KEY=value\n')
    for (const [name, count] of /** @type {const} */ ([
      ['node_modules', 50_000],
      ['notes', 100],
    ])) {
      for (let n = 0; n < count; n++) {
        fs.mkdirSync(path.join(folder, name, `p${Math.floor(n / 20)}`), { recursive: true })
        fs.writeFileSync(path.join(folder, name, `p${Math.floor(n / 20)}/f${n}`), `${n}\n`.repeat(200))
      }
    }
  })
  if (!fs.existsSync(path.join(root, '.git/packed-refs'))) {
    await gitIn(root, 'init', '--quiet')
    for (let round = 0; round < 50; round++) {
      editFiles(root, pickFiles(tree, 10, round), `commit ${round}`)
      await gitIn(root, 'add', '--all')
      await gitIn(root, 'commit', '--quiet', '--message', `Commit ${round}`)
    }
    await gitIn(root, 'gc', '--quiet')
  }
  return root
}

/** @type {(tree: Tree, rounds?: number) => Promise<Figure[]>} */
async function onAndOff(tree, rounds) {
  const root = await project(tree)
  const open = () => [turnback(root, scratch('scopes-on')), turnback(root, scratch('scopes-off'), OFF)]
  /** @type {Figure[]} */
  const figures = []
  let engines = open()
  /** @type {(title: string, count: number, prepare: (round: number) => unknown, quick?: boolean) => Promise<void>} */
  async function compare(title, count, prepare, quick) {
    /** @type {number[][]} */
    const samples = [[], []]
    for (let round = 0; round < (rounds ?? count); round++) {
      await prepare(round)
      for (const at of inTurn([0, 1], round)) {
        await quiet()
        samples[at].push((await timed(() => engines[at].snapshot({ quick }))).ms)
      }
    }
    const [on, off] = samples.map(median)
    const detail = `${on.toFixed(2)} ms against ${off.toFixed(2)}`
    figures.push({
      tree: tree.name,
      title: `${title}, with all scopes against none`,
      value: on / off,
      unit: '×',
      detail,
    })
  }
  const edit = (/** @type {number} */ round) => editFiles(root, pickFiles(tree, 10, round), `${Date.now()}`)
  const closeAll = () => Promise.all(engines.map((engine) => engine.close()))
  await compare('first snapshot', 5, async () => {
    await closeAll()
    engines = open()
    readIntoCache(root)
  })
  await compare('ten files changed, full scan', 21, edit)
  await compare('ten files changed, quick', 21, edit, true)

  const [on] = engines
  const [workspace, packs] = [await on.workspace(), path.join(await on.gitDir(), 'objects')]
  await gitIn(root, 'status')
  await workspace.maintain()
  await on.snapshot()
  const [before, call] = [sizeOf(packs, { apparent: true }), { session: 'bench', turn: 1, call: 'read' }]
  await workspace.beginTurn({ session: 'bench', turn: 1, seq: 1 })
  await workspace.beginCall({ ...call, tool: 'bash', kind: 'shell' })
  for (const command of ['status', 'log', 'diff']) await gitIn(root, command)
  await workspace.endCall({ session: 'bench', call: 'read' })
  await workspace.endTurn({ session: 'bench', turn: 1 })
  const value = sizeOf(packs, { apparent: true }) - before
  await closeAll()
  return [...figures, { tree: tree.name, title: 'stored by a turn that only reads', value, unit: 'MiB' }]
}

/** @type {(tree: Tree, what: string, name: string, make: (root: string) => Promise<() => unknown>) => Promise<Figure[]>} */
async function removed(tree, what, name, make) {
  const both = scratch('huge')
  const root = path.join(both, 'work')
  fs.mkdirSync(root)
  const check = await make(root)
  const [engine, alone] = [turnback(root, path.join(both, 'store')), sizeOf(both)]
  await quiet()
  const first = await timed(() => engine.snapshot())
  const workspace = await engine.workspace()
  await workspace.maintain()
  const added = sizeOf(both) - alone
  remove(path.join(root, name))
  const undo = [{ before: first.value, after: await engine.snapshot() }]
  const back = await timed(async () =>
    workspace.restore((await workspace.preview({ undo, scopes: ALL })).token),
  )
  await check()
  await engine.close()
  remove(both)
  return [
    { tree: tree.name, title: `${what}: disk taken by the store`, value: added, unit: 'MiB' },
    { tree: tree.name, title: `${what}: first snapshot`, value: first.ms, unit: 'ms' },
    { tree: tree.name, title: `${what}: back after rm, checked`, value: back.ms, unit: 'ms' },
  ]
}

/** @type {(tree: Tree, plan: Plan) => Promise<Figure[]>} */
export async function scopes(tree, { rounds, shrink = 1 }) {
  const [fileMib, gitMib] = [10 * 1024, 2 * 1024].map((size) => Math.ceil(size / shrink))
  const ofFile = await removed(tree, `a file of ${fileMib} MiB`, 'data.bin', async (root) => {
    const file = path.join(root, 'data.bin')
    fs.writeFileSync(file, 'start')
    capture('fallocate', ['--length', `${fileMib}MiB`, file])
    return () => assert.equal(fs.statSync(file).size, fileMib * MIB)
  })
  const ofGit = await removed(tree, `a .git of ${gitMib} MiB`, '.git', async (root) => {
    const file = path.join(root, 'data.bin')
    for (let done = 0; done < gitMib; done += 16) fs.appendFileSync(file, randomBytes(16 * MIB))
    await gitIn(root, 'init', '--quiet')
    await gitIn(root, '-c', 'core.compression=0', '-c', 'core.bigFileThreshold=1', 'add', 'data.bin')
    await gitIn(root, 'commit', '--quiet', '--message', 'Add data')
    await gitIn(root, 'rm', '--quiet', 'data.bin')
    await gitIn(root, 'commit', '--quiet', '--message', 'Remove data')
    return () => gitIn(root, 'fsck', '--connectivity-only')
  })
  return [...(await onAndOff(tree, rounds)), ...ofFile, ...ofGit]
}
