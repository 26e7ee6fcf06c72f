// What the client sees of a rewound conversation. `turn` is always DSH's own turn number and `seq` a position in the
// session's log. Optional fields are absent, never null.
import type { LeftFiles } from '../../engine/types.js'
import type { Preview, PreviewFile, Selection } from '../wire.js'

export type RewindMode = 'all' | 'files' | 'chat'

/** Whole turns, and every row between them. Both ends are inclusive. */
export interface TurnRange {
  fromTurn: number
  toTurn: number
  fromSeq: number
  toSeq: number
}

/** A committed rewind. Hide its range and draw the "rewound here" row just past `toSeq`. A later cut may contain it. */
export interface Cut extends TurnRange {
  /** Pass to `reopen`. */
  id: string
  /** How many of the user's prompts it removed. */
  prompts: number
  /** How many events the log had when the turns were rewound, and the restores that came with the rewind. */
  logLength: number
  restores: string[]
  /** The `user/message` that made the cut. Its `source` is `{kind: 'turnback', cut: Cut}`, less these two fields. */
  markerSeq: number
  time: number
}

/** The session projection with key `turnback`. DSH pushes it, keeps it over restarts and carries it into forks. */
export interface CutsProjection {
  cuts: Cut[]
}

export interface RewoundTurn {
  turn: number
  /** Of its `turn/start`. */
  seq: number
  /** The first 200 characters of the user's prompt. */
  prompt: string
}

export type { LeftFiles }

/** A rewind that the next prompt or `/compact` commits. */
export interface PendingRewind {
  /** Changes each time the rewind is made or moved. */
  id: string
  /** The conversation stands before this turn. */
  turn: number
  /** The rows to hide. Absent in a fork, which never had them. */
  hidden?: TurnRange
  /** As in a cut. */
  logLength: number
  /** The rewound prompts, oldest first. "Restore to here" on one is `redo {turn}`. */
  turns: RewoundTurn[]
  /**
   * The files as against the chat. `restored`: they went back with it; `partly`: all but `left` did. `elsewhere`: they
   * stand before `filesTurn`, but for `left`. `mixed`: a restore that is no part of this rewind has changed them since.
   */
  files: 'restored' | 'partly' | 'elsewhere' | 'mixed' | 'on-send' | 'untouched'
  filesTurn?: number
  left?: LeftFiles
  /** In a fork: the session that still has the rewound turns, and that "Restore all" returns to. */
  origin?: string
  /** Wake-ups that wait until the rewind is committed or taken back. */
  held: number
}

/** Something the user should know and did not get as a reply. Shown until `dismiss` or the next rewind. */
export interface ConversationAlert {
  /**
   * `FILES_KEPT`: the restore at send left `paths` alone. `FILES_NOT_RESTORED`: it failed. `REWIND_DROPPED`: a turn ran
   * while the plugin was off. `CUT_FAILED`: the rewind could not be committed, so the prompt waits in the queue.
   * `INTERRUPTED`: DSH ended in the middle of a rewind, and its files may need `recover` or an undo.
   * `FILES_WAITING`: the store did not answer at the send, so the rewind is still pending and the prompt waits.
   */
  code:
    | 'FILES_KEPT'
    | 'FILES_NOT_RESTORED'
    | 'REWIND_DROPPED'
    | 'CUT_FAILED'
    | 'INTERRUPTED'
    | 'FILES_WAITING'
  message: string
  paths?: string[]
}

/** The reply of `conversation {sessionId}`. Ask again whenever the session's change is pushed. */
export interface ConversationView {
  sessionId: string
  /** How a rewind of the chat would be done here. `reason` says why it is not `in-place`. */
  method: 'in-place' | 'fork' | 'unavailable'
  reason?: string
  /** Set from the moment an operation is accepted until it ends. */
  working?: 'rewind' | 'redo' | 'branch' | 'reopen'
  pending?: PendingRewind
  /** Cuts of the projection are all there is to hide besides `pending.hidden`. This is the same list. */
  cuts: Cut[]
  /** A fork of this session holds a pending rewind of it. */
  rewoundIn?: string
  alert?: ConversationAlert
  /** The files were restored for a branch, of this session or that this session is. `redo` takes that back. */
  branchFiles?: true
  /** Prompts that a crash or the end of a rewind kept from the model. Each is listed until `dismiss` names it. */
  unsent?: UnsentPrompt[]
}

/** How the files of a rewind are chosen. With `token`, the dry run that gave it decides everything. */
export interface FileChoice extends Selection {
  /** A pending rewind that is moved still leaves out what it left out before, but for these rows. */
  unskip?: string[]
  dryRun?: boolean
  token?: string
  /** Stop other agents at work in the folder, instead of refusing with `SESSION_RUNNING`. */
  stopOthers?: boolean
  /** Likewise, but only this session's `olderSubagents`. */
  stopOlder?: boolean
}

/** `rewind`: to before `turn`. While a rewind is pending this moves it. A running turn is stopped first. */
export interface RewindRequest extends FileChoice {
  sessionId: string
  turn: number
  /** Go to just after `turn`, i.e. before the next prompt. If there is none, `branch` copies the whole session and `rewind` is a `BAD_REQUEST`. */
  after?: boolean
  mode?: RewindMode
  exact?: boolean
}

/** `redo`: take the pending rewind back, or move it to just after `turn`. With none pending, take back the newest restore. */
export interface RedoRequest extends FileChoice {
  sessionId: string
  turn?: number
  /** `chat` leaves the files as they are, for when they can no longer be put back. */
  mode?: 'all' | 'chat'
}

/**
 * `branch`: a new session that ends before `turn` (or, with `after`, just after it). This session stays as it is and is
 * never archived. Mode `all` also takes the files back; `chat` leaves them.
 */
export interface BranchRequest extends Omit<RewindRequest, 'mode'> {
  mode?: 'all' | 'chat'
}

/** `reopen`: a new session with the turns of a committed rewind. Mode `all` also puts the files as those turns left them. */
export interface ReopenRequest extends FileChoice {
  sessionId: string
  /** `Cut.id`; by default the newest. */
  cut?: string
  /** Default `chat`. */
  mode?: 'all' | 'chat'
}

/** `label` is a job's command, or a subagent's description. */
export interface NamedWork {
  kind: 'job' | 'subagent'
  label: string
}

/** The reply of `rewind`, `redo`, `branch` and `reopen`. */
export interface RewindReply {
  /** The session to show now: a fork, or on `redo` in a fork its origin. A dry run names the session that asked. */
  sessionId: string
  files: PreviewFile[]
  warnings: Preview['warnings']
  /** What happens to the chat. */
  conversation: 'in-place' | 'fork' | 'untouched'
  /** Why it forks. */
  forkReason?: 'setting' | 'compacted' | 'host' | 'asked'
  /** The turn that the conversation or the files now stand before. Absent when everything is back. */
  turn?: number
  /** How many prompts are rewound afterwards. */
  prompts: number
  /** The files wait for the next prompt (`restoreFiles: on-send`). */
  onSend?: true
  /** Dry run: a turn, job or subagent of this session will be stopped, so the files may yet differ (`PREVIEW_STALE`). */
  stops?: true
  /** The jobs and subagents that are stopped. */
  stopped?: NamedWork[]
  /** Dry run: subagents of earlier turns that are still at work. The files cannot be restored without `stopOlder`. */
  olderSubagents?: NamedWork[]
  /** Dry run: applies this very plan. Where there are files it also serves for their diffs. */
  token?: string
  /** The restore's checkpoint, if files were written. */
  checkpoint?: string
  /** What belongs in the composer of `sessionId` now. Absent in a dry run, and when everything is back. */
  prompt?: PromptContent
}

export interface PromptAttachment {
  kind: 'image' | 'file'
  name: string
  mediaType: string
  bytes: number
}

/**
 * The reply of `prompt {sessionId, turn}`. In a fork with a pending rewind, rewound turns are read from its origin.
 * The turn's steering messages follow its prompt.
 * Prompts that were still queued when the rewind was made follow that of the pending turn.
 */
export interface PromptContent {
  /** Where the prompt is logged: ask `attachment` with this id. */
  sessionId: string
  turn: number
  text: string
  attachments: PromptAttachment[]
  /** The spans of `text` that DSH draws as chips. */
  mentions?: { offset: number; length: number; label: string; kind: 'file' | 'folder' | 'session' }[]
}

export interface UnsentPrompt extends Omit<PromptContent, 'sessionId' | 'turn'> {
  /** Pass it as `unsent` to `attachment` and `dismiss`. */
  id: string
}

/** The reply of `attachment {sessionId, turn, index}`, for images and other files alike. */
export interface AttachmentContent extends PromptAttachment {
  base64: string
}

export interface ConversationRoutes {
  conversation: { request: { sessionId: string }; reply: ConversationView }
  rewind: { request: RewindRequest; reply: RewindReply }
  redo: { request: RedoRequest; reply: RewindReply }
  branch: { request: BranchRequest; reply: RewindReply }
  reopen: { request: ReopenRequest; reply: RewindReply }
  prompt: { request: { sessionId: string; turn: number }; reply: PromptContent }
  attachment: {
    request: { sessionId: string; turn?: number; unsent?: string; index: number }
    reply: AttachmentContent
  }
  dismiss: { request: { sessionId: string; unsent?: string }; reply: ConversationView }
}
