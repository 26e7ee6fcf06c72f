/** @import { Checkpoint } from '../../engine/index.js' */
/** @import { Action, Invocation, Place } from '../types.js' */
import { warningLines } from '../../words/replies.mjs'
import { caution } from '../cautions.mjs'
import { checkpointLine } from '../checkpoints.mjs'
import { remark } from '../output.mjs'

/** @type {(place: Place, invocation: Invocation, typed: string) => Promise<Set<string | undefined>>} */
async function idsThatChanged({ workspace, pathOf }, { signal }, typed) {
  const path = pathOf(typed)
  const { checkpoints } = await workspace.timeline({ inside: path, terse: true }, { signal })
  const { versions } = path === '.' ? { versions: [] } : await workspace.fileHistory({ path }, { signal })
  return new Set([...checkpoints, ...versions.map(({ checkpoint }) => checkpoint)].map((own) => own?.id))
}

/** @type {(invocation: Invocation) => Promise<{ checkpoints: Checkpoint[], total: number }>} */
async function timelineOf(invocation) {
  const { options, words, signal } = invocation
  if (!(await invocation.find()).hasStore) return { checkpoints: [], total: 0 }
  const place = await invocation.open()
  await caution(place, invocation)
  const { limit, session, grep: query, json } = options
  const request = { session, query, allFiles: json, terse: !json }
  if (words.length === 0) return place.workspace.timeline({ ...request, limit }, { signal })
  const ids = await idsThatChanged(place, invocation, words[0])
  const all = await place.workspace.timeline(request, { signal })
  const checkpoints = all.checkpoints.filter(({ id }) => ids.has(id))
  return { checkpoints: checkpoints.slice(0, limit), total: checkpoints.length }
}

/** @type {Action} */
export async function log(invocation) {
  const { say, options } = invocation
  const json = await timelineOf(invocation)
  const { hasStore, warnings } = await invocation.find()
  if (json.total === 0 && !options.json) await remark(say(hasStore ? 'noMatch' : 'noCheckpoints'))
  if (warnings.length > 0) await remark(warningLines(say, warnings))
  return {
    json,
    paged: true,
    text: () => json.checkpoints.map((checkpoint) => checkpointLine(say, checkpoint)),
  }
}
