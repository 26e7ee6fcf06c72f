import { useMemo } from 'react'
import type { TurnRange } from '../../host/wire.js'
import type { SessionProps } from '../dsh/types.ts'
import type { App } from '../state/app.ts'
import { useStore } from '../state/store.ts'

export const hidesTurn = (ranges: TurnRange[], turn: number) =>
  ranges.some(({ fromTurn, toTurn }) => fromTurn <= turn && turn <= toTurn)

export const hidesSeq = (ranges: TurnRange[], seq: number) =>
  ranges.some(({ fromSeq, toSeq }) => fromSeq <= seq && seq <= toSeq)

/**
 * The parts of the log that were rewound. The projection has the committed ones before the first frame; the view has
 * them too, so that no row shows between a pending rewind's end and the projection's push.
 */
export function useHiddenRanges(app: App, { sessionId, useProjection }: SessionProps): TurnRange[] {
  const cuts = useProjection('turnback')?.cuts
  const view = useStore(app.session(sessionId).view).value
  return useMemo(
    () => [...(cuts ?? []), ...(view?.cuts ?? []), ...(view?.pending?.hidden ? [view.pending.hidden] : [])],
    [cuts, view],
  )
}
