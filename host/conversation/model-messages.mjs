// The two messages that the model gets from us.
/** @import { Place, Restored } from 'dsh-turnback/engine' */
/** @import { Cut } from './wire.js' */
/** @import { Warning } from '../wire.js' */
import { randomUUID } from 'node:crypto'
import { gitText } from '../../words/git.mjs'
import { SAY } from '../../words/say.mjs'
import { OUR_KIND } from './projection.mjs'

const NAMED_FILES = 40
const NAMED_PLACES = 200
/** The warnings about what no restore can do. */
const BY_HAND = ['INSTALL_AGAIN', 'RESTART_SERVER', 'PUSHED']

/** @type {(id: string, text: string, source: object) => object} */
function message(id, text, source) {
  const content = [{ type: 'text', text: `[${text}]` }]
  return { id, role: 'user', content, source: { kind: OUR_KIND, ...source } }
}

/**
 * Stands in for the turns of a cut. It has text because strict providers refuse an empty message.
 * @param {Omit<Cut, 'markerSeq' | 'time'>} cut
 */
export const markerMessage = (cut) =>
  message(randomUUID(), 'The user rewound the conversation to this point.', { cut })

/**
 * A list of files short enough to store and to send. `more` is set when some were left out. `remarks` say what moved
 * in git and what is left to do by hand, each under its row's path or its warning's code. `rejections` are the
 * restores that undid hunks. Their lines move, so they are looked up only when the model is told.
 * @typedef {{ paths: string[], more?: boolean, remarks?: Record<string, string>, rejections?: string[] }} FileList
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
  const rejections = [...new Set(lists.flatMap((list) => list?.rejections ?? []))].slice(0, NAMED_PLACES)
  return {
    paths: paths.slice(0, NAMED_FILES),
    ...(more && { more }),
    ...(newest && { remarks: newest }),
    ...(rejections.length > 0 && { rejections }),
  }
}

/** @param {Warning[]} warnings */
const byHand = (warnings) =>
  warnings.flatMap(({ code, message }) => (BY_HAND.includes(code) ? [[code, message]] : []))

/** What the model is to hear of a restore. Git's rows are said in words. @param {Partial<Restored>} restored */
export function filesTold({ written = [], deleted = [], checkpoint, outcome }) {
  const rows = outcome?.notable.filter(({ git, leftAlone }) => git && !leftAlone) ?? []
  const moved = new Map(rows.map((row) => [row.path, `Git: ${gitText(SAY.en, row)}`]))
  return joinFiles({
    paths: [...written, ...deleted].filter((path) => !moved.has(path)),
    remarks: Object.fromEntries([...byHand(outcome?.warnings ?? []), ...moved]),
    rejections: checkpoint && outcome?.rejected ? [checkpoint] : [],
  })
}

/**
 * What it is to hear of the rows that a rewind's restore leaves, and of what that cannot do.
 * @param {import('dsh-turnback/engine').CheckpointPreview} [preview]
 */
export function leftBy(preview) {
  const { paths = [], count = 0 } = preview?.left ?? {}
  const remarks = Object.fromEntries(byHand(preview?.warnings ?? []))
  return joinFiles({ paths, more: count > paths.length, remarks })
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
    restored: joinFiles(restored, waiting?.restored),
    kept: joinFiles(kept, waiting?.kept),
  }
}

/** Places only: the lines themselves may be secret. @param {Place[]} places */
function rejectionSentence(places) {
  /** @param {Place} place */
  const where = ({ line, lines }) =>
    lines === 0 ? `before line ${line}` : lines === 1 ? `line ${line}` : `lines ${line}-${line + lines - 1}`
  const named = places.slice(0, NAMED_PLACES)
  const files = [...new Set(named.map(({ path }) => path))].map((path) => {
    const own = named.filter((place) => place.path === path)
    return `${JSON.stringify(path)} ${own.map(where).join(', ')}`
  })
  if (named.length < places.length) files.push('and others')
  return `The user rejected the changes at these places, and they were undone. Do not make them again unless asked: ${files.join('; ')}.`
}

/**
 * @param {Notice} notice
 * @param {Place[]} [rejected] where its `rejections` are now
 */
export function noticeMessage({ id, restored, kept }, rejected = []) {
  const lines = [
    sentence(
      'These workspace files were restored to another version, or removed, after you last saw them',
      restored,
    ),
    sentence('These workspace files may hold changes that this conversation does not show', kept),
    restored.paths.length + kept.paths.length > 0 && 'Read them again before you rely on them or edit them.',
    rejected.length > 0 && rejectionSentence(rejected),
    sentence('Notes on a restore of the workspace', {
      paths: Object.values({ ...kept.remarks, ...restored.remarks }),
    }),
  ]
  const source = { form: 'notice', summary: 'Files changed by a rewind', restored, kept }
  return message(id, lines.filter(Boolean).join('\n'), source)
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
