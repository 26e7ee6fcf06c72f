import type { Dsh, Place } from '../types.js'

/** A turn of a top-level session. Subagents and jobs go on working for it after it has ended. */
export interface Turn {
  place: Place
  number: number
  /** Of its `turn/start`. */
  seq: number
  time: number
  prompt?: string
  /** Resolves once the engine may be told of this turn. Never rejects. */
  admitted: Promise<unknown>
  /** Set until `admitted` has resolved. */
  waiting?: boolean
  /** Resolves once the first snapshot has succeeded or failed. Never rejects. */
  begun: Promise<unknown>
  /** `unprotected` is final. `skipped` is a deferred wake-up, which runs no tool and gets no checkpoint. */
  protection: 'protected' | 'unprotected' | 'skipped'
  ended: boolean
  /** Lets the workspace close. */
  release(): void
}

/** A stretch of time in which a tool call or a job may write. */
export interface Span {
  /** Resolves once the engine has the state before it. Never rejects. */
  opened: Promise<unknown>
  /** Captures these files too, ignored or not, before they are written. Never rejects. */
  claim(paths: string[]): Promise<unknown>
  /** Resolves once the engine has the state after it. Never rejects. */
  close(): Promise<unknown>
}

/** A tool call that has not returned. */
export interface Call {
  exec: Dsh
  turn: Turn
  kind: 'file' | 'shell' | 'passive'
  /** Present while the call may write. */
  span?: Span
  pauses: number
}
