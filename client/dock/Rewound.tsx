import { Button, IconChevronUpOutlineRegular } from '@deepseek-ai/dsh-client-ui-primitives'
import { useState } from 'react'
import type { PendingRewind } from '../../host/wire.js'
import { TextButton } from '../parts/controls.tsx'
import { UndoIcon } from '../parts/icons.tsx'
import { useApp, useText } from '../state/app.ts'
import type { Translate } from '../text/index.ts'
import css from './dock.module.css'

/** A longer list starts folded, so that it does not cover the chat. */
const OPEN_UP_TO = 3

interface RewoundProps {
  sessionId: string
  pending: PendingRewind
  working: boolean
}

const PATHS_NAMED = 5

export const listPaths = (paths: string[]) =>
  paths.slice(0, PATHS_NAMED).join(', ') + (paths.length > PATHS_NAMED ? ', …' : '')

function whereFilesAre(t: Translate, { files, filesTurn = 0, left }: PendingRewind): string {
  if (files === 'partly') return t('dock.files.partly', { n: left?.count ?? 0 })
  if (files === 'elsewhere') return t('dock.files.elsewhere', { turn: filesTurn })
  return t(`dock.files.${files}`)
}

/** Never folded away: the next prompt would run on files that are not what the chat shows. */
function Mismatch({ sessionId, pending: { turn, files, left }, working }: RewoundProps) {
  const app = useApp()
  const t = useText()
  if (files === 'restored' || files === 'untouched' || files === 'on-send') return null
  const leftAlone = left && t('dock.left', { paths: listPaths(left.paths) })
  const text = t.sentences([files !== 'partly' && t('dock.mismatch'), leftAlone])
  return (
    <div className={css.turn} data-turnback="mismatch">
      <span className={css.text} title={text}>
        {text}
      </span>
      <TextButton
        disabled={working}
        onClick={() => app.ask(sessionId, { kind: 'rewind', turn, mode: 'files' })}
      >
        {t('dock.reviewFiles')}
      </TextButton>
    </div>
  )
}

export function Rewound(props: RewoundProps) {
  const { sessionId, pending, working } = props
  const { turns, origin, held } = pending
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
            {working ? t('dock.working') : whereFilesAre(t, pending)}
          </span>
          <IconChevronUpOutlineRegular size={14} className={css.chevron} />
        </button>
        <Button variant="outline" size="sm" data-turnback="redo" disabled={working} onClick={() => restore()}>
          {t('dock.restoreAll')}
        </Button>
      </div>
      <Mismatch {...props} />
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
