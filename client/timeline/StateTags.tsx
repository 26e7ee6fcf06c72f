import { Tag } from '@deepseek-ai/dsh-client-ui-primitives'
import type { Checkpoint } from '../../host/wire.js'
import { useText } from '../state/app.ts'

/** All that is out of the ordinary about a checkpoint, a word each. */
export function StateTags({ checkpoint, rewound }: { checkpoint: Checkpoint; rewound?: boolean }) {
  const t = useText()
  const { state, protection, undone } = checkpoint
  return (
    <>
      {state === 'open' && <Tag tone="info">{t('point.running')}</Tag>}
      {state === 'interrupted' && <Tag tone="warning">{t('point.interrupted')}</Tag>}
      {protection !== 'protected' && <Tag tone="warning">{t(`point.${protection}`)}</Tag>}
      {rewound ? <Tag>{t('point.rewound')}</Tag> : undone && <Tag>{t(`undone.${undone}`)}</Tag>}
    </>
  )
}
