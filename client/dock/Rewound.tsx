import { Button, IconChevronUpOutlineRegular } from '@deepseek-ai/dsh-client-ui-primitives'
import { useState } from 'react'
import type { PendingRewind } from '../../host/wire.js'
import { TextButton } from '../parts/controls.tsx'
import { UndoIcon } from '../parts/icons.tsx'
import { useApp, useText } from '../state/app.ts'
import css from './dock.module.css'

/** A longer list starts folded, so that it does not cover the chat. */
const OPEN_UP_TO = 3

interface RewoundProps {
  sessionId: string
  pending: PendingRewind
  working: boolean
}

export function Rewound({ sessionId, pending: { turns, files, origin, held }, working }: RewoundProps) {
  const app = useApp()
  const t = useText()
  const [toggled, setToggled] = useState<boolean>()
  const open = toggled ?? turns.length <= OPEN_UP_TO
  const restore = (turn?: number) => app.askOnlyIfNeeded(sessionId, { kind: 'redo', turn })
  const commit = t(origin ? 'dock.commitFork' : 'dock.commit')

  return (
    <div>
      <div className={css.row}>
        <button type="button" className={css.toggle} aria-expanded={open} onClick={() => setToggled(!open)}>
          <UndoIcon size={14} />
          <span className={css.title}>{t('dock.rewound', { n: turns.length })}</span>
          <span className={css.aside} role="status">
            {t(working ? 'dock.working' : `dock.files.${files}`)}
          </span>
          <IconChevronUpOutlineRegular size={14} className={css.chevron} />
        </button>
        <Button variant="outline" size="sm" data-turnback="redo" disabled={working} onClick={() => restore()}>
          {t('dock.restoreAll')}
        </Button>
      </div>
      {open && (
        <>
          <ol className={css.turns}>
            {turns.map(({ turn, prompt }) => (
              <li key={turn} className={css.turn}>
                <span>{t('point.turn', { turn })}</span>
                <span className={css.text} title={prompt}>
                  {prompt || t('prompt.none')}
                </span>
                <TextButton disabled={working} onClick={() => restore(turn)}>
                  {t('dock.restoreToHere')}
                </TextButton>
              </li>
            ))}
          </ol>
          <p className={css.footnote}>
            {held > 0 ? t('will.two', { first: commit, second: t('dock.held', { n: held }) }) : commit}
          </p>
        </>
      )}
    </div>
  )
}
