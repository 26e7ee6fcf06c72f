import type { Checkpoint, Scoped } from '../../host/wire.js'
import { useText } from '../state/app.ts'
import { isGit } from '../state/scopes.ts'
import type { Translate } from '../text/index.ts'
import { Lines } from './controls.tsx'
import { namesOf } from './Note.tsx'

export const hasChanges = ({ fileCount, scoped }: Checkpoint) => fileCount > 0 || Boolean(scoped?.count)

export const baseName = (path: string) => path.split(/[\\/]/).at(-1) || path

function scopedParts(t: Translate, { files, count, commits }: Scoped): string[] {
  const names = files.filter((file) => !isGit(file)).map(({ path }) => baseName(path))
  const gitRows = files.length - names.length
  const git = commits ? t('git.commits', { n: commits }) : gitRows > 0 && t('section.repository')
  return [git, count > gitRows && namesOf(t, names, count - gitRows)].filter((part) => part !== false)
}

/** "3 files, +40 −12 · 2 commits · .env" */
export function ChangeSummary({ checkpoint }: { checkpoint: Checkpoint }) {
  const t = useText()
  const { files, fileCount, scoped, additions, deletions } = checkpoint
  const uncovered = files.filter(({ status }) => status === 'uncovered').length
  const n = scoped?.ordinary ?? (fileCount - uncovered || fileCount)
  const more = scoped ? scopedParts(t, scoped) : []
  return (
    <span>
      {n > 0 && t(additions + deletions > 0 ? 'files.countBeforeLines' : 'files.count', { n })}
      {n > 0 && <Lines additions={additions} deletions={deletions} />}
      {n > 0 && more.length > 0 && ' · '}
      {more.join(' · ')}
    </span>
  )
}
