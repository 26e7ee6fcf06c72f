// The commands that write the workspace: each previews, asks and applies.
/** @import { CheckpointPreview, Located } from '../../engine/index.js' */
/** @import { CheckpointData } from '../../host/wire.js' */
/** @import { Action, Block, Invocation, Place, Reply } from '../types.js' */
import { listStores, openWorkspace } from '../../engine/index.mjs'
import { overlap } from '../../host/sessions.mjs'
import { ringBell } from '../../host/terminal/places.mjs'
import { refusal } from '../../words/refusal.mjs'
import { fileLines, recovered, warningLines } from '../../words/replies.mjs'
import { SCOPES, scopesNamed } from '../../words/scopes.mjs'
import { caution } from '../cautions.mjs'
import { checkpointLine, isOfTerminal, turnbackHere } from '../checkpoints.mjs'
import { previewChosen } from '../hunks.mjs'
import { page, print, remark } from '../output.mjs'
import { canAsk, confirm } from '../questions.mjs'
import { isTerminal, OUTPUT } from '../streams.mjs'

/** @param {string[]} sessions */
const stillRunning = (sessions) =>
  refusal('SESSION_RUNNING', `an agent is at work in this folder: ${sessions.join('; ')}`)

/**
 * The engine answers for this workspace. One inside it or around it has a store of its own.
 * @type {(place: Place, invocation: Invocation) => Promise<void>}
 */
async function requireQuietNeighbours(place, { dataDir }) {
  for (const { root, exists } of await listStores({ dataDir })) {
    if (!exists || root === place.root || !overlap(root, place.root)) continue
    // A store that cannot be read has nobody recording in it.
    const turns = await openWorkspace({ root, dataDir, storeSettings: 'read' })
      .then((other) => other.activity().finally(other.close))
      .catch(() => [])
    if (turns.length > 0) throw stillRunning(turns.map(({ session }) => session))
  }
}

/** @param {CheckpointPreview} preview */
function requireNoObstacle({ obstacle, elsewhere }) {
  if (elsewhere.length > 0) throw stillRunning(elsewhere)
  if (obstacle) throw Object.assign(new Error(obstacle.message), obstacle)
}

/**
 * @param {Invocation} invocation
 * @param {Place} place
 * @param {Located} located
 * @param {{ heading: string, otherwise?: string, changes: object, data: (some: true | undefined) => CheckpointData }} restore
 *   `otherwise` is said if nothing is to be written
 * @returns {Promise<Reply>}
 */
async function previewAndApply(invocation, place, located, { heading, otherwise, changes, data }) {
  const { say, options, signal, dataDir } = invocation
  const { workspace, pathOf, root } = place
  const { checkpoint, session, seq, witnesses } = located
  const paths = located.paths.length > 0 ? located.paths : undefined
  const request = {
    ...changes,
    session,
    paths,
    leave: options.skip?.map(pathOf),
    also: options.also?.map(pathOf),
    scopes: options.scopes ? scopesNamed(options.scopes) : SCOPES,
    resolveAll: /** @type {const} */ (['keep', 'overwrite']).find((option) => options[option]),
  }
  let preview = await workspace.previewCheckpoints(request, { signal })
  /** @type {Block[]} */
  const title = [[['bold', `${heading} `], ...checkpointLine(say, checkpoint)]]
  if (options.patch && preview.writes) {
    if (preview.obstacle?.code !== 'CONFLICT' || preview.elsewhere.length > 0) requireNoObstacle(preview)
    if (!canAsk()) throw refusal('NOT_APPROVED', 'There is no terminal to ask on, and -p needs one.')
    await remark(...title.splice(0))
    preview = await previewChosen(invocation, place, preview, request)
  }
  const { token, files, warnings, writes } = preview
  const hint = preview.obstacle?.code === 'CONFLICT' && say('conflictHint')
  const listing = [...title, fileLines(say, files, Infinity), warningLines(say, warnings), hint]
  const ending = say(writes ? 'dryRun' : files.length > 0 ? 'nothingRestored' : 'nothingNeeded')
  const asItStands = { json: { files, warnings }, text: () => [...listing, ending], paged: true }
  if (options.dryRun) return caution(place, invocation).then(() => asItStands)
  // While an agent is at work, or files are half restored, "nothing to do" may not be true.
  if (!writes) requireNoObstacle(preview)
  if (!writes) return { ...asItStands, text: () => [...listing, ending, !options.patch && otherwise] }

  const asks = !options.yes && !options.patch
  if (asks && canAsk() && (options.json || !isTerminal(OUTPUT))) await remark(...listing)
  else if (!options.json) await (asks && options.pager ? page(listing) : print(...listing))
  requireNoObstacle(preview)
  if (asks) await confirm(invocation, say('applyQuestion'))
  await requireQuietNeighbours(place, invocation)

  const some = Boolean(paths || options.skip || options.patch) || undefined
  const record = { session, seq, also: witnesses, data: { ...data(some), fromTerminal: true } }
  // Before too, since DSH looks for such restores only where there is a bell, and we may be killed.
  ringBell(dataDir, { root })
  const {
    written,
    deleted,
    checkpoint: id,
  } = await workspace
    .restore(token, record, { alone: true, signal })
    .finally(() => ringBell(dataDir, { root }))
  const text = () => [
    say('restored', { files: say.count('files', written.length), deleted: deleted.length }),
    id && say('takeBackHint', { id, turnback: turnbackHere(invocation) }),
  ]
  return { json: { files, warnings, checkpoint: id, written, deleted }, text }
}

/** What the page says of a restore. A turn's number means nothing in another session. @param {Located} located */
function subjectOf({ checkpoint: { id, kind, turn }, session, witnesses }) {
  return { id, kind, turn: isOfTerminal(session) || witnesses.length > 0 ? undefined : turn }
}

/** @type {Action} */
export async function undo(invocation) {
  const { say, words, rest, options } = invocation
  const place = await invocation.open()
  const [id, ...more] = words
  const orPath = id && !rest ? place.pathOf(id) : undefined
  const located = await place.workspace.locate({
    id,
    orPath,
    paths: [...more, ...(rest ?? [])].map(place.pathOf),
  })
  const { call } = options
  return previewAndApply(invocation, place, located, {
    heading: say(located.checkpoint.kind === 'save' ? 'heading.restore' : 'heading.undo'),
    otherwise: id ? undefined : say('earlierHint', { turnback: turnbackHere(invocation) }),
    changes: { undo: [located.checkpoint.id], call },
    data: (some) => ({ undo: { ...subjectOf(located), call, some } }),
  })
}

/** @type {Action} */
export async function redo(invocation) {
  const place = await invocation.open()
  const [newest] = (await place.workspace.timeline({ redoable: true, limit: 1 })).checkpoints
  if (!newest) throw refusal('NO_POINT', 'There is no rewind or undo to take back since the last turn.')
  return previewAndApply(invocation, place, await place.workspace.locate({ id: newest.id }), {
    heading: invocation.say('heading.redo'),
    changes: { undo: [newest.id] },
    data: () => ({ rewind: { op: 'redo', undid: [newest.id] } }),
  })
}

/** @type {Action} */
export async function restore(invocation) {
  const { say, words, options } = invocation
  const place = await invocation.open()
  const located = await place.workspace.locate({ id: words[0], paths: words.slice(1).map(place.pathOf) })
  const { id, kind } = located.checkpoint
  const heading = kind === 'save' ? 'heading.restore' : options.before ? 'heading.before' : 'heading.after'
  return previewAndApply(invocation, place, located, {
    heading: say(heading),
    changes: { undo: [id], asLeft: !options.before },
    data: (some) => ({
      undo: {
        ...subjectOf(located),
        exact: true,
        some,
        ...(heading === 'heading.after' && { turn: undefined }),
      },
    }),
  })
}

/** @type {Action} */
export async function recover(invocation) {
  const { say, dataDir } = invocation
  const place = await invocation.open()
  await requireQuietNeighbours(place, invocation)
  const json = await place.workspace.recover({ alone: true })
  ringBell(dataDir, { root: place.root, recovered: json.files })
  return { json, text: () => [recovered(say, json)] }
}
