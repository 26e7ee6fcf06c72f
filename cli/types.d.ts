import type { FoundWorkspace, Workspace } from '../engine/index.js'
import type { SPEAKERS } from './language.mjs'

export type Say = (typeof SPEAKERS)['en']

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan'
/** Text is made safe as it is written, so only a span can bring a colour. */
export type Span = string | false | undefined | [Style, string]
/** One or more lines. What is empty is left out. */
export type Block = string | false | undefined | Span[]

/** What a command answers. `--json` prints `json`, and `text` is worked out only without it. */
export interface Reply {
  json?: object
  text?: () => Block[]
  /** Long text goes to the pager. */
  paged?: boolean
}

/** The options of all commands, as the parser names them. */
export interface Options {
  C?: string
  dataDir?: string
  json?: boolean
  pager?: boolean
  yes?: boolean
  dryRun?: boolean
  keep?: boolean
  overwrite?: boolean
  patch?: boolean
  scopes?: string[]
  skip?: string[]
  also?: string[]
  call?: string
  before?: boolean
  limit?: number
  grep?: string
  session?: string
  good?: string
  bad?: string
  checkpoint?: string
  captureAgain?: boolean
}

export interface Place extends FoundWorkspace {
  workspace: Workspace
  /** A path as the engine takes it, from one that was typed in the current folder. */
  pathOf(typed: string): string
}

export interface Invocation {
  say: Say
  options: Options
  /** The arguments before `--`, and those after it. */
  words: string[]
  rest?: string[]
  /** The current folder, or that of `-C`. */
  folder: string
  dataDir: string
  /** Aborts at Ctrl-C. */
  signal: AbortSignal
  find(): Promise<FoundWorkspace>
  /** Refuses where there is no store, unless it may `create` one. */
  open(options?: { create?: boolean }): Promise<Place>
}

export type Action = (invocation: Invocation) => Promise<Reply | undefined>
