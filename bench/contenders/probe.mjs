// A process that holds the engine and nothing else, and says what each call cost it. See isolated.mjs.
import fs from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'

/** In MiB. @param {'VmRSS' | 'VmHWM'} field */
const memory = (field) =>
  Number(fs.readFileSync('/proc/self/status', 'utf8').match(`${field}:\\s*(\\d+)`)?.[1]) / 1024
const resetPeak = () => fs.writeFileSync('/proc/self/clear_refs', '5')

const bare = memory('VmRSS')
/** @type {ReturnType<typeof import('./turnback.mjs').turnback>} */
let engine

/** @type {Record<string, (argument: any) => Promise<unknown>>} */
const calls = {
  async load({ root, store }) {
    engine = (await import('./turnback.mjs')).turnback(root, store)
    await engine.workspace()
  },
  snapshot: (options) => engine.snapshot(options),
  restore: (change) => engine.restore(change),
  ask: async ({ method, request }) => void (await Reflect.get(await engine.workspace(), method)(request)),
  maintain: async () => (await engine.workspace()).maintain({ full: true }),
  async rest() {
    globalThis.gc?.()
    await sleep(1000)
  },
  close: () => engine.close(),
}

process.on('message', async (/** @type {{ call: string, argument: unknown }} */ { call, argument }) => {
  resetPeak()
  const start = performance.now()
  let [lastTick, heldMs] = [start, 0]
  const tick = () => {
    const now = performance.now()
    heldMs = Math.max(heldMs, now - lastTick)
    lastTick = now
  }
  const timer = setInterval(tick, 1)
  const value = await calls[call](argument)
  tick()
  clearInterval(timer)
  const [peak, resident] = [memory('VmHWM') - bare, memory('VmRSS') - bare]
  process.send?.({ value, ms: lastTick - start, heldMs, peak, resident })
})
