import type { Span } from '@deepseek-ai/dsh-client-ui-primitives'
import { memo, type ReactNode } from 'react'
import { useText } from '../state/app.ts'
import css from './diff.module.css'
import { LONGEST_LINE, type Range } from './words.ts'

interface CodeProps {
  line: string
  colours?: Span[]
  marks?: Range[]
  /** It lacks the line end that the other side has, or the other way round. */
  unended?: boolean
}

function coloured(text: string, colours: Span[], [from, to]: Range): ReactNode[] {
  const parts: ReactNode[] = []
  let at = 0
  for (const span of colours) {
    const part = text.slice(Math.max(from, at), Math.min(to, at + span.text.length))
    if (part)
      parts.push(
        <span key={at} style={span.style}>
          {part}
        </span>,
      )
    at += span.text.length
  }
  return [...parts, text.slice(Math.max(from, at), to)]
}

/** One line. Its text is always the file's own: the highlighter only says where the colours go. */
function Line({ line, colours = [], marks = [], unended }: CodeProps) {
  const t = useText()
  // A carriage return shows only where it is what changed.
  const text = line.slice(0, LONGEST_LINE).replace(/\r$/, marks.at(-1)?.[1] === line.length ? '␍' : '')
  const edges = [0, ...marks.flat(), text.length]
  const parts = edges.slice(1).map((to, index) => {
    const Part = index % 2 ? 'mark' : 'span'
    return <Part key={index}>{coloured(text, colours, [edges[index], to])}</Part>
  })
  return (
    <span className={css.clip}>
      <span className={css.code}>
        {parts}
        {line.length > LONGEST_LINE && <em>{t('diff.longLine', { n: line.length - LONGEST_LINE })}</em>}
        {unended && <em>{t('diff.unended')}</em>}
      </span>
    </span>
  )
}

const isSame = (one: CodeProps, other: CodeProps) =>
  one.line === other.line &&
  one.colours === other.colours &&
  one.unended === other.unended &&
  String(one.marks) === String(other.marks)

/** Scrolling renders the diff on every frame, and a line that stays in view has nothing new to draw. */
export const Code = memo(Line, isSame)
