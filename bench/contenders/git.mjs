// The git CLI, as plugins that spawn it use it.
import { execFile } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { promisify } from 'node:util'
import { scratch } from '../disk.mjs'
import { program } from './programs.mjs'

/** @import { Contender, Peer } from '../types.d.ts' */

const ENV = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' }
const CONFIG = { 'gc.auto': '0', 'user.name': 'bench', 'user.email': 'bench@localhost' }
// Not core.splitIndex: together with index.skipHash, it makes git 2.47 commit an empty tree.
const TUNING = {
  'core.untrackedCache': 'true',
  'core.preloadIndex': 'true',
  'index.version': '4',
  'index.skipHash': 'true',
}
const STREAM_INTO_ONE_PACK = ['-c', 'core.bigFileThreshold=1']

/** @type {(gitDir: string, args: string[], workTree?: string, executable?: string) => Promise<Buffer>} */
export async function git(gitDir, args, workTree, executable = 'git') {
  const { stdout } = await promisify(execFile)(executable, args, {
    cwd: workTree ?? gitDir,
    env: { ...ENV, GIT_DIR: gitDir, GIT_WORK_TREE: workTree },
    encoding: 'buffer',
    maxBuffer: Number.POSITIVE_INFINITY,
  })
  return stdout
}

/** @type {(gitDir: string, config: Record<string, string>) => Promise<void>} */
async function init(gitDir, config) {
  await git(gitDir, ['init', '--bare', '--template='])
  for (const entry of Object.entries(config)) await git(gitDir, ['config', ...entry])
  fs.mkdirSync(path.join(gitDir, 'info'))
  // Raw bytes, as the engine stores them.
  fs.writeFileSync(path.join(gitDir, 'info/attributes'), '* -text -filter -ident -working-tree-encoding\n')
}

/** The files that git would store, each ended by NUL. @param {string} root */
export async function listCovered(root) {
  const gitDir = scratch('listing')
  await init(gitDir, {})
  return git(gitDir, ['ls-files', '-z', '--others', '--exclude-standard'], root)
}

/** @type {(name: Peer, root: string, store: string) => Promise<Contender>} */
export async function gitPeer(name, root, store) {
  const isMonitored = name === 'monitored'
  const executable = isMonitored ? program('git') : 'git'
  const monitor = { 'core.bare': 'false', 'core.fsmonitor': 'true' }
  await init(store, { ...CONFIG, ...(name !== 'git' && TUNING), ...(isMonitored && monitor) })
  const run = async (/** @type {string[]} */ ...args) =>
    String(await git(store, args, root, executable)).trim()
  if (isMonitored) await run('fsmonitor--daemon', 'start')
  let head = ''

  async function snapshot() {
    await run(...(name !== 'git' && !head ? STREAM_INTO_ONE_PACK : []), 'add', '--all')
    head = await run('commit-tree', await run('write-tree'), '-m', 'snapshot', ...(head ? ['-p', head] : []))
    await run('update-ref', 'refs/heads/snapshots', head)
    return head
  }

  return {
    name,
    root,
    store,
    snapshot,
    async restore({ before }) {
      await snapshot()
      await run('read-tree', '-u', '--reset', before)
    },
    gitDir: async () => store,
    close: async () => void (isMonitored && (await run('fsmonitor--daemon', 'stop'))),
  }
}
