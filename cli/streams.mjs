// The standard streams by their numbers. Node's own objects for them take a tenth of a start to load.
import { fstatSync, writeSync } from 'node:fs'

export const [INPUT, OUTPUT, ERRORS] = /** @type {const} */ ([0, 1, 2])

/** @typedef {typeof OUTPUT | typeof ERRORS} Sink */

/** @param {0 | Sink} stream */
export const isTerminal = (stream) =>
  // Only the bundle runs, and that is CommonJS.
  (process.platform === 'win32' || fstatSync(stream).isCharacterDevice()) &&
  require('node:tty').isatty(stream)

/** @type {(stream: Sink, bytes: Uint8Array) => Promise<void>} A console needs it for Unicode, and a full pipe for waiting. */
function writeThroughNode(stream, bytes) {
  const writable = stream === OUTPUT ? process.stdout : process.stderr
  if (writable.listenerCount('error') === 0) writable.on('error', () => {})
  return new Promise((resolve, reject) =>
    writable.write(bytes, (error) => (error ? reject(error) : resolve())),
  )
}

/** @type {(stream: Sink, bytes: Uint8Array) => Promise<void>} */
async function write(stream, bytes) {
  let done = 0
  try {
    if (!isTerminal(stream)) while (done < bytes.length) done += writeSync(stream, bytes, done)
  } catch (error) {
    if (Object(error).code !== 'EAGAIN') throw error
  }
  if (done < bytes.length) await writeThroughNode(stream, bytes.subarray(done))
}

/**
 * A reader that has had enough, such as `head`, is no error.
 * @param {Sink} stream
 * @param {string | Uint8Array} data Written as it is.
 * @returns {Promise<boolean>} whether anyone is still reading
 */
export const send = (stream, data) =>
  write(stream, typeof data === 'string' ? Buffer.from(data) : data).then(
    () => true,
    (error) => {
      if (['EPIPE', 'EOF', 'ECONNRESET', 'ERR_STREAM_DESTROYED'].includes(error.code)) return false
      throw Object.assign(error, { code: 'IO' })
    },
  )
