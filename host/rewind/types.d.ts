import type { CheckpointPreview, Choices, RewindChoices } from 'dsh-turnback/engine'
import type { FileList, Notice } from '../conversation/model-messages.mjs'
import type { ConversationAlert, FileChoice, LeftFiles, RewindReply } from '../conversation/wire.js'
import type { followTerminal } from '../terminal/follower.mjs'
import type { Dsh, Parts, PreviewRequest, Typed } from '../types.js'
import type { createApplier } from './apply.mjs'
import type { createDryRuns } from './dry-runs.mjs'
import type { createEndings } from './ending.mjs'
import type { createForks } from './forks.mjs'
import type { createKeepers } from './keeper.mjs'
import type { createNeighbours } from './neighbours.mjs'
import type { createPerformer } from './perform.mjs'
import type { createPlanner } from './plan.mjs'
import type { createRecords } from './records.mjs'
import type { createStopper } from './stop.mjs'
import type { createTransactions } from './transactions.mjs'

/** As in `Parts`, each is made from some of those above it. */
interface RewindParts extends Parts {
  records: ReturnType<typeof createRecords>
  forks: ReturnType<typeof createForks>
  neighbours: ReturnType<typeof createNeighbours>
  transactions: ReturnType<typeof createTransactions>
  endings: ReturnType<typeof createEndings>
  keepers: ReturnType<typeof createKeepers>
  planner: ReturnType<typeof createPlanner>
  dryRuns: ReturnType<typeof createDryRuns>
  stopper: ReturnType<typeof createStopper>
  applier: ReturnType<typeof createApplier>
  performer: ReturnType<typeof createPerformer>
  terminal: ReturnType<typeof followTerminal>
}

export type Needs<Name extends keyof RewindParts> = Pick<RewindParts, Name>

/**
 * `changing`: a transaction is saved and not yet carried out. `pending`: this session shows its rewind. `forked`: a fork
 * does, whose own state is `showing`.
 */
export type State = 'idle' | 'changing' | 'pending' | 'forked' | 'showing'

/** Made only in machine.mjs. */
export type Transition = (record: SessionRecord) => SessionRecord

/** One session's file under `<dataDir>/sessions/`. docs/conversation.md describes it. */
export interface SessionRecord {
  pending?: Pending
  /** In a fork: the session whose `pending.fork` named it. The link is void once that no longer does. */
  origin?: string
  /** Stored as `intent`. */
  transaction?: Transaction
  /** The rewinds of files alone that `redo` takes back, good while `lastTurn` is the session's last. */
  fileRewinds?: { lastTurn: number; restores: string[]; choices?: RewindChoices }
  trail?: Trail
  /** The time of the last restore from a terminal that has been followed. */
  heardUntil?: number
  /** Only version 0.1 wrote these. The store now knows such restores as the fork's guests. */
  foreignRestores?: string[]
  /** The deferred wake-ups. Each of these three stays until the log shows that the model got it. */
  held?: Deferred[]
  notice?: Notice
  unsent?: Dsh[]
  alert?: ConversationAlert
}

export interface Pending {
  id: string
  turn: number
  /** How many events the log had when its turns were first rewound. */
  logLength: number
  /** Whether the files follow when it is moved by `redo`. */
  withFiles: boolean
  /** The checkpoints of its restores, oldest first. */
  restores: string[]
  /** What those changed. */
  restored: FileList
  /** What the rewound turns changed and the restores left. */
  kept: FileList
  choices?: RewindChoices
  /** The restore that waits for the next prompt. */
  onSend?: Choices & { exact?: boolean }
  /** The user's messages that were still queued behind the rewound turns. */
  queued: Dsh[]
  /** The fork that shows the rewound conversation. Absent: this session does. */
  fork?: string
}

/** Where the files stand: before `turn` but for `left`, or `mixed`, or with neither as the last turn left them. */
export interface Standing {
  turn?: number
  left?: LeftFiles
  mixed?: true
  /** The restore that made them so. */
  by?: string
  /** They were restored for a branch. This is the other session of the two. */
  branch?: string
}

/** The restores since `lastTurn`, the session's last, and where they have left the files. */
export interface Trail {
  lastTurn: number
  at: Standing
  restores: { id: string; from: Standing; to: Standing }[]
}

/** A restore goes `to` a known place, or `undid` other restores, oldest first: `whole` if it left no row alone. */
export interface Effect {
  to?: Standing
  undid?: string[]
  whole?: boolean
}

/** A change to the record, written before the files are touched and carried out after, by a later process if need be. */
export interface Transaction {
  /** Also in the `data` of the restore's checkpoint. */
  id: string
  /** Whether it stands or falls with a restore. */
  restores: boolean
  /** The pending rewind afterwards, without this restore. */
  pending?: Pending
  fileRewinds?: SessionRecord['fileRewinds']
  effect?: Effect
  /** Whether the model remembers the turns whose files are restored. */
  tell?: boolean
  /** Files to tell the model of that stay as they are. */
  kept?: FileList
  /** The fork that shares the restore. */
  fork?: string
}

export interface Deferred {
  message: Dsh
  /** The turn whose job or subagent sent it. It goes with that turn. */
  turn?: number
  /** Whether it would have started a turn. */
  wakes: boolean
}

export type News = Partial<Omit<Notice, 'id'>>

export type Action = 'rewind' | 'redo' | 'branch' | 'reopen'

export interface Request extends FileChoice, Typed {
  turn?: number
  after?: boolean
  mode?: 'all' | 'files' | 'chat'
  exact?: boolean
  cut?: string
  /** Not from a front: the cut has been refused. */
  cutRefused?: boolean
  /** Not from a front: a `redo` to a turn. */
  moves?: boolean
}

/** What a request comes to, for the session that has the turns. */
export interface Plan {
  /** `move` makes or moves the pending rewind, `back` takes it back, and `copy` forks and leaves the chat alone. */
  chat: 'move' | 'back' | 'copy' | 'untouched'
  turn?: number
  /** The work of this turn and later ones is stopped. Absent: nothing is. */
  stopFrom?: number
  fork?: { reason: NonNullable<RewindReply['forkReason']>; length: number; reopened?: boolean }
  /** Absent where the files stay as they are. */
  files?: PreviewRequest
  withFiles: boolean
  onSend?: boolean
  /** The restores that a `redo` takes back. */
  undoes?: string[]
}

export interface Planned {
  plan: Plan
  /** Absent if the files are not meant to be planned, or if none was asked for and they could not be. */
  preview?: CheckpointPreview
  /** The length of the session's log when it was planned. */
  logLength: number
}

/** What a dry run's token carries, so that its confirm can tell whether the session is still as it was. */
export interface DryRun {
  sessionId: string
  request: Request
  lastTurn: number
  /** Changes whenever the pending rewind or its files move. */
  rewind: string
  /** Whether work that it stops was still running. */
  busy?: boolean
}
