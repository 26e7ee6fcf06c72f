// What the model is told of the files that will differ from what its conversation shows.
/** @import { CheckpointPreview } from 'dsh-turnback/engine' */
/** @import { FileList } from '../conversation/model-messages.mjs' */
/** @import { Parts, Place } from '../types.js' */
import { filesTold, joinFiles } from '../conversation/model-messages.mjs'
import { waitFor } from '../wait.mjs'

const PATIENCE_MS = 2_000

/** @type {(preview?: CheckpointPreview) => FileList} The rows that its restore leaves, and what it cannot do. */
export function leftBy(preview) {
  const { paths = [], count = 0 } = preview?.left ?? {}
  return joinFiles({ paths, more: count > paths.length }, filesTold([], [], preview?.warnings ?? []))
}

/**
 * It serves only the notice, so it is empty rather than late when the engine does not answer.
 * @type {(files: Parts['files'], place: Place, sinceSeq?: number) => Promise<FileList>}
 */
export async function changedSince(files, place, sinceSeq) {
  const reading = files.timeline(place, { sinceSeq }).catch(() => undefined)
  const timeline = (await waitFor(reading, PATIENCE_MS)) === 'settled' ? await reading : undefined
  const lists = timeline?.checkpoints.map(({ files, scoped, fileCount }) => {
    const paths = [...files, ...(scoped?.files ?? [])].map(({ path }) => path)
    return { paths, more: fileCount > paths.length }
  })
  return joinFiles(...(lists ?? []))
}
