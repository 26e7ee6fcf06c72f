import type { Workspace } from '../engine/index.d.ts'

export type Change = { before: string; after: string }

/** A source tree. It is never changed: all work is done in copies. */
export interface Tree {
  name: 'small' | 'large' | 'folder'
  source: string
  /** The paths that a snapshot covers, each ended by NUL. */
  listing: Buffer
  files: number
  bytes: number
  /** The plain files among them, by their size in the source. */
  editable: Map<string, number>
}

export type Peer = 'git' | 'tuned' | 'monitored' | 'jj'
export type ContenderName = 'turnback' | 'baseline' | Peer

/** One way to take and restore snapshots, with a copy of the tree and a store of its own. */
export interface Contender {
  name: ContenderName
  root: string
  store: string
  snapshot(options?: { quick?: boolean }): Promise<string>
  restore(change: Change): Promise<void>
  gitDir(): Promise<string>
  /** Leaves the store complete on the disk. The next call opens it again. */
  close(): Promise<void>
}

export interface Plan {
  sections: string[]
  peers: Peer[]
  /** A built checkout of another version, which runs beside this one. */
  baseline?: string
  /** Replaces each section's own number of rounds. */
  rounds?: number
  /** Replaces the number of turns that `growth` and `history` record. */
  turns?: number
  /** Divides the sizes in `proportion`, `scopes` and `page`. */
  shrink?: number
  /** The titles of the commands that `authorship` runs. */
  commands?: string[]
}

/** One row of the race on one tree, in milliseconds. */
export interface Lap {
  tree: Tree['name']
  row: string
  title: string
  samples: Partial<Record<ContenderName | 'floor', number[]>>
}

/** Any other measurement. */
export interface Figure {
  tree: Tree['name']
  title: string
  value: number
  unit: 'ms' | 'MiB' | '×'
  detail?: string
}

/** One of the web UI, which needs no tree. */
export type PageFigure = Omit<Figure, 'tree' | 'unit'> & { unit: 'ms' | 'KB' }

/** An empty workspace, open, with a data folder of its own. */
export interface Stage {
  root: string
  store: string
  workspace: Workspace
}

export interface Awkward {
  title: string
  /** The larger of its two sizes, and what that counts. */
  size: number
  counts: string
  /** Gives each cost by its name and unit. */
  run(stage: Stage, size: number): Promise<Record<string, number>>
}

/** One cost of an awkward workspace, at two sizes. */
export interface Proportion {
  title: string
  sizes: string
  cost: string
  small: number
  large: number
}

/** How one command's changes and a person's saves beside it were judged, over all rounds. */
export interface Confusion {
  load: 'idle' | 'busy'
  title: string
  isQuiet: boolean
  saves: { way: string; isSpared: boolean }[]
  /** The command's own changes, those of them that were doubted, and those without a row. */
  changes: number
  doubted: number
  unlisted: number
  watchedMs: number
  cpuMs: number
}

export interface Results {
  version: 1
  date: string
  machine: Record<string, string>
  trees: Pick<Tree, 'name' | 'files' | 'bytes'>[]
  laps: Lap[]
  figures: Figure[]
  proportions?: Proportion[]
  page?: PageFigure[]
  authorship?: Confusion[]
}

/** What one call cost a process that does nothing else. Memory is in MiB above that of bare Node. */
export interface Cost {
  value: string
  ms: number
  heldMs: number
  peak: number
  resident: number
}
