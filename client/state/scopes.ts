// The page always asks for all that can go back, and shows it in sections.
import type { FileDiff, Scope } from '../../host/wire.js'

export const SCOPES: Scope[] = ['ignored', 'large', 'repository', 'outside']

export const SECTIONS = ['files', 'ignored', 'repository', 'outside'] as const
export type Section = (typeof SECTIONS)[number]

/** A row of a preview or of a checkpoint. */
export type Listed = Pick<FileDiff, 'path' | 'scope' | 'git'>

export const sectionOf = ({ scope }: Listed): Section => (!scope || scope === 'large' ? 'files' : scope)

export const isGit = ({ scope }: Listed) => scope === 'repository'

/** A row with those that can only go back together with it. */
export function withItsGroup<Row extends Listed>(row: Row, rows: Row[]): Row[] {
  const group = row.git?.group
  return group === undefined ? [row] : rows.filter(({ git }) => git?.group === group)
}
