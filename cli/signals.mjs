// Ctrl-C stops the engine at its next safe point. While a command of the person's runs, signals are that command's.
import { constants } from 'node:os'
import { ERRORS, INPUT, isTerminal, OUTPUT } from './streams.mjs'

/** @type {NodeJS.Signals[]} */
const FROM_THE_KEYBOARD = process.platform === 'win32' ? ['SIGINT', 'SIGBREAK'] : ['SIGINT', 'SIGQUIT']
/** @type {NodeJS.Signals[]} */
const ENDING = [...FROM_THE_KEYBOARD, 'SIGTERM', 'SIGHUP']
/** @type {NodeJS.Signals[]} */
const OF_THE_USER = process.platform === 'win32' ? [] : ['SIGUSR1', 'SIGUSR2']

/** The status of `cmd.exe` for a command that it does not know. */
const UNKNOWN_TO_CMD = 9009

const interruption = new AbortController()
/** @type {import('node:child_process').ChildProcess | undefined} */
let child
/** @type {NodeJS.Signals | undefined} */
let fatal
/** Whether what would end us while the command runs does so once it has ended. */
let sharesFate = false

/** @param {NodeJS.Signals} name */
function receive(name) {
  if (child) {
    // A terminal has sent it to the command too, and many programs quit at the second.
    const hasIt =
      FROM_THE_KEYBOARD.includes(name) &&
      (process.platform === 'win32' || [INPUT, OUTPUT, ERRORS].some(isTerminal))
    if (!hasIt) child.kill(name === 'SIGHUP' && process.platform === 'win32' ? 'SIGTERM' : name)
  }
  if (!ENDING.includes(name) || (child && !sharesFate)) return
  // The second does not wait. The journal keeps even a restore whole.
  if (interruption.signal.aborted && !child) exit()
  fatal = name
  interruption.abort()
}

export function watchSignals() {
  for (const name of ENDING) process.on(name, receive)
  return interruption.signal
}

/**
 * Runs a command to its end. One that cannot be started has a shell's status for that.
 * @param {string[]} command
 * @param {import('node:child_process').SpawnOptions & { isOurs?: boolean }} options
 *   `isOurs` if it is a step of our own work, which a signal stops even if the command catches it
 * @returns {Promise<{ status: number, signal?: NodeJS.Signals, error?: Error }>}
 */
export async function runToEnd([program, ...args], { isOurs = false, ...options }) {
  // Unlike Node's own, it starts `npm` and other batch files on Windows.
  const { default: spawn } = await import('cross-spawn')
  sharesFate = isOurs
  for (const name of OF_THE_USER) if (process.listenerCount(name) === 0) process.on(name, receive)
  try {
    return await new Promise((resolve, reject) => {
      child = spawn(program, args, options).on('error', reject)
      child.on('exit', (status, signal) =>
        resolve(
          signal
            ? { status: 128 + constants.signals[signal], signal }
            : { status: status === UNKNOWN_TO_CMD ? 127 : Number(status) },
        ),
      )
    })
  } catch (error) {
    return { status: Object(error).code === 'ENOENT' ? 127 : 126, error: /** @type {Error} */ (error) }
  } finally {
    child = undefined
  }
}

/** Has `exit` end this process as a command of the person's ended. @param {NodeJS.Signals | undefined} name */
export function endBy(name) {
  fatal ??= name
}

/** A shell stops its script only if we die of the signal. Those that would dump our core become a status. */
export function exit() {
  if (!fatal) return process.exit()
  process.removeAllListeners(fatal)
  const isQuiet = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGKILL'].includes(fatal)
  if (isQuiet && process.platform !== 'win32') process.kill(process.pid, fatal)
  return process.exit(128 + constants.signals[fatal])
}
