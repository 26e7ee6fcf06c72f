import { useCallback, useEffect, useState, useSyncExternalStore } from 'react'
import type { Refusal } from '../../host/wire.js'
import type { Observable } from '../dsh/types.ts'
import { refusalOf } from './api.ts'

export class Store<Value> implements Observable<Value> {
  protected readonly listeners = new Set<() => void>()

  constructor(private value: Value) {}

  getSnapshot(): Value {
    return this.value
  }

  set(value: Value) {
    this.value = value
    for (const listener of [...this.listeners]) listener()
  }

  subscribe(listener: () => void) {
    this.listeners.add(listener)
    return () => void this.listeners.delete(listener)
  }
}

/** Neither field: still loading. Both: the last good value, and why it could not be renewed. */
export interface Loaded<Value> {
  value?: Value
  failure?: Refusal
}

/** A reply of the host, fetched only while something shows it, and one request at a time. */
export class Remote<Value> extends Store<Loaded<Value>> {
  private outdated = true
  private running: Promise<void> = Promise.resolve()
  private queued?: Promise<void>

  constructor(private readonly load: () => Promise<Value>) {
    super({})
  }

  override subscribe(listener: () => void) {
    if (this.outdated) void this.refresh()
    return super.subscribe(listener)
  }

  invalidate() {
    this.outdated = true
    if (this.listeners.size > 0) void this.refresh()
  }

  /** Resolves once the value is no older than this call. */
  refresh(): Promise<void> {
    this.outdated = false
    this.queued ??= this.running.then(() => {
      this.queued = undefined
      this.running = this.load().then(
        (value) => this.set({ value }),
        (error) => this.set({ value: this.getSnapshot().value, failure: refusalOf(error) }),
      )
      return this.running
    })
    return this.queued
  }
}

export function useStore<Value>(store: Observable<Value>): Value {
  return useSyncExternalStore(
    useCallback((listener) => store.subscribe(listener), [store]),
    () => store.getSnapshot(),
  )
}

/**
 * Runs `load` each time it changes, so wrap it in `useCallback`. Until the new result is there the old one stays, and
 * `current` is false.
 */
export function useLoaded<Value>(
  load: (signal: AbortSignal) => Promise<Value>,
): Loaded<Value> & { current: boolean } {
  const [{ source, ...loaded }, setLoaded] = useState<Loaded<Value> & { source?: unknown }>({})
  useEffect(() => {
    const controller = new AbortController()
    const { signal } = controller
    load(signal).then(
      (value) => signal.aborted || setLoaded({ source: load, value }),
      (error) => signal.aborted || setLoaded({ source: load, failure: refusalOf(error) }),
    )
    return () => controller.abort()
  }, [load])
  return { ...loaded, current: source === load }
}

/** Lets typing or ticking come to rest before the host is asked. Rejects if more came meanwhile. */
export async function settle(signal: AbortSignal) {
  await new Promise((resolve) => setTimeout(resolve, 150))
  signal.throwIfAborted()
}

/** For a button that asks the host for something: whether it is under way, and how it failed. */
export function useAction() {
  const [state, setState] = useState<{ busy?: boolean; failure?: Refusal }>({})
  async function run(action: () => Promise<unknown>) {
    setState({ busy: true })
    try {
      await action()
      setState({})
    } catch (error) {
      setState({ failure: refusalOf(error) })
    }
  }
  return { ...state, run }
}
