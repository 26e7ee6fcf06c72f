// All that reaches the terminal passes through here, and loses its control characters on the way.
/** @import { Block, Span } from './types.js' */
/** @import { Sink } from './streams.mjs' */
import { ERRORS, isTerminal, OUTPUT, send } from './streams.mjs'

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 }
// biome-ignore lint/suspicious/noControlCharactersInRegex: these, and the marks that reorder text, are what it is for
const UNSAFE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g

/** In JSON the escapes mean what they replace. @param {string} text */
export const safe = (text) =>
  text.replace(UNSAFE, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)

/** @type {(stream: Sink, blocks: Block[]) => string} */
function render(stream, blocks) {
  const hasColour = isTerminal(stream) && !process.env.NO_COLOR && process.env.TERM !== 'dumb'
  /** @param {Span} span */
  const paint = (span) => {
    if (!Array.isArray(span)) return safe(span || '')
    return hasColour ? `\x1b[${CODES[span[0]]}m${safe(span[1])}\x1b[m` : safe(span[1])
  }
  return blocks
    .map((block) => (block ? `${Array.isArray(block) ? block.map(paint).join('') : safe(block)}\n` : ''))
    .join('')
}

/** An empty line. @type {Block} */
export const GAP = []

/** A patch can have more lines than a call can have arguments. @param {Block[]} blocks */
export const printAll = (blocks) => send(OUTPUT, render(OUTPUT, blocks))

/** For all that is not the answer itself. @param {Block[]} blocks */
export const remarkAll = (blocks) => send(ERRORS, render(ERRORS, blocks)).catch(() => false)

/** @param {Block[]} blocks */
export const print = (...blocks) => printAll(blocks)

/** @param {Block[]} blocks */
export const remark = (...blocks) => remarkAll(blocks)

/** @param {unknown} value */
export const printJson = (value) => send(OUTPUT, `${safe(JSON.stringify(value))}\n`)

/** Prints through the pager what does not fit on the screen. @param {Block[]} blocks */
export async function page(blocks) {
  const { env } = process
  const text = render(OUTPUT, blocks)
  const pager = env.TURNBACK_PAGER ?? env.PAGER ?? (process.platform === 'win32' ? '' : 'less')
  const isLong =
    isTerminal(OUTPUT) && env.TERM !== 'dumb' && text.split('\n').length > (process.stdout.rows || 24)
  if (isLong && pager.trim()) {
    const { spawnSync } = await import('node:child_process')
    const { status } = spawnSync(pager, {
      shell: true,
      input: text,
      stdio: ['pipe', 1, 2],
      env: { LESS: 'FRX', ...env },
    })
    const NOT_FOUND = 127
    if (status !== NOT_FOUND) return
  }
  await send(OUTPUT, text)
}

/** @type {(patch: string) => Block[]} */
export const patchLines = (patch) =>
  patch
    .replace(/\r?\n$/, '')
    .split(/\r?\n/)
    .map((line) => {
      if (/^(diff --git |--- (a\/|"a\/|\/dev\/null)|\+\+\+ (b\/|"b\/|\/dev\/null))/.test(line))
        return [['bold', line]]
      const style = /** @type {const} */ ({ '+': 'green', '-': 'red', '@': 'cyan' })[line[0]]
      return [style ? [style, line] : line]
    })
