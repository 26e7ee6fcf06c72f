/** The objects that the plugin's modules share. DSH publishes no types for this version, so its own are loose. */
import type { Workspace } from '../engine/index.js'
import type {
  Checkpoint,
  CheckpointData,
  ConversationRoutes,
  ConversationView,
  Language,
  LoggedError,
  Preview,
  Push,
  Restored,
  Selection,
  Status,
} from './wire.js'

// biome-ignore lint/suspicious/noExplicitAny: the one name for DSH's untyped objects
export type Dsh = any

/** The settings in force: defaults filled in, aliases folded, `dataDir` absolute. */
export interface Settings {
  enabled: boolean
  dataDir: string
  include: string[]
  exclude: string[]
  maxFileBytes: number
  maxFiles: number
  maxStoreBytes: number
  maxRecords: number
  keepTurns: number
  autoMaintenance: { enabled: boolean; thresholdBytes: number; checkEveryTurns: number }
  timeoutMs: number
  maxDiffChars: number
  previewTtlMs: number
  merge: boolean
  restoreFiles: 'now' | 'on-send'
  conversation: { enabled: boolean; mode: 'in-place' | 'fork' }
  respectSandboxPolicy: boolean
  tools: { enabled: boolean }
  http: { enabled: boolean }
  log: boolean
}

/** A live top-level session and the folder that it may write. */
export interface Scope {
  sessionId: string
  session: Dsh
  agent: Dsh
  root: string
}

export interface Host {
  /** The plugin's Cordis context. Optional services come from `ctx.get`. */
  ctx: Dsh
  /** Live: read it at each use. */
  settings(): Settings
  sessions: Sessions
  workspaces: Workspaces
  capture: Capture
  guards: Guards
  files: Files
  conversation: Conversation
  events: { push(message: Push): void; changed(sessionId: string): void; subscribe(listener: (message: Push) => void): () => void }
  /** For failures that no caller will see. Never throws. */
  errors: { record(during: string, error: unknown, sessionId?: string): void; recent(): LoggedError[] }
  language: { get(): Language; set(tag: string): Language }
}

export interface Sessions {
  /** Resumes the session if need be; a subagent's id gives its top-level session. NO_SESSION, DISABLED. */
  resolve(sessionId: string): Promise<Scope>
  /** The scope of a live session or subagent session; nothing if its top-level agent is not live. */
  scopeOf(session: Dsh): Scope | undefined
  /** Every live top-level session that works in `root`, in a folder inside it, or in one around it. */
  sharing(root: string): Scope[]
  /** The live agents of a session: its own, then its subagents at any depth. */
  agentsOf(sessionId: string): Dsh[]
}

export interface Workspaces {
  /**
   * Opens the folder's workspace if need be and keeps it open while `work` runs. Calls for one root start in the order
   * made. Progress is pushed meanwhile. DISABLED, REMOTE_WORKSPACE, or TIMEOUT once the engine has shown no sign of life.
   */
  use<T>(root: string, work: (workspace: Workspace) => Promise<T>): Promise<T>
}

export interface Capture {
  /**
   * `hook` runs synchronously at each `turn/start` of a top-level session, where the log may not be appended to. The
   * turn's first snapshot, and so its first tool, waits for the promise that it returns.
   */
  beforeTurn(hook: (scope: Scope, turn: number) => Promise<unknown> | undefined): void
  /** Resolves once the session's snapshots so far, a stopped turn's last included, are done or given up. */
  settled(sessionId: string): Promise<void>
  /** The unfinished jobs and subagents of a session, each with the top-level turn that it works for. */
  work(sessionId: string): Work[]
  /** The top-level turn that started a job or a subagent (by its session id), finished or not, since DSH started. */
  startedIn(sessionId: string, id: string): number | undefined
}

export interface Work {
  kind: 'job' | 'subagent'
  /** The job's id, or the subagent's session id. */
  id: string
  /** The session that started it: the top-level one, or a subagent's. */
  owner: string
  turn: number
}

export interface Guards {
  isReadOnly(scope: Scope): boolean
  /** READ_ONLY_SESSION. */
  requireWritable(scope: Scope): void
  /**
   * SESSION_RUNNING if an agent is at work in the folder, in any process. Background jobs do not count.
   * `except` spares the agents for which it is true: those that the caller is about to stop, or is itself.
   */
  requireQuiet(scope: Scope, except?: (agent: Dsh) => boolean): Promise<void>
}

/** Exactly one of `undo`, `fromTurn` and `to`, as the engine's `previewCheckpoints` has them. */
export interface PreviewRequest extends Selection {
  undo?: string[]
  call?: string
  fromTurn?: number
  expectTurns?: number[]
  to?: string
  exact?: boolean
  keepConflicts?: boolean
}

export interface RestoreOptions {
  /** Stored with the restore's checkpoint, in the same durable step. */
  data?: CheckpointData
  /** More sessions that get the checkpoint. */
  also?: string[]
  /** As in `requireQuiet`. */
  except?: (agent: Dsh) => boolean
  /** Past the read-only guard. */
  force?: boolean
}

export interface Files {
  /** Newest first, with the unprotected turns that the store could not record. */
  timeline(scope: Scope, options?: { limit?: number; allFiles?: boolean }): Promise<{ checkpoints: Checkpoint[]; total: number }>
  /** No guard applies. The token is this session's alone, and keeps the workspace open while it lives. */
  preview(scope: Scope, request: PreviewRequest): Promise<Preview>
  /**
   * Checks both guards, holds every tool in the folder meanwhile, restores, lets file tools write the deleted files
   * again, and pushes `changed`. It does not tell the model.
   */
  restore(scope: Scope, token: string, options?: RestoreOptions): Promise<Restored>
}

type Operation<Name extends keyof ConversationRoutes> = (
  scope: Scope,
  request: Omit<ConversationRoutes[Name]['body'], 'sessionId'>,
) => Promise<ConversationRoutes[Name]['reply']>

/** What `installRewind(host)` of `rewind/index.mjs` returns. The fronts have checked the types of each request. */
export type Conversation = { [Name in keyof ConversationRoutes]: Operation<Name> } & {
  /** The pending and committed rewinds, for the `timeline` route. */
  view(scope: Scope): Promise<ConversationView>
  /** How a rewind would treat the conversation, and why, for `status`. */
  mode(scope: Scope): Promise<Status['conversation']>
  /** Tells the model of a restore made outside `rewind` and `redo`: an undo, or a recovery. */
  filesRestored(scope: Scope, restored: Restored): Promise<void>
}
