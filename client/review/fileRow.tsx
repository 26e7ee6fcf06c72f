import { Tag, type Tone } from '@deepseek-ai/dsh-client-ui-primitives'
import type { FileDiff } from '../../host/wire.js'
import { IconButton, Lines } from '../parts/controls.tsx'
import { type FileRow, hasLines } from '../parts/FileList.tsx'
import { HistoryIcon, UndoIcon } from '../parts/icons.tsx'
import type { App } from '../state/app.ts'
import { SourceDiff } from './SourceDiff.tsx'
import { intentOf, type Source, undoIn } from './source.ts'

export const TONES: Record<FileDiff['status'], Tone> = {
  added: 'success',
  deleted: 'danger',
  modified: 'neutral',
  renamed: 'neutral',
  uncovered: 'outline',
}

interface Place {
  app: App
  sessionId: string
  source: Source
}

/** The row of a file that was changed, wherever such files are listed. */
export function fileRow({ app, sessionId, source }: Place, file: FileDiff, lost = false): FileRow {
  const { t } = app
  const { path, status, kind, git, scope } = file
  const covered = status !== 'uncovered'
  // Naming a row takes all of it, so the dialog first shows what may not be the agent's, or is no ordinary file.
  const undo = () =>
    scope || file.uncertain
      ? app.ask(sessionId, { ...intentOf(source), paths: [path], title: t('title.undoFile', { path }) })
      : undoIn(app, sessionId, source, path)
  const hasHistory = covered && kind !== 'folder' && !git && scope !== 'outside'
  const showHistory = () => app.showInPanel(sessionId, { tab: 'history', path })
  return {
    trail: (
      <>
        <Lines {...file} />
        {file.uncertain && <Tag tone="warning">{t('state.uncertain')}</Tag>}
        {file.conflict && <Tag tone="warning">{t('state.conflict')}</Tag>}
        {lost ? (
          <Tag tone="danger">{t('state.lost')}</Tag>
        ) : (
          <Tag tone={TONES[status]}>{t(`did.${status}`)}</Tag>
        )}
      </>
    ),
    actions: (
      <>
        <IconButton label={t('history.open')} disabled={!hasHistory} onClick={showHistory}>
          <HistoryIcon size={14} />
        </IconButton>
        <IconButton
          label={t('changes.undoFile')}
          disabled={!covered}
          onClick={({ detail }) => detail < 2 && undo()}
        >
          <UndoIcon size={14} />
        </IconButton>
      </>
    ),
    keys: { U: covered && undo, h: hasHistory && showHistory },
    remark: file.oldPath && t('files.renamedFrom', { path: file.oldPath }),
    diff: covered && hasLines(file) && <SourceDiff sessionId={sessionId} source={source} path={path} />,
  }
}
