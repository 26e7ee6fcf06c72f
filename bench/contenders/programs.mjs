// The peers that come from conda-forge, installed on first use.
import path from 'node:path'
import { condaInstall, setUpOnce } from '../../scripts/dist/toolchain.mjs'
import { benchDir } from '../disk.mjs'

/** Git has a file system monitor of its own on Linux, which the system's is often too old for. */
export const PACKAGES = { jj: 'jujutsu=0.40.0', git: 'git=2.56.0' }

/** @param {keyof typeof PACKAGES} name @returns {string} its executable */
export function program(name) {
  const install = (/** @type {string} */ folder) => condaInstall(folder, [PACKAGES[name]])
  return path.join(
    setUpOnce(path.join(benchDir, 'programs', PACKAGES[name].replace('=', '-')), install),
    'bin',
    name,
  )
}
