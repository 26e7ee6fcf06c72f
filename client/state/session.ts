import type { Checkpoint, ConversationView, Progress, Timeline } from '../../host/wire.js'
import { call } from './api.ts'
import { Remote, Store } from './store.ts'

export const PANEL_TABS = ['timeline', 'changes', 'history', 'compare'] as const

export interface PanelView {
  tab: (typeof PANEL_TABS)[number]
  /** The timeline lists every session of the folder. */
  all?: boolean
  /** The file whose history is shown. */
  path?: string
  /** The moments that are compared. */
  from?: string
  to?: string
}

/** What the page knows of one session. */
export class SessionState {
  readonly view: Remote<ConversationView>
  readonly timeline: Remote<Timeline>
  readonly progress = new Store<Progress | undefined>(undefined)
  /** True from a click in this tab until its result is on screen. */
  readonly busy = new Store(false)
  readonly panel = new Store<PanelView>({ tab: 'timeline' })
  /** Takes back the last restore of files that this tab made, as the button of its message does. */
  takeBack?: () => void

  constructor(sessionId: string) {
    this.view = new Remote(() => call('conversation', { sessionId }))
    this.timeline = new Remote(() => call('timeline', { sessionId, brief: true }))
  }

  show(view: Partial<PanelView>) {
    this.panel.set({ ...this.panel.getSnapshot(), ...view })
  }

  invalidate() {
    this.view.invalidate()
    this.timeline.invalidate()
  }
}

export function checkpointOfTurn(timeline: Timeline | undefined, turn: number): Checkpoint | undefined {
  return timeline?.checkpoints.find((checkpoint) => checkpoint.kind === 'turn' && checkpoint.turn === turn)
}
