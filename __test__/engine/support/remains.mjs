// Searches all that a data folder holds, as someone would who has stolen the disk.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import zlib from 'node:zlib'
import { blobId, walk } from './disk.mjs'
import { git, gitBytes } from './git.mjs'

/** Git unpacks it without its index, so that deltas and objects which no index lists are read too. */
function unpacked(pack) {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'turnback-'))
  try {
    git(scratch, 'init', '--bare', '--template=')
    gitBytes(scratch, ['index-pack', '--stdin'], pack)
    return gitBytes(scratch, ['cat-file', '--batch-all-objects', '--batch'])
  } finally {
    fs.rmSync(scratch, { recursive: true })
  }
}

function contents(bytes) {
  if (bytes.subarray(0, 4).toString() === 'PACK') return unpacked(bytes)
  return bytes[0] === 0x78 && bytes.readUInt16BE() % 31 === 0 ? zlib.inflateSync(bytes) : bytes
}

/** The files under `dataDir` that hold any of these texts, plainly or packed, by the name of their top folder. */
export function remainsOf(dataDir, ...secrets) {
  const files = [...walk(dataDir)].filter(([, , stat]) => stat.isFile())
  const holders = files.filter(([, at]) => {
    const bytes = contents(fs.readFileSync(at))
    return secrets.some((secret) => bytes.includes(secret))
  })
  return [...new Set(holders.map(([name]) => name.split('/')[1]))]
}

/** The ways in which a store spells the id of a file with this text, against which a guess could be tested. */
export const idsOf = (text) => [blobId(text), Buffer.from(blobId(text), 'hex')]
