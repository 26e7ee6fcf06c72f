// The same scripted turn on real DSHs: without the plugin, with it, and with a baseline's.
import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import { dshPlugin } from '../../scripts/dsh/cli.mjs'
import { pickFiles, workingCopy } from '../copies.mjs'
import { loadRig } from '../rig.mjs'
import { inTurn, median, medianInterval, quiet } from '../timing.mjs'

/** @import { Figure, Plan, Tree } from '../types.d.ts' */

const CALLS = 10
/** For the first snapshot, and for V8 to compile DSH. */
const WARM_UP_TURNS = 2
/** Asking a host whether its turn has ended would delay that end. */
const ENDING_MS = 100

/**
 * From the last turn's start to its first event of a type. The times are the log's, which polling cannot blur.
 * @type {(events: { type: string, time: number }[], type: string) => number}
 */
function msUntil(events, type) {
  const turn = events.slice(events.findLastIndex((event) => event.type === 'turn/start'))
  return Number(turn.find((event) => event.type === type)?.time) - turn[0].time
}

/** @type {(tree: Tree, plan: Plan) => Promise<Figure[]>} */
export async function dsh(tree, { rounds = 61, baseline }) {
  const { bash, pause, startDsh, tempDir, until } = await loadRig()

  /** @type {(session: any, turns: number) => Promise<any>} */
  const closedCheckpoint = (session, turns) =>
    until(async () => {
      const { checkpoints } = (await session.post('timeline')).body
      return checkpoints.length === turns && checkpoints[0].state !== 'open' && checkpoints[0]
    })

  /**
   * The hosts take the turn call by call, one after the other, since a machine's speed drifts by more from one
   * second to the next than the plugin adds. The time for which the model keeps a host waiting is taken off.
   * @type {(order: any[], turn: number) => Promise<void>}
   */
  async function takeTurn(order, turn) {
    const [first, ...later] = pickFiles(tree, CALLS, turn).map((file) =>
      bash(`echo '/* turn ${turn} */' >> ./${file}`),
    )
    const replies = [...later, 'Done.']
    const runs = order.map((side) => ({ ...side, pauses: replies.map(() => pause()), pausedMs: 0, since: 0 }))
    await quiet()
    for (const run of runs) {
      await run.session.send(`Turn ${turn}`, [first, ...run.pauses])
      await run.pauses[0].reached
      run.since = performance.now()
    }
    for (const [at, reply] of replies.entries()) {
      for (const run of runs) {
        run.pausedMs += performance.now() - run.since
        run.pauses[at].release(reply)
        await (run.pauses[at + 1]?.reached ?? finished(run, turn))
        run.since = performance.now()
      }
    }
    if (turn > WARM_UP_TURNS)
      for (const { session, samples, pausedMs } of runs) {
        const events = await session.events()
        samples.push({ whole: msUntil(events, 'turn/end') - pausedMs, first: msUntil(events, 'tool/result') })
      }
  }

  /** @type {(side: any, turn: number) => Promise<void>} */
  async function finished({ host, session, hasPlugin }, turn) {
    await sleep(ENDING_MS)
    await session.idle()
    const { results } = host.model.last(session.id)
    const failed = results.find((/** @type {{ isError: boolean }} */ result) => result.isError)
    assert.ok(!failed && results.length === turn * CALLS, `A shell call failed: ${failed?.text}`)
    if (hasPlugin)
      assert.equal((await closedCheckpoint(session, turn)).files.length, CALLS, 'Edits were missed')
  }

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
        samples: /** @type {{ whole: number, first: number }[]} */ ([]),
      })
    }
    for (const side of sides) side.session = await side.host.createSession({ cwd: side.cwd })
    for (let turn = 1; turn <= WARM_UP_TURNS + rounds; turn++) await takeTurn(inTurn(sides, turn), turn)
  } finally {
    for (const { host } of sides) await host.close()
  }

  const [without, ...withPlugin] = sides.map(({ samples }) => samples)
  return withPlugin.map((samples, at) => {
    const [added, addedFirst] = /** @type {const} */ (['whole', 'first']).map((part) =>
      samples.map((sample, round) => sample[part] - without[round][part]),
    )
    const [low, high] = medianInterval(added).map(Math.round)
    return {
      tree: tree.name,
      title: `added to a turn of ten shell calls on DSH${at > 0 ? ' by the baseline' : ''}`,
      value: median(added),
      unit: 'ms',
      detail:
        `${low} to ${high} with 95% confidence; ${median(addedFirst)} ms by the first call's result; ` +
        `${Math.round(median(without.map(({ whole }) => whole)))} ms without the plugin`,
    }
  })
}
