import { IconCloseOutlineRegular, IconEditOutlineRegular } from '@deepseek-ai/dsh-client-ui-primitives'
import type { UnsentPrompt } from '../../host/wire.js'
import { IconButton, TextButton } from '../parts/controls.tsx'
import { call } from '../state/api.ts'
import { useApp, useText } from '../state/app.ts'
import { draftOf, fetchFile } from '../state/draft.ts'
import css from './dock.module.css'

/** A prompt that never reached the model. The host keeps it until it is in the composer, or discarded. */
export function Unsent({ sessionId, prompt }: { sessionId: string; prompt: UnsentPrompt }) {
  const app = useApp()
  const t = useText()
  const { id: unsent, text, attachments } = prompt
  const { composer, view } = app.session(sessionId)
  const report = (error: unknown) => app.report(error)
  const discard = async () => view.set({ value: await call('dismiss', { sessionId, unsent }) })

  async function putBack() {
    const files = await Promise.all(attachments.map((_, index) => fetchFile({ sessionId, unsent, index })))
    const words = await draftOf({ ...prompt, sessionId, turn: 0, attachments: [] })
    const draft = { ...words, attachments: files.map((file) => ({ file })), rewound: false }
    // Kept first, in case the composer cannot be written just now.
    composer.adopt([draft])
    composer.putBack(draft)
    await discard()
  }

  return (
    <div className={css.row} data-turnback="unsent">
      <IconEditOutlineRegular size={14} />
      <span className={css.title}>{t('dock.unsent')}</span>
      <span className={css.text} title={text}>
        {text}
      </span>
      {attachments.length > 0 && <span>{t('dock.draftFiles', { n: attachments.length })}</span>}
      <TextButton onClick={() => putBack().catch(report)}>{t('dock.draftPutBack')}</TextButton>
      <IconButton label={t('dock.unsentDiscard')} side="top" onClick={() => discard().catch(report)}>
        <IconCloseOutlineRegular size={14} />
      </IconButton>
    </div>
  )
}
