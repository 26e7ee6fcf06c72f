import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { openWorkspace } from '../../engine/index.mjs'
import { checkout } from '../../scripts/lib/paths.mjs'
import { npm } from '../../scripts/lib/run.mjs'
import { needs } from '../engine/support/needs.mjs'
import { packedFile, readFiles, tempDir, until, writeFiles } from '../rig/index.mjs'

/** A prefix with only the packed file installed, as `npm install --global` leaves it. It is made once for all test files. */
export function globalPrefix() {
  const prefix = path.join(path.dirname(packedFile()), 'global')
  if (!fs.existsSync(prefix)) {
    const partial = fs.mkdtempSync(`${prefix}-`)
    const args = ['install', '--global', '--offline', '--no-audit', '--prefix', partial, packedFile()]
    npm(args, { cwd: partial, stdio: 'pipe', env: { ...process.env, HOME: tempDir() } })
    try {
      fs.renameSync(partial, prefix)
    } catch (error) {
      // Another test file may have been quicker.
      if (!fs.existsSync(prefix)) throw error
    }
  }
  return prefix
}

const installed = process.env.TURNBACK_LINK
  ? checkout
  : path.join(globalPrefix(), process.platform === 'win32' ? '' : 'lib', 'node_modules/dsh-turnback')
export const COMMAND = path.join(installed, 'dist/turnback.cjs')

/** For all that is not in `portable/`. */
export const posixTest = (name, body) => test(name, needs('posix'), body)

const OWN_VARIABLES = /^(DSH_|GIT_|LC_|LANG|NO_COLOR|PAGER|LESS|TURNBACK_|NODE_TEST|NODE_EXTRA|XDG_|npm_)/i
const ON_A_TERMINAL = 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))'

/** A command that runs this JavaScript, with `fs` at hand. */
export const script = (source) => [process.execPath, '-e', source]
export const writing = (files) =>
  script(
    `for (const [name, text] of Object.entries(${JSON.stringify(files)})) text === null ? fs.rmSync(name) : fs.writeFileSync(name, text)`,
  )
export const numbered = (count, changes = {}) =>
  Array.from({ length: count }, (_, at) => `${changes[at + 1] ?? `line ${at + 1}`}\n`).join('')

/** A process, with what it has printed so far. `ended` gives all of that with its `status` or `signal`. */
export function launch([program, ...args], options) {
  const child = spawn(program, args, options)
  const [out, err] = [[], []]
  child.stdout.on('data', (chunk) => out.push(chunk))
  child.stderr.on('data', (chunk) => err.push(chunk))
  child.stdin.on('error', () => {})
  const printed = () => {
    const bytes = Buffer.concat(out)
    return { bytes, stdout: String(bytes), stderr: String(Buffer.concat(err)) }
  }
  let read = 0
  return {
    child,
    ended: once(child, 'close').then(([status, signal]) => ({ status, signal, ...printed() })),
    /** Waits for this text, after what was last waited for, and types the answer. */
    async sees(text, answer) {
      read =
        (await until(() => printed().stdout.indexOf(text, read) + 1).catch(() =>
          assert.fail(`No ${text} in ${printed().stdout}`),
        )) -
        1 +
        text.length
      if (answer) child.stdin.write(answer)
    },
  }
}

/** A folder with a home and a temporary folder of its own, and the command to run in it. */
export class Project {
  constructor(files = {}, { root = path.join(tempDir(), 'project'), env } = {}) {
    fs.mkdirSync(root, { recursive: true })
    Object.assign(this, { root: writeFiles(root, files), home: tempDir(), temporary: tempDir() })
    const inherited = Object.entries(process.env).filter(([name]) => !OWN_VARIABLES.test(name))
    const { home: HOME, temporary: TMPDIR } = this
    this.env = {
      ...Object.fromEntries(inherited),
      HOME,
      USERPROFILE: HOME,
      TMPDIR,
      TEMP: TMPDIR,
      LANG: 'C',
      TERM: 'xterm',
      ...env,
    }
    this.dataDir = path.join(this.env.DSH_HOME ?? path.join(HOME, '.dsh'), 'plugins', 'turnback')
  }

  files = () => readFiles(this.root)
  write = (files) => writeFiles(this.root, files)

  /** Starts any program there. */
  spawn(command, { cwd = this.root, env } = {}) {
    return launch(command, { cwd, env: { ...this.env, ...env } })
  }

  start = (args, options) => this.spawn([process.execPath, COMMAND, ...args], options)
  /** With a pseudo-terminal for all three streams. What it shows is `stdout`. */
  onTerminal = (args, options) =>
    this.spawn(['python3', '-c', ON_A_TERMINAL, process.execPath, COMMAND, ...args], options)

  attempt(args, options) {
    const { child, ended } = this.start(args, options)
    child.stdin.end()
    return ended
  }

  /** The output of a command that must succeed. */
  async text(args, options) {
    const { status, stdout, stderr } = await this.attempt(args, options)
    assert.equal(status, 0, `turnback ${args.join(' ')}: ${stdout}${stderr}`)
    return stdout
  }

  json = async (args, options) => JSON.parse(await this.text(['--json', ...args], options))
  ids = async (...args) => (await this.json(['log', ...args])).checkpoints.map(({ id }) => id)

  /** The message of a command that must be refused with this code, and change no file. */
  async refuses(code, args, options) {
    const before = this.files()
    const { status, stdout } = await this.attempt(['--json', ...args], options)
    assert.deepEqual([status, JSON.parse(stdout).code], [1, code], stdout)
    assert.deepEqual(this.files(), before)
    return JSON.parse(stdout).message
  }

  /** Writes files, or removes those that are null, through `run`. Gives the checkpoint's id. */
  async run(files) {
    await this.text(['run', '--', ...writing(files)])
    return (await this.ids('-n', '1'))[0]
  }

  /** Records turns as an agent's plugin would: each is a list of calls, and each call the files that it writes. */
  async turns(session, turns) {
    const workspace = await openWorkspace({ root: this.root, dataDir: this.dataDir })
    const ids = []
    let turn = (await workspace.timeline({ session })).total
    for (const [prompt, ...calls] of turns) {
      ids.push((await workspace.beginTurn({ session, turn: ++turn, seq: turn * 10, prompt })).id)
      for (const [at, files] of calls.entries()) {
        const call = `call-${turn}-${at + 1}`
        await workspace.beginCall({
          session,
          turn,
          call,
          tool: 'bash',
          kind: 'shell',
          summary: `edit ${Object.keys(files)}`,
        })
        this.write(files)
        await workspace.endCall({ session, call })
      }
      await workspace.endTurn({ session, turn })
    }
    await workspace.close()
    return ids
  }
}
