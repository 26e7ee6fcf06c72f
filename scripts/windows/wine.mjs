// Runs Windows programs under Wine, in a sandbox with no network, no devices and a read-only checkout.
import fs from 'node:fs'
import path from 'node:path'
import { condaInstall, pipInstall, requireCommand, setUpOnce } from '../dist/toolchain.mjs'
import { DSH_WHEEL } from '../dsh/runtime.mjs'
import { checkout, workDir } from '../lib/paths.mjs'
import { capture } from '../lib/run.mjs'

export const windowsDir = path.join(workDir, 'windows')
const home = path.join(windowsDir, 'home')

/** A Debian 13 of its own, because Rust's binaries and DSH do not run under the Wine 8 of older systems. */
function debianWithWine() {
  return setUpOnce(path.join(windowsDir, 'debian'), (folder) => {
    if (process.getuid?.() !== 0) throw new Error('Setting up Wine needs root: sudo npm run test:windows')
    requireCommand('debootstrap', 'debootstrap')
    capture('debootstrap', ['--variant=minbase', 'trixie', folder])
    capture('chroot', [folder, 'apt-get', 'install', '-y', '--no-install-recommends', 'wine', 'wine64'])
  })
}

/**
 * Arguments for bubblewrap. Wine maps names such as `aux` to the machine's ports, so `/dev` is a bare one.
 * Without capabilities even root is held to a file's mode, on which Wine's read-only attribute rests.
 * @param {Record<string, string>} env
 */
function sandbox(env) {
  const variables = {
    PATH: '/usr/bin',
    HOME: home,
    XDG_RUNTIME_DIR: '/tmp',
    LC_ALL: 'C.UTF-8',
    WINEDEBUG: '-all',
    WINEDLLOVERRIDES: 'mscoree=;mshtml=',
    ...env,
  }
  const debian = debianWithWine()
  return [
    ...['--unshare-net', '--unshare-pid', '--unshare-ipc', '--die-with-parent', '--new-session'],
    ...['usr', 'etc', 'bin', 'lib', 'lib64'].flatMap((name) => [
      '--ro-bind',
      `${debian}/${name}`,
      `/${name}`,
    ]),
    ...['--dev', '/dev', '--proc', '/proc', '--tmpfs', '/tmp', '--cap-drop', 'ALL'],
    ...['--ro-bind', checkout, checkout, '--bind', home, home, '--chdir', checkout, '--clearenv'],
    ...Object.entries(variables).flatMap(([name, value]) => ['--setenv', name, value]),
  ]
}

/**
 * The command line to put before a Windows program.
 * @param {Record<string, string>} [env] the program sees no other variables of ours
 */
export function wineCommand(env = {}) {
  requireCommand('bwrap', 'bubblewrap')
  setUpOnce(home, () => {
    fs.mkdirSync(home)
    capture('bwrap', [...sandbox({}), 'sh', '-c', 'wineboot --init && wineserver --wait'])
  })
  return ['bwrap', ...sandbox(env), 'wine']
}

/** How Wine spells a path of this machine. @param {string} file */
export const windowsPath = (file) => `Z:${file.replaceAll('/', '\\')}`

export function windowsNode() {
  const install = (/** @type {string} */ folder) =>
    condaInstall(folder, ['--no-deps', '--platform=win-64', 'nodejs=22'])
  return path.join(setUpOnce(path.join(windowsDir, 'node'), install), 'node.exe')
}

export function windowsDsh() {
  const folder = setUpOnce(path.join(windowsDir, DSH_WHEEL.replace('==', '-')), (folder) =>
    pipInstall(folder, ['--platform=win_amd64', '--only-binary=:all:', DSH_WHEEL]),
  )
  return path.join(folder, 'deepseek_harness_runtime/runtime/deepseek-harness-sdk-runtime-win-x64.exe')
}
