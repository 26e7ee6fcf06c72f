/** The objects that the plugin's modules share. DSH publishes no types for this version, so its own are loose. */
import type { Protect, Workspace } from 'dsh-turnback/engine'
import type { UnprotectedTurns } from './capture/unprotected.mjs'
import type { Rewinds } from './rewind/types.js'
import type {
  Checkpoint,
  CheckpointData,
  Language,
  LoggedError,
  Preview,
  Push,
  Restored,
  Routes,
  Selection,
  Warning,
} from './wire.js'

// biome-ignore lint/suspicious/noExplicitAny: the one name for DSH's untyped objects
export type Dsh = any

/** The settings in force: defaults filled in, aliases folded, `dataDir` absolute. */
export interface Settings {
  enabled: boolean
  /** DSH's home. */
  home: string
  dataDir: string
  include: string[]
  exclude: string[]
  protect: Required<Protect>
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
  /** Only for tools: the log of a session that cannot be opened here. `session` and `agent` are then the caller's. */
  storedLog?: { seq: number; snapshotEvents(): Dsh[] }
}

/** The plugin's parts. A module picks those that it needs. */
export interface Host {
  /** The plugin's Cordis context. Optional services come from `ctx.get`. */
  ctx: Dsh
  /** Live: read it at each use. */
  settings(): Settings
  sessions: Sessions
  workspaces: Workspaces
  capture: Capture
  unprotectedTurns: UnprotectedTurns
  guards: Guards
  files: Files
  rewinds: Rewinds
  events: {
    push(message: Push): void
    changed(sessionId: string): void
    subscribe(listener: (message: Push) => void): () => void
  }
  /** For failures that no caller will see. Never throws. */
  errors: {
    record(during: string, error: unknown, sessionId?: string): void
    /** Takes those off the list whose cause has been put right. */
    withdraw(isOver: (error: LoggedError) => boolean): void
    recent(): LoggedError[]
  }
  language: { get(): Language; set(tag: string): Language }
}

/** A tool's call. Its session has been found already, and its own agent is no obstacle to a restore. */
export interface Caller {
  scope: Scope
  agent: Dsh
  /** Past the read-only guard. */
  force?: boolean
}

type Operation<Request, Reply> = (request: Request, caller?: Caller) => Promise<Reply>
type RouteOperations = { [Name in keyof Routes]: Operation<Routes[Name]['request'], Routes[Name]['reply']> }

/** Everything that a person or a model can ask for. */
export interface Operations extends Omit<RouteOperations, 'card'> {
  /** Plans a return of the files alone: to before `turn`, or exactly to `commit`. `undo` applies it. */
  'preview-files': Operation<{ sessionId: string; turn?: number; commit?: string; skip?: string[] }, Preview>
  /** The checkpoints of every session in the folder, or of the one named. */
  'folder-timeline': Operation<
    { root: string; session?: string; limit: number },
    { checkpoints: Checkpoint[]; total: number }
  >
  tidy: Operation<{ root: string }, Routes['tidy-store']['reply']>
}

export interface Sessions {
  /** Resumes the session if need be; a subagent's id gives its top-level session. NO_SESSION, DISABLED. */
  resolve(sessionId: string, options?: { evenIfOff?: boolean }): Promise<Scope>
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
  use<T>(root: string, work: (workspace: Workspace) => Promise<T>, options?: UseOptions): Promise<T>
  /** Keeps the workspace open until the returned function is called, once. */
  keep(root: string): () => void
  /** Why `use` would refuse this folder, if it would. */
  obstacle(root: string): Error | undefined
  isOpen(root: string): boolean
  /** Closes the workspace now. The next `use` opens it again. */
  release(root: string): Promise<void>
  /** Hands the current settings to the open workspaces, or closes them if the plugin is switched off. */
  applySettings(): void
  close(): Promise<void>
}

export interface UseOptions {
  /** For maintenance, which is silent however long it takes: no progress and no TIMEOUT. */
  patient?: boolean
}

export interface Capture {
  /** Resolves once the session's snapshots so far, a stopped turn's last included, are done or given up. */
  settled(sessionId: string): Promise<void>
  /** The unfinished jobs and subagents of a session, each with the top-level turn that it works for. */
  work(sessionId: string): Work[]
  /** The top-level turn that started a job or a subagent (by its session id), finished or not, since DSH started. */
  startedIn(sessionId: string, id: string): number | undefined
  close(): Promise<void>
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
  requireQuiet(scope: Pick<Scope, 'root'>, except?: (agent: Dsh) => boolean): Promise<void>
  /** RECOVERY_NEEDED, also for a rewind with nothing to write: its files may look right only until `recover` runs. */
  requireRecovered(scope: Pick<Scope, 'root'>): Promise<void>
  /** Stops the turns and subagents of the other sessions in the folder, or of `only` that one, and waits for them. */
  stopOthers(scope: Scope, only?: string): Promise<void>
}

/** Exactly one of `undo`, `fromTurn` and `to`, as the engine's `previewCheckpoints` has them. */
export interface PreviewRequest extends Selection {
  undo?: string[]
  call?: string
  fromTurn?: number
  expectTurns?: number[]
  /** Checkpoints that `fromTurn` leaves out. */
  except?: string[]
  to?: string
  exact?: boolean
  keepConflicts?: boolean
}

export interface RestoreOptions {
  /** Stored with the restore's checkpoint, in the same durable step. */
  data?: CheckpointData
  /** The checkpoint's place in the log; by default, its end. */
  seq?: number
  /** More sessions that get the checkpoint. */
  also?: string[]
  /** As in `requireQuiet`. */
  except?: (agent: Dsh) => boolean
  /** Past the read-only guard. */
  force?: boolean
}

export interface Files {
  /** Newest first, with the unprotected turns that the store could not record. */
  timeline(
    scope: Scope,
    options?: { limit?: number; allFiles?: boolean; query?: string },
  ): Promise<{ checkpoints: Checkpoint[]; total: number }>
  /** The newest checkpoint that matches. */
  find(scope: Scope, matches: (checkpoint: Checkpoint) => boolean): Promise<Checkpoint | undefined>
  /** By its id, or by its turn's number. NO_POINT. */
  named(scope: Scope, name: string): Promise<Checkpoint>
  /** No guard applies. The token is this session's alone, and keeps the workspace open while it lives. */
  preview(scope: Scope, request: PreviewRequest): Promise<Preview>
  /**
   * Checks both guards, holds every tool in the folder meanwhile, restores, lets file tools write the deleted files
   * again, and pushes `changed`. It does not tell the model.
   */
  restore(scope: Scope, token: string, options?: RestoreOptions): Promise<Restored>
  /** Runs anything that writes workspace files, behind the guards of `restore`. */
  guarded<T>(scope: Scope, options: RestoreOptions, write: (workspace: Workspace) => Promise<T>): Promise<T>
  /** Resolves once the restores now running in or around the folder have ended. */
  restoresOver(root: string): Promise<unknown>
  /** What a person should know about the session's folder. */
  warnings(scope: Scope): Warning[]
}
