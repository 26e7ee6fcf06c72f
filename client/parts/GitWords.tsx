import type { GitRow } from '../../host/wire.js'
import { useText } from '../state/app.ts'
import type { Translate } from '../text/index.ts'
import css from './files.module.css'

const COMMIT_LENGTH = 7

type Side = GitRow['before']

/** A change to git, or its undo. */
interface Move {
  from: Side
  to: Side
  gained: number
  dropped: number
}

export const shortCommit = (t: Translate, commit: string | undefined) =>
  commit?.slice(0, COMMIT_LENGTH) ?? t('git.noCommit')

export function gitName(t: Translate, { kind, name = '', folder, before, after }: GitRow): string {
  const operation = after?.operation ?? before?.operation ?? ''
  const own =
    kind === 'branch' ? name : t(`git.name.${kind}`, { name: kind === 'operation' ? operation : name })
  return folder ? t('git.in', { name: own, folder: `${folder}/` }) : own
}

/** The words, and the subject of the commit that they end with. */
function refPhrase(t: Translate, kind: GitRow['kind'], move: Move): [string, string?] {
  const { from, to, gained, dropped } = move
  const { commit, subject } = to ?? from ?? {}
  const at = shortCommit(t, commit)
  if (!from || !to) return [t(kind === 'branch' ? 'git.branch' : 'git.at', { at }), subject]
  if (gained && dropped) return [t('git.across', { n: dropped, gained: t.number(gained), at }), subject]
  if (dropped) return [t('git.back', { n: dropped, at }), subject]
  return [gained ? t('git.forward', { n: gained, at }) : t('git.to', { at }), subject]
}

function phraseOf(t: Translate, path: string, git: GitRow, undo: boolean): [string?, string?] {
  const { kind, before, after, added = 0, removed = 0 } = git
  const move: Move = undo
    ? { from: after, to: before, gained: removed, dropped: added }
    : { from: before, to: after, gained: added, dropped: removed }
  const { from, to, gained, dropped } = move
  const place = (side: Side) => side?.branch ?? shortCommit(t, side?.commit)
  switch (kind) {
    case 'branch':
    case 'tag':
      return before || after ? refPhrase(t, kind, move) : []
    case 'head':
      if (from?.branch || to?.branch) return [t('git.instead', { from: place(from), to: place(to) })]
      return before || after ? refPhrase(t, kind, move) : []
    case 'index':
      return added ? [t('git.entries', { n: added })] : []
    case 'stash': {
      const more = gained && t(undo ? 'git.stashRegains' : 'git.stashGains', { n: gained })
      const fewer = dropped && t('git.stashLoses', { n: dropped })
      return [[more, fewer].filter(Boolean).join(t('names.separator'))]
    }
    case 'operation':
      return [t(to?.operation ? 'git.underWay' : 'git.over')]
    case 'repository':
      return [t('git.whole')]
    case 'worktree':
      return [path]
    default:
      return []
  }
}

/** "main: back 2 commits to 3fa9c2d Add cart". With `undo`, what taking the change back does. */
export function GitWords({ path, git, undo = false }: { path: string; git: GitRow; undo?: boolean }) {
  const t = useText()
  const [phrase, subject] = phraseOf(t, path, git, undo)
  return (
    <span className={`${css.path} ${css.words}`} title={path}>
      <strong>{gitName(t, git)}</strong>
      {phrase && t('git.colon') + phrase} {subject && <em>{subject}</em>}
    </span>
  )
}
