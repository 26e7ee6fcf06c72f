import type { ChatNode, NodeDefinition, SessionProps } from '../dsh/types.ts'
import { TextButton } from '../parts/controls.tsx'
import { UndoIcon } from '../parts/icons.tsx'
import { useApp, useText } from '../state/app.ts'
import css from './chat.module.css'

export const CUT_NODE = 'turnback-cut'

interface Marker {
  seq: number
  toSeq: number
}

/** Turns the log event that made a cut into a row of the chat, just past the turns that it removed. */
export const cutDefinition: NodeDefinition<Marker> = {
  kind: CUT_NODE,
  target: 'chat',
  match: ({ type, seq, data }) =>
    type === 'user/message' && data.source?.kind === 'turnback' && data.source.cut
      ? { id: String(seq), role: 'start' }
      : null,
  start: (_context, { event }) => ({ seq: event.seq, toSeq: event.data.source?.cut?.toSeq ?? event.seq }),
  update: ({ state }) => state,
  buildViewNode: ({ key, id, state }) => ({
    key,
    id,
    kind: CUT_NODE,
    target: 'chat',
    anchorSeq: state.toSeq + 0.5,
    location: { kind: 'session' },
    visibility: 'visible',
    data: state,
  }),
}

export function CutRow({ sessionId, useProjection, node }: SessionProps & { node: ChatNode<Marker> }) {
  const app = useApp()
  const t = useText()
  const cut = useProjection('turnback')?.cuts.find(({ markerSeq }) => markerSeq === node.data.seq)
  if (!cut) return null
  return (
    <div className={css.cut} data-turnback="cut">
      <UndoIcon size={13} />
      <span>
        {t('cut.rewound', { n: cut.prompts })}
        {' · '}
        <TextButton onClick={() => app.ask(sessionId, { kind: 'reopen', cut: cut.id, mode: 'chat' })}>
          {t('cut.reopen')}
        </TextButton>
      </span>
    </div>
  )
}
