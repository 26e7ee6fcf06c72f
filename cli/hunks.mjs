// `-p`: a question for each hunk of a preview, and for each row that has none.
/** @import { CheckpointPreview, CheckpointPreviewRequest, Choices, PreviewFile } from '../engine/index.js' */
/** @import { Invocation, Place } from './types.js' */
import { canOverwrite } from '../words/conflicts.mjs'
import { fileLines } from '../words/replies.mjs'
import { GAP, patchLines, remark, remarkAll } from './output.mjs'
import { ask } from './questions.mjs'

/** @param {PreviewFile} file */
const needsAnswer = ({ leftAlone, carried }) => !leftAlone && !carried

/**
 * @param {Invocation} invocation
 * @param {Place} place
 * @param {CheckpointPreview} preview
 * @param {{ session: string, paths?: string[] }} request
 * @returns {Promise<Choices & { skip: string[] }>}
 */
async function chooseHunks(invocation, { workspace }, { token, files }, { session, paths: named }) {
  const { say, signal } = invocation
  /** @type {Required<Pick<Choices, 'skip' | 'hunks' | 'resolve'>>} */
  const chosen = { skip: [], hunks: Object.create(null), resolve: Object.create(null) }
  /** Rows of git's that go together are asked about once. @type {Map<string | undefined, boolean>} */
  const groups = new Map()
  /** The answer for the rest of this file, or `q` for all that is left. */
  let standing = ''

  /** @type {(isConflict: boolean, at: number, count: number, patch?: string) => Promise<boolean>} */
  async function agrees(isConflict, at, count, patch) {
    // Nobody's edits are overwritten without a question of their own.
    if (standing && !(standing === 'a' && isConflict)) return standing === 'a'
    if (patch) await remarkAll(patchLines(patch.slice(Math.max(patch.search(/^@@/m), 0))))
    const question = say(`${patch ? 'hunk' : 'whole'}.${isConflict ? 'conflict' : 'clean'}`)
    const answer = await ask(invocation, `(${at}/${count}) ${question} [y,n,a,d,q,?]`, 'ynadq', {
      help: say('hunk.help'),
    })
    if ('adq'.includes(answer)) standing = answer
    return 'ya'.includes(answer)
  }

  /** @type {(file: PreviewFile) => Promise<boolean>} Whether any of it goes back. */
  async function choose(file) {
    const { path, git } = file
    const rows = git?.group ? files.filter((other) => other.git?.group === git.group) : [file]
    const conflicts = rows.filter(({ state }) => state === 'conflict')
    const isConflict = conflicts.length > 0
    await remark(GAP, [['bold', fileLines(say, rows, Infinity).replace(/^ +/gm, '')]])
    if (!conflicts.every(canOverwrite)) return false
    const [diff] = git
      ? []
      : (await workspace.previewDiff({ token, session, paths: [path] }, { signal })).files
    const hunks = diff?.secret && !named?.includes(path) ? undefined : diff?.hunks
    if (!hunks?.length) {
      const goes = await agrees(isConflict, 1, 1)
      if (goes) for (const conflict of conflicts) chosen.resolve[conflict.path] = 'overwrite'
      return goes
    }
    const ids = []
    for (const [at, { id, state, patch }] of hunks.entries()) {
      if (!(await agrees(state === 'conflict', at + 1, hunks.length, patch))) continue
      ids.push(id)
      if (state === 'conflict') chosen.resolve[path] = 'overwrite'
    }
    if (ids.length > 0) chosen.hunks[path] = ids
    return ids.length > 0
  }

  for (const file of files.filter(needsAnswer)) {
    if (standing !== 'q') standing = ''
    const goes = groups.get(file.git?.group) ?? (standing !== 'q' && (await choose(file)))
    if (file.git?.group) groups.set(file.git.group, goes)
    if (!goes) chosen.skip.push(file.path)
  }
  return chosen
}

/**
 * Asks about a preview, and plans again with the answers.
 * @param {Invocation} invocation
 * @param {Place} place
 * @param {CheckpointPreview} shown
 * @param {CheckpointPreviewRequest & Choices} request
 */
export async function previewChosen(invocation, place, shown, request) {
  const chosen = await chooseHunks(invocation, place, shown, request)
  const decided = new Set(shown.files.filter(needsAnswer).map(({ path }) => path))
  for (;;) {
    const preview = await place.workspace.previewCheckpoints(
      { ...request, ...chosen },
      { signal: invocation.signal },
    )
    // What was saved while the questions waited can be a new row, to which nobody has said yes.
    const unasked = preview.files.filter((file) => needsAnswer(file) && !decided.has(file.path))
    if (unasked.length === 0) return preview
    for (const { path } of unasked) {
      chosen.skip.push(path)
      decided.add(path)
    }
  }
}
