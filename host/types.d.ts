/** The objects that the plugin's modules share. DSH publishes no types for this version, so its own are loose. */
import type {
  CheckpointPreviewRequest,
  Choices,
  Protect,
  SessionChoices,
  Workspace,
} from 'dsh-turnback/engine'
import type { createUnprotectedTurns } from './capture/unprotected.mjs'
import type { createErrorLog } from './errors.mjs'
import type { createFiles } from './files.mjs'
import type { createGate } from './gate.mjs'
import type { createGuards } from './guards.mjs'
import type { createRewinds } from './rewind/index.mjs'
import type { Checkpoint, Language, Preview, Push, Routes, Scope, Source } from './wire.js'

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
  /** 0: off. */
  keepDays: number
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
export interface Place {
  sessionId: string
  session: Dsh
  agent: Dsh
  root: string
  /** Only for tools: the log of a session that cannot be opened here. `session` and `agent` are then the caller's. */
  storedLog?: { seq: number; snapshotEvents(): Dsh[] }
}

/** The plugin's parts, each made from some of those above it. Nothing holds them all: a module names its `Needs`. */
export interface Parts {
  /** The plugin's Cordis context. Optional services come from `ctx.get`. */
  ctx: Dsh
  /** Live: read it at each use. */
  settings(): Settings
  language: { get(): Language; set(tag: string): Language }
  events: {
    push(message: Push): void
    changed(sessionId: string): void
    subscribe(listener: (message: Push) => void): () => void
  }
  gate: ReturnType<typeof createGate>
  errors: ReturnType<typeof createErrorLog>
  sessions: Sessions
  workspaces: Workspaces
  unprotected: ReturnType<typeof createUnprotectedTurns>
  capture: Capture
  guards: ReturnType<typeof createGuards>
  files: ReturnType<typeof createFiles>
  rewinds: ReturnType<typeof createRewinds>
  operations: Operations
  /** Finds the session, if the operation is of one, and runs the operation. */
  askerFor(sessionId: string | undefined, signal?: AbortSignal): Ask
}

export type Needs<Name extends keyof Parts> = Pick<Parts, Name>

export type Ask = <Name extends keyof Operations>(
  name: Name,
  request: Partial<Parameters<Operations[Name]>[0]>,
) => Promise<Awaited<ReturnType<Operations[Name]>>>

export interface Caller {
  /** Where an operation of a session works. The others have none, and nor has `conversation` if there is a `sessionId`. */
  place: Place
  /** The session that was named, which may be a subagent of the place's. */
  sessionId?: string
  /** Aborts when nobody waits for the answer any more. A person's restore goes on all the same. */
  signal?: AbortSignal
  /** A tool's own agent is no obstacle. `force` passes the read-only guard. */
  tool?: { agent: Dsh; force?: boolean }
}

/** What a command or a tool says about rows that it has not seen. */
export type Typed = Pick<SessionChoices, 'leave' | 'resolveAll'>

type Operation<Request, Reply> = (request: Request, caller: Caller) => Promise<Reply>
type RouteOperations = {
  [Name in keyof Routes]: Operation<
    Omit<Routes[Name]['request'], 'sessionId'> &
      (Name extends 'preview' | 'rewind' | 'redo' ? Typed : unknown),
    Routes[Name]['reply']
  >
}

/** Everything that a person or a model can ask for. The front has checked the request's types. */
export interface Operations extends Omit<RouteOperations, 'card'> {
  /**
   * Plans a return of the files alone, within what a sandboxed tool may write: to before `turn`, or exactly to
   * `commit`. None of the sessions `writers` may be read-only. `undo` applies it.
   */
  'preview-files': Operation<
    { turn?: number; commit?: string; leave?: string[]; scopes?: Scope[]; writers: Dsh[] },
    Preview
  >
  /** What these names compare: `now`, numbers of the session's turns, or ids of any session's checkpoints. */
  source: Operation<{ names: string[] }, Source>
  /** The checkpoints of a session in the folder, which need not be open. */
  'folder-timeline': Operation<
    { session: string; limit: number },
    { checkpoints: Checkpoint[]; total: number }
  >
  tidy: Operation<object, Routes['tidy-store']['reply']>
}

export interface Sessions {
  /** Resumes the session if need be; a subagent's id gives its top-level session. NO_SESSION, DISABLED. */
  resolve(sessionId: string, options?: { evenIfOff?: boolean }): Promise<Place>
  /** The place of a live session or subagent session; nothing if its top-level agent is not live. */
  placeOf(session: Dsh): Place | undefined
  /** That of a top-level agent, while the plugin is on. Never throws. */
  ownPlace(agent: Dsh): Place | undefined
  /** Every live top-level session that works in `root`, in a folder inside it, or in one around it. */
  sharing(root: string): Place[]
  /** The live agents of a session: its own, then its subagents at any depth. */
  agentsOf(sessionId: string): Dsh[]
}

export interface Workspaces {
  /**
   * Opens the folder's workspace if need be and keeps it open while `work` runs. Calls for one root start in the order
   * made. Progress is pushed meanwhile. DISABLED, REMOTE_WORKSPACE, or TIMEOUT once the engine has shown no sign of life.
   */
  use<T>(root: string, work: (workspace: Workspace) => Promise<T>, options?: UseOptions): Promise<T>
  /** The folder's workspace, each of whose calls is one `use`. */
  at(root: string, options?: UseOptions): Omit<Workspace, 'progress' | 'close'>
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

export type PreviewRequest = Omit<CheckpointPreviewRequest, 'session'> & Choices & SessionChoices

export interface WriteOptions {
  /** Agents that are no obstacle. */
  except?: (agent: Dsh) => boolean
  /** Past the read-only guard. */
  force?: boolean
  signal?: AbortSignal
}
