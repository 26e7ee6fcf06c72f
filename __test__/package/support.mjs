import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { dshEnvironment } from '../../scripts/dsh/cli.mjs'
import { runtimeHome } from '../../scripts/dsh/runtime.mjs'
import { capture, npm } from '../../scripts/lib/run.mjs'
import { bash, packedFile, readFiles, tempDir, write, writeFiles } from '../rig/index.mjs'

/** The packed file, unpacked outside the checkout. */
export function unpack() {
  const folder = tempDir()
  fs.copyFileSync(packedFile(), path.join(folder, 'plugin.tgz'))
  capture('tar', ['-xzf', 'plugin.tgz'], { cwd: folder })
  return path.join(folder, 'package')
}

/** Runs a package's install.mjs with nothing on PATH: no dsh, pnpm or git. */
export function runInstaller(source, home, args = [], env = {}) {
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [path.join(source, 'install.mjs'), ...args],
    {
      cwd: home,
      env: dshEnvironment(home, { PATH: '', ...env }),
      encoding: 'utf8',
    },
  )
  return { status, output: stdout + stderr }
}

export const npmInstall = (cwd, args, env) =>
  npm(['install', '--no-audit', '--legacy-peer-deps', '--prefix', cwd, ...args], {
    cwd,
    stdio: 'pipe',
    env: { ...process.env, ...env },
  })

/** A PATH with all of this one's commands but git. */
export function pathWithoutGit() {
  const folders = process.env.PATH.split(path.delimiter).filter((folder) => fs.existsSync(folder))
  const isGit = (name) => /^git(\.|$)/i.test(name)
  const withoutGit = (folder) => {
    const names = fs.readdirSync(folder)
    if (!names.some(isGit)) return [folder]
    // Git for Windows has folders of its own. Elsewhere git stands beside the shell.
    if (process.platform === 'win32') return []
    // Not in the system's temporary folder, which the sandbox hides from the shell.
    fs.mkdirSync(runtimeHome, { recursive: true })
    const links = tempDir(runtimeHome)
    for (const name of names)
      if (!isGit(name)) fs.symlinkSync(path.join(folder, name), path.join(links, name))
    return [links]
  }
  const PATH = folders.flatMap(withoutGit).join(path.delimiter)
  assert.equal(spawnSync('git', ['--version'], { env: { PATH } }).error?.code, 'ENOENT')
  return PATH
}

/** Has a turn change files, undoes it by command, and checks the disk. Returns the session. */
export async function assertUndoesATurn(dsh) {
  const files = { 'keep.txt': 'kept\n', 'gone.txt': 'precious\n' }
  const session = await dsh.createSession({ files })
  await session.prompt('Clean up', [bash('rm gone.txt'), write('new.txt', 'new\n')])
  assert.deepEqual(readFiles(session.cwd), { 'keep.txt': 'kept\n', 'new.txt': 'new\n' })

  const [checkpoint] = (await session.post('timeline')).body.checkpoints
  const preview = await session.command(`/time_machine preview ${checkpoint.id}`)
  const undone = await session.command(preview.text.match(/\/time_machine undo [\w-]+/)[0])
  assert.equal(undone.kind, 'success', undone.text)
  assert.deepEqual(readFiles(session.cwd), files)
  return session
}

const RESTORE_A_FILE = `
  import fs from 'node:fs'
  import { openWorkspace } from 'dsh-turnback/engine'
  const [root, dataDir] = process.argv.slice(1)
  const workspace = await openWorkspace({ root, dataDir })
  const { id } = await workspace.snapshot()
  fs.rmSync(root + '/a.txt')
  fs.writeFileSync(root + '/b.txt', 'b')
  await workspace.restore((await workspace.preview({ to: id })).token)
  await workspace.close()`

/** Checks that `dsh-turnback/engine`, as imported from `cwd`, restores a folder. */
export function assertEngineWorks(cwd) {
  const root = writeFiles(tempDir(), { 'a.txt': 'a' })
  capture(process.execPath, ['--input-type=module', '--eval', RESTORE_A_FILE, root, tempDir()], { cwd })
  assert.deepEqual(readFiles(root), { 'a.txt': 'a' })
}
