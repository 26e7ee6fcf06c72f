/**
 * What travels between the host and the page.
 *
 * Each route is `POST /api/turnback/<name>` with a JSON object, behind DSH's login. It answers 200 with its reply, or
 * 4xx with a `Refusal` (5xx for a fault of ours). Optional fields are absent, never null; unknown fields are ignored.
 */
import type { ConversationRoutes } from './conversation/wire.js'

export type * from './conversation/wire.js'

export type Language = 'en' | 'zh'

export type ErrorCode =
  | 'BAD_REQUEST'
  | 'BAD_PATTERN'
  | 'NO_POINT'
  | 'CONFLICT'
  | 'PREVIEW_EXPIRED'
  | 'PREVIEW_STALE'
  | 'RECOVERY_NEEDED'
  | 'LIMIT_EXCEEDED'
  | 'STORE_CORRUPT'
  | 'IO'
  | 'READ_ONLY_SESSION'
  | 'SESSION_RUNNING'
  | 'CONVERSATION_UNAVAILABLE'
  | 'NO_SESSION'
  | 'DISABLED'
  | 'REMOTE_WORKSPACE'
  | 'ENGINE_UNAVAILABLE'
  | 'NOT_APPROVED'
  | 'TIMEOUT'
  | 'INTERNAL'

/** `message` is English detail; a front words the code in the user's language. Be ready for codes not listed. */
export interface Failure {
  code: string
  message: string
}

export interface Refusal extends Failure {
  path?: string
  /** NO_POINT: the turn that has no usable checkpoint. */
  turn?: number
  /** SESSION_RUNNING: who is at work in the folder. */
  agents?: BusyAgent[]
}

export interface BusyAgent {
  /** A top-level session; it may be the asking one. */
  sessionId: string
  title?: string
  /** False when it runs in another DSH process, where `stop` cannot reach. */
  stoppable: boolean
  /** The descriptions of its subagents that are at work. */
  subagents?: string[]
}

export interface FileDiff {
  path: string
  oldPath?: string
  status: 'added' | 'deleted' | 'modified' | 'renamed' | 'uncovered'
  kind: 'file' | 'link' | 'folder'
  additions: number
  deletions: number
  binary?: boolean
  oversized?: boolean
  /** A unified diff, only for text files named in the request's `paths`. */
  patch?: string
  truncated?: boolean
  uncertain?: boolean
}

/** `status`, `oldPath` and the counts say what the change did: `added` means that the restore deletes the file. */
export interface PreviewFile {
  path: string
  oldPath?: string
  /** An `uncertain` file is left alone. Named in `paths` or `also`, it has its real state and `uncertain: true`. */
  state: 'clean' | 'merged' | 'conflict' | 'uncovered' | 'uncertain'
  status: FileDiff['status']
  kind: FileDiff['kind']
  uncertain?: boolean
  /**
   * Conflicts: edited, deleted, in-the-way, moved-in; and cannot-store, in-use and mounted, which cannot be overwritten.
   * Uncovered: ignored, excluded, generated, too-large, too-deep, unreadable, special, repository, database, reserved,
   * placeholder, unsupported.
   */
  reason?: string
  /** The process that has an `in-use` database open. */
  holder?: string
  /** What it held before the change was not covered, and is gone. A row of any state may have it. */
  lost?: boolean
  /** Named in `skip`. It keeps its real state, and blocks nothing. */
  skipped?: boolean
  /** The restore will not write it: uncovered, uncertain, skipped or kept. */
  leftAlone?: boolean
  /** Only its known changes go back, unless `also` names it. */
  keepsUncertain?: boolean
  /** Not covered, but it goes back with its renamed folder. It has no diff. */
  carried?: boolean
  resolution?: Resolution
  additions?: number
  deletions?: number
  binary?: boolean
  oversized?: boolean
}

export type Resolution = 'keep' | 'overwrite'

/** Where a repository stands. Neither field: there is no repository, or no commit. */
export interface Head {
  commit?: string
  branch?: string
}

/**
 * HEAD_MOVED, REFS_CHANGED, MERGE_IN_PROGRESS, LONG_COMMAND, OUTSIDE_WORKSPACE, OUTER_RULES_UNUSED, NOTHING_COVERED,
 * BAD_PATTERN, HISTORY_EVICTED, and others.
 */
export interface Warning extends Failure {
  /** Of HEAD_MOVED. */
  from?: Head
  to?: Head
}

/** The engine decides it. `partial`: something that changed will not come back. */
export type Protection = 'protected' | 'partial' | 'unprotected'

/** Something that a checkpoint changed and that an undo will not take back. */
export interface Gap {
  path: string
  kind: FileDiff['kind']
  /** As for an uncovered `PreviewFile`. */
  reason: string
  /** Removed or overwritten. */
  lost?: boolean
}

export interface Preview {
  token: string
  files: PreviewFile[]
  warnings: Warning[]
}

export interface Selection {
  /** Only these files. Absent: all but the uncertain ones. */
  paths?: string[]
  /** Rows to leave alone, each named exactly: a folder's row is not its contents. It beats the other choices. */
  skip?: string[]
  /** Rows whose uncertain changes are undone too, without narrowing the plan as `paths` does. */
  also?: string[]
  resolve?: Record<string, Resolution>
}

export interface Checkpoint {
  /** Eight hex digits, or `turn-<n>` for an unprotected turn that the store could not yet record. */
  id: string
  kind: 'turn' | 'restore' | 'save'
  /** The session that made it: a fork lists its parent's too. */
  session: string
  /** Its place in the session's log; for a turn, that of `turn/start`. */
  seq: number
  time: number
  turn?: number
  /** Shortened. Absent in a turn that no person started. */
  prompt?: string
  label?: string
  state: 'open' | 'closed' | 'interrupted'
  /** DSH's reason for the turn's end: completed, aborted, error, blocked… */
  outcome?: string
  /** "No changes" is true only of a `protected` checkpoint without files. */
  protection: Protection
  unprotected?: Failure
  /** The first 100 of `gapCount`, losses first. Losses are among `files` too. */
  gaps: Gap[]
  gapCount: number
  lostCount: number
  /** HEAD_MOVED or REFS_CHANGED, within this checkpoint. */
  git?: Warning
  /** How much of it the restore `undoneBy` has taken back. A saved point is never undone. */
  undone?: 'wholly' | 'partly'
  undoneBy?: string
  before?: string
  after?: string
  /** Without patches. Only the first 100 in a `brief` timeline and in other replies. */
  files: FileDiff[]
  fileCount: number
  additions: number
  deletions: number
  /** The tool calls that changed something. */
  calls: { id: string; tool: string; summary?: string; ms: number }[]
  data?: CheckpointData
}

/** The host's own notes, stored with a checkpoint. */
export interface CheckpointData {
  /** A restore of files alone: the checkpoint that it undid, or with `exact` went back to. `some`: of chosen files. */
  undo?: {
    id: string
    kind: Checkpoint['kind']
    turn?: number
    call?: string
    exact?: boolean
    some?: boolean
  }
  /** A restore made by a rewind. `op` is rewind, redo, branch, reopen, or tool for the model's `rewind_restore`. */
  rewind?: { op: string; turn?: number; [more: string]: unknown }
  [more: string]: unknown
}

export interface Progress {
  phase: 'scan' | 'store' | 'restore'
  done: number
  /** 0 while unknown. */
  total: number
}

export interface Timeline {
  /** Newest first. */
  checkpoints: Checkpoint[]
  /** How many there are, whatever the `limit`. */
  total: number
  root: string
  /** Absent, with `problem` set, when the store cannot be read. */
  store?: { dir: string; bytes: number }
  problem?: Failure
  /** About the workspace, as in `Status`. */
  warnings: Warning[]
  /** A restore was cut off: offer `recover`. */
  interrupted: boolean
  readOnly: boolean
  restoreFiles: 'now' | 'on-send'
}

export interface Status {
  root: string
  store?: { dir: string; bytes: number; checkpoints: number }
  protection: Protection
  /** Why turns are not being protected just now. */
  problem?: Failure
  /** How many files the last scan covered, and how many it ignored. */
  covered?: number
  ignored?: number
  interrupted: boolean
  readOnly: boolean
  watching: boolean
  /** The first 100 of `skippedCount` paths that the last scan left out. */
  skipped: { path: string; reason: string }[]
  skippedCount: number
  warnings: Warning[]
  conversation: { mode: 'in-place' | 'fork' | 'unavailable'; reason?: string }
  errors: LoggedError[]
}

export interface LoggedError extends Failure {
  time: number
  /** What was being done: snapshot, maintenance, a route's name… */
  during: string
  sessionId?: string
}

export interface Store {
  key: string
  root: string
  dir: string
  bytes: number
  /** Whether the workspace's folder is still there. */
  exists: boolean
  /** The sessions whose pending rewind needs this store to be taken back. */
  holds?: string[]
}

export interface BadPattern {
  setting: 'include' | 'exclude'
  pattern: string
  message: string
}

export interface Restored {
  /** The restore's own checkpoint, which redoes it when undone. Absent if nothing had to be written. */
  checkpoint?: string
  written: string[]
  deleted: string[]
}

/** With the rows that its preview showed as left alone or lost, if any. */
export interface Undone extends Restored {
  leftAlone?: PreviewFile[]
  warnings?: Warning[]
}

type Route<Request, Reply> = { request: Request; reply: Reply }
type InSession = { sessionId: string }
type Empty = Record<string, never>

export interface Routes extends ConversationRoutes {
  /** `query` keeps those that have each of its words in their prompt, label or paths. No `limit`: all. */
  timeline: Route<InSession & { limit?: number; query?: string; brief?: boolean }, Timeline>
  /** Every file of a checkpoint or of one of its calls, with patches for `paths`. */
  diff: Route<InSession & { id: string; call?: string; paths?: string[] }, { files: FileDiff[] }>
  /**
   * Plans the undo of one checkpoint, or of one of its calls; files only. `exact`, and any saved point, plans a return
   * of the whole workspace to that moment. It changes nothing, and works while agents run. Here and in `name`, `id` may
   * be a turn's number.
   */
  preview: Route<
    InSession & Selection & { id: string; call?: string; exact?: boolean },
    Preview & { id: string }
  >
  /** Patches from the disk now to what a token's restore would write. Also takes a dry run's token. */
  'preview-diff': Route<InSession & { token: string; paths: string[] }, { files: FileDiff[] }>
  /** Applies a `preview`. SESSION_RUNNING, which leaves the token good, also covers this session's own turn. */
  undo: Route<InSession & { token: string }, Undone>
  /** An empty label removes the name. */
  name: Route<InSession & { id: string; label: string }, { checkpoint: Checkpoint }>
  save: Route<InSession & { label?: string }, { checkpoint: Checkpoint }>
  /** `spared` were edited after the crash, and stay as they are. */
  recover: Route<InSession, { files: string[]; spared: string[] }>
  status: Route<InSession, Status>
  /** Stops the turn and subagents of `target`, a session in the same folder, and answers once they are idle. */
  stop: Route<InSession & { target: string }, Empty>
  /** The data behind a `/time_machine` reply, from the row's `args` and `outcome.text`. Works after a restart. */
  card: Route<InSession & { args: string; text: string }, Card>
  stores: Route<Empty, { dataDir: string; stores: Store[] }>
  'tidy-store': Route<{ key: string }, { bytesBefore: number; bytesAfter: number; expired: number }>
  'delete-store': Route<{ key: string }, Empty>
  /** The patterns among these that the engine would pass over. Nothing is saved. */
  'check-patterns': Route<{ include?: string[]; exclude?: string[] }, { bad: BadPattern[] }>
  /** Newest first. */
  errors: Route<Empty, { errors: LoggedError[] }>
  /** Send on load and on each switch: command replies follow it. Any tag will do (`zh-CN`). */
  language: Route<{ language: string }, { language: Language }>
}

export interface Card {
  verb: 'list' | 'preview' | 'undo' | 'name' | 'save' | 'recover' | 'rewind' | 'redo' | 'status' | 'help'
  /** Those that the reply names, as they are now: the list, the previewed one, the restore made, the one named. */
  checkpoints: Checkpoint[]
  /** A preview's choices: the files that it was limited to, the rows that it left out, and its options. */
  paths?: string[]
  skip?: string[]
  exact?: boolean
  resolveAll?: Resolution
}

/**
 * `GET /api/turnback/events` is one server-sent event stream for all sessions; each message's data is one of these.
 * `hello` opens every connection, so refetch on it: pushes made while disconnected are gone.
 */
export type Push =
  | { type: 'hello' }
  /** Refetch `timeline` and `conversation`. */
  | { type: 'changed'; sessionId: string }
  /** Only for work that lasts over a quarter of a second. No `progress`: it has ended. */
  | { type: 'progress'; sessionIds: string[]; progress?: Progress }
  /** Refetch `errors`. */
  | { type: 'error'; error: LoggedError }
  /** Refetch `errors`: some were put right. */
  | { type: 'errors' }
  /** Refetch `stores` and every timeline: a store was tidied or deleted, or a setting changed. */
  | { type: 'stores' }
