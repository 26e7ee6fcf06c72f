// The commands that read one checkpoint or one file.
/** @import { Action, Block, Invocation, Place } from '../types.js' */
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { clock, indented, reasonText } from '../../words/replies.mjs'
import { SCOPES as scopes } from '../../words/scopes.mjs'
import { excerpt, quotePath } from '../../words/text.mjs'
import { checkpointLine, fileLine, kindOf, quoted } from '../checkpoints.mjs'
import { COMMANDS, misuse } from '../grammar.mjs'
import { GAP, remarkAll } from '../output.mjs'
import { patchOf } from '../patches.mjs'
import { expandHome } from '../paths.mjs'
import { isTerminal, OUTPUT, send } from '../streams.mjs'

const LISTED_AS_LEFT_OUT = 20
/** The most that the engine allows. */
const WHOLE_PATCHES = 16 << 20

/** `<id>^` is as that checkpoint found the files. @type {(place: Place, typed: string) => Promise<string>} */
async function momentOf({ workspace }, typed) {
  if (typed === 'now') return typed
  const { checkpoint } = await workspace.locate({ id: typed.replace(/\^$/, '') })
  return typed.endsWith('^') ? `${checkpoint.id}^` : checkpoint.id
}

/** @type {Action} */
export async function show(invocation) {
  const { say, words, options } = invocation
  const place = await invocation.open()
  const { checkpoint } = await place.workspace.locate({ id: words[0] })
  if (options.json) return { json: { checkpoint } }
  const { id, session, prompt, outcome, calls, files, scoped, gaps, unprotected } = checkpoint
  const patch = unprotected ? undefined : await patchOf(place, invocation, { id, scopes })
  const changed = [...files.filter(({ status }) => status !== 'uncovered'), ...(scoped?.files ?? [])]
  const unlisted = scoped ? scoped.count - scoped.files.length : 0
  /** @type {(title: string, blocks: Block[]) => Block[]} */
  const section = (title, blocks) =>
    blocks.some(Boolean) ? [GAP, title && [['bold', title]], ...blocks] : []
  const text = () => [
    checkpointLine(say, { ...checkpoint, prompt: undefined }),
    say('session', { session: excerpt(session, 200), outcome: outcome && excerpt(outcome, 60) }),
    ...section('', [prompt && quoted(prompt)]),
    ...section(
      say('title.calls'),
      calls.map(({ id, tool, summary = '' }) => `  ${excerpt(`${id}: ${tool} ${summary}`, 300)}`),
    ),
    ...section(say('title.files'), [
      ...changed.map((file) => fileLine(say, file)),
      unlisted > 0 && `  ${say('more', { count: unlisted })}`,
      ...gaps.map(
        ({ path, reason, lost }) =>
          `  ${quotePath(path)}: ${say('uncoveredAndLost', { why: reasonText(say, reason) })}${lost ? say('lostRow') : ''}`,
      ),
    ]),
    ...section('', [...(patch?.lines() ?? []), ...(patch?.notes ?? [])]),
  ]
  return { text, paged: true }
}

/** As with git, a path that exists needs no `--`, which PowerShell does not hand on. @param {Invocation} invocation */
function idsAndPaths({ words, rest, folder, options }) {
  const isPath = (/** @type {string} */ word) =>
    !rest && !/^(now|[\da-f]*\^?)$/i.test(word) && existsSync(resolve(folder, word))
  const first = words.findIndex((word, at) => at > 0 && isPath(word))
  const [ids, typed] = first < 0 ? [words, rest ?? []] : [words.slice(0, first), words.slice(first)]
  if (ids.length > 2) throw misuse(`The usage is: turnback diff ${COMMANDS.diff.usage}`)
  if (ids.length > 1 && options.call) throw misuse('--call goes with one checkpoint.')
  return [ids, typed]
}

/** @type {Action} */
export async function diff(invocation) {
  const { options, signal } = invocation
  const [words, typed] = idsAndPaths(invocation)
  const place = await invocation.open()
  const paths = typed.length > 0 ? typed.map(place.pathOf) : undefined
  const source =
    words.length === 1
      ? { id: (await place.workspace.locate({ id: words[0] })).checkpoint.id, call: options.call }
      : { from: await momentOf(place, words[0]), to: await momentOf(place, words[1]) }
  if (options.json) {
    const request = { ...source, paths: paths ?? ['.'], scopes, maxChars: WHOLE_PATCHES }
    return { json: { files: (await place.workspace.changes(request, { signal })).files } }
  }
  const { bytes, lines, notes } = await patchOf(place, invocation, { ...source, paths, scopes })
  if (isTerminal(OUTPUT)) return { text: () => [...lines(), ...notes], paged: true }
  await send(OUTPUT, bytes)
  await remarkAll(notes)
}

/** @type {Action} */
export async function blame(invocation) {
  const { say, words, signal } = invocation
  const { workspace, pathOf } = await invocation.open()
  const json = await workspace.blame({ path: pathOf(words[0]) }, { signal })
  const authors = new Map(
    json.checkpoints.map((author) => [author.id, `${clock(author.time)} ${kindOf(say, author)}`]),
  )
  const width = Math.max(say('by.others').length, ...[...authors.values()].map((author) => author.length))
  const digits = String(json.lines.length).length
  /** @returns {Block[]} */
  const text = () =>
    json.lines.map(({ text, checkpoint = '', others, uncertain }, at) => {
      const author = authors.get(checkpoint) ?? (others ? say('by.others') : '')
      return [
        ['yellow', (checkpoint + (uncertain ? '?' : '')).padEnd(9)],
        ['dim', ` ${author.padEnd(width)} ${String(at + 1).padStart(digits)} `],
        text.replace(/\r?\n?$/, ''),
      ]
    })
  return { json, text, paged: true }
}

/** @type {Action} */
export async function cat(invocation) {
  const { words, options, signal } = invocation
  const place = await invocation.open()
  const at = await momentOf(place, options.before ? `${words[0]}^` : words[0])
  const path = place.pathOf(words[1])
  for (let offset = 0; ; ) {
    const { base64, more } = await place.workspace.content({ path, at, offset, large: true }, { signal })
    const bytes = Buffer.from(base64, 'base64')
    if (!(await send(OUTPUT, bytes)) || !more) return undefined
    offset += bytes.length
  }
}

/** @type {Action} */
export async function exportFiles(invocation) {
  const { say, words, options, signal } = invocation
  const { workspace } = await invocation.open()
  const folder = resolve(invocation.folder, expandHome(words[1]))
  const { files, leftOut } = await workspace.export(
    { id: words[0], folder, before: options.before },
    { signal },
  )
  const lacking = leftOut.map(({ path, reason }) => `${quotePath(path)}: ${reasonText(say, reason)}`)
  const text = () => [
    say('exported', { files: say.count('files', files), folder: quotePath(folder) }),
    leftOut.length > 0 && say('notExported'),
    indented(say, lacking, LISTED_AS_LEFT_OUT),
  ]
  return { json: { folder, files, leftOut }, text }
}
