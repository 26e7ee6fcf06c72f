// What a review waits for: a session's changes, and a file's history and blame.
import assert from 'node:assert/strict'
import { editFiles, pickFiles, workingCopy } from '../copies.mjs'
import { scratch } from '../disk.mjs'
import { median, quiet, timed } from '../timing.mjs'
import { recordedSession } from '../turns.mjs'

/** @import { Figure, Plan, Tree } from '../types.d.ts' */

const FILES_IN_A_TURN = 10
/** A person edits between two turns this often. */
const HAND_EDIT_EVERY = 10

/** @type {(tree: Tree, plan: Plan) => Promise<Figure[]>} */
export async function review(tree, { turns = 2000, rounds = 5 }) {
  /** @type {Figure[]} */
  const figures = []
  /**
   * Each call is timed before and after a full maintenance, which stores old versions as deltas.
   * @type {(engine: ReturnType<typeof recordedSession>['engine'], calls: Record<string, () => Promise<unknown>>) => Promise<void>}
   */
  async function measure(engine, calls) {
    const medians = async () => {
      const found = []
      for (const call of Object.values(calls)) {
        const samples = []
        await quiet()
        while (samples.length < rounds) samples.push((await timed(call)).ms)
        found.push(median(samples))
      }
      return found
    }
    const before = await medians()
    await (await engine.workspace()).maintain({ full: true })
    const after = await medians()
    for (const [at, title] of Object.keys(calls).entries()) {
      const detail = `${after[at].toFixed(1)} ms after a full maintenance`
      figures.push({ tree: tree.name, title, value: before[at], unit: 'ms', detail })
    }
    await engine.close()
  }
  const counted = (/** @type {number} */ count) => count.toLocaleString('en')

  const wideTurns = Math.ceil(turns / FILES_IN_A_TURN)
  const files = pickFiles(tree, wideTurns * FILES_IN_A_TURN, 0)
  const wide = recordedSession(tree, workingCopy(tree, 0), scratch('review-wide'))
  for (let turn = 0; turn < wideTurns; turn++)
    await wide.takeTurn(files.filter((_, at) => at % wideTurns === turn))
  const { changes } = await wide.engine.workspace()
  await measure(wide.engine, {
    [`changes of ${counted(wideTurns)} turns and ${counted(files.length)} files`]: async () => {
      const reply = await changes({
        session: wide.session,
        scopes: ['ignored', 'large', 'repository', 'outside'],
      })
      assert.deepEqual(
        [reply.files.length, reply.additions],
        [files.length, files.length],
        'Changes are missing',
      )
    },
  })

  // Both files are of the tree's median size.
  const bySize = [...tree.editable].sort(([, one], [, other]) => one - other).map(([file]) => file)
  const [sometimes, always] = bySize.slice(bySize.length >> 1)
  const root = workingCopy(tree, 0)
  const long = recordedSession(tree, root, scratch('review-long'))
  const other = (/** @type {number} */ turn) =>
    pickFiles(tree, 3, turn)
      .filter((file) => file !== sometimes && file !== always)
      .slice(0, 1)
  for (let turn = 1; turn <= turns; turn++) {
    await long.takeTurn([always, ...other(turn), ...(turn % 20 === 1 ? [sometimes] : [])])
    if (turn % HAND_EDIT_EVERY === 0) editFiles(root, other(turn + 1), 'by hand')
  }
  const { fileHistory, blame } = await long.engine.workspace()
  /** @type {Record<string, () => Promise<unknown>>} */
  const calls = {}
  for (const [path, count] of /** @type {const} */ ([
    [sometimes, Math.ceil(turns / 20)],
    [always, turns],
  ])) {
    const subject = `a file that ${counted(count)} of ${counted(turns)} checkpoints changed`
    calls[`history of ${subject}`] = async () =>
      assert.equal((await fileHistory({ path })).versions.length, count + 1, 'Versions are missing')
    calls[`blame of ${subject}`] = async () =>
      assert.equal((await blame({ path })).checkpoints.length, count, 'Authors are missing')
  }
  await measure(long.engine, calls)
  return figures
}
