// Loads the native engine that fits this machine.
import { createRequire } from 'node:module'

const PLATFORM = `${process.platform}-${process.arch}`
const SHIPPED = 'linux-x64 and linux-arm64 (glibc), win32-x64, darwin-arm64 and darwin-x64'

/**
 * What `src/binding/` exports.
 * @returns {any}
 */
export function loadBinary() {
  try {
    return createRequire(import.meta.url)(`./turnback.${PLATFORM}.node`)
  } catch (cause) {
    const message =
      `dsh-turnback has no engine that loads on ${PLATFORM}, so nothing is protected. Releases have one for ` +
      `${SHIPPED}. To build it, install Rust and a C compiler, run "npm ci && npm pack" in a checkout, and ` +
      `install the packed file. (${String(cause).split('\n')[0]})`
    throw Object.assign(new Error(message, { cause }), { code: 'ENGINE_UNAVAILABLE' })
  }
}
