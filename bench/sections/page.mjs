// What a long diff costs the page's main thread, on the real DSH in Chromium, and what our script adds to a first load.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { gzipSync } from 'node:zlib'
import { checkout } from '../../scripts/lib/paths.mjs'
import { quiet } from '../timing.mjs'

/** @import { Page } from 'playwright-core' */
/** @import { PageFigure, Plan } from '../types.d.ts' */

const DIFF_LINES = 20_000
/** One line in `every` is changed, which with its context makes so many lines of the diff. */
const SHAPES = [
  { every: 1, diffLines: 2 },
  { every: 8, diffLines: 8 },
]
/** Chromium reports no shorter task. */
const LONG_TASK_MS = 50
/** The wheel at a reader's pace, when the syntax colours keep up, and then flung to the end. */
const [READING, FLINGS] = [{ notches: 40, pixels: 240, pauseMs: 100 }, 150]
/** Imported by its address, since the tests' driver has no types. */
const DRIVER = new URL('../../__test__/browser/driver.mjs', import.meta.url).href

/** @type {(line: number) => string} */
const sourceLine = (line) =>
  `export const item${line} = compute({ name: 'old ${line}', tags: [1, 2] }) // a note\n`

/** The durations of the long tasks while `action` runs. @type {(page: Page, action: () => Promise<unknown>) => Promise<number[]>} */
async function longTasks(page, action) {
  const watch = await page.evaluateHandle(() => {
    /** @type {number[]} */
    const durations = []
    const observer = new PerformanceObserver((list) =>
      durations.push(...list.getEntries().map(({ duration }) => duration)),
    )
    observer.observe({ type: /** @type {any} */ ('longtask') })
    return { durations, observer }
  })
  await action()
  // For the last colours.
  await page.waitForTimeout(500)
  return watch.evaluate(({ durations, observer }) => {
    observer.disconnect()
    return durations
  })
}

/** @type {(page: Page, diff: import('playwright-core').Locator) => Promise<void>} */
async function scrollThrough(page, diff) {
  await diff.hover()
  for (let notch = 0; notch < READING.notches; notch++) {
    await page.mouse.wheel(0, READING.pixels)
    await page.waitForTimeout(READING.pauseMs)
  }
  const height = await diff.evaluate((node) => node.scrollHeight)
  for (let fling = 0; fling < FLINGS; fling++) await page.mouse.wheel(0, height / FLINGS)
}

/** @type {(title: string, durations: number[]) => PageFigure} */
const longest = (title, durations) => ({
  title: `longest task while ${title}`,
  value: Math.max(0, ...durations),
  unit: 'ms',
  detail: `${durations.length} of ${LONG_TASK_MS} ms or more`,
})

/** @type {(plan: Plan) => Promise<PageFigure[]>} */
export async function page({ shrink = 1 }) {
  // The checkout is built by now: the rig is to link it, and not to pack it again.
  process.env.TURNBACK_LINK = '1'
  const { Stage, says } = await import(DRIVER)
  const script = fs.readFileSync(path.join(checkout, 'dist/client.js'))
  /** @type {PageFigure[]} */
  const figures = [
    { title: 'our script and styles, with gzip', value: gzipSync(script).length / 1000, unit: 'KB' },
  ]

  const stage = new Stage()
  try {
    await stage.start({ config: { timeoutMs: 600_000 } })
    const tab = await stage.newTab()
    const { page } = tab
    const block = () =>
      page.evaluate(
        (/** @type {number} */ ms) =>
          void setTimeout(() => {
            for (const start = performance.now(); performance.now() - start < ms; );
          }),
        2 * LONG_TASK_MS,
      )
    assert.notDeepEqual(await longTasks(page, block), [], 'This browser reports no long tasks')

    for (const { every, diffLines } of SHAPES) {
      const changed = Math.ceil(DIFF_LINES / diffLines / shrink)
      const lines = Array.from({ length: changed * every }, (_, at) => sourceLine(at + 1))
      const edit = `sed -i '0~${every}s/old/new/' long.js`
      const shape = every === 1 ? 'one hunk' : `${changed.toLocaleString('en')} hunks`
      await tab.open(await stage.oneTurn({ 'long.js': lines.join('') }, edit))
      const views = {
        'the dialog': () => tab.tail(1).locator('[data-turnback=changes] button').click(),
        Changes: () => tab.openView('Changes'),
      }
      for (const [view, open] of Object.entries(views)) {
        const subject = `${(diffLines * changed).toLocaleString('en')} diff lines in ${shape}, in ${view}`
        const diff = tab.hook('diff')
        await open()
        await says(tab.hook('files'), 'long.js')
        await quiet()
        const opening = await longTasks(page, async () => {
          await tab.hook('files').locator('[data-opener]').click()
          await diff.locator('[style*=shiki-token]').first().waitFor()
        })
        const scrolling = await longTasks(page, () => scrollThrough(page, diff))
        await says(diff, `item${lines.length} `)
        figures.push(longest(`opening ${subject}`, opening), longest('scrolling them', scrolling))
        await page.keyboard.press('Escape')
      }
    }
    assert.deepEqual(tab.errors, [])
  } finally {
    await stage.close()
  }
  return figures
}
