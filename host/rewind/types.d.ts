import type { FileList, Notice } from '../conversation/messages.mjs'
import type {
  ConversationAlert,
  ConversationRoutes,
  FileChoice,
  LeftFiles,
  RewindReply,
} from '../conversation/wire.js'
import type { Dsh, PreviewRequest, Scope } from '../types.js'
import type { Preview, PreviewFile, Restored, Selection } from '../wire.js'

type Operations = {
  [Name in keyof ConversationRoutes]: (
    request: ConversationRoutes[Name]['request'],
  ) => Promise<ConversationRoutes[Name]['reply']>
}

/** Operations take bodies whose types the front has checked, and reject with `Error & {code, turn?, path?}`. */
export interface Rewinds extends Operations {
  /**
   * Call synchronously on a top-level `turn/start`, and await it before that turn's `beginTurn`: a restore that waits for
   * the send ends first. Never rejects. `skip` marks a wake-up that is being held, and needs no checkpoint.
   */
  turnMayBegin(session: Dsh): Promise<{ skip: boolean }>
  /** Call after every restore made outside these operations (undo, tools, recover), for the model and the dock. Never rejects. */
  filesRestored(scope: Scope, outcome: Restored): Promise<void>
  /** Call after `recover`, so that no dock in the folder still asks for it. Never rejects. */
  recovered(scope: Scope): Promise<void>
  /** The preview request that takes the files back to before `turn`. */
  filesBefore(scope: Scope, turn: number): Promise<PreviewRequest>

  /** Ends running operations and finishes writing. Await it before closing the workspaces. */
  close(): Promise<void>
}

/**
 * `changing`: an intent is saved and not yet carried out. `pending`: this session shows its rewind. `forked`: a fork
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
  intent?: Intent
  /** The rewinds of files alone that `redo` takes back, good while `lastTurn` is the session's last. */
  fileRewinds?: { lastTurn: number; restores: string[]; choices?: Choices }
  trail?: Trail
  /** Inherited restores that undid turns which this fork does not have. Later rewinds leave them out. */
  foreignRestores?: string[]
  /** Each stays until the log shows that the model got it. */
  held?: Held[]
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
  choices?: Choices
  /** The restore that waits for the next prompt. */
  onSend?: Selection & { exact?: boolean }
  /** The user's messages that were still queued behind the rewound turns. */
  queued: Dsh[]
  /** The fork that shows the rewound conversation. Absent: this session does. */
  fork?: string
}

/** What the user said of single rows, in the rewind of the files to before `turn`. */
export interface Choices {
  turn: number
  leftOut: Pick<PreviewFile, 'path' | 'oldPath'>[]
  also: string[]
  scopes?: Selection['scopes']
  /** Rows whose edits it overwrote, going to before `turn`, in its restore number `since`. */
  overwritten?: { path: string; turn: number; since: number }[]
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
export interface Intent {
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

export interface Held {
  message: Dsh
  /** The turn whose job or subagent sent it. It goes with that turn. */
  turn?: number
  /** Whether it would have started a turn. */
  wakes: boolean
}

export type News = Partial<Omit<Notice, 'id'>>

export type Action = 'rewind' | 'redo' | 'branch' | 'reopen'

export interface Request extends FileChoice {
  sessionId: string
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
  /** What stays left out from the rewind that this one moves. */
  leftOut?: Choices['leftOut']
}

export interface Planned {
  plan: Plan
  preview?: Preview
  /** The rows that `paths` keeps out of the preview. Absent if the files could not be planned, or are not meant to be. */
  outside?: PreviewFile[]
  /** The length of the session's log when it was planned. */
  logLength: number
}
