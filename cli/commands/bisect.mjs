/** @import { BisectStep, BisectStop, Verdict } from '../../engine/index.js' */
/** @import { Action, Block, Invocation, Place, Reply } from '../types.js' */
import { mkdirSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, isAbsolute, join, relative } from 'node:path'
import { refusal } from '../../words/refusal.mjs'
import { SCOPES } from '../../words/scopes.mjs'
import { excerpt, shellWord } from '../../words/text.mjs'
import { caution } from '../cautions.mjs'
import { checkpointLine, notStarted, quoted, turnbackHere } from '../checkpoints.mjs'
import { commandOf } from '../grammar.mjs'
import { GAP, remark } from '../output.mjs'
import { patchOf } from '../patches.mjs'
import { wayInside } from '../paths.mjs'
import { endBy, runToEnd } from '../signals.mjs'

const SKIPS = 125
const ABORTS_FROM = 128

/**
 * `PATH`, `PWD`, `GIT_DIR` and their like would lead the command back into the workspace.
 * @type {(place: Place, copy: string, cwd: string) => NodeJS.ProcessEnv}
 */
function environmentIn({ root }, copy, cwd) {
  /** @param {string} path */
  function moved(path) {
    const way = isAbsolute(path) ? wayInside(root, path) : undefined
    return way === undefined ? path : join(copy, way)
  }
  const isOfRepository = (/** @type {string} */ name) =>
    /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE)$/.test(name)
  const kept = Object.entries(process.env).filter(([name]) => !isOfRepository(name))
  const entries = kept.map(([name, value = '']) => [name, value.split(delimiter).map(moved).join(delimiter)])
  return { ...Object.fromEntries(entries), PWD: cwd }
}

/** @type {(invocation: Invocation, stop: BisectStop) => string} */
function stateText({ say }, { checkpoint, call, follows }) {
  if (checkpoint)
    return say('state.after', { id: checkpoint, call: call && call !== 'run' && excerpt(call, 80) })
  return follows ? say('state.edited', { id: follows }) : say('state.first')
}

/** @type {(invocation: Invocation, place: Place, step: BisectStep) => Promise<Verdict>} */
async function judge(invocation, place, { stop, folder }) {
  const cwd = join(folder, relative(place.root, place.folder))
  mkdirSync(cwd, { recursive: true })
  const state = stateText(invocation, stop)
  await remark([['bold', invocation.say('testing', { state })]])
  // Our own output is the result, so the command's goes beside the progress.
  const env = environmentIn(place, folder, cwd)
  const command = commandOf(invocation)
  const { status, signal, error } = await runToEnd(command, {
    cwd,
    env,
    stdio: ['ignore', 2, 2],
    isOurs: true,
  })
  if (signal === 'SIGINT' || signal === 'SIGTERM' || signal === 'SIGHUP') endBy(signal)
  // A test runner that catches Ctrl-C ends with a status like any other, which is no verdict.
  if (invocation.signal.aborted) throw refusal('CANCELLED', 'The call was cancelled.')
  if (status >= ABORTS_FROM)
    throw refusal('CANCELLED', `The command ended with ${signal ?? status}, which stops the search.`)
  const verdict = status === 0 ? 'good' : status === SKIPS ? 'skip' : 'bad'
  await remark(error && notStarted(invocation.say, command[0], error), [
    [verdict === 'bad' ? 'red' : 'green', invocation.say(`verdict.${verdict}`, { state })],
  ])
  return verdict
}

/** @type {(invocation: Invocation, place: Place, good: BisectStop, bad: BisectStop) => Promise<Reply>} */
async function report(invocation, place, good, { checkpoint: id, call, snapshot, follows }) {
  const { say, options } = invocation
  if (options.json) return { json: id ? { checkpoint: id, call } : { checkpoint: null, follows } }
  const source = id ? { id, call } : { from: good.snapshot, to: snapshot }
  const { lines, notes } = await patchOf(place, invocation, { ...source, scopes: SCOPES })
  if (!id)
    return { text: () => [GAP, [['bold', say('foundNone', { id: follows })]], GAP, ...lines(), ...notes] }

  const { checkpoint } = await place.workspace.locate({ id })
  const { prompt, calls } = checkpoint
  const culprit = calls.find((own) => own.id === call)
  const undo = `${turnbackHere(invocation)} undo ${id}`
  /** @returns {Block[]} */
  const text = () => [
    GAP,
    [['bold', `${say('found')} `], ...checkpointLine(say, { ...checkpoint, prompt: undefined })],
    prompt && `${say('title.prompt')}\n${quoted(prompt)}`,
    culprit &&
      `${say('title.call')}\n${quoted(`${excerpt(culprit.tool, 80)}: ${culprit.summary ?? excerpt(culprit.id, 80)}`)}`,
    GAP,
    ...lines(),
    ...notes,
    GAP,
    culprit &&
      calls.length > 1 &&
      say('undoCallHint', { command: `${undo} --call ${shellWord(culprit.id)}` }),
    say('undoHint', { id, turnback: turnbackHere(invocation) }),
  ]
  return { text }
}

/** @type {Action} */
export async function bisect(invocation) {
  const { options, signal } = invocation
  commandOf(invocation)
  const place = await invocation.open()
  const { workspace } = place
  await caution(place, invocation)
  let step = await workspace.beginBisect(
    { temporary: tmpdir(), good: options.good, bad: options.bad },
    { signal },
  )
  while (!step.good)
    step = await workspace.continueBisect({ verdict: await judge(invocation, place, step) }, { signal })
  return report(invocation, place, step.good, step.stop)
}
