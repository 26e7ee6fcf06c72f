// A stored file's bytes, for what a patch does not have.
import type { FileDiff, Routes } from '../../host/wire.js'
import { call } from '../state/api.ts'

export type ContentRequest = Routes['content']['request']

/** The page draws only what is in view, so it asks for far more of a patch than a reply to the model holds. */
export const DISPLAY = { maxChars: 8_000_000, latin1: true }

/** From one character for each byte. */
export function bytesOf(text: string): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(text.length)
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at)
  return bytes
}

export function asUtf8(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes)
  } catch {
    return undefined
  }
}

/** What is not UTF-8 is shown as GBK. It is only shown: the page never writes a file. */
const GBK = new TextDecoder('gb18030')

export const textOf = (bytes: Uint8Array) => asUtf8(bytes) ?? GBK.decode(bytes)

export const fromLatin1 = (text: string) => GBK.decode(bytesOf(text))

export function decoded(file: FileDiff | undefined): FileDiff | undefined {
  if (!file?.latin1) return file
  const read = (text?: string) => text && fromLatin1(text)
  const hunks = file.hunks?.map((hunk) => ({
    ...hunk,
    patch: fromLatin1(hunk.patch),
    agent: read(hunk.agent),
  }))
  return { ...file, patch: read(file.patch), hunks }
}

export async function loadContent(request: ContentRequest) {
  const parts: Uint8Array<ArrayBuffer>[] = []
  for (let offset = 0; ; ) {
    const { base64, more, ...facts } = await call('content', { ...request, offset })
    parts.push(bytesOf(atob(base64)))
    offset += parts[parts.length - 1].length
    if (!more) return { ...facts, bytes: new Uint8Array(await new Blob(parts).arrayBuffer()) }
  }
}
