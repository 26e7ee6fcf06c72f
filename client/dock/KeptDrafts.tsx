import { IconCloseOutlineRegular, IconEditOutlineRegular } from '@deepseek-ai/dsh-client-ui-primitives'
import { IconButton, TextButton } from '../parts/controls.tsx'
import { useText } from '../state/app.ts'
import type { Composer } from '../state/composer.ts'
import type { Draft } from '../state/draft.ts'
import css from './dock.module.css'

export function KeptDrafts({ composer, drafts }: { composer: Composer; drafts: Draft[] }) {
  const t = useText()
  function discard(draft: Draft) {
    composer.discard(draft)
    composer.focus()
  }

  return drafts.map((draft) => (
    <div key={draft.id} className={css.row} data-turnback="draft">
      <IconEditOutlineRegular size={14} />
      <span className={css.title}>{t(draft.rewound ? 'draft.rewound' : 'dock.draft')}</span>
      <span className={css.text} title={draft.text}>
        {draft.text}
      </span>
      {draft.attachments.length > 0 && <span>{t('dock.draftFiles', { n: draft.attachments.length })}</span>}
      <TextButton onClick={() => composer.putBack(draft)}>{t('dock.draftPutBack')}</TextButton>
      <IconButton label={t('dock.draftDiscard')} side="top" onClick={() => discard(draft)}>
        <IconCloseOutlineRegular size={14} />
      </IconButton>
    </div>
  ))
}
