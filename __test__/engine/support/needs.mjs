// The one place where a test is left out, and only on a system that cannot judge it.
import { spawnSync } from 'node:child_process'

const windows = process.platform === 'win32'
const linux = process.platform === 'linux'
const runs = (command, ...args) => spawnSync(command, args).status === 0

const gitHasReftable = () => String(spawnSync('git', ['init', '-h']).stdout).includes('ref-format')

const REASONS = {
  posix: () => windows && 'Windows has no modes, FIFOs or free use of links and names',
  birthTime: () => windows && 'Windows hands creation times on to new files, so an edit hides a move',
  nonRoot: () => windows && 'Windows has no user ids',
  git: () => windows && !runs('git', '--version') && 'this Windows has no git to compare with',
  python: () => windows && !runs('python', '--version') && 'this Windows has no Python to run SQLite with',
  mercurial: () => windows && 'Mercurial is not set up for Windows',
  reftable: () => !gitHasReftable() && 'git makes reftable repositories from version 2.45 on',
  watcher: () => !linux && !windows && 'only Linux and Windows have a watcher',
  linux: () => !linux && 'only Linux has inotify, /proc, user namespaces and names that are not UTF-8',
}

/** Options for a test that needs all of these. */
export function needs(...traits) {
  return { skip: traits.map((trait) => REASONS[trait]()).find(Boolean) ?? false }
}

export const has = (trait) => !needs(trait).skip
