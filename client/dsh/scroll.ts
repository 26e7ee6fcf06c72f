// Scrolling the chat. DSH has no service for it.
import type { Sessions } from './types.ts'

/** How long to wait for DSH to draw a page of older rows. */
const MAX_FRAMES = 120
const STEADY_FRAMES = 4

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

/** Counts the scrolls asked for, so that each one gives way to the next. */
let lastScroll = 0

/**
 * Loads the turn's rows first, if they are on an older page. While DSH follows the end of the chat it jumps back there
 * when new rows change the height, so this scrolls again until the row has stayed put.
 */
export async function scrollToTurn(
  sessions: Sessions,
  sessionId: string,
  { turn, seq }: { turn: number; seq: number },
) {
  const scroll = ++lastScroll
  await sessions.binding(sessionId)?.session.loadThrough(seq)
  let landedAt: number | undefined
  for (
    let frame = 0, steady = 0;
    frame < MAX_FRAMES && steady < STEADY_FRAMES && scroll === lastScroll;
    frame++
  ) {
    const [row] = drawnRows(sessionId, `[data-chat-turn="${turn}"]`)
    if (row && row.getBoundingClientRect().top === landedAt) {
      steady++
    } else if (row) {
      row.scrollIntoView({ block: 'start' })
      landedAt = row.getBoundingClientRect().top
      steady = 0
    }
    await nextFrame()
  }
}

export function scrollToLatest(sessionId: string) {
  lastScroll++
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
