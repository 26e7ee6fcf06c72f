// The commands that are about a store as a whole.
/** @import { Action, Block } from '../types.js' */
import { dirname } from 'node:path'
import { listStores } from '../../engine/index.mjs'
import { asFailure } from '../../words/refusal.mjs'
import { status as statusText } from '../../words/replies.mjs'
import { formatBytes, quotePath } from '../../words/text.mjs'

/** @type {Action} */
export async function status(invocation) {
  const { say, dataDir, signal } = invocation
  const { root, hasStore } = await invocation.find()
  if (!hasStore) {
    const json = {
      root,
      dataDir,
      protection: 'unprotected',
      interrupted: false,
      scopes: [],
      skipped: [],
      warnings: [],
    }
    return {
      json,
      text: () => [
        say('workspace', { root: quotePath(root) }),
        say('dataDir', { dir: quotePath(dataDir) }),
        say('noCheckpoints'),
      ],
    }
  }
  const { workspace } = await invocation.open()
  const failure = await workspace.warmUp(undefined, { signal }).then(() => undefined, asFailure)
  const state = await workspace.status(undefined, { signal })
  const problem = failure ?? state.problem
  const json = {
    ...state,
    dataDir,
    problem,
    protection: problem ? /** @type {const} */ ('unprotected') : state.protection,
    store: { dir: dirname(state.gitDir), bytes: state.bytes, checkpoints: state.checkpoints },
    skippedCount: state.skipped.length,
    uncoveredCount: state.uncovered.length,
  }
  return { json, text: () => [statusText(say, json)] }
}

/** @type {Action} */
export async function stores({ say, dataDir }) {
  /** @type {import('../../engine/index.js').StoreInfo[]} */
  const all = await listStores({ dataDir })
  /** @returns {Block[]} */
  const text = () => [
    say('dataDir', { dir: quotePath(dataDir) }),
    ...all.flatMap(
      ({ key, root, bytes, exists }) =>
        /** @type {Block[]} */ ([
          [
            ['yellow', quotePath(key)],
            `  ${formatBytes(bytes)}  ${quotePath(root)}`,
            !exists && ['red', `  ${say('gone')}`],
          ],
        ]),
    ),
  ]
  return { json: { dataDir, stores: all }, text, paged: true }
}

/** @type {Action} */
export async function tidy(invocation) {
  const { say, signal } = invocation
  const json = await (await invocation.open()).workspace.maintain({ full: true }, { signal })
  const sizes = { before: formatBytes(json.bytesBefore), after: formatBytes(json.bytesAfter) }
  return { json, text: () => [say('tidied', { ...sizes, expired: json.expired })] }
}
