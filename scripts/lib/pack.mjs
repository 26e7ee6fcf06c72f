import fs from 'node:fs'
import path from 'node:path'
import { npm } from './run.mjs'

/**
 * Builds the plugin (npm runs `prepare`) and packs it into a folder that holds nothing else afterwards.
 * @param {string} folder
 * @returns {string} the packed file
 */
export function pack(folder) {
  fs.rmSync(folder, { recursive: true, force: true })
  fs.mkdirSync(folder, { recursive: true })
  npm(['pack', '--loglevel=warn', '--foreground-scripts', '--pack-destination', folder])
  return path.join(folder, fs.readdirSync(folder)[0])
}
