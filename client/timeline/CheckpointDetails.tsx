import { IconChevronRightOutlineRegular, Tag, type Tone } from '@deepseek-ai/dsh-client-ui-primitives'
import { useCallback, useState } from 'react'
import type { Checkpoint, FileDiff } from '../../host/wire.js'
import { Lines, TextButton } from '../parts/controls.tsx'
import { Diff } from '../parts/Diff.tsx'
import { FileList, type FileRow, hasLines } from '../parts/FileList.tsx'
import { FailureNote } from '../parts/Note.tsx'
import { call } from '../state/api.ts'
import { useApp, useText } from '../state/app.ts'
import { SCOPES } from '../state/scopes.ts'
import { useLoaded } from '../state/store.ts'
import css from './timeline.module.css'

const TONES: Record<FileDiff['status'], Tone> = {
  added: 'success',
  deleted: 'danger',
  modified: 'neutral',
  renamed: 'neutral',
  uncovered: 'outline',
}

interface DetailsProps {
  sessionId: string
  checkpoint: Checkpoint
}

type ToolCall = Checkpoint['calls'][number]

function ChangedFiles({ sessionId, checkpoint, callId }: DetailsProps & { callId?: string }) {
  const t = useText()
  const { id } = checkpoint
  const loadDiff = useCallback(
    (path?: string) =>
      call('diff', {
        sessionId,
        id,
        call: callId,
        scopes: SCOPES,
        paths: path === undefined ? undefined : [path],
      }),
    [sessionId, id, callId],
  )
  const { value, failure } = useLoaded(useCallback(() => loadDiff(), [loadDiff]))

  const lost = new Set(checkpoint.gaps.filter((gap) => gap.lost).map(({ path }) => path))
  const describe = (file: FileDiff): FileRow => ({
    trail: (
      <>
        <Lines {...file} />
        {file.uncertain && <Tag tone="warning">{t('state.uncertain')}</Tag>}
        {lost.has(file.path) ? (
          <Tag tone="danger">{t('state.lost')}</Tag>
        ) : (
          <Tag tone={TONES[file.status]}>{t(`did.${file.status}`)}</Tag>
        )}
      </>
    ),
    remark: file.oldPath && t('files.renamedFrom', { path: file.oldPath }),
    diff: file.status !== 'uncovered' && hasLines(file) && <Diff path={file.path} load={loadDiff} />,
  })

  if (failure) return <FailureNote failure={failure} />
  // Until the whole list is there. It has no row for what is made again, so it may be empty.
  const first = [...checkpoint.files.filter(({ scope }) => !scope), ...(checkpoint.scoped?.files ?? [])]
  return <FileList files={value?.files.length ? value.files : callId ? [] : first} describe={describe} />
}

function CallRow({ toolCall, ...props }: DetailsProps & { toolCall: ToolCall }) {
  const app = useApp()
  const t = useText()
  const [open, setOpen] = useState(false)
  const { sessionId, checkpoint } = props
  return (
    <li>
      <div className={css.call}>
        <button type="button" className={css.changes} aria-expanded={open} onClick={() => setOpen(!open)}>
          <IconChevronRightOutlineRegular size={12} className={css.chevron} />
          <code>{toolCall.tool}</code>
          <span className={css.paths} title={toolCall.summary}>
            {toolCall.summary}
          </span>
        </button>
        <TextButton onClick={() => app.ask(sessionId, { kind: 'undo', checkpoint, call: toolCall })}>
          {t('point.undoCall')}
        </TextButton>
      </div>
      {open && <ChangedFiles {...props} callId={toolCall.id} />}
    </li>
  )
}

export function CheckpointDetails(props: DetailsProps) {
  const t = useText()
  const { calls } = props.checkpoint
  return (
    <div className={css.details}>
      {/* A running turn gains calls, and with them files. */}
      <ChangedFiles key={calls.length} {...props} />
      {calls.length > 0 && (
        <>
          <h4>{t('point.calls')}</h4>
          <ul>
            {calls.map((toolCall) => (
              <CallRow key={toolCall.id} {...props} toolCall={toolCall} />
            ))}
          </ul>
        </>
      )}
    </div>
  )
}
