// The lines of a store's timeline and journal.
import fs from 'node:fs'
import { gzipSync } from 'node:zlib'

/** A gzip stream ends with the CRC-32 of its contents, and their length. */
export function seal(records) {
  const json = JSON.stringify(records)
  const zipped = gzipSync(json)
  return `${zipped
    .readUInt32LE(zipped.length - 8)
    .toString(16)
    .padStart(8, '0')} ${json}\n`
}
export const linesOf = (file) => fs.readFileSync(file, 'utf8').match(/.*\n/g)
export const recordsOf = (file) => linesOf(file).flatMap((line) => JSON.parse(line.slice(9)))
