import type { Checkpoint, ConversationView, Progress, Timeline } from '../../host/wire.js'
import { call } from './api.ts'
import { Remote, Store } from './store.ts'

/** What the page knows of one session. */
export class SessionState {
  readonly view: Remote<ConversationView>
  readonly timeline: Remote<Timeline>
  readonly progress = new Store<Progress | undefined>(undefined)
  /** True from a click in this tab until its result is on screen. */
  readonly busy = new Store(false)

  constructor(sessionId: string) {
    this.view = new Remote(() => call('conversation', { sessionId }))
    this.timeline = new Remote(() => call('timeline', { sessionId, brief: true }))
  }

  invalidate() {
    this.view.invalidate()
    this.timeline.invalidate()
  }
}

export function checkpointOfTurn(timeline: Timeline | undefined, turn: number): Checkpoint | undefined {
  return timeline?.checkpoints.find((checkpoint) => checkpoint.kind === 'turn' && checkpoint.turn === turn)
}
