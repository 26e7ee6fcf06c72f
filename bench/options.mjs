import fs from 'node:fs'
import path from 'node:path'
import { parseArgs } from 'node:util'
import { PEERS, ROWS } from './rows.mjs'

export const RACE_SECTIONS = ROWS.map((row) => row.id)
const SECTIONS = [
  ...RACE_SECTIONS,
  'fsck',
  'growth',
  'footprint',
  'history',
  'review',
  'scopes',
  'terminal',
  'scaling',
  'dsh',
  'proportion',
  'page',
  'authorship',
]

export const USAGE = `Usage: npm run bench -- [options] [folder]

Measures on Debian's Linux source, or on a copy of the folder.

  --trees small,large   about 10,000 and 78,000 files
  --sections a,b        against git, on each tree: ${RACE_SECTIONS.join(', ')}
                        on the largest tree: growth, footprint, scaling
                        on the smallest tree: history, review, scopes, terminal, dsh
                        on awkward workspaces of its own: proportion
                        in a browser: page
                        on a small project of its own, in DSH: authorship
                        fsck checks the stores that the other sections made
  --peers a,b           of ${PEERS.join(', ')}; or none, to time the engine alone
  --baseline FOLDER     a built checkout of another version, to race and to run on DSH too
  --rounds N            in place of each section's own number
  --turns N             in place of growth's 200 and the 2,000 of history, review and terminal
  --commands a,b        of authorship, only those with these titles
  --shrink N            divide the sizes in proportion, scopes and page by N
  --no-build            use the build that is there; so does TURNBACK_LINK=1
  --chart               draw docs/images/speed.svg
  --from FILE           print, or draw, an earlier run's results`

/** @type {<T extends string>(flag: string, given: string | undefined, known: T[]) => T[]} */
function choose(flag, given, known) {
  const names = given?.split(',') ?? known
  const unknown = names.find((name) => !known.some((each) => each === name))
  if (unknown !== undefined)
    throw new Error(`--${flag} has no "${unknown}". Choose from: ${known.join(', ')}`)
  return known.filter((name) => names.includes(name))
}

/** @type {(flag: string, given: string | undefined) => number | undefined} */
function count(flag, given) {
  if (given === undefined) return
  if (!/^[1-9]\d*$/.test(given)) throw new Error(`--${flag} needs a whole number above 0, not "${given}".`)
  return Number(given)
}

/** npm runs scripts in the checkout, wherever the path was typed. @param {string} typed */
const typedPath = (typed) => path.resolve(process.env.INIT_CWD ?? '.', typed)

/** @param {string} typed */
function existingFolder(typed) {
  const folder = typedPath(typed)
  if (!fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new Error(`${folder} is not a folder.`)
  return fs.realpathSync(folder)
}

export function readOptions() {
  const text = /** @type {const} */ ({ type: 'string' })
  const flag = /** @type {const} */ ({ type: 'boolean' })
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      trees: text,
      sections: text,
      peers: text,
      baseline: text,
      rounds: text,
      turns: text,
      shrink: text,
      commands: text,
      from: text,
      'no-build': flag,
      chart: flag,
      help: flag,
    },
  })
  if (positionals.length > (values.trees ? 0 : 1)) throw new Error('Name one folder, or use --trees.')
  return {
    help: values.help,
    chart: values.chart,
    build: !values['no-build'] && !process.env.TURNBACK_LINK,
    from: values.from && typedPath(values.from),
    folder: positionals.map(existingFolder).at(0),
    trees: choose('trees', values.trees, ['small', 'large']),
    sections: choose('sections', values.sections, SECTIONS),
    peers: values.peers === 'none' ? [] : choose('peers', values.peers, PEERS),
    baseline: values.baseline && existingFolder(values.baseline),
    rounds: count('rounds', values.rounds),
    turns: count('turns', values.turns),
    commands: values.commands?.split(','),
    shrink: count('shrink', values.shrink),
  }
}
