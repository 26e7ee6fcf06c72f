// The commands that make a checkpoint.
/** @import { Action, Invocation, Place } from '../types.js' */
import { ringBell } from '../../host/terminal/places.mjs'
import { describe } from '../../words/refusal.mjs'
import { failureText } from '../../words/replies.mjs'
import { shellWord } from '../../words/text.mjs'
import { caution } from '../cautions.mjs'
import { checkpointLine, notStarted, TERMINAL_SESSION, turnbackHere } from '../checkpoints.mjs'
import { commandOf } from '../grammar.mjs'
import { remark } from '../output.mjs'
import { endBy, runToEnd } from '../signals.mjs'

/**
 * What DSH leaves to the background would end with this process. The checkpoint stands without it.
 * @type {(place: Place, invocation: Invocation) => Promise<void>}
 */
async function finishUpkeep({ workspace, root }, { signal, dataDir }) {
  ringBell(dataDir, { root })
  await workspace.settle(undefined, { signal }).catch(() => {})
  await workspace.maintainIfDue(undefined, { signal }).catch(() => {})
}

/** @type {Action} */
export async function save(invocation) {
  const { say, words, signal } = invocation
  const place = await invocation.open({ create: true })
  await caution(place, invocation)
  const checkpoint = await place.workspace.save(
    { session: TERMINAL_SESSION, seq: 0, label: words.join(' ') },
    { signal },
  )
  await finishUpkeep(place, invocation)
  return {
    json: { checkpoint },
    text: () => [say('saved', { id: checkpoint.id, turnback: turnbackHere(invocation) })],
  }
}

/** @type {Action} */
export async function run(invocation) {
  const { say, signal, options, folder: cwd } = invocation
  const command = commandOf(invocation)
  const place = await invocation.open({ create: true })
  const { workspace } = place
  await caution(place, invocation, { runs: true })
  const turn = await workspace.beginRun({ command: command.map(shellWord).join(' ') }, { signal })
  // Until a large file has its copy, a write in place would destroy it.
  await workspace.settle(undefined, { signal })
  const env = options.C ? { ...process.env, PWD: cwd } : undefined
  const ended = await runToEnd(command, { cwd, env, stdio: 'inherit' })
  process.exitCode = ended.status
  endBy(ended.signal)
  if (ended.error) await remark(notStarted(say, command[0], ended.error))
  try {
    const checkpoint = await workspace.endRun({ ...turn, outcome: ended.signal ?? `exit ${ended.status}` })
    const { id, fileCount, scoped, protection } = checkpoint
    if (fileCount > 0 || scoped || protection !== 'protected') {
      const hint = say('undoHint', { id, turnback: turnbackHere(invocation) })
      await remark(
        ['turnback: ', ...checkpointLine(say, { ...checkpoint, prompt: undefined })],
        [['dim', hint]],
      )
    }
  } catch (error) {
    await remark([['red', 'turnback: '], say('unprotected', { why: failureText(say, describe(error)) })])
  }
  await finishUpkeep(place, invocation)
  return undefined
}
