// A rewound prompt on its way back to the composer.
/** @import { Dsh } from '../types.js' */
/** @import { AttachmentContent, PromptAttachment, PromptContent } from './wire.js' */
import { buffer } from 'node:stream/consumers'
import { refusal } from '../errors.mjs'
import { textOf } from './history.mjs'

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
 * @returns {Pick<PromptContent, 'text' | 'attachments'>}
 */
export const composerContent = (messages) => ({
  text: messages.map(textOf).filter(Boolean).join('\n\n'),
  attachments: attachedBlocks(messages).map(describeAttachment),
})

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
