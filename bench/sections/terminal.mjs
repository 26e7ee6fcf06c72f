// The `turnback` command from start to exit, on a store with a long history, against bare Node and Jujutsu.
import assert from 'node:assert/strict'
import path from 'node:path'
import { openWorkspace } from '../../engine/index.mjs'
import { checkout } from '../../scripts/lib/paths.mjs'
import { capture } from '../../scripts/lib/run.mjs'
import { program } from '../contenders/programs.mjs'
import { workingCopy } from '../copies.mjs'
import { remove, scratch } from '../disk.mjs'
import { inTurn, median, quiet, timed } from '../timing.mjs'
import { recordedSession } from '../turns.mjs'

/** @import { Figure, Plan, Tree } from '../types.d.ts' */

/** As DSH leaves it: with its settings, and maintained. @type {(tree: Tree, root: string, turns: number) => Promise<string>} */
async function storeWithHistory(tree, root, turns) {
  const dataDir = scratch('terminal')
  const { engine, takeTurn } = recordedSession(tree, root, dataDir)
  for (let turn = 0; turn < turns; turn++) await takeTurn()
  await engine.close()
  const workspace = await openWorkspace({ root, dataDir, storeSettings: 'write', keepTurns: 20_000 })
  await workspace.maintain().finally(workspace.close)
  return dataDir
}

/** @type {(tree: Tree, plan: Plan) => Promise<Figure[]>} */
export async function terminal(tree, { turns = 2000, rounds = 20 }) {
  const [ours, theirs, jj] = [workingCopy(tree, 0), workingCopy(tree, 1), program('jj')]
  const dataDir = await storeWithHistory(tree, ours, turns)
  const env = {
    PATH: process.env.PATH,
    HOME: scratch('terminal-home'),
    JJ_USER: 'Bench',
    JJ_EMAIL: 'bench@example.com',
  }
  /** @type {(cwd: string, executable: string, ...args: string[]) => () => string} */
  const command =
    (cwd, executable, ...args) =>
    () =>
      capture(executable, args, { cwd, env })
  /** @param {string[]} args */
  const turnback = (...args) =>
    command(ours, process.execPath, path.join(checkout, 'dist/turnback.cjs'), '--data-dir', dataDir, ...args)
  const commands = {
    node: command(ours, process.execPath, '-e', '0'),
    log: turnback('log'),
    recent: turnback('log', '-n', '20'),
    run: turnback('run', '--', 'true'),
    jj: command(theirs, jj, 'status'),
  }
  /** @type {Record<string, number[]>} */
  const samples = Object.fromEntries(Object.keys(commands).map((name) => [name, []]))

  remove(path.join(theirs, '.jj'))
  try {
    command(theirs, jj, 'git', 'init', '--no-colocate')()
    command(theirs, jj, 'new', '--config=snapshot.max-new-file-size=64MiB')()
    assert.match(commands.jj(), /no changes/, 'Jujutsu has not taken the tree in')
    for (let round = 0; round < rounds; round++) {
      for (const [name, start] of inTurn(Object.entries(commands), round)) {
        await quiet()
        samples[name].push((await timed(async () => start())).ms)
      }
    }
  } finally {
    remove(path.join(theirs, '.jj'))
  }
  assert.equal(commands.log().split('\n').length - 1, turns + rounds, 'Checkpoints are missing')

  const ms = (/** @type {keyof typeof commands} */ name) => median(samples[name])
  const [node, all] = [ms('node'), turns.toLocaleString('en')]
  /** @type {(title: string, name: 'log' | 'recent') => Figure} */
  const aboveNode = (title, name) => ({
    tree: tree.name,
    title: `${title}, above a bare node -e 0`,
    value: ms(name) - node,
    unit: 'ms',
    detail: `${ms(name).toFixed(0)} ms against ${node.toFixed(0)}`,
  })
  const slowest = Math.max(...samples.run).toFixed(0)
  return [
    aboveNode(`turnback log of all ${all} checkpoints`, 'log'),
    aboveNode('turnback log -n 20', 'recent'),
    {
      tree: tree.name,
      title: 'turnback run -- true against jj status',
      value: ms('run') / ms('jj'),
      unit: '×',
      detail: `${ms('run').toFixed(0)} ms against ${ms('jj').toFixed(0)}; every fifth run maintains the store, in up to ${slowest} ms`,
    },
  ]
}
