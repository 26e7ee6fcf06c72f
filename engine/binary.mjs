// Loads the native engine that fits this machine.
import { createRequire } from 'node:module'

const PLATFORM = `${process.platform}-${process.arch}`
const SHIPPED = 'linux-x64 and linux-arm64 (glibc), win32-x64, darwin-arm64 and darwin-x64'

/** @type {(message: string, options?: ErrorOptions) => Error} */
const unavailable = (message, options) =>
  Object.assign(new Error(message, options), { code: 'ENGINE_UNAVAILABLE' })

/**
 * What `src/binding/` exports.
 * @returns {any}
 */
export function loadBinary() {
  const binary = requireBinary()
  // An upgrade makes a running DSH load the new scripts, but it keeps the binary of 0.1, which has no `open`.
  if (!binary.open) throw unavailable('dsh-turnback was upgraded while DSH was running. Restart DSH.')
  return binary
}

function requireBinary() {
  try {
    return createRequire(import.meta.url)(`./turnback.${PLATFORM}.node`)
  } catch (cause) {
    const message =
      `dsh-turnback has no engine that loads on ${PLATFORM}, so nothing is protected. Releases have one for ` +
      `${SHIPPED}. To build it, install Rust and a C compiler, run "npm ci && npm pack" in a checkout, and ` +
      `install the packed file. (${String(cause).split('\n')[0]})`
    throw unavailable(message, { cause })
  }
}
