// The real git, shut off from the developer's own configuration.
import assert from 'node:assert/strict'
import { execFileSync, spawnSync } from 'node:child_process'
import os from 'node:os'

const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('GIT_'))),
  GIT_CONFIG_GLOBAL: process.platform === 'win32' ? 'NUL' : os.devNull,
  GIT_CONFIG_NOSYSTEM: '1',
}
const SETTINGS = [
  'user.name=Test',
  'user.email=test@example.invalid',
  'init.defaultBranch=main',
  'core.excludesFile=',
  'maintenance.auto=false',
  'protocol.file.allow=always',
].flatMap((setting) => ['-c', setting])

export const gitBytes = (cwd, args, input) =>
  execFileSync('git', [...SETTINGS, ...args], { cwd, env, input, stdio: 'pipe', maxBuffer: 1 << 28 })

/** Runs a line of shell in which `git` has these settings. A failure is only thrown if `strict`. */
export function shell(cwd, line, strict = true) {
  const script = `git() { command git ${SETTINGS.join(' ')} "$@"; }; ${line}`
  const options = { cwd, env: { ...env, GIT_EDITOR: 'true' }, encoding: 'utf8', maxBuffer: 1 << 28 }
  const { status, stdout, stderr, error } = spawnSync('sh', [strict ? '-ec' : '-c', script], options)
  assert.ifError(error)
  assert.ok(!strict || status === 0, `${line}\n${stderr}`)
  return stdout
}

export const git = (cwd, ...args) => String(gitBytes(cwd, args)).replace(/\n$/, '')

/** Makes a repository of the folder if it is none, and commits these paths, ignored or not. */
export function commit(cwd, ...paths) {
  git(cwd, 'init', '--template=')
  git(cwd, 'add', ...(paths.length > 0 ? ['--force', ...paths] : ['--all']))
  git(cwd, 'commit', '--allow-empty', '--message', 'Work')
}

/** Runs git on a workspace's store. */
export const storeGit = async (workspace, ...args) =>
  git(os.tmpdir(), `--git-dir=${(await workspace.status()).gitDir}`, ...args)

export async function assertSound(workspace) {
  const args = [
    `--git-dir=${(await workspace.status()).gitDir}`,
    'fsck',
    '--strict',
    '--full',
    '--no-dangling',
  ]
  const { status, stdout, stderr, error } = spawnSync('git', args, { env, encoding: 'utf8' })
  assert.ifError(error)
  const complaints = `${stdout}${stderr}`.split('\n').filter((line) => line && !line.startsWith('notice:'))
  assert.deepEqual({ status, complaints }, { status: 0, complaints: [] })
}

const sortedPaths = (text) => text.split('\0').filter(Boolean).sort()

/** The files and links in a snapshot, as git reads them from the store. */
export const storedPaths = async (workspace, id) =>
  sortedPaths(await storeGit(workspace, 'ls-tree', '-rz', '--name-only', id))

/** What git tracks, or would add, in this folder. */
export const unignoredPaths = (cwd) =>
  sortedPaths(git(cwd, 'ls-files', '-z', '--cached', '--others', '--exclude-standard'))
