import { Button, Checkbox } from '@deepseek-ai/dsh-client-ui-primitives'
import { useCallback, useMemo } from 'react'
import type { Hunk, Resolution } from '../../host/wire.js'
import { Diff, fileNamed, Remark } from '../diff/Diff.tsx'
import type { HunkOffer } from '../diff/DiffView.tsx'
import { linesOf, readHunks } from '../diff/sheet.ts'
import { useText } from '../state/app.ts'
import { type HunkChoice, undone, withHunks } from '../state/choices.ts'
import { useLoaded } from '../state/store.ts'
import css from './dialog.module.css'
import type { Preview, ShownFile } from './usePreview.ts'

interface PlanDiffProps {
  sessionId: string
  row: ShownFile
  preview: Preview
}

/** A hunk that cannot be drawn among the lines on disk: it was cut, or the file has been deleted since. */
const isApart = ({ truncated, present, oldLines }: Hunk) => truncated || (present === '' && oldLines > 0)

/** What the restore does to one file, with a tick for each hunk and a choice for each that collides. */
export function PlanDiff({ sessionId, row, preview: { loadDiff, choices, setChoices } }: PlanDiffProps) {
  const t = useText()
  const { path } = row
  const loaded = useLoaded(
    useCallback(async () => {
      const { token, files } = await loadDiff(path)
      return { token, file: fileNamed(files, path) }
    }, [loadDiff, path]),
  )
  const { token, file } = loaded.value ?? {}
  const sides = useMemo(() => {
    const at = (side: 'before' | 'after') => ({ sessionId, token, path, side })
    return { before: at('before'), after: at('after') }
  }, [sessionId, token, path])

  // Each tick brings a new plan with the same hunks. The diff must stay as it is scrolled and expanded.
  const listed = file?.hunks?.some(isApart) ? [] : (file?.hunks ?? [])
  const identity = listed.map(({ id, state, patch }) => id + state + patch).join()
  const hunks = useMemo(() => listed, [identity])
  const sheet = useMemo(() => (hunks.length > 0 ? readHunks(hunks) : undefined), [hunks])
  const agentLines = useCallback(
    (at: number) => (hunks[at].state === 'conflict' ? linesOf(hunks[at].agent ?? '') : undefined),
    [hunks],
  )

  function choiceOf(hunk: Hunk): HunkChoice {
    const said = choices.hunks.get(path)
    if (said) return said.get(hunk.id) ?? 'keep'
    if (row.leftAlone) return 'keep'
    return hunk.state === 'conflict' ? (row.resolution ?? 'open') : undone(hunk)
  }

  function offer(at: number): HunkOffer {
    const hunk = hunks[at]
    const choice = choiceOf(hunk)
    const line = t.number(hunk.oldStart)
    const choose = (next: HunkChoice) => () => {
      const said = new Map(hunks.map((each) => [each.id, each === hunk ? next : choiceOf(each)]))
      setChoices((choices) => withHunks(choices, row, said))
    }
    const muted = choice === 'keep'
    if (hunk.state !== 'conflict') {
      const toggle = choose(muted ? 'undo' : 'keep')
      const controls = <Checkbox checked={!muted} onChange={toggle} label={t('hunk.tick', { line })} />
      return { controls, keys: { x: toggle }, muted }
    }
    const resolver = (resolution: Resolution) => (
      <Button
        variant={choice === resolution ? 'primary' : 'outline'}
        size="sm"
        aria-pressed={choice === resolution}
        aria-label={t(`hunk.${resolution}`, { line })}
        onClick={choose(resolution)}
      >
        {t(`conflict.${resolution}`)}
      </Button>
    )
    const controls = (
      <>
        {choice === 'open' && <span className={css.alarm}>{t('state.conflict')}</span>}
        {resolver('keep')}
        {resolver('overwrite')}
      </>
    )
    return { controls, keys: { m: choose('keep'), o: choose('overwrite') }, muted }
  }

  const collides = hunks.some(({ state }) => state === 'conflict')
  const caption = row.state === 'conflict' && !row.skipped && !sheet ? t('diff.ifOverwritten') : undefined
  return (
    <>
      <Diff
        path={path}
        loaded={loaded}
        sides={sides}
        sheet={sheet}
        hunks={sheet && { offer, agentLines }}
        caption={caption}
      />
      {sheet && <Remark>{t(collides ? 'keys.conflict' : 'keys.dialog')}</Remark>}
    </>
  )
}
