import { run } from './run.mjs'

/**
 * Options for Cargo's release profile. The dependencies stay those of the release build, so they are compiled once;
 * the engine itself is compiled as for debugging.
 */
export const QUICK_PROFILE = [
  'opt-level=0',
  'codegen-units=16',
  'strip=false',
  'debug-assertions=true',
  'overflow-checks=true',
].map((setting) => `--config=profile.release.package.turnback.${setting}`)

/**
 * Builds our crate. Cargo says where the result is, so CARGO_TARGET_DIR and its other settings hold.
 * @param {string[]} args
 * @returns {{ filenames: string[], executable: string }}
 */
export const cargoArtifact = (args) =>
  run('cargo', [...args, '--message-format=json-render-diagnostics'], {
    stdio: ['ignore', 'pipe', 'inherit'],
  })
    .split('\n')
    .filter((line) => line.startsWith('{'))
    .map((line) => JSON.parse(line))
    .findLast(({ reason, target }) => reason === 'compiler-artifact' && target.name === 'turnback')
