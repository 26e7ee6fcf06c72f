// A rewound prompt on its way back to the composer.
/** @import { Dsh } from '../types.js' */
/** @import { Turn } from './history.mjs' */
/** @import { AttachmentContent, PromptAttachment, PromptContent } from './wire.js' */
import fs from 'node:fs'
import path from 'node:path'
import { buffer } from 'node:stream/consumers'
import { refusal } from '../../words/refusal.mjs'
import { eventsOf } from './compat.mjs'
import { isPrompt, promptsClaimedBy, textOf } from './history.mjs'

/** As DSH writes them: `@[title](dsh-session:id)`, `@"a path"`, `@"a folder/` and `@path`. */
const MENTION =
  /(?<=^|\s)@(?:\[([^\]\n]+)\]\(dsh-session:[^)\s]+\)|"([^"\n]+)"|"([^"\n]+?\/)(?=\s|$)|([^\s"]+))/gu
/** Each costs a look at the disk, and a pasted log may hold thousands. */
const MAX_MENTIONS = 100

/**
 * All that the user said in a turn: its prompt, then what they steered it with, even if the model never got that.
 * @param {Dsh} session
 * @param {Turn} turn
 * @returns {Dsh[]}
 */
export function typedIn(session, turn) {
  const logged = eventsOf(session)
    .slice(turn.seq, turn.endSeq)
    .flatMap(({ type, data }) => (type === 'user/message' && isPrompt(data) ? [data] : []))
  const unlogged = promptsClaimedBy(session, turn).filter(
    ({ id }) => !logged.some((other) => other.id === id),
  )
  return [...logged, ...unlogged]
}

/** @param {string} file */
function kindOnDisk(file) {
  try {
    return fs.statSync(file).isDirectory() ? 'folder' : 'file'
  } catch {
    return undefined
  }
}

/**
 * The log has a mention only as text. Whether it names a file tells it from `@types/node` or a decorator.
 * @param {string} text
 * @param {string} cwd
 * @returns {NonNullable<PromptContent['mentions']>}
 */
function mentionsIn(text, cwd) {
  return [...text.matchAll(MENTION)].slice(0, MAX_MENTIONS).flatMap((match) => {
    const [{ length }, title, ...spellings] = match
    const named = spellings.find(Boolean) ?? ''
    const kind = title ? 'session' : kindOnDisk(path.resolve(cwd, named))
    const label = title ?? path.basename(named) + (kind === 'folder' ? '/' : '')
    return kind ? [{ offset: match.index, length, label, kind }] : []
  })
}

/** @param {Dsh[]} messages */
const attachedBlocks = (messages) =>
  messages.flatMap(({ content }) => content).filter(({ type }) => type === 'image' || type === 'file')

/**
 * @param {Dsh} block
 * @returns {PromptAttachment}
 */
function describeAttachment({ type, attachment }) {
  const mediaType = attachment.mediaType ?? 'application/octet-stream'
  return {
    kind: type,
    name: attachment.name ?? mediaType.replace('/', '.'),
    mediaType,
    bytes: attachment.bytes,
  }
}

/**
 * @param {Dsh[]} messages
 * @param {string} [cwd] What mentions are relative to.
 * @returns {Omit<PromptContent, 'sessionId' | 'turn'>}
 */
export function composerContent(messages, cwd) {
  const text = messages.map(textOf).filter(Boolean).join('\n\n')
  const mentions = cwd ? mentionsIn(text, cwd) : []
  return {
    text,
    attachments: attachedBlocks(messages).map(describeAttachment),
    ...(mentions.length > 0 && { mentions }),
  }
}

/**
 * @param {Dsh} ctx
 * @param {Dsh[]} messages
 * @param {number} index
 * @returns {Promise<AttachmentContent>}
 */
export async function readAttachment(ctx, messages, index) {
  const block = attachedBlocks(messages)[index]
  if (!block) throw refusal('BAD_REQUEST', `That prompt has no attachment ${index}.`)
  const store = ctx.get('attachments')
  const bytes =
    block.type === 'image'
      ? Buffer.from((await store.readImage(block.attachment)).data)
      : await buffer(store.readFileStream(block.attachment))
  return { ...describeAttachment(block), base64: bytes.toString('base64') }
}
