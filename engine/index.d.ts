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

/** Opens any folder, git repository or not. Nothing is written until the first call. */
export function openWorkspace(options: T.Location & T.Settings): Promise<Workspace>
/** Rejects with `BAD_REQUEST`, naming the setting. */
export function checkSettings(settings: T.Settings): Promise<void>
/** The patterns of `include` and `exclude` that `checkSettings` would refuse. */
export function checkPatterns(settings: T.Settings): Promise<T.BadPattern[]>
/** Makes no store. */
export function findWorkspace(request: T.FolderRequest): Promise<T.FoundWorkspace>
/** Takes no lock, so it answers while a store is busy. */
export function listStores(request: T.StoreRequest): Promise<T.StoreInfo[]>
export function deleteStore(request: { dataDir: string; key: string }): Promise<void>
/** Gives `root` the store of a folder that is gone. The store that it had is kept, and can be adopted again. */
export function adoptStore(request: T.AdoptRequest): Promise<T.Adopted>

/**
 * Calls run in the order in which they were made, off the JS thread. Paths are relative, with `/`.
 * A field that a call does not know is ignored, and named by an `UNKNOWN_FIELD` entry in the `warnings` of the
 * object that it returns. Unknown settings are named by `status`.
 */
export interface Workspace extends Omit<T.Calls, 'restore'> {
  /** Applies a preview wholly or not at all. Undo the returned change to redo. */
  restore(token: string, record?: T.RestoreRecord, options?: T.Guard & T.Cancellable): Promise<T.Restored>
  /** Replaces all settings. */
  configure(settings: T.Settings): Promise<void>
  /** Synchronous, and reads no disk. */
  progress(): T.ProgressReport | undefined
  /** Waits for earlier calls, then releases locks, threads and watches. */
  close(): Promise<void>
}
