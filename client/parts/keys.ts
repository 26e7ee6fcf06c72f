// The single keys of diffs and of the lists that hold them.
import { createContext, type KeyboardEvent } from 'react'

/** A letter, in capitals with Shift whatever Caps Lock says. Empty where the key is meant for something else. */
export function keyOf({
  key,
  shiftKey,
  altKey,
  ctrlKey,
  metaKey,
  target,
  nativeEvent,
}: KeyboardEvent): string {
  const typing = (target as Element).matches('input:not([type=checkbox]), textarea, select')
  if (altKey || ctrlKey || metaKey || typing || nativeEvent.isComposing) return ''
  return shiftKey ? key.toUpperCase() : key.toLowerCase()
}

export type Keys = Record<string, (() => unknown) | undefined | false>

/** Runs what `keys` has for the event, which then goes no further. A key that is held down only moves. */
export function take(event: KeyboardEvent, keys: Keys) {
  const key = keyOf(event)
  const action = keys[key]
  if (!action) return
  event.preventDefault()
  event.stopPropagation()
  if (!event.repeat || 'jk'.includes(key)) action()
}

/** Given to the diff of a row that J or K has just led to. It takes the focus if that still `arrives` there. */
export const Walk = createContext<{ backwards: boolean; arrives(): boolean } | undefined>(undefined)
