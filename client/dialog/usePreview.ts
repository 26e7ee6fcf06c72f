import { useCallback, useEffect, useMemo, useRef, useState } from 'react'
import type { PreviewFile, Refusal } from '../../host/wire.js'
import { DISPLAY } from '../diff/contents.ts'
import { call, refusalOf } from '../state/api.ts'
import {
  amended,
  type Choices,
  canOverwrite,
  resolutionOf,
  selectionOf,
  startingChoices,
  withHunksKept,
  withResolution,
  withTicks,
} from '../state/choices.ts'
import { type Intent, isOpenConflict, isWritten, plan } from '../state/intent.ts'
import { sectionOf } from '../state/scopes.ts'
import { settle, useLoaded } from '../state/store.ts'

export interface ShownFile extends PreviewFile {
  /** Absent in a row that has no tick. */
  ticked?: boolean
  /** It goes back although it is uncertain or not advised. */
  also: boolean
  /** Some of its changes are the agent's for certain, and the user may add the others. */
  partlyUncertain: boolean
  /** The user chose "Overwrite", and the engine would not. */
  refused?: boolean
}

/** Until it is decided, a conflict that can be overwritten counts as one of the files. */
export const goesBack = (file: PreviewFile) =>
  !file.leftAlone && (file.state !== 'conflict' || canOverwrite(file))

const ATTENTION: PreviewFile['state'][] = ['conflict', 'uncertain', 'merged', 'clean', 'uncovered']
function rank({ lost, keepsUncertain, advised, state, git }: PreviewFile): number {
  if (lost || keepsUncertain) return 1
  // The staging area follows the branch that it goes with.
  return ATTENTION.indexOf(advised === false ? 'uncovered' : state) + (git?.kind === 'index' ? 0.5 : 0)
}

/** A conflict is decided with its buttons. It has a tick only if a tick is what left it out or brought it in. */
function tickOf(file: PreviewFile, { ticks }: Choices): boolean | undefined {
  if (file.state === 'uncovered') return undefined
  const chosen = ticks.get(file.path)
  if (file.state !== 'conflict') return chosen ?? !file.leftAlone
  return (
    chosen ??
    (file.advised === false ? !file.leftAlone : file.skipped || file.uncertain ? !file.skipped : undefined)
  )
}

/** `first`: the row as it was first listed. `answered`: the plan was made with these choices. Until then a row shows what was clicked. */
function rowOf(file: PreviewFile, first: PreviewFile, choices: Choices, answered: boolean): ShownFile {
  const ticked = tickOf(file, choices)
  const also = choices.also.has(file.path)
  const row = {
    ...file,
    ticked,
    also,
    partlyUncertain: Boolean(file.keepsUncertain || (first.keepsUncertain && (also || !answered))),
  }
  const resolution = resolutionOf(choices, file.path)
  if (file.state === 'uncovered') return row
  // What was said of another row of its group holds for this one.
  if (answered && file.state !== 'conflict') return { ...row, ticked: !file.leftAlone }
  if (answered) return { ...row, refused: resolution === 'overwrite' && isOpenConflict(file) }
  const skipped = ticked === false
  return { ...row, resolution, skipped, leftAlone: skipped || resolution === 'keep' }
}

/**
 * Plans `intent` again whenever the choices change, so the token that gets applied is always that of what is on screen.
 * A new `intent` object plans afresh, with the same choices.
 */
export function usePreview(sessionId: string, intent: Intent, earlier?: Choices) {
  const [choices, setChoices] = useState(earlier ?? startingChoices(intent))

  const asked = useRef<Intent>()
  const [quick, setQuick] = useState(true)
  const [outdated, setOutdated] = useState<Refusal>()
  const { value, failure, current } = useLoaded(
    useCallback(
      async (signal) => {
        if (asked.current === intent) await settle(signal)
        asked.current = intent
        try {
          return { intent, choices, plan: await plan(sessionId, intent, { ...selectionOf(choices), quick }) }
        } catch (error) {
          const named = [...choices.hunks.values()].some(({ size }) => size > 0)
          if (named && refusalOf(error).code === 'PREVIEW_STALE' && !signal.aborted) {
            setOutdated(refusalOf(error))
            setChoices(withHunksKept)
          }
          throw error
        }
      },
      [sessionId, intent, choices, quick],
    ),
  )
  // In a large workspace the first rows are the watcher's. A full scan follows without a pause.
  const unconfirmed = value?.plan.token === ''
  useEffect(() => {
    if (!unconfirmed) return
    asked.current = undefined
    setQuick(false)
  }, [unconfirmed])
  const better = useMemo(
    () => (current && value ? amended(value.choices, value.plan.files) : undefined),
    [current, value],
  )
  useEffect(() => better && setChoices(better), [better])

  // A row keeps its place when a tick changes its state.
  const firstListed = useMemo(() => new Map<string, PreviewFile>(), [value?.intent])
  const files = useMemo(() => {
    const planned = value?.plan.files ?? []
    for (const file of planned) if (!firstListed.has(file.path)) firstListed.set(file.path, file)
    const first = (file: PreviewFile) => firstListed.get(file.path) ?? file
    return planned
      .toSorted((left, right) => rank(first(left)) - rank(first(right)))
      .map((file) => rowOf(file, first(file), choices, value?.choices === choices))
  }, [value, choices, firstListed])
  const urgent = useMemo(
    () => [...firstListed.values()].filter(isOpenConflict).map(sectionOf),
    [firstListed, firstListed.size],
  )

  const diffOfRow = useCallback(
    async (path: string) => {
      const diffOf = async ({ token }: { token: string }) => ({
        token,
        ...(await call('preview-diff', { sessionId, token, paths: [path], ...DISPLAY })),
      })
      const rowIn = ({ files }: { files: PreviewFile[] }) => files.filter((file) => file.path === path)
      if (!value) return { token: '', files: [] }
      if (value.plan.token && rowIn(value.plan).some(isWritten)) {
        try {
          return await diffOf(value.plan)
        } catch (error) {
          if (refusalOf(error).code !== 'PREVIEW_EXPIRED') throw error
        }
      }
      // This plan does not write the row, so ask what one that did would write.
      const taking = withTicks(value.choices, rowIn(value.plan), true)
      const taken = await plan(sessionId, value.intent, selectionOf(taking))
      const conflicts = rowIn(taken).filter((file) => isOpenConflict(file) || file.resolution === 'keep')
      if (conflicts.length === 0) return diffOf(taken)
      return diffOf(
        await plan(sessionId, value.intent, selectionOf(withResolution(taking, conflicts, 'overwrite'))),
      )
    },
    [sessionId, value],
  )
  const loadingDiffs = useRef<Promise<unknown>>()
  const loadDiff = useCallback(
    (path: string) => {
      const loading = diffOfRow(path)
      loadingDiffs.current = Promise.allSettled([loadingDiffs.current, loading]).then(() => {})
      return loading
    },
    [diffOfRow],
  )

  return {
    /** For the words on screen; it may be about to be replaced. */
    shown: value?.plan,
    /** Whether the list belongs to this intent. */
    listed: value ? value.intent === intent && !value.choices.given : current,
    /** The plan to apply, once it is there. */
    ready: current && !better && !unconfirmed ? value?.plan : undefined,
    failure: current ? failure : undefined,
    /** The one file that was asked for. */
    only: intent.kind === 'undo' ? (intent.hunk?.path ?? intent.other?.version?.as) : undefined,
    /** Why the hunks that were chosen are ticked no more. */
    outdated,
    files,
    /** The sections that have had a conflict. */
    urgent,
    choices,
    setChoices,
    loadDiff,
    /** A diff takes up to three requests, which must not ask about a plan that has been applied meanwhile. */
    diffsLoaded: () => loadingDiffs.current,
  }
}

export type Preview = ReturnType<typeof usePreview>
