// Everything the page can take back, and the routes that plan and apply each.
import type {
  Checkpoint,
  FileChoice,
  Hunk,
  PreviewFile,
  Resolution,
  Restored,
  RewindMode,
  RewindReply,
  Routes,
  Scope,
  Warning,
} from '../../host/wire.js'
import { call } from './api.ts'
import { SCOPES } from './scopes.ts'

export interface RewindIntent {
  kind: 'rewind'
  turn: number
  after?: boolean
  /** With `after`: no turn follows, so all there is to do is branch. */
  latest?: boolean
  mode: RewindMode
  branch?: boolean
  exact?: boolean
}

export interface UndoIntent {
  kind: 'undo'
  checkpoint?: Pick<Checkpoint, 'id' | 'kind' | 'turn' | 'label' | 'time'>
  /** In place of a checkpoint: the session's net change, a comparison, or what came after a file's version. */
  other?: Pick<Routes['preview']['request'], 'net' | 'between' | 'version'>
  /** The dialog's, where the checkpoint does not say it all. */
  title?: string
  call?: Checkpoint['calls'][number]
  /** Limits it to these files. */
  paths?: string[]
  /** Of this file, only this hunk starts ticked. */
  hunk?: { path: string; id: string; state: Hunk['state'] }
  exact?: boolean
  /** Rows that start unticked. */
  skip?: string[]
  /** Rows of any other scope start unticked too. */
  scopes?: Scope[]
  /** How its conflicts start out decided. */
  resolveAll?: Resolution
}

export type Intent =
  | RewindIntent
  | UndoIntent
  | { kind: 'redo'; turn?: number; mode?: 'all' | 'chat' }
  | { kind: 'reopen'; cut: string; mode: 'all' | 'chat' }

export interface Plan
  extends Partial<
    Pick<
      RewindReply,
      'conversation' | 'forkReason' | 'prompts' | 'onSend' | 'stops' | 'stopped' | 'olderSubagents'
    >
  > {
  token: string
  files: PreviewFile[]
  warnings: Warning[]
}

type Step = (FileChoice & { dryRun: true }) | { token: string; stopOlder?: boolean }

function send(sessionId: string, intent: Exclude<Intent, UndoIntent>, step: Step): Promise<RewindReply> {
  if (intent.kind === 'redo')
    return call('redo', { sessionId, turn: intent.turn, mode: intent.mode, ...step })
  if (intent.kind === 'reopen')
    return call('reopen', { sessionId, cut: intent.cut, mode: intent.mode, ...step })
  const { turn, after, mode } = intent
  const request = { sessionId, turn, after, exact: mode !== 'chat' && intent.exact, ...step }
  return intent.branch && mode !== 'files'
    ? call('branch', { ...request, mode })
    : call('rewind', { ...request, mode })
}

/** Changes nothing. */
export async function plan(sessionId: string, intent: Intent, choice: FileChoice = {}): Promise<Plan> {
  if (intent.kind === 'undo') {
    const { checkpoint, exact, paths } = intent
    const { skip, also, resolve, hunks, quick } = choice
    return call('preview', {
      sessionId,
      id: checkpoint?.id,
      anySession: true,
      ...intent.other,
      call: intent.call?.id,
      exact,
      paths,
      skip,
      also,
      resolve,
      hunks,
      quick,
      scopes: SCOPES,
    })
  }
  // A redo has the scopes of what it takes back.
  const scopes = intent.kind === 'redo' ? undefined : SCOPES
  return (await send(sessionId, intent, { ...choice, scopes, dryRun: true })) as Plan
}

/** Stops the older subagents only if the plan named some. */
export function apply(
  sessionId: string,
  intent: Intent,
  { token, olderSubagents }: Plan,
): Promise<Restored | RewindReply> {
  if (intent.kind === 'undo') return call('undo', { sessionId, token })
  return send(sessionId, intent, { token, stopOlder: Boolean(olderSubagents?.length) })
}

/** Whether it also takes back what others did. A saved point is always restored so. */
export function isExact(intent: Intent): boolean {
  return Boolean(
    ('exact' in intent && intent.exact) || (intent.kind === 'undo' && intent.checkpoint?.kind === 'save'),
  )
}

/** Whether the session that is left behind, if any, ends up archived. */
export function replacesSession(intent: Intent): boolean {
  return intent.kind === 'redo' || (intent.kind === 'rewind' && !intent.branch)
}

export const isOpenConflict = (file: PreviewFile) =>
  file.state === 'conflict' && !file.leftAlone && !file.resolution

export const isWritten = (file: PreviewFile) => !file.leftAlone && !isOpenConflict(file)

const needsDecision = (file: PreviewFile) =>
  isOpenConflict(file) || (!file.skipped && (file.state === 'uncertain' || file.keepsUncertain))

/** Whether it can be applied without the dialog having shown it. */
export const asksNothing = ({ files, stopped, olderSubagents }: Plan) =>
  !files.some(needsDecision) && !stopped?.length && !olderSubagents?.length
