// A cancelled call changes nothing, and the next one works.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import path from 'node:path'
import test from 'node:test'
import { needs } from './support/needs.mjs'
import { remote } from './support/remote.mjs'
import { scene } from './support/scene.mjs'
import { session } from './support/turns.mjs'

/** Holds the store's lock from another process, so that a call is under way for as long as the test likes. */
async function holdLock(s, name = 'lock') {
  const file = path.join(await s.storeDir(), name)
  const holder = spawn('flock', [file, 'sh', '-c', 'echo held; cat'], { stdio: ['pipe', 'pipe', 'inherit'] })
  await once(holder.stdout, 'data')
  return () => holder.stdin.end()
}

test(
  'a call that is cancelled while it waits does nothing, and costs no other call',
  needs('linux'),
  async (t) => {
    const s = await scene(t)
    const change = await s.change({ a: '2' })
    const { token } = await s.preview(change)
    const [release, controller] = [await holdLock(s), new AbortController()]
    const { signal } = controller
    const calls = [
      s.ws.restore(token, undefined, { signal }),
      s.ws.preview({ undo: [change] }, { signal }),
      s.ws.snapshot(),
    ]
    controller.abort()
    release()
    const outcomes = await Promise.allSettled(calls)
    assert.deepEqual(
      outcomes.map(({ reason, value }) => reason?.code ?? value.id),
      ['CANCELLED', 'CANCELLED', change.after],
    )
    await assert.rejects(s.ws.snapshot({}, { signal }), { code: 'CANCELLED' })
    await s.ws.restore(token)
    assert.equal(s.read('a'), '1')
  },
)

test('maintenance is cancelled by its signal, and the next one works', needs('linux'), async (t) => {
  const s = await scene(t)
  await s.change({ a: '2' })
  const [release, controller] = [await holdLock(s, 'maintenance'), new AbortController()]
  t.after(release)
  const waiting = s.ws.maintain({ full: true }, { signal: controller.signal })
  await s.ws.status()
  controller.abort()
  await assert.rejects(waiting, { code: 'CANCELLED' })
  release()
  assert.equal((await s.ws.maintain({ full: true })).expired, 0)
})

test('a restore can ask to be alone in the folder', async (t) => {
  const s = await scene(t)
  const { token } = await s.preview(await s.change({ a: '2' }))
  const other = session(s, 'other', await remote(s))
  await other.begin()
  const refusal = { code: 'SESSION_RUNNING', sessions: ['other'] }
  await s.refuses(() => s.ws.restore(token, undefined, { alone: true }), refusal)
  await assert.rejects(s.ws.recover({ alone: true }), refusal)
  await other.end()
  await s.ws.restore(token, undefined, { alone: true })
  assert.equal(s.read('a'), '1')
})
