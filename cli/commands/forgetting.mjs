/** @import { Forgotten } from '../../engine/index.js' */
/** @import { Action, Block, Invocation, Place, Reply, Say } from '../types.js' */
import { ringBell } from '../../host/terminal/places.mjs'
import { clock, indented, warningLines } from '../../words/replies.mjs'
import { excerpt, formatBytes, quotePath } from '../../words/text.mjs'
import { kindOf } from '../checkpoints.mjs'
import { misuse } from '../grammar.mjs'
import { print, remark } from '../output.mjs'
import { canAsk, confirm } from '../questions.mjs'

const LISTED = 20

/** The prompt is left out where it is what is being erased. @type {(say: Say, foreseen: Forgotten) => Block[]} */
function whatGoes(say, { paths, versions, bytes, checkpoints, mentions, warnings }) {
  const lines = checkpoints.map((checkpoint) => {
    const { id, time, label, prompt } = checkpoint
    const words = mentions.includes(id) ? undefined : (label ?? prompt)
    return [id, clock(time), kindOf(say, checkpoint), words && `“${excerpt(words, 60)}”`]
      .filter(Boolean)
      .join('  ')
  })
  if (paths.length === 0)
    return [say('forgetCheckpoint'), indented(say, lines, 1), say('forgetCheckpointLeaves')]
  return [
    say('forgetPaths', { versions, size: formatBytes(bytes) }),
    indented(say, paths.map(quotePath), LISTED),
    lines.length > 0 && say('forgetAffects'),
    indented(say, lines, LISTED),
    warningLines(say, warnings),
  ]
}

/** @type {(invocation: Invocation, place: Place) => Promise<Reply>} */
async function captureAgain({ say, words, dataDir }, { workspace, pathOf, root }) {
  const paths = words.map(pathOf)
  const json = await workspace.captureAgain({ paths })
  ringBell(dataDir, { root })
  return { json, text: () => [say('capturedAgain', { paths: paths.map(quotePath).join(say('comma')) })] }
}

/** @type {Action} */
export async function forget(invocation) {
  const { say, words, options, dataDir, signal } = invocation
  const isOfCheckpoint = options.checkpoint !== undefined
  if (isOfCheckpoint === words.length > 0 || (options.captureAgain && (isOfCheckpoint || options.dryRun)))
    throw misuse('forget needs either paths or a checkpoint.')
  if (options.checkpoint?.trim() === '') throw misuse('--checkpoint is empty.')
  const place = await invocation.open()
  if (options.captureAgain) return captureAgain(invocation, place)
  const { workspace, pathOf, root } = place
  const request = isOfCheckpoint
    ? { checkpoint: (await workspace.locate({ id: options.checkpoint })).checkpoint.id }
    : { paths: words.map(pathOf) }
  if (options.dryRun || !options.yes) {
    const foreseen = await workspace.forget({ ...request, dryRun: true }, { signal })
    if (options.dryRun) return { json: foreseen, text: () => [...whatGoes(say, foreseen), say('dryRun')] }
    if (!options.json || canAsk()) await (options.json ? remark : print)(...whatGoes(say, foreseen))
    await confirm(invocation, say('forgetQuestion'))
  }
  const json = await workspace.forget(request, { signal }).finally(() => ringBell(dataDir, { root }))
  const done = say(json.copies.length + json.mentions.length > 0 ? 'forgottenInPart' : 'forgotten')
  return { json, text: () => [...(options.yes ? whatGoes(say, json) : []), done] }
}
