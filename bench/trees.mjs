// Gets the source trees: Debian's Linux, a part of it, or a copy of the user's folder.
import fs from 'node:fs'
import path from 'node:path'
import { capture, succeeds } from '../scripts/lib/run.mjs'
import { git, listCovered } from './contenders/git.mjs'
import { turnback } from './contenders/turnback.mjs'
import { benchDir, cachedFolder, emptyFolder, remove, scratch } from './disk.mjs'

/** @import { Tree } from './types.d.ts' */

const PACKAGE = 'linux-source-6.1'
const SMALL_PARTS = ['fs', 'net', 'include']
const sources = path.join(benchDir, 'sources')

function debianPackage() {
  const find = () => fs.readdirSync(sources).find((name) => name.endsWith('.deb'))
  fs.mkdirSync(sources, { recursive: true })
  if (!find()) {
    if (!succeeds('apt-cache', ['show', PACKAGE])) {
      throw new Error(
        `apt does not know ${PACKAGE}. On Debian 12, run apt-get update; elsewhere, name a folder.`,
      )
    }
    console.error(`Fetching ${PACKAGE}`)
    const download = scratch('download')
    capture('apt-get', ['download', PACKAGE], { cwd: download })
    for (const name of fs.readdirSync(download))
      fs.renameSync(path.join(download, name), path.join(sources, name))
  }
  return path.join(sources, String(find()))
}

/** @param {string} folder */
function unpackLinux(folder) {
  const unpacked = scratch('package')
  capture('dpkg-deb', ['--extract', debianPackage(), unpacked])
  console.error(`Unpacking ${PACKAGE}`)
  const archive = path.join(unpacked, 'usr/src', `${PACKAGE}.tar.xz`)
  capture('tar', ['-xf', archive, '--strip-components=1', '--no-same-owner', '-C', folder])
  // Debian's packaging ignores everything but its own folder.
  const ignores = path.join(folder, '.gitignore')
  const lines = fs.readFileSync(ignores, 'utf8').split('\n')
  fs.writeFileSync(ignores, lines.filter((line) => line !== '/*' && line !== '!/debian/').join('\n'))
}

/** @param {Buffer} listing */
const pathsIn = (listing) => listing.toString('latin1').split('\0').slice(0, -1)

/** @type {(root: string, name: string) => Buffer} */
const rawPath = (root, name) => Buffer.concat([Buffer.from(`${root}/`), Buffer.from(name, 'latin1')])

/** @type {(name: Tree['name'], source: string) => Promise<Tree>} */
export async function describeTree(name, source) {
  const listing = await listCovered(source)
  const tree = { name, source, listing, files: 0, bytes: 0, editable: new Map() }
  for (const file of pathsIn(listing)) {
    const stat = fs.lstatSync(rawPath(source, file))
    tree.files++
    tree.bytes += stat.size
    // Plain names need no quoting, and a file without a leading dot sets no rules.
    if (stat.isFile() && /^([\w.-]+\/)*\w[\w.-]*$/.test(file)) tree.editable.set(file, stat.size)
  }
  return tree
}

/** @param {'small' | 'large'} name */
export function linuxTree(name) {
  const large = cachedFolder(path.join(sources, 'large'), unpackLinux)
  if (name === 'large') return describeTree(name, large)
  const parts = SMALL_PARTS.map((part) => path.join(large, part))
  const small = cachedFolder(path.join(sources, 'small'), (folder) => capture('cp', ['-a', ...parts, folder]))
  return describeTree(name, small)
}

/**
 * Git would also store what the engine leaves out, such as a `node_modules` that nothing ignores.
 * @param {string} source
 */
async function removeUncovered(source) {
  const engine = turnback(source, scratch('coverage'))
  const id = await engine.snapshot()
  const covered = new Set(pathsIn(await git(await engine.gitDir(), ['ls-tree', '-rz', '--name-only', id])))
  await engine.close()
  const uncovered = pathsIn(await listCovered(source)).filter((file) => !covered.has(file))
  for (const file of uncovered) fs.rmSync(rawPath(source, file))
  if (uncovered.length > 0) console.error(`Left out ${uncovered.length} files that only git would store`)
}

/**
 * Only reads the folder. Its copy has no `.git`, since git would skip the files of a nested repository.
 * @param {string} folder
 */
export async function folderTree(folder) {
  const source = emptyFolder(path.join(benchDir, 'scratch/folder'))
  const exclusions = ['--exclude=.git', `--exclude=./${path.relative(folder, benchDir)}`]
  const archive = `${source}.tar`
  capture('tar', ['-cf', archive, '--hard-dereference', ...exclusions, '-C', folder, '.'])
  capture('tar', ['-xf', archive, '--no-same-owner', '-C', source])
  capture('chmod', ['-R', 'u+rwX', source])
  remove(archive)
  await removeUncovered(source)
  const tree = await describeTree('folder', source)
  if (tree.editable.size < 10)
    throw new Error(`${folder} has fewer than ten files that the benchmark can edit.`)
  return tree
}
