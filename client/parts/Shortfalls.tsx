import { IconInfoOutlineRegular, IconWarningOutlineRegular } from '@deepseek-ai/dsh-client-ui-primitives'
import type { Checkpoint, Gap } from '../../host/wire.js'
import { useText } from '../state/app.ts'
import type { Translate } from '../text/index.ts'
import { namesOf, warningText } from './Note.tsx'
import css from './shortfalls.module.css'

export const reasonText = (t: Translate, reason: string | undefined) =>
  t.optional(`uncovered.${reason}`) ?? t('uncovered.other')

/** `gaps` are the first of `count`. The line names a few, and opens to give the reason for each. */
function Gaps({ kind, gaps, count }: { kind: 'lost' | 'uncovered'; gaps: Gap[]; count: number }) {
  const t = useText()
  if (count === 0) return null
  const Icon = kind === 'lost' ? IconWarningOutlineRegular : IconInfoOutlineRegular
  const paths = gaps.map(({ path, kind }) => (kind === 'folder' ? `${path}/` : path))
  return (
    <details className={css.shortfall} data-turnback={kind}>
      <summary className={css.line}>
        <Icon size={14} />
        {t(`gaps.${kind}`, { names: namesOf(t, paths, count) })}
      </summary>
      <div className={css.reasons}>
        {gaps.map(({ reason }, at) => (
          <div key={paths[at]}>
            {t('gaps.reason', {
              path: paths[at],
              reason: reasonText(t, reason),
            })}
          </div>
        ))}
        {count > gaps.length && t('names.more', { n: count - gaps.length })}
      </div>
    </details>
  )
}

/** What a checkpoint changed that undoing it will not take back. */
export function Shortfalls({ checkpoint: { gaps, gapCount, lostCount, git } }: { checkpoint: Checkpoint }) {
  const t = useText()
  return (
    <>
      <Gaps kind="lost" gaps={gaps.filter(({ lost }) => lost)} count={lostCount} />
      <Gaps kind="uncovered" gaps={gaps.filter(({ lost }) => !lost)} count={gapCount - lostCount} />
      {git && (
        <div className={`${css.shortfall} ${css.line}`} data-turnback="git">
          <IconInfoOutlineRegular size={14} />
          {warningText(t, git)}
        </div>
      )}
    </>
  )
}
