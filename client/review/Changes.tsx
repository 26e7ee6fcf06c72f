import { Button, Checkbox } from '@deepseek-ai/dsh-client-ui-primitives'
import { useCallback, useState } from 'react'
import type { FileDiff } from '../../host/wire.js'
import { Lines } from '../parts/controls.tsx'
import { FileList, type FileRow } from '../parts/FileList.tsx'
import { FailureNote, Note, namesOf } from '../parts/Note.tsx'
import { call } from '../state/api.ts'
import { useApp, useText } from '../state/app.ts'
import { useCurrent } from '../state/current.ts'
import { fileRow } from './fileRow.tsx'
import { PatchButtons } from './PatchButtons.tsx'
import css from './review.module.css'
import { intentOf, requestOf, type Source } from './source.ts'

/** A tick shows at once, and holds until the list has been renewed. */
function useMarks(sessionId: string) {
  const app = useApp()
  const [clicked, setClicked] = useState<ReadonlyMap<FileDiff, boolean>>(new Map())
  const isMarked = (file: FileDiff) => clicked.get(file) ?? Boolean(file.reviewed)

  function toggle(file: FileDiff) {
    const reviewed = !isMarked(file)
    setClicked(new Map(clicked).set(file, reviewed))
    call('mark-reviewed', {
      sessionId,
      files: { [file.path]: reviewed ? (file.stamp ?? null) : null },
    }).catch((error) => {
      setClicked(new Map())
      app.report(error)
    })
  }
  return { isMarked, toggle }
}

/** The files of a source, with their diffs. Those of the session's net change can be marked as reviewed. */
export function Changes({ sessionId, source }: { sessionId: string; source: Source }) {
  const app = useApp()
  const t = useText()
  const request = requestOf(sessionId, source)
  const { value, failure } = useCurrent(
    useCallback(() => call('changes', request), [JSON.stringify(request)]),
  )
  const { isMarked, toggle } = useMarks(sessionId)
  const isNet = !source.checkpoint && !source.between

  function describe(file: FileDiff): FileRow {
    const row = fileRow({ app, sessionId, source }, file)
    if (file.stamp === undefined) return row
    const label = t('changes.mark', { path: file.path })
    return {
      ...row,
      muted: isMarked(file),
      keys: { ...row.keys, m: () => toggle(file) },
      lead: (
        <span title={label} className={css.mark}>
          <Checkbox label={label} checked={isMarked(file)} onChange={() => toggle(file)} />
        </span>
      ),
    }
  }

  const { files = [], missingTurns = [] } = value ?? {}
  const nothing = isNet ? 'changes.none' : 'compare.same'
  return (
    <div className={css.changes} data-turnback="review">
      {failure && <FailureNote failure={failure} />}
      {missingTurns.length > 0 && (
        <Note tone="warning">{t('changes.missing', { turns: namesOf(t, missingTurns.map(String)) })}</Note>
      )}
      {files.length === 0 ? (
        !failure && missingTurns.length === 0 && <p className={css.empty}>{t(value ? nothing : 'loading')}</p>
      ) : (
        <>
          <div className={css.line}>
            <span className={css.summary}>
              {t('files.count', { n: files.length })} <Lines {...value} />
              {isNet && ` · ${t('changes.reviewed', { n: files.filter(isMarked).length })}`}
            </span>
            <PatchButtons sessionId={sessionId} source={source} />
            <Button variant="outline" size="sm" onClick={() => app.ask(sessionId, intentOf(source))}>
              {t('changes.undoAll')}
            </Button>
          </div>
          <FileList files={files} describe={describe} />
          <p className={css.keys}>{t(isNet ? 'keys.changes' : 'keys.review')}</p>
        </>
      )}
    </div>
  )
}
