// A throw in a plugin's setup replaces all of DSH with an error page, so everything of ours starts through here.
import { Component, type ComponentType, type ReactNode } from 'react'
import { type App, AppContext } from '../state/app.ts'
import type { Context, Dispose, Services, SessionProps, SlotOptions, Slots } from './types.ts'

function logFailure(what: string, error: unknown) {
  console.error(`[turnback] ${what} failed`, error)
}

/** Runs one piece of setup. If it throws, only that piece is missing. */
export function attempt(what: string, setUp: () => Dispose | undefined): Dispose {
  try {
    return setUp() ?? (() => {})
  } catch (error) {
    logFailure(what, error)
    return () => {}
  }
}

/** Runs `setUp` for as long as DSH has these services, which may be never. */
export function withServices<Have extends keyof Services, Need extends keyof Services>(
  ctx: Context<Have>,
  names: readonly Need[],
  setUp: (scope: Context<Have | Need>) => Dispose | undefined,
) {
  ctx.inject([...names], (scope) =>
    scope.effect(() => attempt(`using ${names.join(', ')}`, () => setUp(scope))),
  )
}

interface BoundaryProps {
  app: App
  children: ReactNode
  fallback?: ReactNode
  onError?(error: unknown): void
}

/** Gives its children the app, and draws `fallback` in their place if they throw. */
export class Contained extends Component<BoundaryProps, { failed: boolean }> {
  override state = { failed: false }

  static getDerivedStateFromError() {
    return { failed: true }
  }

  override componentDidCatch(error: unknown) {
    logFailure('drawing', error)
    this.props.onError?.(error)
  }

  override render() {
    const { app, children, fallback } = this.props
    return this.state.failed ? fallback : <AppContext.Provider value={app}>{children}</AppContext.Provider>
  }
}

/** Puts `Entry` into a slot as it is. */
export function register<Props>(slots: Slots, options: SlotOptions, Entry: ComponentType<Props>) {
  const what = `adding to ${options.name}`
  attempt(what, () => slots.inject(options.name, () => attempt(what, () => slots.register(options, Entry))))
}

export function addToSlot<Props extends object>(
  slots: Slots,
  app: App,
  options: SlotOptions,
  Entry: ComponentType<Props>,
) {
  register(slots, options, (props: Props) => (
    <Contained app={app}>
      <Entry {...props} />
    </Contained>
  ))
}

/** A subagent's work belongs to the turn that started it, and is taken back there. */
export function useIsSubagent({ sessionId, useSessions }: SessionProps): boolean {
  return useSessions((sessions) => sessions.byId[sessionId]?.origin === 'subagent')
}

/** Draws `Entry` in top-level sessions only, afresh for each. */
export function perSession<Props extends SessionProps>(Entry: ComponentType<Props>): ComponentType<Props> {
  return function SessionEntry(props) {
    return useIsSubagent(props) ? null : <Entry key={props.sessionId} {...props} />
  }
}
