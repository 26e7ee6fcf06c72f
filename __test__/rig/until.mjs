import { setTimeout as sleep } from 'node:timers/promises'

/** Polls until `check` gives something truthy, and returns that. */
export async function until(check, timeoutMs = 90_000) {
  const deadline = Date.now() + timeoutMs
  for (let pauseMs = 10; ; pauseMs = Math.min(pauseMs * 1.5, 100)) {
    const value = await check()
    if (value) return value
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${check}`)
    await sleep(pauseMs)
  }
}
