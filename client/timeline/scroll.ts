import { type App, nextFrame } from '../state/app.ts'

/** How long to wait for DSH to draw a page of older rows. */
const MAX_FRAMES = 120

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

/** DSH has no service for this, so it loads the turn's rows and then scrolls to the first. */
export async function scrollToTurn(
  app: App,
  sessionId: string,
  { turn, seq }: { turn: number; seq: number },
) {
  await app.dsh.sessions.binding(sessionId)?.session.loadThrough(seq)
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
