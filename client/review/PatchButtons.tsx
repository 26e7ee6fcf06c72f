import {
  IconCopyOutlineRegular,
  IconDownloadOutlineRegular,
  writeClipboard,
} from '@deepseek-ai/dsh-client-ui-primitives'
import { asUtf8, bytesOf } from '../diff/contents.ts'
import { IconButton } from '../parts/controls.tsx'
import { namesOf, whatHappened } from '../parts/Note.tsx'
import { call, refusalOf } from '../state/api.ts'
import { useApp, useText } from '../state/app.ts'
import { requestOf, type Source } from './source.ts'

type Bytes = Uint8Array<ArrayBuffer>

/** The clipboard holds text, so a patch with other bytes would no longer apply. */
async function copy(bytes: Bytes) {
  const text = asUtf8(bytes)
  if (text === undefined) return 'patch.notText'
  return (await writeClipboard(text)) ? 'patch.copied' : 'patch.notCopied'
}

function download(bytes: Bytes) {
  const href = URL.createObjectURL(new Blob([bytes], { type: 'application/octet-stream' }))
  Object.assign(document.createElement('a'), { href, download: 'changes.patch' }).click()
  URL.revokeObjectURL(href)
  return 'patch.saved' as const
}

export function PatchButtons({ sessionId, source }: { sessionId: string; source: Source }) {
  const app = useApp()
  const t = useText()

  async function give(deliver: typeof copy | typeof download) {
    try {
      const { base64, files, omitted } = await call('patch', requestOf(sessionId, source))
      const outcome = files === 0 ? 'patch.empty' : await deliver(bytesOf(atob(base64)))
      const names = namesOf(
        t,
        omitted.map(({ path }) => path),
      )
      app.notify({
        text: t.sentences([t(outcome), omitted.length > 0 && t('patch.omitted', { names })]),
        success: omitted.length === 0 && (outcome === 'patch.copied' || outcome === 'patch.saved'),
      })
    } catch (error) {
      app.notify({ text: whatHappened(t, refusalOf(error)) })
    }
  }

  return (
    <>
      <IconButton label={t('patch.copy')} onClick={() => give(copy)}>
        <IconCopyOutlineRegular size={14} />
      </IconButton>
      <IconButton label={t('patch.download')} onClick={() => give(download)}>
        <IconDownloadOutlineRegular size={14} />
      </IconButton>
    </>
  )
}
