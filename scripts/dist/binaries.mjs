import path from 'node:path'
import { crossCargo, mingwEnvironment, targetDir, zigEnvironment } from './toolchain.mjs'

/** The oldest that Rust supports. */
const OLDEST_GLIBC = '2.17'

/** By `${process.platform}-${process.arch}`. @type {Record<string, { target: string, library: string }>} */
export const PLATFORMS = {
  'linux-x64': { target: 'x86_64-unknown-linux-gnu', library: 'libturnback.so' },
  'darwin-arm64': { target: 'aarch64-apple-darwin', library: 'libturnback.dylib' },
  'darwin-x64': { target: 'x86_64-apple-darwin', library: 'libturnback.dylib' },
  'linux-arm64': { target: 'aarch64-unknown-linux-gnu', library: 'libturnback.so' },
  'win32-x64': { target: 'x86_64-pc-windows-gnu', library: 'turnback.dll' },
}

/** Where engine/binary.mjs looks for it. @param {string} platform */
export const binaryName = (platform) => `engine/turnback.${platform}.node`

/**
 * Runs a cargo command for Windows, with the settings of the released binary.
 * @param {string} command
 * @param {string[]} [args]
 */
export function windowsCargo(command, args = []) {
  // With `test` always among the crates, tests and releases share their compiled dependencies.
  const options = ['--release', '--locked', '-Zbuild-std=std,test', '--target', PLATFORMS['win32-x64'].target]
  crossCargo([command, ...options, ...args], mingwEnvironment())
}

/**
 * @param {string} platform a key of `PLATFORMS`
 * @returns {string} the release build of the engine
 */
export function buildBinary(platform) {
  const { target, library } = PLATFORMS[platform]
  if (platform === 'win32-x64') {
    windowsCargo('build')
  } else {
    const versioned = platform.startsWith('linux') ? `${target}.${OLDEST_GLIBC}` : target
    crossCargo(['zigbuild', '--release', '--locked', '--target', versioned], zigEnvironment())
  }
  return path.join(targetDir, target, 'release', library)
}
