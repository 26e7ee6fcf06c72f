import fs from 'node:fs'
import path from 'node:path'
import { modeOf } from './payload.mjs'

/** @type {(file: string, folder: string) => boolean} */
export function isInside(file, folder) {
  const relative = path.relative(folder, file)
  return relative.split(path.sep)[0] !== '..' && !path.isAbsolute(relative)
}

/** A file of the profile, edited in memory as text so that all but the edit stays as it was. */
export class ProfileFile {
  /** @param {string} file @param {string} whenMissing */
  constructor(file, whenMissing) {
    this.file = file
    try {
      // Strict, since writing back text that was read wrongly would damage it. Drops a byte order mark.
      const decoder = new TextDecoder('utf-8', { fatal: true })
      this.original = fs.existsSync(file) ? decoder.decode(fs.readFileSync(file)) : whenMissing
    } catch (error) {
      throw this.refusal(`it cannot be read as UTF-8 text (${/** @type {Error} */ (error).message})`)
    }
    this.text = this.original
    this.eol = this.text.includes('\r\n') ? '\r\n' : '\n'
  }

  /** @param {string} reason */
  refusal(reason) {
    return new Error(`Cannot edit ${this.file}: ${reason}. Nothing was changed.`)
  }

  /** @returns {boolean} whether there was anything to write */
  save() {
    if (this.text === this.original) return false
    writeAtomically(this.file, this.text)
    return true
  }
}

/** Keeps the file's permissions, and a symlink to it. @param {string} file @param {string} text */
export function writeAtomically(file, text) {
  const existing = fs.statSync(file, { throwIfNoEntry: false })
  const target = existing ? fs.realpathSync(file) : file
  const partial = `${target}.${process.pid}.partial`
  try {
    fs.writeFileSync(partial, text, { mode: existing?.mode, flush: true })
    if (existing) fs.chmodSync(partial, existing.mode)
    fs.renameSync(partial, target)
  } finally {
    fs.rmSync(partial, { force: true })
  }
}

/** Writes the new folder in full before the old one goes. @param {string} folder @param {Map<string, Buffer>} files */
export function replaceFolder(folder, files) {
  const partial = `${folder}.${process.pid}.partial`
  try {
    for (const [name, content] of files) {
      fs.mkdirSync(path.dirname(path.join(partial, name)), { recursive: true })
      fs.writeFileSync(path.join(partial, name), content, { mode: modeOf(name) })
    }
    removeFolder(folder)
    fs.renameSync(partial, folder)
  } finally {
    fs.rmSync(partial, { recursive: true, force: true })
  }
}

/**
 * Removes a folder, or only the link to one. It is renamed first, so DSH never finds half a plugin.
 * @param {string} folder
 * @returns {boolean} whether it was there
 */
export function removeFolder(folder) {
  if (!fs.lstatSync(folder, { throwIfNoEntry: false })) return false
  const removed = `${folder}.${process.pid}.removed`
  fs.renameSync(folder, removed)
  fs.rmSync(removed, { recursive: true, maxRetries: 3 })
  return true
}
