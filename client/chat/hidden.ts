import { useMemo } from 'react'
import type { TurnRange } from '../../host/wire.js'
import type { ChatSnapshot, SessionProps } from '../dsh/types.ts'
import type { App } from '../state/app.ts'
import { useStore } from '../state/store.ts'

export const hidesTurn = (ranges: TurnRange[], turn: number) =>
  ranges.some(({ fromTurn, toTurn }) => fromTurn <= turn && turn <= toTurn)

const hidesSeq = (ranges: TurnRange[], seq: number) =>
  ranges.some(({ fromSeq, toSeq }) => fromSeq <= seq && seq <= toSeq)

/** `logLength`: where the log ended when the rewind was made. */
interface HiddenRange extends TurnRange {
  logLength: number
}

interface CommandData {
  kind?: string
  name?: string
  args?: string | null
}

/**
 * The keys of rewound rows that belong to no turn. Commands after the last rewound turn go too, but for the one that
 * made the rewind, whose reply says what it did.
 */
export function looseRowsIn(ranges: HiddenRange[], { order, nodes }: ChatSnapshot): string[] {
  const loose = order.flatMap((key) => {
    const node = nodes.get(key)
    return node && !node.location.turn ? [{ ...(node.data as CommandData), key, seq: node.anchorSeq }] : []
  })
  const trailing = ranges.flatMap(({ toSeq, logLength }) => {
    const commands = loose.filter(({ kind, seq }) => kind === 'command' && toSeq < seq && seq < logLength)
    const { name, args } = commands.at(-1) ?? {}
    return name === 'time_machine' && /^\s*rewind\b/.test(args ?? '') ? commands.slice(0, -1) : commands
  })
  return [...loose.filter(({ seq }) => hidesSeq(ranges, seq)), ...trailing].map(({ key }) => key)
}

/**
 * The parts of the log that were rewound. The projection has the committed ones before the first frame; the view has
 * them too, so that no row shows between a pending rewind's end and the projection's push.
 */
export function useHiddenRanges(app: App, { sessionId, useProjection }: SessionProps): HiddenRange[] {
  const cuts = useProjection('turnback')?.cuts
  const view = useStore(app.session(sessionId).view).value
  return useMemo(() => {
    const pending = view?.pending?.hidden && { ...view.pending.hidden, logLength: view.pending.logLength }
    return [...(cuts ?? []), ...(view?.cuts ?? []), ...(pending ? [pending] : [])]
  }, [cuts, view])
}
