import { Tooltip } from '@deepseek-ai/dsh-client-ui-primitives'
import { type ComponentProps, useId } from 'react'
import type { Progress } from '../../host/wire.js'
import { useText } from '../state/app.ts'
import css from './controls.module.css'

type ButtonProps = Omit<ComponentProps<'button'>, 'ref'>

interface IconButtonProps extends ButtonProps {
  label: string
  /** A second line for the tooltip. */
  detail?: string
  shortcutKeys?: string[]
  side?: 'top' | 'bottom'
}

export function IconButton({ label, detail, shortcutKeys, side = 'bottom', ...props }: IconButtonProps) {
  return (
    <Tooltip label={detail ? `${label}\n${detail}` : label} side={side} shortcutKeys={shortcutKeys} portal>
      <button type="button" className={css.iconButton} aria-label={label} {...props} />
    </Tooltip>
  )
}

/** A button inside a line of text. */
export function TextButton(props: ButtonProps) {
  return <button type="button" className={css.textButton} {...props} />
}

interface SelectProps {
  label: string
  /** Each a value and its text. */
  options: [string, string][]
  value: string
  onChange(value: string): void
}

/** The browser's own, which copes with thousands of options. Its label and its field are cells of the grid around it. */
export function Select({ label, options, value, onChange }: SelectProps) {
  const id = useId()
  return (
    <>
      <label htmlFor={id}>{label}</label>
      <select id={id} className={css.select} value={value} onChange={(event) => onChange(event.target.value)}>
        {options.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </>
  )
}

interface LineCounts {
  additions?: number
  deletions?: number
}

export function Lines({ additions = 0, deletions = 0 }: LineCounts) {
  const t = useText()
  if (additions + deletions === 0) return null
  return (
    <span className={css.lines}>
      <span className={additions > 0 ? css.added : undefined}>+{t.number(additions)}</span>{' '}
      <span className={deletions > 0 ? css.deleted : undefined}>−{t.number(deletions)}</span>
    </span>
  )
}

/** Grows with the logarithm of the lines changed, so that small turns stay visible beside huge ones. */
export function LinesBar({ additions = 0, deletions = 0 }: LineCounts) {
  if (additions + deletions === 0) return null
  const width = Math.min(56, 6 + 14 * Math.log10(1 + additions + deletions))
  return (
    <span className={css.bar} style={{ width }} aria-hidden="true">
      {additions > 0 && <span className={css.added} style={{ flexGrow: additions }} />}
      {deletions > 0 && <span className={css.deleted} style={{ flexGrow: deletions }} />}
    </span>
  )
}

export function ProgressBar({ progress: { phase, done, total } }: { progress: Progress }) {
  const t = useText()
  const label = t(`progress.${phase}`)
  return (
    <div className={css.progress} data-turnback="progress">
      <span>{label}</span>
      <progress aria-label={label} max={total || undefined} value={total ? done : undefined} />
      <span className={css.lines}>
        {total ? `${t.number(Math.min(done, total))} / ${t.number(total)}` : done > 0 && t.number(done)}
      </span>
    </div>
  )
}
