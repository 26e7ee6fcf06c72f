import type { Checkpoint } from '../../host/wire.js'
import type { Translate } from '../text/index.ts'

export function headingOf(t: Translate, { kind, turn }: Pick<Checkpoint, 'kind' | 'turn'>): string {
  return kind === 'turn' ? t('point.turn', { turn: turn ?? '' }) : t(`point.${kind}`)
}

/** A turn's prompt, or what a restore was for. */
export function summaryOf(t: Translate, { prompt, data, rejected }: Checkpoint): string | undefined {
  const { undo, rewind, review } = data ?? {}
  if (rejected?.length && !rewind) return t('restored.hunks', { n: rejected.length })
  if (review) return t(`restored.${review.of}`, { path: review.path ?? '' })
  if (undo?.exact || undo?.kind === 'save') return t('restored.exact')
  if (undo?.kind === 'restore') return t('restored.undoRestore')
  if (undo?.turn !== undefined) {
    const extent = undo.call ? 'Call' : undo.some ? 'Some' : 'Turn'
    return t(`restored.undo${extent}`, { turn: undo.turn })
  }
  if (rewind?.op === 'redo' || rewind?.op === 'reopen') return t('restored.redo')
  return rewind?.turn === undefined ? prompt : t('restored.rewind', { turn: rewind.turn })
}
