// The commands that are about the stores of a data folder.
/** @import { StoreInfo } from '../../engine/index.js' */
/** @import { Action, Block, Say } from '../types.js' */
import { adoptStore, listStores } from '../../engine/index.mjs'
import { ringBell } from '../../host/terminal/places.mjs'
import { refusal } from '../../words/refusal.mjs'
import { warningLines } from '../../words/replies.mjs'
import { formatBytes, quotePath } from '../../words/text.mjs'
import { turnbackHere } from '../checkpoints.mjs'

const LARGEST_SHOWN = 5

/** @type {(say: Say, store: StoreInfo) => Block[]} */
const storeLines = (say, { key, root, bytes, exists, displaced, largest = [] }) => [
  [
    ['yellow', quotePath(key)],
    `  ${formatBytes(bytes)}  ${quotePath(root)}`,
    !exists && ['red', `  ${say(displaced ? 'displaced' : 'gone')}`],
  ],
  ...largest
    .slice(0, LARGEST_SHOWN)
    .map((file) => `${formatBytes(file.bytes).padStart(12)}  ${quotePath(file.path)}`),
]

/** @type {Action} */
export async function stores({ say, dataDir }) {
  /** @type {StoreInfo[]} */
  const all = await listStores({ dataDir, largest: true })
  const text = () => [
    say('dataDir', { dir: quotePath(dataDir) }),
    ...all.flatMap((one) => storeLines(say, one)),
  ]
  return { json: { dataDir, stores: all }, text, paged: true }
}

/** @type {Action} */
export async function adopt(invocation) {
  const { say, words, dataDir } = invocation
  const [key] = words
  const found = await invocation.find()
  // A folder further up that happens to have a store must not lose it.
  const root = found.warnings.some(({ store }) => store === key) ? found.root : found.folder
  if (
    found.hasStore &&
    root === found.root &&
    (await (await invocation.open()).workspace.activity()).length > 0
  )
    throw refusal('SESSION_RUNNING', 'A turn or a run is under way in this folder.')
  /** @type {import('../../engine/index.js').Adopted} */
  const { displaced, warnings } = await adoptStore({ dataDir, key, root })
  ringBell(dataDir, { root })
  const text = () => [
    say('adopted', { root: quotePath(root), key: quotePath(key) }),
    ...displaced.map((own) =>
      say('displacedHint', { key: quotePath(own), turnback: turnbackHere(invocation) }),
    ),
    warningLines(say, warnings),
  ]
  return { json: { key, root, displaced, warnings }, text }
}
