// `npm test [-- suite…]`: sets up what the suites need, and runs them against the packed plugin.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { dshExecutable } from './dsh/runtime.mjs'
import { findChromium } from './lib/chromium.mjs'
import { installDependencies } from './lib/dependencies.mjs'
import { pack } from './lib/pack.mjs'
import { checkout, workDir } from './lib/paths.mjs'
import { exitOnError, run, succeeds } from './lib/run.mjs'
import { RUST_TEST_PROFILE } from './lib/rust-tests.mjs'
import { installSystemPackages, missingSandbox } from './lib/system-packages.mjs'

const SUITES = ['rust', 'engine', 'host', 'conversation', 'browser', 'package']
const HUNG_AFTER_MS = 30 * 60_000

/** @param {string} suite */
function testFiles(suite) {
  const folder = path.join('__test__', suite)
  const names = fs.readdirSync(path.join(checkout, folder), { recursive: true, encoding: 'utf8' })
  const files = names.filter((name) => name.endsWith('.test.mjs')).map((name) => path.join(folder, name))
  if (files.length === 0) throw new Error(`${folder} holds no tests`)
  return files
}

exitOnError()
const chosen = process.argv.length > 2 ? process.argv.slice(2) : SUITES
const unknown = chosen.find((suite) => !SUITES.includes(suite))
if (unknown) throw new Error(`There is no suite "${unknown}". Choose from: ${SUITES.join(', ')}`)
const nodeSuites = chosen.filter((suite) => suite !== 'rust')
const needsDsh = nodeSuites.some((suite) => suite !== 'engine')
const needsMercurial = chosen.includes('engine') && process.platform !== 'win32'

const advice = installSystemPackages([
  ...(succeeds('git', ['--version']) ? [] : ['git']),
  ...(needsMercurial && !succeeds('hg', ['--version']) ? ['mercurial'] : []),
  ...(needsDsh ? missingSandbox() : []),
  ...(chosen.includes('browser') && !findChromium() ? ['chromium'] : []),
])
if (advice) throw new Error(advice)
installDependencies()
if (needsDsh) dshExecutable()

// The fault sweeps mostly wait for the disk, so more threads than cores pay.
if (chosen.includes('rust'))
  run('cargo', ['test', '--release', '--locked', ...RUST_TEST_PROFILE, '--', '--test-threads=12'])
if (nodeSuites.length > 0) {
  const env = { ...process.env, TURNBACK_PACKAGE: pack(path.join(workDir, 'test-package')) }
  const options = [
    '--test-reporter=spec',
    `--test-concurrency=${Math.min(os.availableParallelism(), 4)}`,
    `--test-timeout=${HUNG_AFTER_MS}`,
  ]
  run(process.execPath, ['--test', ...options, ...nodeSuites.flatMap(testFiles)], { env })
}
