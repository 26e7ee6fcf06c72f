// A workspace and a store on the real disk, for one test.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { openWorkspace } from '../../../engine/index.mjs'
import { readTree, writeTree } from './disk.mjs'

function unlock(folder) {
  fs.chmodSync(folder, 0o700)
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) unlock(path.join(folder, entry.name))
  }
}

function remove(folder) {
  try {
    fs.rmSync(folder, { recursive: true, maxRetries: 3 })
  } catch {
    unlock(folder)
    fs.rmSync(folder, { recursive: true })
  }
}

class Scene {
  /** What must end before the folders go. */
  closers = []

  constructor(base, { under = '', ...settings }) {
    this.base = base
    this.root = path.join(base, 'work', under)
    this.dataDir = path.join(base, 'data')
    this.options = { root: this.root, dataDir: this.dataDir, ...settings }
    fs.mkdirSync(this.root, { recursive: true })
  }

  /** Another handle on the workspace. */
  async open(options) {
    const workspace = await openWorkspace({ ...this.options, ...options })
    this.closers.push(workspace.close)
    return workspace
  }

  async restart(options) {
    await this.ws?.close()
    this.ws = await this.open(options)
  }

  path = (name) => path.join(this.root, name)
  read = (name) => fs.readFileSync(this.path(name), 'utf8')
  exists = (name) => fs.lstatSync(this.path(name), { throwIfNoEntry: false }) !== undefined
  tree = () => readTree(this.root)
  /** Takes a tree, or a function that does the work. */
  write = (work) => (typeof work === 'function' ? work(this) : writeTree(this.root, work))
  snapshot = async (options) => (await this.ws.snapshot(options)).id
  storeDir = async () => path.dirname((await this.ws.status()).gitDir)

  /** Does the work between two snapshots. */
  async change(work) {
    const before = await this.snapshot()
    await this.write(work)
    return { before, after: await this.snapshot() }
  }

  preview = (changes, choices) => this.ws.preview({ undo: [changes].flat(), ...choices })
  undo = async (changes, choices) => this.ws.restore((await this.preview(changes, choices)).token)
  goTo = async (to, choices) => this.ws.restore((await this.ws.preview({ to, ...choices })).token)
  states = async (changes, choices) => statesOf(await this.preview(changes, choices))

  /** Undo must bring back every name, kind, mode and byte, and so must redo. */
  async roundTrip(work, choices) {
    const before = this.tree()
    const change = await this.change(work)
    const after = this.tree()
    assert.notDeepEqual(after, before, 'the work changed nothing')
    const undone = await this.undo(change, choices)
    assert.deepEqual(this.tree(), before)
    await this.undo(undone, { scopes: choices?.scopes })
    assert.deepEqual(this.tree(), after)
    return change
  }

  /** The work must be refused, and leave the workspace as it was. */
  async refuses(work, expected) {
    const before = this.tree()
    await assert.rejects(work, expected)
    assert.deepEqual(this.tree(), before)
  }
}

/** Settings under which ignored and large files are only watched. */
export const UNKEPT = { protect: { ignored: false, large: false } }
export const ALL = { scopes: ['ignored', 'large', 'repository', 'outside'] }

export const statesOf = ({ files }) => Object.fromEntries(files.map((row) => [row.path, row.state]))

/** `settings.under` puts the workspace that deep in folders of the test's own. */
export async function scene(t, tree = { a: '1' }, settings = {}) {
  const base = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), 'turnback-')))
  const made = new Scene(base, settings)
  t.after(async () => {
    for (const close of made.closers) await close()
    remove(base)
  })
  await made.write(tree)
  await made.restart()
  return made
}
