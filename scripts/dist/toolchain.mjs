// One pinned Rust, with what it takes to build for the other platforms from Linux. All lives in .work/cross.
import fs from 'node:fs'
import path from 'node:path'
import { workDir } from '../lib/paths.mjs'
import { capture, run, succeeds } from '../lib/run.mjs'
import { installSystemPackages } from '../lib/system-packages.mjs'

const RUST = '1.94.0'
const ZIG = ['ziglang==0.17.1', 'cargo-zigbuild==0.24.1']
/** conda-forge has no library for x86_64-pc-windows-gnu, so that one is built from rust-src. */
const RUST_PACKAGES = [
  'rust',
  'rust-src',
  'rust-std-x86_64-unknown-linux-gnu',
  'rust-std-aarch64-unknown-linux-gnu',
  'rust-std-x86_64-apple-darwin',
  'rust-std-aarch64-apple-darwin',
  'rust-std-x86_64-pc-windows-msvc',
]

export const crossDir = path.join(workDir, 'cross')
export const targetDir = path.join(crossDir, 'target')

/**
 * Fills a folder unless that has been done. An interrupted attempt is begun afresh.
 * @param {string} folder
 * @param {(folder: string) => void} fill
 */
export function setUpOnce(folder, fill) {
  const marker = path.join(folder, '.complete')
  if (fs.existsSync(marker)) return folder
  console.error(`Setting up ${folder}`)
  fs.rmSync(folder, { recursive: true, force: true })
  fs.mkdirSync(path.dirname(folder), { recursive: true })
  fill(folder)
  fs.writeFileSync(marker, '')
  return folder
}

/** @param {string} folder @param {string[]} args packages, after any options */
export function condaInstall(folder, args) {
  if (!succeeds('micromamba', ['--version'])) {
    throw new Error('Install micromamba first: https://mamba.readthedocs.io')
  }
  capture('micromamba', ['create', '-y', '-p', folder, '-c', 'conda-forge', ...args])
}

/** @param {string} folder @param {string[]} args packages, after any options */
export function pipInstall(folder, args) {
  capture('python3', ['-m', 'pip', 'install', '--no-deps', '--target', folder, ...args])
}

/** Installs a system package unless it is there. @param {string} command @param {string} name */
export function requireCommand(command, name) {
  const advice = installSystemPackages(succeeds(command, ['--version']) ? [] : [name])
  if (advice) throw new Error(advice)
}

/**
 * Runs the pinned cargo.
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env] its `PATH`, if any, is put before the usual one
 */
export function crossCargo(args, env = {}) {
  if (`${process.platform}-${process.arch}` !== 'linux-x64') {
    throw new Error('Building for other platforms needs Linux on x64.')
  }
  const packages = RUST_PACKAGES.map((name) => `${name}=${RUST}`)
  const rust = setUpOnce(path.join(crossDir, `rust-${RUST}`), (folder) =>
    condaInstall(folder, ['--no-deps', ...packages]),
  )
  const PATH = [path.join(rust, 'bin'), env.PATH, process.env.PATH].filter(Boolean).join(path.delimiter)
  run(path.join(rust, 'bin/cargo'), args, {
    // Only `-Zbuild-std` needs RUSTC_BOOTSTRAP, but whenever it changes, the macros and all their users are rebuilt.
    env: { ...process.env, ...env, PATH, CARGO_TARGET_DIR: targetDir, RUSTC_BOOTSTRAP: '1' },
  })
}

/** The environment for x86_64-pc-windows-gnu, which also needs `-Zbuild-std`. */
export function mingwEnvironment() {
  requireCommand('x86_64-w64-mingw32-gcc', 'gcc-mingw-w64-x86-64-win32')
  // napi's build script wants a libnode.dll to link with. It may be empty, as Node's functions are found at load.
  const libnode = setUpOnce(path.join(crossDir, 'libnode'), (folder) => {
    fs.mkdirSync(folder)
    fs.writeFileSync(path.join(folder, 'libnode.dll'), '!<arch>\n')
  })
  return { LIBNODE_PATH: libnode }
}

/** libgit2's crate links two frameworks that the engine takes nothing from, so empty ones stand in for Apple's SDK. */
function emptyFrameworks() {
  return setUpOnce(path.join(crossDir, 'frameworks'), (folder) => {
    for (const name of ['Security', 'CoreFoundation']) {
      const stub = [
        '--- !tapi-tbd',
        'tbd-version: 4',
        'targets: [ arm64-macos, x86_64-macos ]',
        `install-name: '/System/Library/Frameworks/${name}.framework/Versions/A/${name}'`,
        '...\n',
      ]
      fs.mkdirSync(path.join(folder, `${name}.framework`), { recursive: true })
      fs.writeFileSync(path.join(folder, `${name}.framework/${name}.tbd`), stub.join('\n'))
    }
  })
}

/** The environment for `cargo zigbuild`, which links for macOS and for an old glibc. */
export function zigEnvironment() {
  const zig = setUpOnce(path.join(crossDir, 'zig'), (folder) => pipInstall(folder, ZIG))
  const withFrameworks = (/** @type {string} */ name) => ({
    [name]: `${process.env[name] ?? ''} -L framework=${emptyFrameworks()}`,
  })
  return {
    PATH: path.join(zig, 'bin'),
    CARGO_ZIGBUILD_ZIG_PATH: path.join(zig, 'ziglang/zig'),
    CARGO_ZIGBUILD_CACHE_DIR: path.join(crossDir, 'zig-cache'),
    ZIG_GLOBAL_CACHE_DIR: path.join(crossDir, 'zig-cache'),
    MACOSX_DEPLOYMENT_TARGET: '11.0',
    ...withFrameworks('CARGO_TARGET_AARCH64_APPLE_DARWIN_RUSTFLAGS'),
    ...withFrameworks('CARGO_TARGET_X86_64_APPLE_DARWIN_RUSTFLAGS'),
  }
}
