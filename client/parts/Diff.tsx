import { useMemo, useState } from 'react'
import type { FileDiff } from '../../host/wire.js'
import { useText } from '../state/app.ts'
import { useLoaded } from '../state/store.ts'
import { TextButton } from './controls.tsx'
import css from './diff.module.css'
import { FailureNote } from './Note.tsx'

interface DiffLine {
  key: number
  kind: 'added' | 'deleted' | 'context' | 'gap'
  /** In the old text for a deleted line, else in the new. */
  number?: number
  text: string
}

function parsePatch(patch: string): DiffLine[] {
  const lines: DiffLine[] = []
  let at: { old: number; new: number } | undefined
  for (const [key, line] of patch.split('\n').entries()) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line)
    const text = line.slice(1).replace(/\r$/, '')
    if (hunk) {
      if (at) lines.push({ key, kind: 'gap', text: '⋯' })
      at = { old: Number(hunk[1]), new: Number(hunk[2]) }
    } else if (at && line[0] === '+') {
      lines.push({ key, kind: 'added', number: at.new++, text })
    } else if (at && line[0] === '-') {
      lines.push({ key, kind: 'deleted', number: at.old++, text })
    } else if (at && line[0] === ' ') {
      at.old++
      lines.push({ key, kind: 'context', number: at.new++, text })
    }
  }
  return lines
}

const SIGNS = { added: '+', deleted: '−', context: '', gap: '' }

function whyNoLines(file: FileDiff | undefined) {
  if (file?.binary) return 'diff.binary'
  if (file?.oversized || file?.truncated) return 'diff.oversized'
  if (!file || file.status === 'uncovered' || file.additions + file.deletions > 0) return 'diff.none'
  if (file.kind === 'folder') return 'diff.folder'
  if (file.status === 'modified') return 'diff.permissions'
  return file.status === 'renamed' ? 'diff.name' : 'diff.empty'
}

interface DiffProps {
  path: string
  caption?: string
  load(path: string): Promise<{ files: FileDiff[] }>
}

/** Draws the engine's own patch. DSH's DiffBlock would diff two whole texts again, and has no line numbers. */
export function Diff({ path, caption, load }: DiffProps) {
  const t = useText()
  const { value, failure } = useLoaded(useMemo(() => () => load(path), [load, path]))
  // The diff of a restore runs the other way, so a renamed file is listed under its other name.
  const file = value?.files.find((file) => file.path === path || file.oldPath === path)
  const lines = useMemo(() => parsePatch(file?.patch ?? ''), [file])
  const [revealed, setRevealed] = useState(false)

  if (failure) return <FailureNote failure={failure} />
  if (lines.length === 0) return <p className={css.remark}>{t(value ? whyNoLines(file) : 'loading')}</p>
  // The button stays, and with it the focus.
  const gate = file?.secret && (
    <p className={css.remark}>
      {t('diff.secret')}{' '}
      <TextButton aria-expanded={revealed} onClick={() => setRevealed(!revealed)}>
        {t(revealed ? 'diff.conceal' : 'diff.reveal')}
      </TextButton>
    </p>
  )
  if (gate && !revealed) return <>{gate}</>
  return (
    <>
      {gate}
      {caption && <p className={css.remark}>{caption}</p>}
      <section className={css.diff} aria-label={t('diff.label', { path })} data-turnback="diff">
        <div className={css.sheet}>
          {lines.map(({ key, kind, number, text }) => (
            <div key={key} className={css.line} data-kind={kind}>
              <span className={css.number}>{number}</span>
              <span className={css.sign}>{SIGNS[kind]}</span>
              {text}
            </div>
          ))}
        </div>
      </section>
      {file?.truncated && <p className={css.remark}>{t('diff.truncated')}</p>}
    </>
  )
}
