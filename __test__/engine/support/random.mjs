import { createCipheriv, createHash } from 'node:crypto'
import { sized } from '../../rig/size.mjs'

/** The seeds of a property test: `count` in the long run, and otherwise a third. `TURNBACK_SEEDS=100-199` runs others. */
export function seeds(count) {
  const [first, last = first] = (process.env.TURNBACK_SEEDS ?? `1-${sized(Math.ceil(count / 3), count)}`)
    .split('-')
    .map(Number)
  return Array.from({ length: last - first + 1 }, (_, n) => first + n)
}

/** The same choices for the same seed. */
export function seeded(seed) {
  const key = createHash('sha256').update(String(seed)).digest()
  const stream = createCipheriv('aes-256-ctr', key, Buffer.alloc(16))
  const bytes = (length) => stream.update(Buffer.alloc(length))
  const below = (limit) => bytes(4).readUInt32LE() % limit
  return {
    bytes,
    below,
    pick: (items) => items[below(items.length)],
    oneIn: (count) => below(count) === 0,
    /** From one to `most` results of `make`. */
    some: (most, make) => Array.from({ length: 1 + below(most) }, make),
  }
}
