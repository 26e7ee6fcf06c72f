// The two messages that the model gets from us.
/** @import { Rejected } from 'dsh-turnback/engine' */
/** @import { Cut } from './wire.js' */
/** @import { PreviewFile, Warning } from '../wire.js' */
import { randomUUID } from 'node:crypto'
import { gitText } from '../../words/git.mjs'
import { SAY } from '../../words/say.mjs'
import { OUR_KIND } from './projection.mjs'

const NAMED_FILES = 40
/** The warnings about what no restore can do. */
const BY_HAND = ['INSTALL_AGAIN', 'RESTART_SERVER', 'PUSHED']

/** Starts the key of a remark on rejected hunks. One's id and the file's path follow. */
const HUNKS = '/hunks/'

/**
 * Stands in for the turns of a cut. It has text because strict providers refuse an empty message.
 * @param {Omit<Cut, 'markerSeq' | 'time'>} cut
 */
export function markerMessage(cut) {
  const text = '[The user rewound the conversation to this point.]'
  return {
    id: randomUUID(),
    role: 'user',
    content: [{ type: 'text', text }],
    source: { kind: OUR_KIND, cut },
  }
}

/**
 * A list of files short enough to store and to send. `more` is set when some were left out. `remarks` say what moved
 * in git and what is left to do by hand, each under its row's path or its warning's code, and which hunks the
 * user rejected.
 * @typedef {{ paths: string[], more?: boolean, remarks?: Record<string, string> }} FileList
 */
/** @typedef {{ id: string, restored: FileList, kept: FileList }} Notice */

/**
 * Newest first, since the first remark on a subject stands.
 * @param {(FileList | undefined)[]} lists
 * @returns {FileList}
 */
export function joinFiles(...lists) {
  const paths = [...new Set(lists.flatMap((list) => list?.paths ?? []))]
  const more = paths.length > NAMED_FILES || lists.some((list) => list?.more)
  const remarks = lists.flatMap((list) => Object.entries(list?.remarks ?? {})).slice(0, NAMED_FILES)
  const newest = remarks.length > 0 ? Object.fromEntries(remarks.reverse()) : undefined
  return { paths: paths.slice(0, NAMED_FILES), ...(more && { more }), ...(newest && { remarks: newest }) }
}

/** Places only: the lines themselves may be secret. @param {Rejected[]} rejected */
function remarksOn(rejected) {
  /** @param {Rejected} hunk */
  const place = ({ line, lines }) =>
    lines === 0 ? `before line ${line}` : lines === 1 ? `line ${line}` : `lines ${line}-${line + lines - 1}`
  return [...new Set(rejected.map(({ path }) => path))].map((path) => {
    const hunks = rejected.filter((hunk) => hunk.path === path)
    return [`${HUNKS}${hunks[0].id}/${path}`, `${JSON.stringify(path)} ${hunks.map(place).join(', ')}`]
  })
}

/** @param {string} key */
const fileOfHunks = (key) =>
  key.startsWith(HUNKS) ? key.slice(key.indexOf('/', HUNKS.length) + 1) : undefined

/**
 * A restore of a whole file may have brought its hunks back.
 * @type {(list: FileList | undefined, news?: FileList) => FileList | undefined}
 */
function stillRejected(list, news) {
  const byHunks = Object.keys(news?.remarks ?? {}).map(fileOfHunks)
  const whole = news?.paths.filter((path) => !byHunks.includes(path))
  const standing = Object.entries(list?.remarks ?? {}).filter(
    ([key]) => !whole?.includes(fileOfHunks(key) ?? ''),
  )
  return list && { ...list, remarks: Object.fromEntries(standing) }
}

/**
 * What the model is to hear of a restore that changed `paths`. Git's rows are said in words instead.
 * @type {(paths: string[], rows: PreviewFile[], warnings: Warning[], rejected?: Rejected[]) => FileList}
 */
export function filesTold(paths, rows, warnings, rejected = []) {
  const moved = rows.flatMap((row) =>
    row.git && !row.leftAlone ? [[row.path, `Git: ${gitText(SAY.en, row)}`]] : [],
  )
  const byHand = warnings.flatMap(({ code, message }) => (BY_HAND.includes(code) ? [[code, message]] : []))
  const remarks = Object.fromEntries([...byHand, ...moved, ...remarksOn(rejected)])
  const ofGit = new Set(moved.map(([path]) => path))
  return joinFiles({ paths: paths.filter((path) => !ofGit.has(path)), remarks })
}

/**
 * What it is to hear of the rows that a rewind's restore leaves, and of what that cannot do.
 * @param {import('dsh-turnback/engine').CheckpointPreview} [preview]
 */
export function leftBy(preview) {
  const { paths = [], count = 0 } = preview?.left ?? {}
  return joinFiles({ paths, more: count > paths.length }, filesTold([], [], preview?.warnings ?? []))
}

/**
 * Adds to the notice that waits, if any. The new id marks it as not yet told.
 * @param {Notice | undefined} waiting
 * @param {Partial<Omit<Notice, 'id'>>} news
 * @returns {Notice | undefined}
 */
export function extendNotice(waiting, { restored, kept }) {
  if (![restored, kept].some((list) => list?.paths.length || list?.remarks)) return waiting
  return {
    id: randomUUID(),
    restored: joinFiles(restored, stillRejected(waiting?.restored, restored)),
    kept: joinFiles(kept, waiting?.kept),
  }
}

/** @param {Notice} notice */
export function noticeMessage({ id, restored, kept }) {
  const remarks = Object.entries({ ...kept.remarks, ...restored.remarks })
  const rejected = remarks.flatMap(([key, text]) => (fileOfHunks(key) ? [text] : []))
  const lines = [
    sentence(
      'These workspace files were restored to another version, or removed, after you last saw them',
      restored,
    ),
    sentence('These workspace files may hold changes that this conversation does not show', kept),
    restored.paths.length + kept.paths.length > 0 && 'Read them again before you rely on them or edit them.',
    rejected.length > 0 &&
      `The user rejected your changes at these places, and they were undone. Do not make them again unless asked: ${rejected.join('; ')}.`,
    sentence('Notes on a restore of the workspace', {
      paths: remarks.flatMap(([key, text]) => (fileOfHunks(key) ? [] : [text])),
    }),
  ]
  return {
    id,
    role: 'user',
    content: [{ type: 'text', text: `[${lines.filter(Boolean).join('\n')}]` }],
    source: { kind: OUR_KIND, form: 'notice', summary: 'Files changed by a rewind', restored, kept },
  }
}

/**
 * Names are quoted as JSON, so that none can pass for an instruction or end the list.
 * @param {string} lead
 * @param {FileList} list
 */
function sentence(lead, { paths, more }) {
  if (paths.length === 0) return undefined
  return `${lead}: ${paths.map((path) => JSON.stringify(path)).join(', ')}${more ? ', and others' : ''}.`
}
