/** The rows of the race. */
export const ROWS = [
  { id: 'first', title: 'first snapshot', edits: 0, rounds: 3 },
  { id: 'unchanged', title: 'nothing changed, full scan', edits: 0, rounds: 11 },
  { id: 'changed', title: 'ten files changed, full scan', edits: 10, rounds: 11 },
  { id: 'quick', title: 'ten files changed, quick', edits: 10, rounds: 11 },
  { id: 'quick-unchanged', title: 'nothing changed, quick', edits: 0, rounds: 11 },
  { id: 'restore10', title: 'preview and restore of 10 files', edits: 10, rounds: 9 },
  { id: 'restore1000', title: 'preview and restore of 1,000 files', edits: 1000, rounds: 5 },
  { id: 'restore1000-fresh', title: 'the same, right after the edits', edits: 1000, rounds: 5 },
]

/** @type {import('./types.d.ts').Peer[]} */
export const PEERS = ['git', 'tuned', 'monitored', 'jj']

/** @type {Record<import('./types.d.ts').ContenderName, string>} */
export const TITLES = {
  turnback: 'Turnback',
  baseline: 'baseline',
  git: 'git',
  tuned: 'tuned git',
  monitored: 'monitored git',
  jj: 'Jujutsu',
}
