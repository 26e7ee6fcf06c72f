// Paths as people and their shells spell them.
import { realpathSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, join, relative } from 'node:path'
import { contains } from '../host/sessions.mjs'

/** Windows' shells leave that to the program. @param {string} path */
export const expandHome = (path) => (/^~($|[/\\])/.test(path) ? join(homedir(), path.slice(2)) : path)

/**
 * The way from the workspace's root to an absolute path that leads into it. A shell keeps the links by which it came
 * there, so those are followed, and none inside is.
 * @type {(root: string, path: string) => string | undefined}
 */
export function wayInside(root, path) {
  if (contains(root, path)) return relative(root, path)
  if (dirname(path) === path) return undefined
  const toFolder = wayInside(root, dirname(path))
  if (toFolder !== undefined) return join(toFolder, basename(path))
  try {
    const real = realpathSync.native(path)
    return contains(root, real) ? relative(root, real) : undefined
  } catch {
    // What is not there leads nowhere.
    return undefined
  }
}
