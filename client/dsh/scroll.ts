// Scrolling the chat. DSH has no service for it.
import type { Sessions } from './types.ts'

/** How long to wait for DSH to draw a page of older rows. */
const MAX_FRAMES = 120

/** A hidden tab draws no frames, so this also ends by the clock. */
export function nextFrame(): Promise<unknown> {
  return new Promise((resolve) => {
    requestAnimationFrame(resolve)
    setTimeout(resolve, 100)
  })
}

function scrollerOf(sessionId: string): Element | null {
  return document.querySelector(
    `[data-conversation-session="${CSS.escape(sessionId)}"] [data-conversation-scroll]`,
  )
}

function drawnRows(sessionId: string, selector: string): HTMLElement[] {
  return [...(scrollerOf(sessionId)?.querySelectorAll<HTMLElement>(selector) ?? [])].filter(
    (row) => row.offsetHeight > 0,
  )
}

/** Loads the turn's rows first, if they are on an older page. */
export async function scrollToTurn(
  sessions: Sessions,
  sessionId: string,
  { turn, seq }: { turn: number; seq: number },
) {
  await sessions.binding(sessionId)?.session.loadThrough(seq)
  for (let frame = 0; frame < MAX_FRAMES; frame++) {
    await nextFrame()
    const [row] = drawnRows(sessionId, `[data-chat-turn="${turn}"]`)
    if (row) return row.scrollIntoView({ block: 'start' })
  }
}

export function scrollToLatest(sessionId: string) {
  const scroller = scrollerOf(sessionId)
  scroller?.scrollTo({ top: scroller.scrollHeight })
}

/** The first turn that starts in view or below. */
export function firstTurnInView(sessionId: string): number {
  const top = scrollerOf(sessionId)?.getBoundingClientRect().top ?? 0
  let passed: string | undefined
  for (const row of drawnRows(sessionId, '[data-chat-turn]')) {
    const turn = row.dataset.chatTurn
    if (turn !== passed && row.getBoundingClientRect().top >= top - 1) return Number(turn)
    passed = turn
  }
  return Number.POSITIVE_INFINITY
}
