// Real commands beside the engine, as a host runs them. The test itself plays the person.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { afterSamples, isAsleep } from '../../rig/processes.mjs'
import { until } from '../../rig/until.mjs'

/** In a command: tells the test that it has come this far, and sleeps until the test lets it go on. */
export const WAIT = 'echo waiting; read _'

export const sampled = (scene, count) =>
  afterSamples(async () => (await scene.ws.status()).evidence.samples, count)

/** Opens a call of `agent`, a session, and starts `line` as its command. */
export async function command(scene, agent, line, { kind = 'shell', mark = 'main', isBusy } = {}) {
  const end = await agent.open(kind, { summary: line, processes: { mark: `TEST_SESSION=${mark}` } })
  const child = spawn('bash', ['-ec', line], {
    cwd: scene.root,
    env: { ...process.env, TEST_SESSION: mark },
    stdio: ['pipe', 'pipe', 'inherit'],
    detached: true,
  })
  const exited = once(child, 'exit')
  const lines = createInterface({ input: child.stdout })
  let waits = 0
  lines.on('line', (text) => (waits += Number(text === 'waiting')))
  // A command that has ended has nobody to read this.
  child.stdin.on('error', () => {})
  scene.closers.push(
    () => child.exitCode === null && child.signalCode === null && process.kill(-child.pid, 'SIGKILL'),
  )
  return {
    async waiting() {
      await until(() => waits > 0 || child.exitCode !== null)
      assert.ok(waits-- > 0, `the command has ended: ${line}`)
      // It has spoken, but may not have been given a core since.
      await until(() => isBusy || isAsleep(child.pid))
      await sampled(scene)
    },
    /** Does the work while the command waits, and lets it go on. */
    async meanwhile(work = {}, samples = 4) {
      await this.waiting()
      await scene.write(work)
      await sampled(scene, samples)
      this.goOn()
    },
    goOn: () => child.stdin.write('\n'),
    async end() {
      child.stdin.end('\n')
      assert.deepEqual(await exited, [0, null], line)
      await end()
    },
  }
}
