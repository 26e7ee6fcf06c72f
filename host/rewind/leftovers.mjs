// Which files a rewind leaves different from what the conversation then shows.
/** @import { Host, Scope } from '../types.js' */
/** @import { Preview, PreviewFile } from '../wire.js' */
import { joinFiles } from '../conversation/messages.mjs'
import { unless } from './waiting.mjs'

const PATIENCE_MS = 2_000

/** @param {PreviewFile} file */
const isLeftAlone = ({ state, resolution }) =>
  state === 'uncovered' || state === 'uncertain' || resolution === 'keep'

/** @param {Preview | undefined} preview */
export const writesFiles = (preview) => preview?.files.some((file) => !isLeftAlone(file)) ?? false

/** @param {Preview | undefined} preview */
export const leftAlone = (preview) =>
  joinFiles({ paths: preview?.files.filter(isLeftAlone).map(({ path }) => path) ?? [] })

/**
 * The files that the session changed from `seq` on, but for those that `preview` restores. It serves only the notice,
 * so it is empty rather than late when the engine does not answer.
 * @param {Host} host
 * @param {Scope} scope
 * @param {number} seq
 * @param {Preview} [preview]
 */
export async function filesChangedSince(host, scope, seq, preview) {
  const timeline = await unless(AbortSignal.timeout(PATIENCE_MS), host.files.timeline(scope)).catch(
    () => undefined,
  )
  const restored = new Set(preview?.files.filter((file) => !isLeftAlone(file)).map(({ path }) => path))
  const paths = (timeline?.checkpoints ?? [])
    .filter((checkpoint) => checkpoint.seq >= seq)
    .flatMap(({ files }) => files.map(({ path }) => path))
  return joinFiles({ paths: paths.filter((path) => !restored.has(path)) })
}
