// `npm run lint:platforms`: Clippy on the Windows and macOS code, from Linux.
import { exitOnError } from '../lib/run.mjs'
import { crossCargo } from './toolchain.mjs'

const TARGETS = ['x86_64-pc-windows-msvc', 'aarch64-apple-darwin']
const C_LIBRARIES = ['git2', 'z', 'libdeflate']

exitOnError()
// Nothing is linked, so the build scripts that need each system's C compiler are overridden.
const options = TARGETS.flatMap((target) => [
  `--target=${target}`,
  ...C_LIBRARIES.map((name) => `--config=target.${target}.${name}.rustc-link-lib=[]`),
])
crossCargo(['clippy', '--release', '--locked', '--all-targets', ...options, '--', '-D', 'warnings'])
