import { IconChevronRightOutlineRegular } from '@deepseek-ai/dsh-client-ui-primitives'
import { useCallback, useState } from 'react'
import type { Checkpoint, FileDiff } from '../../host/wire.js'
import { TextButton } from '../parts/controls.tsx'
import { FileList, type FileRow } from '../parts/FileList.tsx'
import { FailureNote } from '../parts/Note.tsx'
import { fileRow } from '../review/fileRow.tsx'
import { call } from '../state/api.ts'
import { useApp, useText } from '../state/app.ts'
import { useLoaded } from '../state/store.ts'
import css from './timeline.module.css'

interface DetailsProps {
  sessionId: string
  checkpoint: Checkpoint
}

type ToolCall = Checkpoint['calls'][number]

function ChangedFiles({ sessionId, checkpoint, toolCall }: DetailsProps & { toolCall?: ToolCall }) {
  const app = useApp()
  const { id } = checkpoint
  const callId = toolCall?.id
  const { value, failure } = useLoaded(
    useCallback(() => call('changes', { sessionId, id, call: callId }), [sessionId, id, callId]),
  )

  const lost = new Set(checkpoint.gaps.filter((gap) => gap.lost).map(({ path }) => path))
  const source = { checkpoint, call: toolCall }
  const describe = (file: FileDiff): FileRow => fileRow({ app, sessionId, source }, file, lost.has(file.path))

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
      {open && <ChangedFiles {...props} toolCall={toolCall} />}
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
