import {
  Button,
  Checkbox,
  IconInfoOutlineRegular,
  IconWarningOutlineRegular,
  Tag,
  type Tone,
} from '@deepseek-ai/dsh-client-ui-primitives'
import type { Resolution } from '../../host/wire.js'
import { Lines, TextButton } from '../parts/controls.tsx'
import { FileList, type FileRow, hasLines } from '../parts/FileList.tsx'
import { gitName } from '../parts/GitWords.tsx'
import { reasonText } from '../parts/Shortfalls.tsx'
import { useText } from '../state/app.ts'
import { canOverwrite, isOptIn, withResolution, withTicks, withUncertain } from '../state/choices.ts'
import { isOpenConflict } from '../state/intent.ts'
import { isGit, withItsGroup } from '../state/scopes.ts'
import type { PlainKey, Translate } from '../text/index.ts'
import { Author, saysWhy } from './Author.tsx'
import css from './dialog.module.css'
import { PlanDiff } from './PlanDiff.tsx'
import { goesBack, type Preview, type ShownFile } from './usePreview.ts'

const isToDecide = (file: ShownFile) => file.state === 'conflict' && !file.skipped && file.ticked !== false

/** Says what the restore does to the file, which is the reverse of what the change did. */
function tagOf(file: ShownFile): [PlainKey, Tone] {
  if (file.state === 'uncovered')
    return file.lost ? ['state.lost', 'danger'] : ['undoes.uncovered', 'outline']
  if (file.state === 'uncertain' && !file.ticked)
    return file.by?.claimed === 'person' ? ['state.yours', 'outline'] : ['state.uncertain', 'warning']
  if (file.leftAlone) return ['undoes.nothing', 'outline']
  if (file.keepsHunks && !isOpenConflict(file)) return ['state.someHunks', 'info']
  if (file.state === 'conflict')
    return file.resolution ? ['conflict.overwrite', 'danger'] : ['state.conflict', 'warning']
  if (file.state === 'merged' || file.keepsUncertain) return ['state.merged', 'info']
  const tones: Partial<Record<ShownFile['status'], Tone>> = { added: 'danger', deleted: 'success' }
  return [`undoes.${file.status}`, tones[file.status] ?? 'neutral']
}

function explanationOf(t: Translate, file: ShownFile): string | undefined {
  if (file.state === 'uncovered') {
    const reason = reasonText(t, file.reason)
    return t(file.lost ? 'why.lost' : 'why.uncovered', { reason })
  }
  const topic = isGit(file) ? 'git.' : ''
  if (file.advised === false && !isToDecide(file))
    return t.optional(`${topic}unadvised.${file.reason}`) ?? t('unadvised.other')
  if (file.state === 'conflict') {
    if (file.refused && canOverwrite(file)) return t('conflict.refused')
    if (file.holder) return t('conflict.heldBy', { holder: file.holder })
    const why = t.optional(`${topic}conflict.${file.reason}`) ?? t(`${topic}conflict.edited`)
    const hasHunks = why === t('conflict.edited') && file.kind === 'file' && !file.binary && !file.oversized
    return t.sentences([why, hasHunks && t('conflict.byHunk')])
  }
  if (file.partlyUncertain) return t(file.also ? 'why.takesUncertain' : 'why.keepsUncertain')
  if (file.state === 'merged') return t('why.merged')
  if ((file.state === 'uncertain' || file.uncertain) && !saysWhy(file)) return t('why.uncertain')
  return file.oldPath && t(file.carried ? 'why.carried' : 'files.renameBack', { path: file.oldPath })
}

export function PlanFiles({
  sessionId,
  preview,
  disabled,
}: {
  sessionId: string
  preview: Preview
  disabled: boolean
}) {
  const t = useText()
  const { files, urgent, choices, setChoices } = preview
  const conflicts = files.filter(isToDecide)
  const tickable = files.filter((file) => file.ticked !== undefined)
  // Rows that are uncertain or not advised are ticked one by one, never by the box above them.
  const certain = tickable.filter((file) => file.partlyUncertain || (!isOptIn(file) && !file.uncertain))
  const written = files.filter(goesBack)
  const sum = (count: 'additions' | 'deletions') =>
    written.reduce((total, file) => total + (file[count] ?? 0), 0)

  const tick = (some: ShownFile[], ticked: boolean) =>
    setChoices((choices) => withTicks(choices, some, ticked))
  const resolve = (some: ShownFile[], resolution: Resolution) =>
    setChoices((choices) => withResolution(choices, some, resolution))

  function resolver(file: ShownFile, resolution: Resolution) {
    const chosen = file.resolution === resolution && !choices.hunks.has(file.path)
    return (
      <Button
        variant={chosen ? 'primary' : 'outline'}
        size="sm"
        aria-pressed={chosen}
        onClick={() => resolve(withItsGroup(file, conflicts), resolution)}
      >
        {t(`conflict.${resolution}`)}
      </Button>
    )
  }

  function leadOf(file: ShownFile) {
    if (file.ticked !== undefined) {
      const label = t('files.tick', { path: file.git ? gitName(t, file.git) : file.path })
      return (
        <Checkbox
          className={css.tick}
          checked={file.ticked}
          onChange={(on) => tick(withItsGroup(file, files), on)}
          label={label}
        />
      )
    }
    const alarming = file.state === 'conflict' || file.lost
    return alarming ? (
      <IconWarningOutlineRegular size={16} className={css.alarm} />
    ) : (
      <IconInfoOutlineRegular size={16} className={css.quiet} />
    )
  }

  function describe(file: ShownFile): FileRow {
    const [tag, tone] = tagOf(file)
    const partlyLost = file.lost && file.state !== 'uncovered'
    const reason = explanationOf(t, file)
    // A group gives its reason once.
    const repeats =
      !isToDecide(file) &&
      withItsGroup(file, files).find((other) => explanationOf(t, other) === reason) !== file
    const explanation = t.sentences([!repeats && reason, partlyLost && t('why.partlyLost')])
    const conflict = isToDecide(file)
    return {
      lead: leadOf(file),
      muted: file.leftAlone,
      trail: (
        <>
          {!file.leftAlone && <Lines additions={file.deletions} deletions={file.additions} />}
          {partlyLost && <Tag tone="danger">{t('state.lost')}</Tag>}
          <Tag tone={tone}>{t(tag)}</Tag>
        </>
      ),
      remark: (explanation || file.by) && (
        <>
          {explanation && <span className={css.explanation}>{explanation}</span>}
          {file.partlyUncertain && !file.skipped && (
            <Checkbox
              className={css.uncertain}
              label={t('files.alsoUncertain')}
              checked={file.also}
              onChange={(on) => setChoices((choices) => withUncertain(choices, [file], on))}
            />
          )}
          {conflict && (
            <span className={css.resolvers}>
              {resolver(file, 'keep')}
              {canOverwrite(file) && resolver(file, 'overwrite')}
            </span>
          )}
          <Author sessionId={sessionId} file={file} preview={preview} />
        </>
      ),
      diff: file.state !== 'uncovered' && !file.carried && hasLines(file) && canOverwrite(file) && (
        <PlanDiff sessionId={sessionId} row={file} preview={preview} />
      ),
    }
  }

  // The one row that is there to be looked at.
  const open = preview.only ?? (conflicts.length === 1 && !conflicts[0].scope ? conflicts[0].path : undefined)
  const allTicked = certain.length > 0 && certain.every((file) => file.ticked)
  return (
    <fieldset className={css.lock} disabled={disabled}>
      <div className={css.files} data-long={files.length > 3 || undefined}>
        <div className={css.filesHead}>
          <Checkbox
            className={css.tickAll}
            checked={allTicked}
            disabled={certain.length === 0}
            onChange={(on) => tick(on ? certain : tickable, on)}
            label={t(files.some(isGit) ? 'changes.selected' : 'files.selected', {
              chosen: t.number(written.length),
              n: files.length,
            })}
          />
          {conflicts.length > 1 && (
            <>
              <TextButton onClick={() => resolve(conflicts, 'keep')}>{t('conflict.keepAll')}</TextButton>
              <TextButton onClick={() => resolve(conflicts, 'overwrite')}>
                {t('conflict.overwriteAll')}
              </TextButton>
            </>
          )}
          <Lines additions={sum('deletions')} deletions={sum('additions')} />
        </div>
        <FileList files={files} describe={describe} urgent={urgent} open={open} undo />
      </div>
    </fieldset>
  )
}
