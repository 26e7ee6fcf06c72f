import type * as T from './types.d.ts'

export type * from './types.d.ts'

/** What every function here rejects with. `docs/troubleshooting.md` explains the codes. */
export interface EngineError extends Error {
  code: string
  path?: string
  turn?: number
  /** With `SESSION_RUNNING`, those that are at work. */
  sessions?: string[]
}

export interface Cancellable {
  /**
   * The call rejects with `CANCELLED` at its next safe point, and has then changed no file of the workspace.
   * One that is past its last such point, like a restore that has begun to replace files, ends as usual.
   */
  signal?: AbortSignal
}

/** Opens any folder, git repository or not. Nothing is written until the first call. */
export function openWorkspace(options: T.Location & T.Settings): Promise<Workspace>
/** Rejects with `BAD_REQUEST`, naming the setting. */
export function checkSettings(settings: T.Settings): Promise<void>
/** Takes no lock, so it answers while a store is busy. */
export function listStores(request: { dataDir: string }): Promise<T.StoreInfo[]>
export function deleteStore(request: { dataDir: string; key: string }): Promise<void>

/**
 * Calls run in the order in which they were made, off the JS thread. Paths are relative, with `/`.
 * A field that a call does not know is ignored, and named by an `UNKNOWN_FIELD` entry in the `warnings` of the
 * object that it returns. Unknown settings are named by `status`.
 */
export interface Workspace {
  /** An unchanged workspace gives the same id, and writes nothing. */
  snapshot(options?: T.SnapshotRequest, cancellable?: Cancellable): Promise<T.Snapshot>
  diff(request: T.DiffRequest, cancellable?: Cancellable): Promise<T.Diff>
  /** Plans an undo on top of the disk as it is now. Its token works once, for `previewTtlMs`. */
  preview(request: T.PreviewRequest & T.Choices, cancellable?: Cancellable): Promise<T.Preview>
  /** Patches from the disk now to what a preview's restore would write. */
  previewDiff(request: T.PreviewDiffRequest, cancellable?: Cancellable): Promise<T.Diff>
  /** Applies a preview wholly or not at all. Undo the returned change to redo. */
  restore(token: string, record?: T.RestoreRecord, options?: T.Guard & Cancellable): Promise<T.Restored>
  /** Rolls back an interrupted restore. */
  recover(guard?: T.Guard): Promise<T.Recovered>
  /** Expires, sweeps and repacks. Other calls go on meanwhile, and `close` stops it. */
  maintain(options?: T.MaintainRequest): Promise<T.Maintained>
  status(): Promise<T.Status>
  /** Replaces all settings. */
  configure(settings: T.Settings): Promise<void>
  /** Synchronous, and reads no disk. */
  progress(): T.ProgressReport | undefined
  /** Takes a snapshot that nothing keeps, so that the next one is quick. */
  warmUp(request?: undefined, cancellable?: Cancellable): Promise<void>
  /** Waits for earlier calls, then releases locks, threads and watches. */
  close(): Promise<void>

  /** If this or one of the next three rejects, the turn is marked as unprotected. */
  beginTurn(request: T.BeginTurn, cancellable?: Cancellable): Promise<T.Checkpoint>
  /** Later calls do not wait while its lines are counted. It also applies `keepTurns` and `maxRecords`. */
  endTurn(request: T.EndTurn): Promise<T.Checkpoint>
  /** The turn may have ended: subagents and jobs outlive theirs. */
  beginCall(request: T.BeginCall, cancellable?: Cancellable): Promise<void>
  endCall(request: T.EndCall): Promise<void>
  annotate(request: T.Annotation): Promise<T.Checkpoint>
  /** A checkpoint of now, to restore exactly. */
  save(request: T.Save, cancellable?: Cancellable): Promise<T.Checkpoint>
  /** Lists or searches. Turns that a dead process left open are closed as `interrupted` first. */
  timeline(request?: T.TimelineRequest, cancellable?: Cancellable): Promise<T.Timeline>
  checkpointDiff(request: T.CheckpointDiffRequest, cancellable?: Cancellable): Promise<T.Diff>
  /** Its token needs `restore`'s `record.session` to be the same session. */
  previewCheckpoints(
    request: T.CheckpointPreviewRequest & T.Choices,
    cancellable?: Cancellable,
  ): Promise<T.Preview>
  /** The turns that other processes have under way in this folder. */
  activity(): Promise<T.Turn[]>
  /** Shares a session's checkpoints with its fork. */
  inherit(request: T.Inherit): Promise<void>
  hold(request: T.Hold): Promise<void>
}
