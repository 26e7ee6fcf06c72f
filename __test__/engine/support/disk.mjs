// Writes and reads whole trees. A tree is an object from paths to entries: text, bytes, or what the
// functions below make.
import { isUtf8 } from 'node:buffer'
import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'

export const file = (content, mode) => ({ content, mode })
export const folder = (mode) => ({ folder: true, mode })
export const link = (target) => ({ target })
export const movedFrom = (source) => ({ source })
export const fifo = { fifo: true }

/** The engine spells a byte that is not UTF-8 as a character from U+EF80 on, and so do trees. */
const RAW = 0xef00
const bytesOf = (character) =>
  /[\uef80-\uefff]/.test(character) ? [character.charCodeAt(0) - RAW] : [...Buffer.from(character)]
const native = (text) => (/[\uef80-\uefff]/.test(text) ? Buffer.from([...text].flatMap(bytesOf)) : text)
const spell = (name) =>
  isUtf8(name) ? String(name) : String.fromCharCode(...[...name].map((b) => (b < 0x80 ? b : RAW + b)))

/** Applies the entries in order. `null` removes, and a file that is there is rewritten in place. */
export function writeTree(root, tree) {
  for (const [name, given] of Array.isArray(tree) ? tree : Object.entries(tree)) {
    const at = native(path.join(root, name))
    const entry = typeof given === 'string' || Buffer.isBuffer(given) ? file(given) : given
    if (entry) fs.mkdirSync(native(path.dirname(path.join(root, name))), { recursive: true })
    const old = fs.lstatSync(at, { throwIfNoEntry: false })
    const stays = entry?.folder ? old?.isDirectory() : entry?.content !== undefined && old?.isFile()
    if (old && !stays && !entry?.source) {
      if (old.isDirectory()) fs.rmSync(at, { recursive: true })
      else fs.unlinkSync(at)
    }
    if (entry?.source) fs.renameSync(native(path.join(root, entry.source)), at)
    else if (entry?.target) fs.symlinkSync(native(entry.target), at)
    else if (entry?.fifo) execFileSync('mkfifo', [at])
    else if (entry?.folder) fs.mkdirSync(at, { recursive: true })
    else if (entry) fs.writeFileSync(at, entry.content)
    if (entry?.mode !== undefined) fs.chmodSync(at, entry.mode)
  }
  return root
}

/** Every entry under `root` as `[path, its full path, its stat]`, parents first. Follows no link. */
export function* walk(root, inside = '') {
  const names = fs.readdirSync(native(path.join(root, inside)), { encoding: 'buffer' }).map(spell)
  for (const name of names.sort().map((own) => inside + own)) {
    const at = native(path.join(root, name))
    const stat = fs.lstatSync(at, { bigint: true })
    yield [name, at, stat]
    if (stat.isDirectory()) yield* walk(root, `${name}/`)
  }
}

export const blobId = (bytes) =>
  createHash('sha1')
    .update(`blob ${Buffer.byteLength(bytes)}\0`)
    .update(bytes)
    .digest('hex')

function describe(at, stat) {
  const mode = (stat.mode & 0o7777n).toString(8)
  if (stat.isSymbolicLink()) return `link ${spell(fs.readlinkSync(at, 'buffer'))}`
  if (!stat.isFile()) return `${stat.isDirectory() ? 'folder' : 'special'} ${mode}`
  const bytes = fs.readFileSync(at)
  return `file ${mode} ${bytes.length > 200 ? blobId(bytes) : bytes.toString('latin1')}`
}

const mapTree = (root, value) =>
  Object.fromEntries([...walk(root)].map(([name, at, stat]) => [name, value(at, stat)]))

/** Every name, kind, mode and byte, `.git` included. */
export const readTree = (root) => mapTree(root, describe)

/** What changes when an entry is written or replaced, even with the same bytes. */
export const readIdentities = (root) =>
  mapTree(root, (_, stat) => (stat.isDirectory() ? `${stat.ino}` : `${stat.ino} ${stat.mtimeNs}`))

/** `count` small files in 20 folders. */
export const manyFiles = (count, text, under = '') =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`${under}d${n % 20}/f${n}`, `${text} ${n}\n`]))

/** Numbered lines, with some replaced. */
export const lines = (edits = {}, ending = '\n', count = 20) =>
  Array.from({ length: count }, (_, n) => `${edits[n + 1] ?? `line ${n + 1}`}${ending}`).join('')
