import assert from 'node:assert/strict'
import { turnback } from './contenders/turnback.mjs'
import { editFiles, pickFiles } from './copies.mjs'
import { timed } from './timing.mjs'

/** @import { Tree } from './types.d.ts' */

const session = 'bench'

/**
 * A session whose turns each edit some files, by default three, in one shell call, recorded as the plugin records them.
 * @param {Tree} tree
 * @param {string} root
 * @param {string} store
 */
export function recordedSession(tree, root, store) {
  // No turn expires, or the history would be shorter than it is said to be.
  const engine = turnback(root, store, { keepTurns: 20_000 })
  let turn = 0
  return {
    session,
    engine,
    /** Gives the checkpoint's id, and the milliseconds spent in the engine. */
    async takeTurn(files = pickFiles(tree, 3, turn + 1)) {
      const workspace = await engine.workspace()
      const call = `call-${++turn}`
      const opening = await timed(async () => {
        await workspace.beginTurn({ session, turn, seq: turn, prompt: `Turn ${turn}` })
        await workspace.beginCall({ session, turn, call, tool: 'bash', kind: 'shell' })
      })
      editFiles(root, files, call)
      const closing = await timed(async () => {
        await workspace.endCall({ session, call })
        return workspace.endTurn({ session, turn })
      })
      assert.equal(closing.value.fileCount, files.length, `Turn ${turn} did not record its edits`)
      return { id: closing.value.id, ms: opening.ms + closing.ms }
    },
  }
}
