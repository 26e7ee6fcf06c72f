import fs from 'node:fs'
import path from 'node:path'
import { checkout } from './paths.mjs'
import { npm, TO_STDERR } from './run.mjs'

/** @param {string} folder */
function manifestIn(folder) {
  const file = path.join(checkout, folder, 'package.json')
  return fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : {}
}

/** Runs `npm ci` unless every development dependency is there in its pinned version. */
export function installDependencies() {
  const pinned = Object.entries(manifestIn('.').devDependencies)
  if (pinned.every(([name, version]) => manifestIn(`node_modules/${name}`).version === version)) return
  npm(['ci', '--include=dev', '--ignore-scripts'], TO_STDERR)
}
