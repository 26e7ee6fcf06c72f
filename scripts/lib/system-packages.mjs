import { run, succeeds } from './run.mjs'

/** The last word of each is followed by package names, which are the same for all three. */
const INSTALL_COMMANDS = [
  ['apt-get', 'install', '-y', '--no-install-recommends'],
  ['dnf', 'install', '-y'],
  ['pacman', '-S', '--noconfirm'],
]

/** DSH runs shell commands in bubblewrap on Linux. @returns {string[]} */
export const missingSandbox = () =>
  process.platform === 'linux' && !succeeds('bwrap', ['--version']) ? ['bubblewrap'] : []

/**
 * Installs packages where that takes no password.
 * @param {string[]} packages
 * @returns {string | undefined} otherwise, what the user has to do
 */
export function installSystemPackages(packages) {
  if (packages.length === 0) return
  const install = INSTALL_COMMANDS.find(([manager]) => succeeds(manager, ['--version']))
  if (!install) return `Install ${packages.join(' and ')} first.`
  const isRoot = process.getuid?.() === 0
  if (!isRoot && !succeeds('sudo', ['-n', 'true'])) {
    return `Run this first: sudo ${[...install, ...packages].join(' ')}`
  }
  const asRoot = (/** @type {string[]} */ command) =>
    run(isRoot ? 'env' : 'sudo', ['DEBIAN_FRONTEND=noninteractive', ...command])
  if (install[0] === 'apt-get') asRoot(['apt-get', 'update'])
  asRoot([...install, ...packages])
}
