// The page always asks for all that can go back, and shows it in sections.
import type { PreviewFile, Scope } from '../../host/wire.js'

export const SCOPES: Scope[] = ['ignored', 'large', 'repository', 'outside']

export const SECTIONS = ['files', 'ignored', 'repository', 'outside'] as const
export type Section = (typeof SECTIONS)[number]

/** A row of a preview or of a checkpoint. */
export type Listed = Pick<PreviewFile, 'path' | 'scope' | 'git'>

export const sectionOf = ({ scope }: Listed): Section => (!scope || scope === 'large' ? 'files' : scope)

export const isGit = ({ scope }: Listed) => scope === 'repository'

/** A database that moves with its folder has a row for each of its logs. */
const groupOf = ({ git, carried, path }: PreviewFile) =>
  carried ? path.replace(/-(wal|shm|journal)$/, '') : git?.group

/** A row with those that the engine takes back only together with it. */
export function withItsGroup<Row extends PreviewFile>(row: Row, rows: Row[]): Row[] {
  const group = groupOf(row)
  return group === undefined ? [row] : rows.filter((other) => groupOf(other) === group)
}
