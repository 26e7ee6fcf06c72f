import { type ReactNode, useMemo, useState } from 'react'
import type { FileDiff } from '../../host/wire.js'
import { TextButton } from '../parts/controls.tsx'
import { FailureNote } from '../parts/Note.tsx'
import { useText } from '../state/app.ts'
import type { Loaded } from '../state/store.ts'
import { type ContentRequest, decoded, loadContent, textOf } from './contents.ts'
import { DiffView, type Hunks } from './DiffView.tsx'
import css from './diff.module.css'
import { isImage, Picture } from './Images.tsx'
import { readPatch, type Sheet, type Side } from './sheet.ts'

export const Remark = ({ children }: { children: ReactNode }) => <p className={css.remark}>{children}</p>

function whyNoLines(file: FileDiff | undefined) {
  if (file?.binary) return 'diff.binary'
  if (file?.oversized || file?.truncated) return 'diff.oversized'
  if (!file || file.status === 'uncovered' || file.additions + file.deletions > 0) return 'diff.none'
  if (file.kind === 'folder') return 'diff.folder'
  if (file.status === 'modified') return 'diff.permissions'
  return file.status === 'renamed' ? 'diff.name' : 'diff.empty'
}

/** The diff of a restore runs the other way, so a renamed file is listed under its other name. */
export const fileNamed = (files: FileDiff[], path: string) =>
  decoded(files.find((file) => file.path === path) ?? files.find((file) => file.oldPath === path))

/** Holds back what may have passwords in it until a click. The button stays, and with it the focus. */
export function Secret({ secret, children }: { secret?: boolean; children: ReactNode }) {
  const t = useText()
  const [revealed, setRevealed] = useState(false)
  return (
    <>
      {secret && (
        <Remark>
          {t('diff.secret')}{' '}
          <TextButton aria-expanded={revealed} onClick={() => setRevealed(!revealed)}>
            {t(revealed ? 'diff.conceal' : 'diff.reveal')}
          </TextButton>
        </Remark>
      )}
      {(!secret || revealed) && children}
    </>
  )
}

interface DiffProps {
  path: string
  loaded: Loaded<{ file?: FileDiff }>
  /** Where each side's bytes are. */
  sides: Record<Side, ContentRequest>
  /** In place of what the file's patch gives. */
  sheet?: Sheet
  hunks?: Hunks
  caption?: string
}

/** Draws the engine's own patch. DSH's DiffBlock would diff two whole texts again, and has no line numbers. */
export function Diff({ path, loaded: { value, failure }, sides, sheet, hunks, caption }: DiffProps) {
  const t = useText()
  const file = value?.file
  const patch = sheet ? '' : (file?.patch ?? '')
  const sheets = useMemo(() => (sheet ? [sheet] : readPatch(patch)), [sheet, patch])
  const pictured = file?.kind === 'file' && isImage(path) && (file.binary || sheets.length > 0)

  if (failure) return <FailureNote failure={failure} />
  if (sheets.length === 0 && !pictured) return <Remark>{t(value ? whyNoLines(file) : 'loading')}</Remark>
  const complete = sheets.length === 1 && !file?.truncated && !file?.git
  const loadText = async () => textOf((await loadContent(sides.before)).bytes)
  return (
    <Secret secret={file?.secret}>
      {caption && <Remark>{caption}</Remark>}
      {pictured && (
        <div className={css.images} data-turnback="images">
          <Picture request={sides.before} label={t('image.before')} />
          <Picture request={sides.after} label={t('image.after')} />
        </div>
      )}
      {sheets.map((each, step) => (
        <DiffView
          key={step}
          path={path}
          sheet={each}
          loadText={complete && each.before.length > 0 && each.after.length > 0 ? loadText : undefined}
          hunks={complete ? hunks : undefined}
        />
      ))}
      {file?.truncated && <Remark>{t('diff.truncated')}</Remark>}
    </Secret>
  )
}
