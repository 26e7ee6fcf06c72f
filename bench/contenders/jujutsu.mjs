// Jujutsu, every command of which first takes a snapshot.
import { execFile } from 'node:child_process'
import path from 'node:path'
import { promisify } from 'node:util'
import { remove } from '../disk.mjs'
import { program } from './programs.mjs'

/** @type {(root: string) => Promise<import('../types.d.ts').Contender>} */
export async function jujutsu(root) {
  const [executable, store] = [program('jj'), path.join(root, '.jj')]
  const env = { HOME: store, JJ_CONFIG: '', JJ_USER: 'bench', JJ_EMAIL: 'bench@localhost' }
  /** @param {string[]} args */
  async function run(...args) {
    const everyFile = '--config=snapshot.max-new-file-size=0'
    return (await promisify(execFile)(executable, [everyFile, '--quiet', ...args], { cwd: root, env })).stdout
  }
  remove(store)
  await run('git', 'init', '--no-colocate', '--config=snapshot.auto-track="none()"')
  return {
    name: 'jj',
    root,
    store,
    snapshot: () => run('log', '--no-graph', '--revisions=@', '--template=commit_id'),
    restore: async ({ before }) => void (await run('restore', '--from', before)),
    gitDir: async () => path.join(store, 'repo/store/git'),
    close: async () => {},
  }
}
