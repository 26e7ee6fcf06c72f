// What a rewind leaves out: the rows that the user chose to, and all else that will differ from what the chat shows.
/** @import { Host, Scope } from '../types.js' */
/** @import { LeftFiles } from '../conversation/wire.js' */
/** @import { PreviewFile, Selection } from '../wire.js' */
/** @import { Choices, Planned, Request, SessionRecord } from './types.js' */
import { joinFiles } from '../conversation/messages.mjs'
import { SCOPES } from '../scopes.mjs'
import { waitFor } from '../wait.mjs'

const PATIENCE_MS = 2_000

/** @type {(row: Choices['leftOut'][number]) => string[]} */
const namesOf = ({ path, oldPath }) => (oldPath ? [path, oldPath] : [path])

/** @type {(request: Selection) => Selection} */
export const selectionOf = ({ paths, skip, also, resolve, scopes }) => ({
  paths,
  skip,
  also,
  resolve,
  scopes,
})

/**
 * A rewind that is moved still leaves out what it did, but for the rows that the request asks for by name. The same
 * rewind, asked for again, starts afresh.
 * @type {(request: Request, record: SessionRecord, turn: number) => Selection & Pick<Choices, 'leftOut'>}
 */
export function selectionFor(request, { pending, fileRewinds }, turn) {
  const { paths = [], skip = [], also = [], unskip = [], resolve = {}, moves } = request
  const earlier = (pending ?? (moves ? fileRewinds : undefined))?.choices
  if (!earlier || (!moves && earlier.turn === turn && pending?.turn === turn))
    return { ...selectionOf(request), leftOut: [] }
  const overwritten = Object.keys(resolve).filter((path) => resolve[path] === 'overwrite')
  const wanted = new Set([...paths, ...also, ...unskip, ...overwritten])
  const leftOut = earlier.leftOut.filter((row) => !namesOf(row).some((name) => wanted.has(name)))
  return {
    ...selectionOf(request),
    leftOut,
    scopes: request.scopes ?? earlier.scopes,
    skip: [...skip, ...leftOut.flatMap(namesOf)],
    // Further back there may be uncertain changes that the user has not seen.
    also: turn >= earlier.turn ? [...also, ...earlier.also] : also,
  }
}

/**
 * An edit that the rewind overwrote is in none of the turns that a move forward brings back. The engine would put it
 * back first and find it in their way, and the user would be asked again about a file that they have not touched.
 * @type {(host: Host, scope: Scope, record: SessionRecord, turn: number) => Promise<Choices['overwritten'] & {}>}
 */
export async function stillOverwritten(host, scope, { pending, fileRewinds }, turn) {
  const { choices, restores = [] } = pending ?? fileRewinds ?? {}
  const rows = choices?.overwritten?.filter((row) => row.turn <= turn && row.since < restores.length) ?? []
  const edited = new Set()
  for (const since of new Set(rows.map((row) => row.since))) {
    const { files } = await host.files.preview(scope, { undo: restores.slice(since), scopes: SCOPES })
    const clean = new Set(files.filter(({ state }) => state === 'clean').flatMap(namesOf))
    for (const row of rows) if (row.since === since && !clean.has(row.path)) edited.add(row)
  }
  return rows.filter((row) => !edited.has(row))
}

/** @type {(planned: Planned, request: Request, record: SessionRecord) => Choices | undefined} */
export function choicesIn({ plan, preview, outside = [] }, { skip = [], exact }, { pending, fileRewinds }) {
  const { turn, files, leftOut = [] } = plan
  const { choices, restores = [] } = pending ?? fileRewinds ?? {}
  if (turn === undefined || !files) return choices
  const rows = preview?.files ?? []
  /** @type {Choices['leftOut']} */
  const out = [...skip.map((path) => ({ path })), ...leftOut, ...outside]
  const kept = rows.filter(({ skipped, resolution }) => skipped || resolution === 'keep')
  const { overwritten = [] } = choices ?? {}
  const earliest = new Map(overwritten.map((row) => [row.path, row.turn]))
  /** @param {PreviewFile} row */
  const goesFurther = ({ path, state }) => state === 'clean' && turn < (earliest.get(path) ?? 0)
  const anew = rows
    .filter((row) => !row.leftAlone && (exact || row.resolution === 'overwrite' || goesFurther(row)))
    .map(({ path }) => ({ path, turn, since: restores.length }))
  return {
    turn,
    leftOut: lastOfEach([...out, ...kept]).map(({ path, oldPath }) => ({ path, oldPath })),
    also: [...new Set(files.also)],
    scopes: files.scopes,
    overwritten: lastOfEach([...overwritten, ...anew]),
  }
}

/** @type {<Row extends { path: string }>(rows: Row[]) => Row[]} */
const lastOfEach = (rows) => [...new Map(rows.map((row) => [row.path, row])).values()]

/** @type {(planned: Pick<Planned, 'preview'>) => boolean} */
export const writesFiles = ({ preview }) => preview?.files.some((file) => !file.leftAlone) ?? false

/** @type {(planned: Pick<Planned, 'preview' | 'outside'>) => LeftFiles | undefined} */
export function leftBy({ preview, outside = [] }) {
  const left = [...(preview?.files.filter((file) => file.leftAlone || file.keepsUncertain) ?? []), ...outside]
  if (left.length === 0) return undefined
  return { paths: joinFiles({ paths: left.map(({ path }) => path) }).paths, count: left.length }
}

/** @param {LeftFiles | undefined} left */
export const asFileList = (left) =>
  joinFiles(left && { paths: left.paths, more: left.count > left.paths.length })

/**
 * The files that the session changed from `seq` on. It serves only the notice, so it is empty rather than late when
 * the engine does not answer.
 * @param {Host} host
 * @param {Scope} scope
 * @param {number} seq
 */
export async function filesChangedSince(host, scope, seq) {
  const reading = host.files.timeline(scope).catch(() => undefined)
  const timeline = (await waitFor(reading, PATIENCE_MS)) === 'settled' ? await reading : undefined
  const later = timeline?.checkpoints.filter((checkpoint) => checkpoint.seq >= seq) ?? []
  return joinFiles(
    ...later.map(({ files, fileCount }) => ({
      paths: files.map(({ path }) => path),
      more: fileCount > files.length,
    })),
  )
}
