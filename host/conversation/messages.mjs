// The two messages that the model gets from us.
/** @import { Cut } from './wire.js' */
import { randomUUID } from 'node:crypto'
import { OUR_KIND } from './projection.mjs'

const NAMED_FILES = 40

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
 * A list of files short enough to store and to send. `more` is set when some were left out.
 * @typedef {{ paths: string[], more?: boolean }} FileList
 */
/** @typedef {{ id: string, restored: FileList, kept: FileList }} Notice */

/**
 * @param {(FileList | undefined)[]} lists
 * @returns {FileList}
 */
export function joinFiles(...lists) {
  const paths = [...new Set(lists.flatMap((list) => list?.paths ?? []))]
  const more = paths.length > NAMED_FILES || lists.some((list) => list?.more)
  return { paths: paths.slice(0, NAMED_FILES), ...(more && { more }) }
}

/**
 * Adds to the notice that waits, if any. The new id marks it as not yet told.
 * @param {Notice | undefined} waiting
 * @param {Partial<Omit<Notice, 'id'>>} news
 * @returns {Notice | undefined}
 */
export function extendNotice(waiting, { restored, kept }) {
  if (!restored?.paths.length && !kept?.paths.length) return waiting
  return {
    id: randomUUID(),
    restored: joinFiles(restored, waiting?.restored),
    kept: joinFiles(kept, waiting?.kept),
  }
}

/** @param {Notice} notice */
export function noticeMessage({ id, restored, kept }) {
  const lines = [
    sentence(
      'These workspace files were restored to another version, or removed, after you last saw them',
      restored,
    ),
    sentence('These workspace files may hold changes that this conversation does not show', kept),
    'Read them again before you rely on them or edit them.',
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
