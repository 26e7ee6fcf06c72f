import { useState } from 'react'
import type { Party, PreviewFile, Refusal, RowAuthor } from '../../host/wire.js'
import { FailureNote } from '../parts/Note.tsx'
import { call, refusalOf } from '../state/api.ts'
import { useText } from '../state/app.ts'
import { withoutChoicesOf } from '../state/choices.ts'
import type { Translate } from '../text/index.ts'
import css from './author.module.css'
import type { Preview } from './usePreview.ts'

/** Stands for the command in a sentence, which no command can hold. */
const HOLE = '\0'

/** Whether `Author` gives the reason for the row's being uncertain. */
export const saysWhy = ({ by }: PreviewFile) => Boolean(by?.doubt ?? by?.claimed)

function sentenceOf(t: Translate, { status }: PreviewFile, { doubt, claimed }: RowAuthor) {
  if (!doubt || claimed) return t('author.during', { command: HOLE })
  if (doubt === 'mixed') return t('author.mixed', { command: HOLE })
  return t(status === 'deleted' ? 'author.removed' : 'author.doubt', { command: HOLE })
}

interface AuthorProps {
  sessionId: string
  file: PreviewFile
  preview: Preview
}

/** Which command a row's change came with, and when. The person may say whose it was. */
export function Author({ sessionId, file, preview: { setChoices } }: AuthorProps) {
  const t = useText()
  const [failure, setFailure] = useState<Refusal>()
  const { by, path, oldPath } = file
  if (!by) return null
  const paths = oldPath === undefined ? [path] : [path, oldPath]

  async function claim(party?: Party) {
    try {
      await call('claim', { sessionId, paths, changes: by?.changes ?? [], party })
    } catch (error) {
      return setFailure(refusalOf(error))
    }
    setFailure(undefined)
    // What was ticked before would overrule it. New choices also make a new plan.
    setChoices((choices) => withoutChoicesOf(choices, paths))
  }

  const command = by.command ?? by.tool
  const [before, after] = sentenceOf(t, file, by).split(HOLE)
  const isOpen = file.uncertain || file.keepsUncertain || by.claimed
  const parties: Party[] = file.state === 'uncovered' ? [] : isOpen ? ['person', 'agent'] : ['person']
  return (
    <div className={css.author} data-turnback="author">
      <span className={css.facts}>
        {command && (
          <>
            {before}
            <code title={command}>{command}</code>
            {t.sentences([
              after,
              by.time !== undefined && t('author.written', { time: t.time(by.time, true) }),
            ])}
          </>
        )}
      </span>
      {parties.map((party) => (
        <button
          key={party}
          type="button"
          role="switch"
          className={css.claim}
          aria-checked={by.claimed === party}
          onClick={() => claim(by.claimed === party ? undefined : party)}
        >
          {t(`claim.${party}`)}
        </button>
      ))}
      {failure && <FailureNote failure={failure} />}
    </div>
  )
}
