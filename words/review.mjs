// The replies about changes and about a file's history. They hold names and counts, never contents.
/** @import { Say } from './say.mjs' */
/** @import { Changes, FileDiff, FileHistory, FileVersion, Source } from '../host/wire.js' */
import { clock, indented, lines } from './replies.mjs'
import { excerpt, quotePath } from './text.mjs'

const LISTED_FILES = 30
const LISTED_TURNS = 10

/** @type {(say: Say, change: FileDiff | FileVersion) => unknown[]} */
const extentOf = (say, { status, additions, deletions, binary, oversized, uncertain }) => [
  say(`change.${status}`),
  additions + deletions > 0 && `+${additions} −${deletions}`,
  binary ? say('binary') : oversized && say('oversized'),
  uncertain && say('maybeYours'),
]

/** @param {FileDiff | FileVersion} change */
const nameOf = ({ path, oldPath }) => [...(oldPath ? [oldPath] : []), path].map(quotePath).join(' → ')

/** @param {unknown[]} parts */
const row = (parts) => parts.filter(Boolean).join('  ')

/** @type {(say: Say, source: Source, changes: Changes) => string} */
export function changes(say, { id, from, to }, { files, additions, deletions, missingTurns }) {
  const none = missingTurns.length > 0 ? 'nothingOnRecord' : 'noChanges'
  const total =
    files.length > 0 ? `${say.count('files', files.length)} +${additions} −${deletions}` : say(none)
  const rows = files.slice(0, LISTED_FILES).map((file) => {
    const marks = [
      file.scope && `(${say(`scope.${file.scope}`)})`,
      file.conflict && say('editedSince'),
      file.reviewed && say('reviewed'),
    ]
    return row([nameOf(file), ...extentOf(say, file), ...marks])
  })
  const earlier = missingTurns.length > LISTED_TURNS ? ['…'] : []
  const turns = [...earlier, ...missingTurns.slice(-LISTED_TURNS)].join(say('comma'))
  const heading = id ? 'changesOf' : from ? 'changesBetween' : 'changesOfSession'
  return lines(
    say(heading, { id, from, to: to === 'now' ? say('now') : to, total }),
    indented(say, rows, LISTED_FILES, files.length),
    turns && say('missingTurns', { turns }),
  )
}

/** `asker` ran the command. @type {(say: Say, asker: string, history: FileHistory) => string} */
export function history(say, asker, { path, versions, total }) {
  const rows = versions.map((version) => {
    const { id, kind = 'turn', turn, session, label, prompt } = version.checkpoint ?? {}
    const author = kind === 'turn' ? say('turn', { turn }) : say(`kind.${kind}`)
    return row([
      id,
      clock(version.time),
      version.by === 'checkpoint' ? author : say(version.unrecorded ? 'by.unrecorded' : `by.${version.by}`),
      id && session !== asker && say('otherSession'),
      ...(version.by === 'start' && version.status !== 'uncovered' ? [] : extentOf(say, version)),
      (version.oldPath || version.path !== path) && nameOf(version),
      label && `[${excerpt(label, 60)}]`,
      prompt && `“${excerpt(prompt, 60)}”`,
    ])
  })
  return lines(
    say(total > 0 ? 'historyOf' : 'noHistory', { path: quotePath(path) }),
    indented(say, rows, rows.length, total),
  )
}
