// The engine against its peers, row by row. Each has a copy of its own, and gets the same edits.
import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import { lstatFloor } from '../contenders/floor.mjs'
import { git, gitPeer } from '../contenders/git.mjs'
import { jujutsu } from '../contenders/jujutsu.mjs'
import { turnback } from '../contenders/turnback.mjs'
import { editFiles, pickFiles, readIntoCache, workingCopy } from '../copies.mjs'
import { scratch, sizeOf } from '../disk.mjs'
import { PEERS, ROWS, TITLES } from '../rows.mjs'
import { inTurn, quiet, timed } from '../timing.mjs'

/** @import { Contender, Figure, Lap, Plan, Tree } from '../types.d.ts' */

/** @type {(contender: Contender, id: string) => Promise<string>} */
const treeOf = async (contender, id) =>
  String(await git(await contender.gitDir(), ['rev-parse', `${id}^{tree}`])).trim()

/** @type {(contender: Contender, id: string) => Promise<string[]>} */
const filesOf = async (contender, id) =>
  String(await git(await contender.gitDir(), ['ls-tree', '-r', id])).split('\n')

/** Equal tree ids mean equal names, modes and bytes. @param {Map<Contender, string>} snapshots */
async function commonTree(snapshots) {
  /** @type {Record<string, string>} */
  const trees = {}
  for (const [contender, id] of snapshots) trees[contender.name] = await treeOf(contender, id)
  const { jj, ...exact } = trees
  assert.equal(new Set(Object.values(exact)).size, 1, `The snapshots differ: ${JSON.stringify(trees)}`)
  if (jj && jj !== trees.turnback) {
    // Jujutsu reads a few ignore rules otherwise than git, and so leaves out two files of Linux.
    const listed = [...snapshots].filter(([{ name }]) => name === 'turnback' || name === 'jj')
    const [fewer, all] = (await Promise.all(listed.map((each) => filesOf(...each)))).sort(
      (one, other) => one.length - other.length,
    )
    const isPart = new Set([...fewer, ...all]).size === all.length
    assert.ok(isPart && all.length - fewer.length <= 10, "Jujutsu's snapshot differs")
  }
  return trees.turnback
}

/** @param {Contender[]} contenders */
async function snapshotAll(contenders) {
  /** @type {Map<Contender, string>} */
  const ids = new Map()
  for (const contender of contenders) ids.set(contender, await contender.snapshot())
  return ids
}

/** Git distrusts the files that it wrote in the same second as its index, and would read them again. */
const nextSecond = () => sleep(1020 - (Date.now() % 1000))

/**
 * Times one action for each contender, on a quiet machine. `prepare` runs just before each, untimed.
 * @type {<T>(lap: Lap, order: Contender[], action: (contender: Contender) => Promise<T>,
 *   prepare?: (root: string) => void) => Promise<Map<Contender, T>>}
 */
async function timeEach(lap, order, action, prepare) {
  const values = new Map()
  for (const contender of order) {
    prepare?.(contender.root)
    await quiet()
    const { value, ms } = await timed(() => action(contender))
    addSample(lap, contender.name, ms)
    values.set(contender, value)
  }
  return values
}

/** @type {(lap: Lap, name: keyof Lap['samples'], ms: number) => void} */
function addSample(lap, name, ms) {
  lap.samples[name] = [...(lap.samples[name] ?? []), ms]
}

/** @type {(tree: Tree, contenders: Contender[]) => Promise<Figure[]>} */
async function storeSizes(tree, [ours, ...peers]) {
  await ours.close()
  const compare = (/** @type {Contender} */ peer, /** @type {boolean} */ apparent) => {
    const [size, theirs] = [ours, peer].map(({ store }) => sizeOf(store, { apparent }))
    return /** @type {Figure} */ ({
      tree: tree.name,
      title: `store against that of ${TITLES[peer.name]}, ${apparent ? 'file lengths' : 'on disk'}`,
      value: size / theirs,
      unit: '×',
      detail: `${size.toFixed(1)} MiB against ${theirs.toFixed(1)}, before git gc`,
    })
  }
  return peers.flatMap((peer) => [
    compare(peer, false),
    ...(peer.name === 'git' ? [compare(peer, true)] : []),
  ])
}

/** @type {(tree: Tree, plan: Plan) => Promise<{ laps: Lap[], figures: Figure[] }>} */
export async function race(tree, plan) {
  // Each peer always has the same copy, since Jujutsu leaves its store in it.
  const copies = [0, ...plan.peers.map((name) => 1 + PEERS.indexOf(name))]
  const roots = [...copies, ...(plan.baseline ? [1 + PEERS.length] : [])].map((at) => workingCopy(tree, at))
  /** @type {Contender[]} */
  let contenders = []
  /** @type {Lap[]} */
  const laps = []

  async function closeAll() {
    for (const contender of contenders.splice(0)) await contender.close()
  }

  async function startAfresh() {
    await closeAll()
    contenders = [turnback(roots[0], scratch('turnback'))]
    for (const [at, name] of plan.peers.entries())
      contenders.push(
        await (name === 'jj' ? jujutsu(roots[at + 1]) : gitPeer(name, roots[at + 1], scratch(name))),
      )
    if (plan.baseline) contenders.push(turnback(roots[copies.length], scratch('baseline'), {}, plan.baseline))
  }

  /** @type {(row: typeof ROWS[number], round: number) => void} */
  function editAll({ id, edits }, round) {
    for (const root of roots) editFiles(root, pickFiles(tree, edits, round), `${id} ${round}`)
  }

  /** @type {(lap: Lap, round: number) => Promise<void>} */
  async function firstRound(lap, round) {
    await startAfresh()
    await commonTree(await timeEach(lap, inTurn(contenders, round), (each) => each.snapshot(), readIntoCache))
  }

  /** @type {(lap: Lap, round: number, row: typeof ROWS[number], previous: string) => Promise<string>} */
  async function snapshotRound(lap, round, row, previous) {
    editAll(row, round)
    const quick = row.id.startsWith('quick')
    const now = await commonTree(
      await timeEach(lap, inTurn(contenders, round), (each) => each.snapshot({ quick })),
    )
    assert.equal(now !== previous, row.edits > 0, `"${row.title}" did not have the work that it names`)
    if (!quick) addSample(lap, 'floor', lstatFloor(roots[0], tree.listing))
    return now
  }

  /** @param {Map<Contender, string>} before */
  async function assertRestored(before) {
    assert.equal(
      await commonTree(await snapshotAll(contenders)),
      await commonTree(before),
      'A restore failed',
    )
  }

  /** @type {(lap: Lap, round: number, row: typeof ROWS[number], before: Map<Contender, string>) => Promise<void>} */
  async function restoreRound(lap, round, row, before) {
    editAll(row, round)
    await nextSecond()
    const after = await snapshotAll(contenders)
    assert.notEqual(await commonTree(after), await commonTree(before), 'There was nothing to restore')
    await timeEach(lap, inTurn(contenders, round), (each) =>
      each.restore({ before: String(before.get(each)), after: String(after.get(each)) }),
    )
    await assertRestored(before)
  }

  /**
   * As people undo: the edits are still on their way to the disk.
   * @type {typeof restoreRound}
   */
  async function freshRestoreRound(lap, round, { id, edits }, before) {
    for (const contender of inTurn(contenders, round)) {
      await quiet()
      editFiles(contender.root, pickFiles(tree, edits, round), `${id} ${round}`)
      await nextSecond()
      const change = { before: String(before.get(contender)), after: await contender.snapshot() }
      assert.notEqual(change.after, change.before, 'There was nothing to restore')
      addSample(lap, contender.name, (await timed(() => contender.restore(change))).ms)
    }
    await assertRestored(before)
  }

  /** @type {(row: typeof ROWS[number]) => Promise<void>} */
  async function runRow(row) {
    if (row.edits > tree.editable.size) return console.error(`${tree.name}: too few files for "${row.title}"`)
    console.error(`${tree.name}: ${row.title}`)
    /** @type {Lap} */
    const lap = { tree: tree.name, row: row.id, title: row.title, samples: {} }
    laps.push(lap)
    const rounds = Array(plan.rounds ?? row.rounds).keys()
    if (row.id === 'first') {
      for (const round of rounds) await firstRound(lap, round)
      return
    }
    await nextSecond()
    const start = await snapshotAll(contenders)
    let previous = await commonTree(start)
    for (const round of rounds) {
      if (row.id.endsWith('fresh')) await freshRestoreRound(lap, round, row, start)
      else if (row.id.startsWith('restore')) await restoreRound(lap, round, row, start)
      else previous = await snapshotRound(lap, round, row, previous)
    }
  }

  try {
    const [first, ...later] = ROWS
    if (plan.sections.includes(first.id)) await runRow(first)
    else await startAfresh().then(() => snapshotAll(contenders))
    const figures = await storeSizes(tree, contenders)
    for (const row of later) if (plan.sections.includes(row.id)) await runRow(row)

    if (plan.sections.includes('fsck')) {
      await git(await contenders[0].gitDir(), ['fsck', '--strict', '--full'])
      console.error(`${tree.name}: git fsck --strict passes`)
    }
    return { laps, figures }
  } finally {
    // Git's monitor would outlive us.
    await closeAll()
  }
}
