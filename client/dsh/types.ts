// The parts of DSH's page that this client uses, as they are in DSH 0.2.1.
import type { ComponentType } from 'react'
import type { CutsProjection } from '../../host/wire.js'

export type Dispose = () => void

export interface Observable<Value> {
  getSnapshot(): Value
  subscribe(listener: () => void): Dispose
}

export type Selector<Snapshot> = <Value>(
  select: (snapshot: Snapshot) => Value,
  equal?: (left: Value, right: Value) => boolean,
) => Value

export interface SlotOptions {
  name: string
  id?: string
  key?: string
  order?: number
  priority?: number
  locale?: string
}

export interface SlotEntry {
  options: SlotOptions
  component: ComponentType<SessionProps>
}

export interface Slots {
  inject(name: string, register: () => Dispose): Dispose
  register<Props>(options: SlotOptions, component: ComponentType<Props>): Dispose
  entries(name: string): SlotEntry[]
  subscribe(name: string, listener: () => void): Dispose
}

export interface Locale extends Observable<{ active: string }> {
  register(namespace: string, dictionaries: Record<string, Record<string, string>>): Dispose
  bind(namespace: string): (key: string, values?: object) => string
}

export interface SessionBinding {
  ctx: unknown
  session: { loadThrough(seq: number): Promise<void> }
}

export interface SessionList {
  byId: Record<string, { origin?: string; displayTitle?: string; running?: boolean } | undefined>
}

export interface Sessions {
  list: Observable<SessionList>
  refresh(): Promise<void>
  /** Only for a session on screen. */
  binding(sessionId: string): SessionBinding | undefined
}

export interface InputState {
  draft: string
  attachmentIds: string[]
  phase: 'plain' | 'claimed' | 'adjudicating' | 'submitting'
}

export interface DraftText {
  text: string
  /** The `@` mentions, which DSH draws as chips. */
  references?: unknown[]
}

export interface ComposerInput {
  state: Observable<InputState>
  draftSnapshot?: DraftText
  setDraft(draft: string | DraftText): void
  addAttachments(ids: string[]): boolean
  removeAttachment(id: string): boolean
  focus(): void
}

export interface Conversation {
  input: { for(scope: unknown): ComposerInput }
  createDrafts(sessionId: string, files: File[]): { id: string }[]
  resolveDraftAttachments(ids: string[]): { file: File }[]
  releaseDraftAttachment(id: string): void
}

export interface LogEvent {
  type: string
  seq: number
  data: { source?: { kind: string; cut?: { id: string; toSeq: number } } }
}

export interface NodeDefinition<State> {
  kind: string
  target: 'chat'
  match(event: LogEvent): { id: string; role: 'start' } | null
  start(context: unknown, match: { event: LogEvent }): State
  update(context: { state: State }): State
  buildViewNode(context: { key: string; id: string; state: State }): object | null
}

export interface KeyInput {
  type: string
  gesture: Record<
    'alt' | 'control' | 'meta' | 'shift' | 'repeat' | 'composing' | 'defaultPrevented',
    boolean
  > & {
    code: string
  }
  context: { modal: unknown; region: string }
  consume(): void
}

export interface ConfigForm
  extends Observable<{
    status: 'loading' | 'ready' | 'unavailable'
    value?: Record<string, unknown>
    writable: boolean
  }> {
  /** False when the host refused the change. */
  mutate(changes: { op: 'set' | 'unset'; path: string[]; value?: unknown }[]): Promise<boolean>
}

export interface Services {
  slots: Slots
  locale: Locale
  sessions: Sessions
  conversation: Conversation
  uiWorkspace: { openSession(sessionId: string): void }
  uiConversation: { events: { register<State>(definition: NodeDefinition<State>): Dispose } }
  configForms: { get(rowId: string): ConfigForm }
  sidebarRightTabs: { register(type: { id: string; kind: string; title(): string }): Dispose }
  sidebarRight: {
    mounted: Observable<string | undefined>
    openTab(kind: string): void
    active(): { id: string; kind: string } | undefined
    isExpanded(): boolean
    close(tabId: string): void
  }
  shortcuts: {
    platform: string
    registerFixed(shortcut: {
      id: string
      label(): string
      keys: string[]
      bindings: { code: string; modifiers: string[] }[]
      group: 'application'
    }): Dispose
    observeFixedInput(listener: (input: KeyInput) => void): Dispose
  }
  commandUi: {
    directory?: { resolve(sessionId: string, name: string): unknown }
    register(command: {
      name: string
      description(): string
      icon?: ComponentType
      available(session: { sessionId: string }): boolean
      ui: { kind: 'action'; run(): void }
    }): Dispose
  }
}

/** A Cordis context in which the services named by `Names` are there. */
export type Context<Names extends keyof Services = never> = Pick<Services, Names> & {
  inject<More extends keyof Services>(names: More[], run: (scope: Context<Names | More>) => void): void
  effect(setUp: () => Dispose): void
  get<Name extends keyof Services>(name: Name): Services[Name] | undefined
}

export interface ChatTurn {
  turn: number
  data: { get(key: 'turn-tail'): { closing: { finalNode: { messageId?: string } } | null } | undefined }
}

export interface ChatNode<Data = unknown> {
  anchorSeq: number
  location: { turn?: ChatTurn }
  data: Data
}

export interface ChatSnapshot {
  order: string[]
  nodes: { get(key: string): ChatNode | undefined }
  timeline: { turns: Map<number, ChatTurn> }
  navigation: { items(): { turn: number }[] }
}

export interface Projections {
  turnOutline: { turn: number; seq: number; prompt: string }[]
  turnback: CutsProjection
}

/** What DSH gives every entry of a session's slots. */
export interface SessionProps {
  sessionId: string
  useSession: Selector<{ running: boolean; hasMore: boolean; loadingOlder: boolean; openState: string }>
  useSessions: Selector<SessionList>
  useChat: Selector<ChatSnapshot>
  useInput: Selector<InputState>
  useProjection<Key extends keyof Projections>(key: Key): Projections[Key] | undefined
}
