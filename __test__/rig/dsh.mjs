import fs from 'node:fs'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { dshPlugin, spawnDsh, startWeb } from '../../scripts/dsh/cli.mjs'
import { logIn } from '../../scripts/dsh/login.mjs'
import { tempDir, writeFiles } from './files.mjs'
import { installedHome } from './home.mjs'
import { startModel } from './model.mjs'
import { Session } from './session.mjs'

const PROBE = fileURLToPath(new URL('probe.mjs', import.meta.url))
const QUICK_BOOT = fileURLToPath(new URL('quick-boot.cjs', import.meta.url))
const NO_TURBOFAN = fileURLToPath(new URL('no-turbofan.cjs', import.meta.url))
/** DSH compiles and collects less, and on one thread, while it shares the cores with other tests. Benchmarks leave it as it is. */
const V8_OPTIONS = process.env.NODE_TEST_CONTEXT
  ? `--max-semi-space-size=64 --v8-pool-size=1 --require ${JSON.stringify(NO_TURBOFAN)}`
  : ''
const NODE_OPTIONS = `--require ${JSON.stringify(QUICK_BOOT)} ${V8_OPTIONS}`

/**
 * Starts the real DSH with the plugin, a scripted model and a temporary home, until the test `t` ends.
 * With `t` null, call `close()`. All options are optional:
 * - `config`: the plugin's settings.
 * - `patch`: more rows for DSH's loader; `plugins`: single files to load as further plugins.
 * - `env`: more environment variables.
 * - `profile`: with 'headless', nothing runs until `headless()` is called.
 * - `home`: a DSH home to use as it is, in place of one with the plugin installed.
 */
export async function startDsh(t, options = {}) {
  const dsh = new Dsh(await startModel(), options)
  t?.after(() => dsh.close())
  try {
    if (options.config) dsh.configure(options.config)
    if (dsh.profile === 'web') await dsh.start()
  } catch (error) {
    await dsh.close()
    throw error
  }
  return dsh
}

class Dsh {
  #web
  #login
  #port
  #patchFile

  constructor(model, { profile = 'web', home = installedHome(profile), patch = [], plugins = [], env }) {
    Object.assign(this, { model, profile, home, userHome: tempDir() })
    this.env = { HOME: this.userHome, USERPROFILE: this.userHome, ...model.env, ...env }
    const files = profile === 'web' ? [PROBE, ...plugins] : plugins
    const folder = tempDir()
    // Copied, because DSH would take a file inside the checkout for a part of this package.
    const insert = files.map((file) => {
      const copy = path.join(folder, path.basename(file))
      fs.copyFileSync(file, copy)
      return { id: `test-${path.parse(file).name}`, name: copy }
    })
    this.#patchFile = path.join(folder, 'patch.yml')
    fs.writeFileSync(this.#patchFile, JSON.stringify([{ insert }, ...patch]))
  }

  /** The address to open in a browser, with its token. The port stays the same across restarts. */
  get url() {
    return this.#web.url
  }

  /** What DSH has printed since it last started. */
  get output() {
    return this.#web.output
  }

  get pid() {
    return this.#web.child.pid
  }

  async start() {
    this.#web = await startWeb({ ...this.#launch(this.userHome), port: this.#port, patch: this.#patchFile })
    this.#port = Number(new URL(this.url).port)
    this.#login = await logIn(this.url)
  }

  /** Pass 'SIGKILL' for a crash. */
  async stop(signal = 'SIGTERM') {
    this.#web?.child.kill(signal)
    await this.#web?.exited
  }

  async restart(signal) {
    await this.stop(signal)
    await this.start()
  }

  async close() {
    await this.stop()
    this.model.close()
  }

  /** Replaces the plugin's settings in the profile. Restart to be sure that they apply. */
  configure(config) {
    const file = path.join(this.home, 'profiles', this.profile, 'cordis.patch.yml')
    fs.writeFileSync(file, JSON.stringify([{ id: 'turnback', config }]))
  }

  /** Turns the plugin off or on in the running host, as the Plugins page does. */
  setEnabled(enabled) {
    return this.rpc('pluginManager/setBundleEnabled', { name: 'dsh-turnback', enabled })
  }

  /** Stops DSH, uninstalls the plugin, and starts DSH again. */
  async removePlugin() {
    await this.stop()
    dshPlugin(this, ['remove', 'dsh-turnback'])
    await this.start()
  }

  /** A new session in `cwd`, by default a new folder, after writing `files` there. */
  async createSession({ cwd = tempDir(), files = {}, ...request } = {}) {
    writeFiles(cwd, files)
    const { sessionId } = await this.rpc('session/create', { request: { cwd, ...request } })
    return this.session(sessionId, cwd)
  }

  session(id, cwd) {
    return new Session(this, id, cwd)
  }

  /** One turn of the headless profile. Gives `{ code, output }`. */
  async headless(cwd, prompt, steps = [], args = []) {
    this.model.script(prompt, steps)
    const launcher = ['--profile', 'headless', '--patch', this.#patchFile]
    const run = spawnDsh([...launcher, ...args, prompt], this.#launch(cwd))
    const [code] = await run.exited
    return { code, output: run.output }
  }

  rpc(method, args) {
    return this.#login.rpc(method, args)
  }

  /** `fetch` of a path, with the login cookie. */
  fetch(route, init) {
    return this.#login.request(route, init)
  }

  /** Posts JSON to one of the plugin's routes. Gives `{ status, body }`. */
  async post(route, body) {
    const response = await this.#login.postJson(`/api/turnback/${route}`, body)
    const isJson = response.headers.get('content-type')?.includes('json')
    return { status: response.status, body: await (isJson ? response.json() : response.text()) }
  }

  /** Runs `(ctx, argument) => json` inside DSH. It cannot see the test's variables; reach services by `ctx.get`. */
  async inHost(action, argument) {
    const response = await this.#login.postJson('/api/test-probe/run', { source: String(action), argument })
    const { value, error } = await response.json()
    if (error) throw new Error(`In the host: ${error}`)
    return value
  }

  #launch(cwd) {
    return { home: this.home, cwd, env: { NODE_OPTIONS, ...this.env } }
  }
}
