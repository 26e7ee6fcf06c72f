/**
 * What travels between the host and the page.
 *
 * Each route is `POST /api/turnback/<name>` with a JSON object, behind DSH's login. It answers 200 with its reply, or
 * 4xx with a `Refusal` (5xx for a fault of ours). Optional fields are absent, never null; unknown fields are ignored.
 */
import type * as Engine from '../engine/types.js'
import type {
  Failure,
  FileDiff,
  Preview,
  PreviewFile,
  Protection,
  Resolution,
  Scope,
  ScopeStatus,
  Warning,
} from '../engine/types.js'
import type { ConversationRoutes } from './conversation/wire.js'

export type {
  Author,
  Blame,
  BlameLine,
  Changes,
  Content,
  Failure,
  FileDiff,
  FileDiff as ChangedFile,
  FileHistory,
  FileVersion,
  Forgotten,
  Gap,
  GitHead as Head,
  GitRow,
  Hunk,
  Party,
  Patch,
  Preview,
  PreviewFile,
  Protection,
  Resolution,
  RowAuthor,
  Scope,
  Scoped,
  ScopeStatus,
  Warning,
} from '../engine/types.js'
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
  | 'CANCELLED'
  | 'INTERNAL'

/** `message` is English detail; a front words the code in the user's language. Be ready for codes not listed. */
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

export interface Selection {
  /** Only these files. Absent: all but the uncertain ones. */
  paths?: string[]
  /** Rows to leave alone, each named exactly: a folder's row is not its contents. It beats the other choices. */
  skip?: string[]
  /** Rows that go back although uncertain or not `advised`, without narrowing the plan as `paths` does. */
  also?: string[]
  /** Of these files, only these hunks. `resolve` then speaks of those among them that collide. */
  hunks?: Record<string, string[]>
  resolve?: Record<string, Resolution>
  /**
   * What may go back beside ordinary files. Absent: nothing more, but a rewind that is moved keeps its scopes. Taking a
   * restore back always takes all of it, whatever is asked here.
   */
  scopes?: Scope[]
  /** Of a preview or dry run: first rows, without a full scan. If they are unconfirmed, the token is empty. */
  quick?: boolean
}

/** Its `id` is eight hex digits, or `turn-<n>` for an unprotected turn that the store could not yet record. */
export interface Checkpoint extends Omit<Engine.Checkpoint, 'data'> {
  data?: CheckpointData
}

/** The host's own notes, stored with a checkpoint. */
export interface CheckpointData {
  /** A restore of files alone: the checkpoint that it undid, or with `exact` went back to. */
  undo?: Engine.UndoNote
  /** A restore of files alone that is of no one checkpoint. */
  review?: Engine.ReviewNote
  /** A restore made by a rewind. `op` is rewind, redo, branch, reopen, or tool for the model's `rewind_restore`. */
  rewind?: { op: string; turn?: number; [more: string]: unknown }
  /** A restore made by the `turnback` command. */
  fromTerminal?: boolean
  [more: string]: unknown
}

/** `total` is 0 while unknown. */
export type Progress = Engine.ProgressReport

export interface Timeline {
  /** Newest first. */
  checkpoints: Checkpoint[]
  /** How many there are, whatever the `limit`. */
  total: number
  root: string
  /** Absent, with `problem` set, when the store cannot be read. */
  store?: { dir: string; bytes: number; checkpoints: number }
  problem?: Failure
  /** About the workspace, as in `Status`. */
  warnings: Warning[]
  /** A restore was cut off: offer `recover`. */
  interrupted: boolean
  readOnly: boolean
  restoreFiles: 'now' | 'on-send'
  /** With `all`: those of the folder's sessions that are open. */
  sessions?: Record<string, { title?: string }>
}

export interface Status {
  root: string
  /** How to run the `turnback` command on the same stores. */
  terminal: string
  /** Whether a command's changes can be told from what a person saves meanwhile. */
  evidence?: Engine.EvidenceStatus
  store?: { dir: string; bytes: number; checkpoints: number }
  protection: Protection
  /** Why turns are not being protected just now. */
  problem?: Failure
  /** How many files the last scan covered, and how many it ignored. */
  covered?: number
  ignored?: number
  /** Empty if the store cannot be read. */
  scopes: ScopeStatus[]
  /** The paths that were erased, and are no longer captured. */
  forgotten: string[]
  interrupted: boolean
  readOnly: boolean
  watching: boolean
  /** The first 100 of `skippedCount` paths that the last scan left out. */
  skipped: { path: string; reason: string }[]
  skippedCount: number
  /** Likewise, those of them that no scope keeps either. */
  uncovered: { path: string; reason: string }[]
  uncoveredCount: number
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

export type Store = Engine.StoreInfo

export type BadPattern = Engine.BadPattern & { setting: 'include' | 'exclude' }

export interface Restored {
  /** The restore's own checkpoint, which redoes it when undone. Absent if nothing had to be written. */
  checkpoint?: string
  written: string[]
  deleted: string[]
}

/** With the rows that its preview showed as left alone or lost, if any. */
export interface Undone extends Restored {
  leftAlone?: PreviewFile[]
  /** The rows that went back by a scope. */
  scoped?: PreviewFile[]
  warnings?: Warning[]
}

type Route<Request, Reply> = { request: Request; reply: Reply }
type InSession = { sessionId: string }
type Empty = Record<string, never>

/** A checkpoint of any session, or what differs between two moments. With neither, the session's net change. */
export type Source = Omit<Engine.Source, 'session' | 'scopes'>

/** The engine's calls of these names, with all scopes. */
export interface ReviewRoutes {
  changes: Route<InSession & Source & Pick<Engine.ChangesRequest, 'paths'> & Engine.Display, Engine.Changes>
  patch: Route<InSession & Source & Engine.PatchRequest, Engine.Patch>
  /** It answers in JSON like the rest, so no browser ever takes a workspace's file for a page. */
  content: Route<InSession & Source & Omit<Engine.ContentRequest, 'large'>, Engine.Content>
  'file-history': Route<InSession & Engine.FileHistoryRequest, Engine.FileHistory>
  'compare-versions': Route<InSession & Engine.CompareVersions & Engine.Display, FileDiff>
  blame: Route<InSession & Engine.BlameRequest & Engine.Display, Engine.Blame>
  'mark-reviewed': Route<InSession & Pick<Engine.MarkReviewed, 'files'>, Empty>
}

export interface Routes extends ConversationRoutes, ReviewRoutes {
  /** `query` keeps those that have each of its words in their prompt, label or paths. No `limit`: all. With `all`, of every session in the folder. */
  timeline: Route<InSession & { limit?: number; query?: string; brief?: boolean; all?: boolean }, Timeline>
  /** Every file of a checkpoint or of one of its calls, with patches for `paths`. */
  diff: Route<
    InSession & { id: string; call?: string; paths?: string[]; scopes?: Scope[] },
    { files: FileDiff[] }
  >
  /**
   * Plans the undo of one checkpoint, or of one of its calls; files only. `exact`, and any saved point, plans a return
   * of the whole workspace to that moment. It changes nothing, and works while agents run. Here and in `name`, `id` may
   * be a turn's number, and with `anySession` another session's checkpoint. In its place, `net` plans an undo of the
   * session's `changes`, `between` of a comparison, and `version` brings one back.
   */
  preview: Route<
    InSession &
      Selection & { id?: string } & Pick<
        Engine.CheckpointPreviewRequest,
        'call' | 'exact' | 'anySession' | 'net' | 'between' | 'version'
      >,
    Preview & { id?: string }
  >
  /** Patches from the disk now to what a token's restore would write. Also takes a dry run's token. */
  'preview-diff': Route<
    InSession & Engine.Display & { token: string; paths: string[] },
    { files: FileDiff[] }
  >
  /** Applies a `preview`. SESSION_RUNNING, which leaves the token good, also covers this session's own turn. */
  undo: Route<InSession & { token: string }, Undone>
  /** An empty label removes the name. */
  name: Route<InSession & { id: string; label: string }, { checkpoint: Checkpoint }>
  /** Remembers "This was me" or "This was the agent" of a row. Preview again afterwards. */
  claim: Route<InSession & Engine.Claim, object>
  save: Route<InSession & { label?: string }, { checkpoint: Checkpoint }>
  /** `spared` were edited after the crash, and stay as they are. */
  recover: Route<InSession, { files: string[]; spared: string[] }>
  status: Route<InSession, Status>
  /** Stops the turn and subagents of `target`, a session in the same folder, and answers once they are idle. */
  stop: Route<InSession & { target: string }, Empty>
  /** The data behind a `/time_machine` reply, from the row's `args` and `outcome.text`. Works after a restart. */
  card: Route<InSession & { args: string; text: string }, Card>
  /** With `matching`, each store has the `matches` of these gitignore patterns. */
  stores: Route<{ largest?: boolean; matching?: string[] }, { dataDir: string; stores: Store[] }>
  /** What each scope holds now. It scans that workspace, so ask when the person does. */
  'store-scopes': Route<{ key: string }, { scopes: ScopeStatus[]; forgotten: string[] }>
  /** Takes this warning out of every `timeline` and `status`, for good. */
  'dismiss-warning': Route<{ code: 'SCOPES_ADDED' }, Empty>
  'tidy-store': Route<{ key: string }, { bytesBefore: number; bytesAfter: number; expired: number }>
  'delete-store': Route<{ key: string }, Empty>
  /** Erases for good, so ask first with what `dryRun` answers. */
  forget: Route<{ key: string } & Engine.ForgetRequest, Engine.Forgotten>
  'capture-again': Route<{ key: string } & Engine.CaptureAgain, Engine.StillForgotten>
  /** The patterns among these that the engine would pass over. Nothing is saved. */
  'check-patterns': Route<{ include?: string[]; exclude?: string[] }, { bad: BadPattern[] }>
  /** Newest first. */
  errors: Route<Empty, { errors: LoggedError[] }>
  /** Send on load and on each switch: command replies follow it. Any tag will do (`zh-CN`). */
  language: Route<{ language: string }, { language: Language }>
}

export interface Card {
  verb:
    | 'list'
    | 'preview'
    | 'undo'
    | 'name'
    | 'save'
    | 'recover'
    | 'rewind'
    | 'redo'
    | 'status'
    | 'diff'
    | 'history'
    | 'help'
  /** Those that the reply names, as they are now: the list, the previewed one, the restore made, the one named. */
  checkpoints: Checkpoint[]
  /** A preview's choices: the files that it was limited to, the rows that it left out, and its options. */
  paths?: string[]
  skip?: string[]
  scopes?: Scope[]
  exact?: boolean
  resolveAll?: Resolution
  /** What `diff` compared, for `changes`. */
  source?: Source
  /** The file of `history`. */
  path?: string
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
  /** Refetch `stores` and every timeline: a store was tidied, deleted or erased from, or a setting changed. */
  | { type: 'stores' }
