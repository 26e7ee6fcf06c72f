import { setTimeout as sleep } from 'node:timers/promises'
import { capture } from '../scripts/lib/run.mjs'
import { benchDir } from './disk.mjs'

/** @param {number[]} values */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b)
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2
}

/** Where the true median lies, with about 95% confidence and whatever the distribution. @param {number[]} values */
export function medianInterval(values) {
  const sorted = values.toSorted((a, b) => a - b)
  const outside = Math.max(0, Math.round(sorted.length / 2 - 0.98 * Math.sqrt(sorted.length)) - 1)
  return [sorted[outside], sorted[sorted.length - 1 - outside]]
}

/** Waits for the engine's background threads and for dirty pages, so that nobody pays for earlier work. */
export async function quiet() {
  for (let busy = true; busy; ) {
    const before = process.cpuUsage()
    await sleep(20)
    const { user, system } = process.cpuUsage(before)
    busy = user + system > 2000
  }
  capture('sync', ['--file-system', benchDir])
}

/** @type {<T>(action: () => Promise<T>) => Promise<{ value: T, ms: number }>} */
export async function timed(action) {
  const start = performance.now()
  const value = await action()
  return { value, ms: performance.now() - start }
}

/** Everyone gets to go first in turn. @type {<T>(items: T[], round: number) => T[]} */
export const inTurn = (items, round) => items.map((_, at) => items[(at + round) % items.length])
