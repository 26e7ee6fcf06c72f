// `npm run test:windows [-- suite…]`: tests the Windows build under Wine.
import fs from 'node:fs'
import path from 'node:path'
import { windowsCargo } from './dist/binaries.mjs'
import { stagePackage } from './dist/stage.mjs'
import { QUICK_PROFILE } from './lib/cargo.mjs'
import { checkout } from './lib/paths.mjs'
import { exitOnError, run } from './lib/run.mjs'
import { UNJUDGED } from './windows/unjudged.mjs'
import { windowsDir, windowsDsh, windowsNode, windowsPath, wineCommand } from './windows/wine.mjs'

const SUITES = ['rust', 'engine', 'terminal', 'windows']
/** The rest of the terminal's suite needs a POSIX shell, git or npm. */
const FOLDERS = new Map([['terminal', 'terminal/portable']])
const HUNG_AFTER_MS = 40 * 60_000

function testRust() {
  // Wine's file calls are too slow to try every fault point.
  const wine = wineCommand({ FAULT_STRIDE: '23' })
  const runner = `--config=target.x86_64-pc-windows-gnu.runner=${JSON.stringify(wine)}`
  windowsCargo('test', [
    runner,
    ...QUICK_PROFILE,
    '--',
    ...Object.keys(UNJUDGED.rust).map((name) => `--skip=${name}`),
  ])
}

/** Runs the suites from inside the package, so that they load its engine. @param {string[]} suites */
function testInNode(suites) {
  const staged = stagePackage(path.join(windowsDir, 'package'), ['win32-x64'])
  for (const folder of ['__test__', 'scripts']) {
    fs.cpSync(path.join(checkout, folder), path.join(staged, folder), { recursive: true })
  }
  const [sandbox, ...wine] = wineCommand({
    TURNBACK_DSH: windowsPath(windowsDsh()),
    TURNBACK_LINK: '1',
    TURNBACK_LONG: '1',
  })
  const args = [
    '--test',
    '--test-reporter=spec',
    // While any other watcher is open, Wine stops reporting folders two deep to one that has begun afresh.
    '--test-concurrency=1',
    `--test-timeout=${HUNG_AFTER_MS}`,
    ...Object.keys(UNJUDGED.node).map((name) => `--test-skip-pattern=${name}`),
    ...suites.map(
      (suite) => `${path.relative(checkout, staged)}/__test__/${FOLDERS.get(suite) ?? suite}/**/*.test.mjs`,
    ),
  ]
  // Under Wine, Node can write to a file but not to a pipe.
  const log = path.join(windowsDir, 'node-tests.log')
  const output = fs.openSync(log, 'w')
  console.log(`Running ${suites.join(' and ')}. The output is in ${log} meanwhile.`)
  try {
    run(sandbox, [...wine, windowsNode(), ...args], { stdio: ['ignore', output, output] })
  } finally {
    console.log(fs.readFileSync(log, 'utf8'))
  }
}

exitOnError()
const chosen = process.argv.length > 2 ? process.argv.slice(2) : SUITES
const unknown = chosen.find((suite) => !SUITES.includes(suite))
if (unknown) throw new Error(`There is no suite "${unknown}". Choose from: ${SUITES.join(', ')}`)
const nodeSuites = chosen.filter((suite) => suite !== 'rust')
if (chosen.includes('rust')) testRust()
if (nodeSuites.length > 0) testInNode(nodeSuites)

console.log('Not run, because Wine cannot judge them:')
for (const [name, why] of Object.entries({ ...UNJUDGED.rust, ...UNJUDGED.node }))
  console.log(`  ${name}: ${why}`)
