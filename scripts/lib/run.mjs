import { spawnSync } from 'node:child_process'
import { checkout } from './paths.mjs'

/** @typedef {import('node:child_process').SpawnSyncOptions} Options */

/** For build steps, since `npm pack` must print nothing but the packed file's name. @type {Options} */
export const TO_STDERR = { stdio: ['ignore', 2, 2] }

/**
 * Runs a command to its end, in the checkout unless told otherwise, and throws if it fails.
 * @param {string} command
 * @param {string[]} args
 * @param {Options} [options]
 * @returns {string} its standard output, where `stdio` captures it
 */
export function run(command, args, options = {}) {
  const result = spawnSync(command, args, {
    cwd: checkout,
    stdio: 'inherit',
    maxBuffer: Number.POSITIVE_INFINITY,
    ...options,
    encoding: 'utf8',
  })
  if (result.error) throw new Error(`Could not run ${command}: ${result.error.message}`)
  if (result.status !== 0) {
    const output = `${result.stdout ?? ''}${result.stderr ?? ''}`
    throw new Error(`${[command, ...args].join(' ')} failed (${result.status ?? result.signal})\n${output}`)
  }
  return result.stdout ?? ''
}

/** Like `run`, but silent unless the command fails. @type {typeof run} */
export const capture = (command, args, options) => run(command, args, { stdio: 'pipe', ...options })

/** Whether a command exists and ends well. @type {(command: string, args: string[]) => boolean} */
export const succeeds = (command, args) => spawnSync(command, args, { stdio: 'ignore' }).status === 0

/** Runs npm, which on Windows is a batch file that only a shell can start. @type {(args: string[], options?: Options) => string} */
export function npm(args, options) {
  if (process.platform !== 'win32') return run('npm', args, options)
  const quoted = args.map((arg) => `"${arg}"`)
  return run('npm', quoted, { ...options, shell: true })
}

/** Makes a script end with its error's message, which says what to do, and no stack trace. */
export function exitOnError() {
  process.on('uncaughtException', (error) => {
    console.error(`\n${error.message}`)
    process.exit(1)
  })
}
