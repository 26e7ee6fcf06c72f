import { spawn } from 'node:child_process'
import { once } from 'node:events'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { checkout, workDir } from '../lib/paths.mjs'
import { capture } from '../lib/run.mjs'
import { dshExecutable } from './runtime.mjs'

const REPAIR = fileURLToPath(new URL('repair-wheel.cjs', import.meta.url))

/**
 * This process's environment, less whatever could lead DSH to the user's own home, stores or account.
 * @param {string} home
 * @param {NodeJS.ProcessEnv} [extra]
 */
export function dshEnvironment(home, extra) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(DSH|DEEPSEEK|NODE_TEST)_/.test(name))
  return { ...Object.fromEntries(inherited), DSH_HOME: home, DSH_TELEMETRY_DISABLED: '1', ...extra }
}

/**
 * Runs `dsh plugin` with the checkout's pnpm.
 * @param {{ home: string, profile: string }} target
 * @param {string[]} args
 */
export function dshPlugin({ home, profile }, args) {
  const pathName = Object.keys(process.env).find((name) => name.toUpperCase() === 'PATH') ?? 'PATH'
  const env = dshEnvironment(home, {
    [pathName]: path.join(checkout, 'node_modules/.bin') + path.delimiter + process.env.PATH,
    npm_config_store_dir: path.join(workDir, 'pnpm-store'),
  })
  return capture(dshExecutable(), ['plugin', '--profile', profile, ...args], { env })
}

/**
 * Starts DSH and collects what it prints.
 * @param {string[]} args
 * @param {{ home: string, cwd: string, env?: NodeJS.ProcessEnv }} options
 */
export function spawnDsh(args, { home, cwd, env }) {
  const child = spawn(dshExecutable(), args, {
    cwd,
    env: dshEnvironment(home, { NODE_OPTIONS: `--require ${JSON.stringify(REPAIR)}`, ...env }),
    stdio: ['ignore', 'pipe', 'pipe'],
  })
  const started = { child, output: '', exited: once(child, 'exit') }
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => {
      started.output += text
    })
  }
  return started
}

/**
 * Starts the web profile on loopback, and waits until it prints its address.
 * @param {Parameters<typeof spawnDsh>[1] & { port?: number, patch?: string }} options
 */
export async function startWeb({ port = 0, patch, ...options }) {
  const launcher = ['--profile', 'web', ...(patch ? ['--patch', patch] : [])]
  const web = spawnDsh([...launcher, '--no-open', '--host', '127.0.0.1', '--port', String(port)], options)
  /** @type {string} */
  const url = await new Promise((resolve, reject) => {
    web.child.stdout.on('data', () => {
      const found = web.output.match(/(http:\/\/\S+token=\S+)\s/)
      if (found) resolve(found[1])
    })
    web.exited.then(() => reject(new Error(`DSH ended before it served a page:\n${web.output}`)), reject)
  })
  return Object.assign(web, { url })
}
