import fs from 'node:fs'
import path from 'node:path'
import { checkout } from '../lib/paths.mjs'
import { capture } from '../lib/run.mjs'

/** @typedef {{ name: string, version: string, license: string, folder: string, repository?: string, authors?: string[] }} Component */

const BUNDLED_PACKAGES = [
  '@tanstack/react-virtual',
  '@tanstack/virtual-core',
  'commander',
  'cross-spawn',
  'isexe',
  'jsonc-parser',
  'path-key',
  'shebang-command',
  'shebang-regex',
  'which',
  'yaml',
]
const LICENCE_FILE = /^(licen[cs]e|copying|copyright|notice|unlicense)([-.].*)?$/i

/**
 * Writes the licences of all that is linked or bundled into the package.
 * @param {string[]} targets the Rust targets whose binaries it holds
 */
export function writeNotices(targets) {
  const components = [...linkedCrates(targets), ...BUNDLED_PACKAGES.map(npmPackage)]
  /** Many components share a text, which then stands once. @type {Map<string, string[]>} */
  const holders = new Map()
  for (const { name, folder, license, authors } of components) {
    const files = licenceFiles(folder)
    if (files.length === 0) holders.set(`${name} is under the ${license} licence, by ${authors}.`, [name])
    for (const file of files) {
      const text = fs.readFileSync(path.join(folder, file), 'utf8').trim()
      holders.set(text, [...(holders.get(text) ?? []), `${name}/${file.replaceAll(path.sep, '/')}`])
    }
  }
  const rule = '='.repeat(80)
  const sections = [
    "dsh-turnback includes Rust's standard library (MIT OR Apache-2.0) and the software below.",
    components
      .map((it) => `${it.name} ${it.version} (${it.license}) ${it.repository ?? ''}`.trim())
      .join('\n'),
    ...[...holders].map(([text, files]) => [rule, ...files, rule, text].join('\n')),
  ]
  fs.mkdirSync(path.join(checkout, 'dist'), { recursive: true })
  fs.writeFileSync(path.join(checkout, 'dist/THIRD-PARTY-NOTICES.txt'), `${sections.join('\n\n')}\n`)
}

/** Also those in subfolders, where crates keep the C libraries that they build, such as libgit2. @param {string} folder */
function licenceFiles(folder) {
  const files = fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort()
  return files.filter(
    (file) => LICENCE_FILE.test(path.basename(file)) && fs.statSync(path.join(folder, file)).isFile(),
  )
}

/** @param {string[]} targets @returns {Component[]} */
function linkedCrates(targets) {
  const filters = targets.map((target) => `--filter-platform=${target}`)
  /** @type {{ packages: any[], resolve: { root: string, nodes: { id: string, deps: any[] }[] } }} */
  const { packages, resolve } = JSON.parse(
    capture('cargo', ['metadata', '--format-version=1', '--locked', ...filters]),
  )
  const macros = packages.filter((crate) => crate.targets[0].kind.includes('proc-macro')).map(({ id }) => id)
  const linked = new Set([resolve.root])
  for (const id of linked) {
    for (const { pkg, dep_kinds } of resolve.nodes.find((node) => node.id === id)?.deps ?? []) {
      const atRunTime = dep_kinds.some((/** @type {{ kind: string | null }} */ { kind }) => kind === null)
      if (atRunTime && !macros.includes(pkg)) linked.add(pkg)
    }
  }
  return packages
    .filter(({ id }) => linked.has(id) && id !== resolve.root)
    .map((crate) => ({ ...crate, folder: path.dirname(crate.manifest_path) }))
}

/** @param {string} name @returns {Component} */
function npmPackage(name) {
  const folder = path.join(checkout, 'node_modules', name)
  const { version, license } = JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8'))
  return { name, version, license, folder }
}
