// DSH has no slot on a prompt's row. So an entry of ours goes in front of the stock one, draws it, and adds a button.
import { type ReactNode, useLayoutEffect, useRef, useState } from 'react'
import { createPortal } from 'react-dom'
import { Contained, perSession, register } from '../dsh/contain.tsx'
import type { ChatNode, SessionProps, Slots } from '../dsh/types.ts'
import type { App } from '../state/app.ts'
import { RewindButton } from './RewindButton.tsx'

const SLOT = 'conversation.chat.node'
/** The lowest priority draws the row, and two equal ones throw: so not a round number. */
const PRIORITY = -731

type RowProps = SessionProps & { node: ChatNode }

const PromptButton = perSession(({ sessionId, node }: RowProps) => {
  const marker = useRef<HTMLSpanElement>(null)
  const [actions, setActions] = useState<Element | null>()
  useLayoutEffect(() => setActions(marker.current?.parentElement?.querySelector('[data-clock]')))
  const turn = node.location.turn?.turn
  return (
    <span ref={marker} hidden>
      {actions &&
        turn !== undefined &&
        createPortal(<RewindButton sessionId={sessionId} turn={turn} />, actions)}
    </span>
  )
})

/** Later versions of the stock row call this, and an entry that declares no child slots is not given it. */
const renderSlotChain = (_slot: string, _owner: object, options?: { fallback?: ReactNode }) =>
  options?.fallback ?? null

export function addPromptButtons(slots: Slots, app: App) {
  for (const key of ['user', 'steering']) {
    // If the stock row throws in here, DSH retires this entry and draws that row itself.
    register(slots, { name: SLOT, key, priority: PRIORITY, locale: 'chat' }, (props: RowProps) => {
      const [{ component: StockRow }] = slots
        .entries(SLOT)
        .filter(({ options }) => options.key === key && (options.priority ?? 0) > PRIORITY)
        .sort((left, right) => (left.options.priority ?? 0) - (right.options.priority ?? 0))
      return (
        <>
          <StockRow {...{ renderSlotChain, ...props }} />
          <Contained app={app}>
            <PromptButton {...props} />
          </Contained>
        </>
      )
    })
  }
}
