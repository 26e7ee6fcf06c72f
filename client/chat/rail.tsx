// The rail of turn marks beside the chat has no slot, and hiding its marks by style leaves gaps. So the chat view is
// wrapped, and given its turns without the rewound ones. Where DSH differs, the rail merely keeps its marks.
import { type ComponentType, useMemo } from 'react'
import { Contained, useIsSubagent } from '../dsh/contain.tsx'
import type { Dispose, SessionProps, SlotEntry, Slots } from '../dsh/types.ts'
import type { App } from '../state/app.ts'
import { hidesTurn, useHiddenRanges } from './hidden.ts'

const SLOT = 'conversation.view'

function withoutRewoundTurns(ChatView: ComponentType<SessionProps>, app: App) {
  function Filtered(props: SessionProps) {
    const ranges = useHiddenRanges(app, props)
    const { useChat, useProjection } = props
    const hooks = useMemo(() => {
      // A selector has to give the same array for as long as its source is the same.
      const filtered = new WeakMap<object, unknown>()
      function surviving<Value>(turns: Value): Value {
        if (ranges.length === 0 || !Array.isArray(turns)) return turns
        if (!filtered.has(turns))
          filtered.set(
            turns,
            turns.filter((item) => !hidesTurn(ranges, item?.turn)),
          )
        return filtered.get(turns) as Value
      }
      return {
        useProjection(key, ...rest) {
          const value = useProjection(key, ...rest)
          return key === 'turnOutline' ? surviving(value) : value
        },
        useChat: (select, equal) =>
          useChat((chat) => {
            const value = select(chat)
            return Object.is(value, chat.navigation?.items?.()) ? surviving(value) : value
          }, equal),
      } satisfies Partial<SessionProps>
    }, [ranges, useChat, useProjection])
    return <ChatView {...props} {...hooks} />
  }

  function TopLevelOnly(props: SessionProps) {
    return useIsSubagent(props) ? <ChatView {...props} /> : <Filtered {...props} />
  }

  // Nothing above this would draw the chat again if the wrapper threw.
  return (props: SessionProps) => (
    <Contained app={app} fallback={<ChatView {...props} />}>
      <TopLevelOnly {...props} />
    </Contained>
  )
}

export function filterTurnRail(slots: Slots, app: App): Dispose {
  const originals = new Map<SlotEntry, SlotEntry['component']>()

  function wrap() {
    const entry = slots.entries(SLOT).find(({ options }) => options.id === 'chat')
    if (!entry || originals.has(entry)) return
    originals.set(entry, entry.component)
    Reflect.set(entry, 'component', withoutRewoundTurns(entry.component, app))
  }

  wrap()
  const unsubscribe = slots.subscribe(SLOT, wrap)
  return () => {
    unsubscribe()
    for (const [entry, component] of originals) Reflect.set(entry, 'component', component)
  }
}
