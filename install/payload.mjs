import fs from 'node:fs'
import path from 'node:path'
import { isDeepStrictEqual } from 'node:util'

/** What npm packs without being told to. */
const IMPLIED = ['README.md', 'LICENSE']

/** DSH does not start at all with a plugin whose client file is missing. */
const CLIENT = 'dist/client.js'

export const COMMAND = 'dist/turnback.cjs'

/** @param {string} name */
export const modeOf = (name) => (name === COMMAND ? 0o777 : 0o666)

/**
 * The files of the package in `root`, which may also be a built checkout.
 * @param {string} root
 * @returns {Map<string, Buffer>} by their paths, with `/`
 */
export function readPayload(root) {
  // Without its scripts, a package manager that reinstalls this copy does not try to build it.
  const { scripts, devDependencies, ...manifest } = JSON.parse(
    fs.readFileSync(path.join(root, 'package.json'), 'utf8'),
  )
  const payload = new Map([['package.json', Buffer.from(`${JSON.stringify(manifest, null, 2)}\n`)]])
  /** @param {string} name */
  function add(name) {
    const file = path.join(root, name)
    const stats = fs.statSync(file, { throwIfNoEntry: false })
    if (stats?.isFile()) payload.set(name, fs.readFileSync(file))
    if (stats?.isDirectory()) for (const child of fs.readdirSync(file)) add(path.posix.join(name, child))
  }
  for (const name of [...IMPLIED, ...manifest.files]) add(name)
  if (!payload.has(CLIENT))
    throw new Error(`${root} lacks ${CLIENT}. In a checkout, run "npm ci" to build it.`)
  return payload
}

/** @param {string} folder @param {Map<string, Buffer>} payload */
export function holdsPayload(folder, payload) {
  try {
    return isDeepStrictEqual(readPayload(folder), payload)
  } catch {
    // Missing or damaged: either way it is replaced.
    return false
  }
}
