import { useEffect, useMemo } from 'react'
import { useApp } from './app.ts'
import { type Loaded, Remote, useStore } from './store.ts'

/**
 * Loads, and again whenever the answer may have changed. No push tells of an edit by hand, but whoever made one comes back
 * to this window. Wrap `load` in `useCallback`.
 */
export function useCurrent<Value>(load: () => Promise<Value>): Loaded<Value> {
  const { revision } = useApp()
  const remote = useMemo(() => new Remote(load), [load])
  useEffect(() => {
    const renew = () => remote.invalidate()
    const unsubscribe = revision.subscribe(renew)
    window.addEventListener('focus', renew)
    return () => {
      unsubscribe()
      window.removeEventListener('focus', renew)
    }
  }, [revision, remote])
  return useStore(remote)
}
