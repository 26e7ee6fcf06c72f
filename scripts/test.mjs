// `npm test [-- [long] suite…]`: sets up what the suites need, and runs them against the packed plugin.
// With `long` they run each of their sweeps in full, and otherwise a sample of it.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { dshExecutable } from './dsh/runtime.mjs'
import { cargoArtifact, QUICK_PROFILE } from './lib/cargo.mjs'
import { chromiumPackage, findChromium } from './lib/chromium.mjs'
import { installDependencies } from './lib/dependencies.mjs'
import { pack } from './lib/pack.mjs'
import { checkout, workDir } from './lib/paths.mjs'
import { exitOnError, run, succeeds } from './lib/run.mjs'
import { installSystemPackages, missingSandbox } from './lib/system-packages.mjs'

const SUITES = ['rust', 'engine', 'host', 'conversation', 'browser', 'terminal', 'package']
/** Of the fault points and the damaged stores, the quick run takes every so-manyth. */
const QUICK_STRIDE = '7'
const HUNG_AFTER_MS = 30 * 60_000

/** @param {string} suite */
function testFiles(suite) {
  const folder = path.join('__test__', suite)
  const names = fs.readdirSync(path.join(checkout, folder), { recursive: true, encoding: 'utf8' })
  const files = names.filter((name) => name.endsWith('.test.mjs')).map((name) => path.join(folder, name))
  if (files.length === 0) throw new Error(`${folder} holds no tests`)
  return files
}

/**
 * The fault sweeps often wait for the disk. So they get more threads than cores, and the release is built meanwhile.
 * @param {NodeJS.ProcessEnv} env
 */
async function startRustTests(env) {
  const args = ['test', '--release', '--locked', ...QUICK_PROFILE]
  const binary = cargoArtifact([...args, '--no-run']).executable
  const tests = spawn(binary, ['--test-threads=12'], { cwd: checkout, env, stdio: 'inherit' })
  const [status, signal] = await once(tests, 'exit')
  if (status !== 0) throw new Error(`The Rust tests failed (${status ?? signal}).`)
}

exitOnError()
const words = process.argv.slice(2)
const isLong = words.includes('long')
const named = words.filter((word) => word !== 'long')
const unknown = named.find((suite) => !SUITES.includes(suite))
if (unknown) throw new Error(`There is no suite "${unknown}". Choose from: ${SUITES.join(', ')}, long`)
const chosen = named.length > 0 ? named : [...SUITES, ...(isLong ? ['long'] : [])]
const sizedEnv = isLong
  ? { ...process.env, TURNBACK_LONG: '1', FAULT_STRIDE: '1' }
  : { FAULT_STRIDE: QUICK_STRIDE, ...process.env }
const nodeSuites = chosen.filter((suite) => suite !== 'rust')
const needsDsh = nodeSuites.some((suite) => suite !== 'engine')
const needsBrowser = chosen.includes('browser')
const needsMercurial = chosen.includes('engine') && process.platform !== 'win32'

const advice = installSystemPackages([
  ...(succeeds('git', ['--version']) ? [] : ['git']),
  ...(needsMercurial && !succeeds('hg', ['--version']) ? ['mercurial'] : []),
  ...(nodeSuites.length > 0 ? missingSandbox() : []),
  ...(chosen.includes('terminal') && process.platform === 'linux'
    ? ['zsh', 'fish'].filter((shell) => !succeeds(shell, ['--version']))
    : []),
  ...(needsBrowser && !findChromium() ? [chromiumPackage()] : []),
])
if (advice) throw new Error(advice)
installDependencies()
if (needsDsh) dshExecutable()

const rustTests = chosen.includes('rust') ? startRustTests(sizedEnv) : undefined
const packed = nodeSuites.length > 0 ? pack(path.join(workDir, 'test-package')) : undefined
await rustTests
if (packed) {
  // DSH starts dozens of times, and with this cache compiles its modules once.
  const NODE_COMPILE_CACHE = path.join(path.dirname(packed), 'compile-cache')
  const env = { ...sizedEnv, TURNBACK_PACKAGE: packed, NODE_COMPILE_CACHE }
  const options = [
    '--test-reporter=spec',
    // One file more than there are cores, since some wait for timers.
    `--test-concurrency=${Math.min(os.availableParallelism() + 1, 4)}`,
    `--test-timeout=${HUNG_AFTER_MS}`,
  ]
  run(process.execPath, ['--test', ...options, ...nodeSuites.flatMap(testFiles)], { env })
}
