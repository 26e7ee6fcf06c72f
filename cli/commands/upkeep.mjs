// The commands that are about a store as a whole.
/** @import { Action } from '../types.js' */
import { withCommands } from '../../host/terminal/places.mjs'
import { status as statusText, warningLines } from '../../words/replies.mjs'
import { formatBytes, quotePath } from '../../words/text.mjs'
import { turnbackHere } from '../checkpoints.mjs'

/** @type {Action} */
export async function status(invocation) {
  const { say, dataDir, signal } = invocation
  const { root, hasStore, warnings } = await invocation.find()
  if (!hasStore) {
    const json = {
      root,
      dataDir,
      protection: 'unprotected',
      interrupted: false,
      scopes: [],
      skipped: [],
      warnings,
    }
    return {
      json,
      text: () => [
        say('workspace', { root: quotePath(root) }),
        say('dataDir', { dir: quotePath(dataDir) }),
        say('noCheckpoints'),
        warningLines(say, warnings),
      ],
    }
  }
  const { workspace } = await invocation.open()
  const state = await workspace.status({ afresh: true }, { signal })
  const json = { ...state, dataDir, warnings: withCommands(state.warnings, turnbackHere(invocation)) }
  return { json, text: () => [statusText(say, json)] }
}

/** @type {Action} */
export async function tidy(invocation) {
  const { say, signal } = invocation
  const json = await (await invocation.open()).workspace.maintain({ full: true }, { signal })
  const sizes = { before: formatBytes(json.bytesBefore), after: formatBytes(json.bytesAfter) }
  return { json, text: () => [say('tidied', { ...sizes, expired: json.expired })] }
}
