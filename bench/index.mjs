// `npm run bench`. Only a wrong snapshot or restore is a failure.
import fs from 'node:fs'
import path from 'node:path'
import { checkout } from '../scripts/lib/paths.mjs'
import { exitOnError, run, succeeds, TO_STDERR } from '../scripts/lib/run.mjs'
import { installSystemPackages } from '../scripts/lib/system-packages.mjs'
import { readOptions, USAGE } from './options.mjs'
import { chart } from './report/chart.mjs'
import { markdown } from './report/tables.mjs'

/** @param {ReturnType<typeof readOptions>} options */
async function buildAndMeasure(options) {
  if (process.platform !== 'linux') throw new Error('The benchmark runs on Linux only.')
  const advice = installSystemPackages(succeeds('git', ['--version']) ? [] : ['git'])
  if (advice) throw new Error(advice)
  if (options.build) run(process.execPath, ['scripts/build.mjs'], TO_STDERR)
  // Not imported before the engine is built.
  const { measure } = await import('./measure.mjs')
  return measure(options)
}

exitOnError()
const options = readOptions()
if (options.help) {
  console.log(USAGE)
} else {
  /** @type {import('./types.d.ts').Results} */
  const results = options.from
    ? JSON.parse(fs.readFileSync(options.from, 'utf8'))
    : await buildAndMeasure(options)
  console.log(markdown(results))
  if (options.chart) {
    if (results.laps.length === 0)
      throw new Error('There is nothing to draw: no section against git was run.')
    fs.writeFileSync(path.join(checkout, 'docs/images/speed.svg'), chart(results))
  }
}
