import { useCallback, useMemo, useState } from 'react'
import type { PreviewFile, Resolution, Selection } from '../../host/wire.js'
import { call, refusalOf } from '../state/api.ts'
import { type Intent, isWritten, plan } from '../state/intent.ts'
import { settle, useLoaded } from '../state/store.ts'

/** What the user said of single files. Maps, because a file may be called `constructor`. */
export interface Choices {
  ticks: ReadonlyMap<string, boolean>
  resolutions: ReadonlyMap<string, Resolution>
}

export interface ShownFile extends PreviewFile {
  ticked: boolean
}

const tickedAtFirst = (file: PreviewFile) => file.state !== 'uncertain' && file.state !== 'uncovered'

const ATTENTION: PreviewFile['state'][] = ['conflict', 'uncertain', 'merged', 'clean', 'uncovered']
const rank = (file: PreviewFile) => (file.lost ? 1 : ATTENTION.indexOf(file.state))

/** Undefined while the choices leave the first plan as it is. */
function selectionOf(
  files: PreviewFile[],
  { ticks, resolutions }: Choices,
  limit?: string[],
): Selection | undefined {
  const chosen = files.filter((file) => ticks.get(file.path) ?? tickedAtFirst(file))
  const reticked = files.some((file) => ticks.get(file.path) === !tickedAtFirst(file))
  const resolved = chosen
    .filter(({ path, state }) => resolutions.has(path) && (state === 'conflict' || state === 'uncertain'))
    .map(({ path }) => [path, resolutions.get(path)])
  if (!reticked && resolved.length === 0) return undefined
  return { paths: reticked ? chosen.map(({ path }) => path) : limit, resolve: Object.fromEntries(resolved) }
}

/** The rows keep the first plan's order. The narrowed plan knows the real state of a ticked uncertain file. */
function rowsOf(first: PreviewFile[], narrowed: PreviewFile[], { ticks, resolutions }: Choices): ShownFile[] {
  const rows = new Map(
    first.toSorted((left, right) => rank(left) - rank(right)).map((file) => [file.path, file]),
  )
  for (const file of narrowed) if (ticks.get(file.path) ?? !file.uncertain) rows.set(file.path, file)
  return [...rows.values()].map((file) => ({
    ...file,
    ticked: ticks.get(file.path) ?? tickedAtFirst(file),
    resolution: file.state === 'conflict' ? resolutions.get(file.path) : undefined,
  }))
}

/**
 * Plans `intent` whole, for the list, and again whenever the choices narrow it. So the token that gets applied is
 * always that of what is on screen. A new `intent` object plans afresh.
 */
export function usePreview(sessionId: string, intent: Intent) {
  const [choices, setChoices] = useState<Choices>({ ticks: new Map(), resolutions: new Map() })
  const limit = intent.kind === 'undo' ? intent.paths : undefined

  const first = useLoaded(
    useCallback(() => plan(sessionId, intent, { paths: limit }), [sessionId, intent, limit]),
  )
  const selection = useMemo(
    () => (first.current && first.value ? selectionOf(first.value.files, choices, limit) : undefined),
    [first.current, first.value, choices, limit],
  )
  const narrowed = useLoaded(
    useCallback(
      async (signal) => selection && settle(signal).then(() => plan(sessionId, intent, selection)),
      [sessionId, intent, selection],
    ),
  )
  const final = selection ? narrowed : first
  const narrowedFiles = selection && narrowed.value?.files
  const files = useMemo(
    () => rowsOf(first.value?.files ?? [], narrowedFiles ?? [], choices),
    [first.value, narrowedFiles, choices],
  )

  const firstPlan = first.value
  const loadDiff = useCallback(
    async (path: string) => {
      const paths = [path]
      if (firstPlan?.files.some((file) => file.path === path && isWritten(file))) {
        try {
          return await call('preview-diff', { sessionId, token: firstPlan.token, paths })
        } catch (error) {
          if (refusalOf(error).code !== 'PREVIEW_EXPIRED') throw error
        }
      }
      // A conflicting or uncertain file is in no plan yet, so ask what a plan of it alone would write.
      const { token } = await plan(sessionId, intent, { paths, resolve: { [path]: 'overwrite' } })
      return call('preview-diff', { sessionId, token, paths })
    },
    [sessionId, intent, firstPlan],
  )

  return {
    /** For the words on screen; it may be about to be replaced. */
    shown: first.value,
    /** Whether the list belongs to this intent. */
    listed: first.current,
    /** The plan to apply, once it is there. */
    ready: final.current ? final.value : undefined,
    failure: final.current ? final.failure : undefined,
    files,
    setChoices,
    loadDiff,
  }
}

export type Preview = ReturnType<typeof usePreview>
