/**
 * The rows of the race. A target says how many times faster than plain git the engine should be.
 * @type {{ id: string, title: string, edits: number, rounds: number, target: Record<string, number> }[]}
 */
export const ROWS = [
  { id: 'first', title: 'first snapshot', edits: 0, rounds: 3, target: { small: 4, large: 3.5 } },
  {
    id: 'unchanged',
    title: 'nothing changed, full scan',
    edits: 0,
    rounds: 11,
    target: { small: 3, large: 2.5 },
  },
  {
    id: 'changed',
    title: 'ten files changed, full scan',
    edits: 10,
    rounds: 11,
    target: { small: 3.5, large: 3 },
  },
  { id: 'quick', title: 'ten files changed, quick', edits: 10, rounds: 11, target: { small: 10, large: 40 } },
  {
    id: 'restore10',
    title: 'preview and restore of 10 files',
    edits: 10,
    rounds: 5,
    target: { small: 5, large: 5 },
  },
  {
    id: 'restore1000',
    title: 'preview and restore of 1,000 files',
    edits: 1000,
    rounds: 3,
    target: { small: 2.5, large: 2.5 },
  },
]

/** Upper limits. */
export const TARGETS = {
  storeAgainstGit: 0.55,
  growthMiB: 5,
  idleMiB: 32,
  peakMiB: 128,
  heldMs: 10,
  /** "About the same". */
  lateAgainstEarly: 1.5,
  /** "About tenfold". */
  tenfold: 12,
}
