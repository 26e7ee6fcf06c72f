// The same scripted turn on real DSHs: without the plugin, with it, and with a baseline's.
import assert from 'node:assert/strict'
import { dshPlugin } from '../../scripts/dsh/cli.mjs'
import { pickFiles, workingCopy } from '../copies.mjs'
import { loadRig } from '../rig.mjs'
import { inTurn, median, quiet } from '../timing.mjs'

/** @import { Figure, Plan, Tree } from '../types.d.ts' */

const CALLS = 10
/** For the first snapshot, and for V8 to compile DSH. */
const WARM_UP_TURNS = 2

/** From the session's log, which polling cannot blur. @param {{ type: string, time: number }[]} events */
function lastTurnMs(events) {
  const timeOf = (/** @type {string} */ type) => Number(events.findLast((event) => event.type === type)?.time)
  return timeOf('turn/end') - timeOf('turn/start')
}

/** @type {(tree: Tree, plan: Plan) => Promise<Figure[]>} */
export async function dsh(tree, { rounds = 11, baseline }) {
  const { bash, startDsh, tempDir, until } = await loadRig()

  /** @type {(session: any, turns: number) => Promise<any>} */
  const closedCheckpoint = (session, turns) =>
    until(async () => {
      const { checkpoints } = (await session.post('timeline')).body
      return checkpoints.length === turns && checkpoints[0].state !== 'open' && checkpoints[0]
    })

  const config = { timeoutMs: 600_000 }
  const hosts = [{ home: tempDir() }, { config }, ...(baseline ? [{ config, home: tempDir() }] : [])]
  if (baseline) dshPlugin({ home: hosts[2].home, profile: 'web' }, ['add', '--offline', baseline])

  const sides = []
  try {
    for (const [at, options] of hosts.entries()) {
      const cwd = workingCopy(tree, at)
      const host = await startDsh(null, options)
      sides.push({
        host,
        cwd,
        hasPlugin: at > 0,
        session: undefined,
        samples: /** @type {number[]} */ ([]),
      })
    }
    for (const side of sides) side.session = await side.host.createSession({ cwd: side.cwd })
    for (let turn = 1; turn <= WARM_UP_TURNS + rounds; turn++) {
      const steps = pickFiles(tree, CALLS, turn).map((file) => bash(`echo '/* turn ${turn} */' >> ./${file}`))
      for (const { session, hasPlugin, samples } of /** @type {any[]} */ (inTurn(sides, turn))) {
        await quiet()
        const { results } = await session.prompt(`Turn ${turn}`, steps)
        const failed = results.find((/** @type {{ isError: boolean }} */ result) => result.isError)
        assert.ok(!failed && results.length === turn * CALLS, `A shell call failed: ${failed?.text}`)
        if (hasPlugin)
          assert.equal((await closedCheckpoint(session, turn)).files.length, CALLS, 'Edits were missed')
        if (turn > WARM_UP_TURNS) samples.push(lastTurnMs(await session.events()))
      }
    }
  } finally {
    for (const { host } of sides) await host.close()
  }

  const [without, ...withPlugin] = sides.map(({ samples }) => median(samples))
  return withPlugin.map((ms, at) => ({
    tree: tree.name,
    title: `added to a turn of ten shell calls on DSH${at > 0 ? ' by the baseline' : ''}`,
    value: ms - without,
    unit: 'ms',
    detail: `${ms} ms with the plugin, ${without} without`,
  }))
}
