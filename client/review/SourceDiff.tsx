import { Tag } from '@deepseek-ai/dsh-client-ui-primitives'
import { type MouseEvent, useCallback, useMemo } from 'react'
import { DISPLAY } from '../diff/contents.ts'
import { Diff, fileNamed } from '../diff/Diff.tsx'
import type { HunkOffer } from '../diff/DiffView.tsx'
import { TextButton } from '../parts/controls.tsx'
import { call } from '../state/api.ts'
import { useApp, useText } from '../state/app.ts'
import { useCurrent } from '../state/current.ts'
import { requestOf, type Source, undoIn } from './source.ts'

interface SourceDiffProps {
  sessionId: string
  source: Source
  path: string
}

/** What was done to one file, with a button on each hunk that undoes it. */
export function SourceDiff({ sessionId, source, path }: SourceDiffProps) {
  const app = useApp()
  const t = useText()
  const asked = requestOf(sessionId, source)
  const request = useMemo(() => asked, [JSON.stringify(asked)])
  const loaded = useCurrent(
    useCallback(async () => {
      const { files } = await call('changes', { ...request, paths: [path], ...DISPLAY })
      return { file: fileNamed(files, path) }
    }, [request, path]),
  )
  const file = loaded.value?.file
  // The session's net change has other texts after each turn.
  const sides = useMemo(() => {
    const at = (side: 'before' | 'after') => ({ ...request, path, side })
    return { before: at('before'), after: at('after') }
  }, [request, path, file?.stamp])
  const hunks = file?.hunks ?? []

  function offer(at: number): HunkOffer {
    const hunk = hunks[at]
    if (!hunk) return { controls: null, keys: {} }
    const { id, state, newStart } = hunk
    if (state === 'undone') return { controls: <Tag>{t('undone.wholly')}</Tag>, keys: {}, muted: true }
    const undo = () => undoIn(app, sessionId, source, path, { path, id, state })
    function onClick({ currentTarget, detail }: MouseEvent<HTMLElement>) {
      // The button goes with its hunk, and the next one's may come to lie under the second click of two.
      currentTarget.closest<HTMLElement>('[data-turnback=diff]')?.focus({ preventScroll: true })
      if (detail < 2) void undo()
    }
    const line = t.number(newStart)
    const controls = (
      <>
        {state === 'conflict' && <Tag tone="warning">{t('state.conflict')}</Tag>}
        <TextButton
          aria-label={t(state === 'conflict' ? 'hunk.settleAt' : 'hunk.tick', { line })}
          aria-keyshortcuts="u"
          onClick={onClick}
        >
          {t(state === 'conflict' ? 'hunk.settle' : 'turn.undo')}
        </TextButton>
      </>
    )
    return { controls, keys: { u: undo } }
  }

  return <Diff path={path} loaded={loaded} sides={sides} hunks={hunks.length > 0 ? { offer } : undefined} />
}
