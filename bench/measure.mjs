// Runs the chosen sections, and keeps their results.
import fs from 'node:fs'
import path from 'node:path'
import { benchDir, emptyFolder, remove, scratchDir } from './disk.mjs'
import { RACE_SECTIONS } from './options.mjs'
import { describeMachine } from './report/machine.mjs'
import { authorship } from './sections/authorship.mjs'
import { dsh } from './sections/dsh.mjs'
import { footprint } from './sections/footprint.mjs'
import { growth } from './sections/growth.mjs'
import { history } from './sections/history.mjs'
import { page } from './sections/page.mjs'
import { proportion } from './sections/proportion.mjs'
import { race } from './sections/race.mjs'
import { review } from './sections/review.mjs'
import { scaling } from './sections/scaling.mjs'
import { scopes } from './sections/scopes.mjs'
import { terminal } from './sections/terminal.mjs'
import { folderTree, linuxTree } from './trees.mjs'

/** @import { Results, Tree } from './types.d.ts' */

/** @param {ReturnType<typeof import('./options.mjs').readOptions>} options */
export async function measure(options) {
  if (options.folder && `${options.folder}/`.startsWith(`${benchDir}/`)) {
    throw new Error(`${options.folder} is in the benchmark's own folder, which it changes. Name another.`)
  }
  emptyFolder(scratchDir)
  const date = new Date().toISOString()
  /** @type {Results} */
  const results = { version: 1, date, machine: describeMachine(), trees: [], laps: [], figures: [] }
  const file = path.join(benchDir, 'results', `${date.replace(/:|\..*/g, '')}.json`)
  fs.mkdirSync(path.dirname(file), { recursive: true })
  // After every section, so that a failure loses only its own.
  const save = () => fs.writeFileSync(file, `${JSON.stringify(results, null, 2)}\n`)

  /** @type {Tree[]} */
  const trees = []
  if (options.sections.some((section) => !['proportion', 'page', 'authorship'].includes(section))) {
    if (options.folder) trees.push(await folderTree(options.folder))
    else for (const name of options.trees) trees.push(await linuxTree(name))
  }
  results.trees = trees.map(({ name, files, bytes }) => ({ name, files, bytes }))

  for (const tree of RACE_SECTIONS.some((row) => options.sections.includes(row)) ? trees : []) {
    const { laps, figures } = await race(tree, options)
    results.laps.push(...laps)
    results.figures.push(...figures)
    save()
  }
  for (const section of [growth, footprint, history, review, scopes, terminal, scaling, dsh]) {
    if (!options.sections.includes(section.name)) continue
    // The cost of a long history, of the scopes and of a turn shows most where a scan costs least.
    const tree = trees[[history, review, scopes, terminal, dsh].includes(section) ? 0 : trees.length - 1]
    console.error(`${tree.name}: ${section.name}`)
    results.figures.push(...(await section(tree, options)))
    save()
  }
  if (options.sections.includes('proportion')) results.proportions = await proportion(options)
  save()
  if (options.sections.includes('page')) results.page = await page(options)
  if (options.sections.includes('authorship')) results.authorship = await authorship(options)
  remove(scratchDir)
  save()
  console.error(`Took ${Math.round((Date.now() - Date.parse(date)) / 1000)} s. The results are in ${file}\n`)
  return results
}
