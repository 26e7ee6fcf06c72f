import { fileSizeText } from '@deepseek-ai/dsh-client-ui-primitives'
import { IconButton } from '../parts/controls.tsx'
import { UndoIcon } from '../parts/icons.tsx'
import { useApp, useText } from '../state/app.ts'
import type { RewindIntent } from '../state/intent.ts'
import { useStore } from '../state/store.ts'

interface RewindButtonProps extends Pick<RewindIntent, 'turn' | 'after' | 'latest'> {
  sessionId: string
}

export function RewindButton({ sessionId, turn, after, latest }: RewindButtonProps) {
  const app = useApp()
  const t = useText()
  const { view, timeline } = app.session(sessionId)
  const { value, failure } = useStore(timeline)
  if (failure?.code === 'NOT_SERVED' || (failure ?? value?.problem)?.code === 'DISABLED') return null

  function open() {
    const mode = view.getSnapshot().value?.method === 'unavailable' ? 'files' : 'all'
    app.ask(sessionId, {
      kind: 'rewind',
      turn,
      after,
      mode,
      ...(latest && { latest, branch: true, mode: 'chat' }),
    })
  }

  const store = value?.store
  return (
    <IconButton
      label={after ? t('rewind.afterReply') : t('rewind.before', { turn })}
      detail={store && t('rewind.store', { size: fileSizeText(store.bytes), dir: store.dir })}
      data-turnback={after ? 'rewind-after' : 'rewind'}
      onClick={open}
    >
      <UndoIcon size={after ? 17 : 15} />
    </IconButton>
  )
}
