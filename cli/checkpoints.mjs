// A checkpoint in words.
/** @import { Checkpoint, FileDiff } from '../engine/index.js' */
/** @import { Block, Say, Span } from './types.js' */
import { checkpointFacts, clock } from '../words/replies.mjs'
import { excerpt, quotePath, shellWord } from '../words/text.mjs'

export const TERMINAL_SESSION = 'terminal'

/** @param {string} session */
export const isOfTerminal = (session) => /^terminal(-|$)/.test(session)

/** Turns are numbered in each session, so a turn comes with the start of its session's id. */
export function kindOf(
  /** @type {Say} */ say,
  /** @type {Pick<Checkpoint, 'kind' | 'turn' | 'session'>} */ { kind, turn, session },
) {
  if (kind !== 'turn') return say(`kind.${kind}`)
  if (isOfTerminal(session)) return say('kind.run')
  return say('turnOf', { turn, session: excerpt(session.replace(/^session-/, '').slice(0, 8), 8) })
}

/** @type {(say: Say, checkpoint: Checkpoint) => Span[]} */
export const checkpointLine = (say, checkpoint) => [
  ['yellow', checkpoint.id],
  ['dim', `  ${clock(checkpoint.time)}  `],
  [kindOf(say, checkpoint), ...checkpointFacts(say, checkpoint)].join('  '),
]

/** Indented, so that no line of it can pass for one of ours. @type {(text: string) => Block} */
export const quoted = (text) => text.trim().replace(/\r\n/g, '\n').replace(/^/gm, '    ')

/** @type {(say: Say, file: FileDiff) => Block} */
export function fileLine(say, { path, oldPath, status, additions, deletions, scope }) {
  const name = [oldPath, path].flatMap((own) => (own ? [quotePath(own)] : [])).join(' → ')
  return [
    `  ${name}: ${say('row', { action: say(`change.${status}`), scope: scope && say(`scope.${scope}`) })}`,
    additions > 0 && ['green', ` +${additions}`],
    deletions > 0 && ['red', ` −${deletions}`],
  ]
}

/** @type {(say: Say, program: string, error: NodeJS.ErrnoException) => string} */
export function notStarted(say, program, { code, message }) {
  const why = say.ifKnown(`notStarted.${code}`) ?? excerpt(message, 200)
  return say('notStarted', { program: quotePath(program), why })
}

/** How to give another command for the same workspace. @type {(invocation: Pick<import('./types.js').Invocation, 'options' | 'folder' | 'dataDir'>) => string} */
export function turnbackHere({ options, folder, dataDir }) {
  const flags = [
    options.C && `-C ${shellWord(folder)}`,
    options.dataDir && `--data-dir ${shellWord(dataDir)}`,
  ]
  return ['turnback', ...flags].filter(Boolean).join(' ')
}
