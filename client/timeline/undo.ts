import type { Checkpoint } from '../../host/wire.js'
import type { UndoIntent } from '../state/intent.ts'
import type { PlainKey } from '../text/index.ts'

const LABELS = { turn: 'point.undo', restore: 'action.takeBack', save: 'point.goBack' } as const

/** Only the first of a checkpoint's files are listed. */
const canGoBack = ({ files, fileCount, lostCount, scoped }: Checkpoint) =>
  Boolean(scoped?.count) ||
  files.some(({ status }) => status !== 'uncovered') ||
  fileCount > Math.max(files.length, lostCount)

/**
 * What a checkpoint's one button does as things stand, if anything. The button stays as the checkpoint is undone and
 * redone, and so keeps the focus.
 */
export function undoOffer(checkpoint: Checkpoint): { label: PlainKey; intent: UndoIntent } | undefined {
  const { kind, undone, undoneBy, unprotected, time } = checkpoint
  if (undone === 'wholly' && undoneBy) {
    return {
      label: 'turn.redo',
      intent: { kind: 'undo', checkpoint: { id: undoneBy, kind: 'restore', time } },
    }
  }
  if (unprotected || (kind !== 'save' && !canGoBack(checkpoint))) return undefined
  return { label: undone ? 'turn.undoRest' : LABELS[kind], intent: { kind: 'undo', checkpoint } }
}
