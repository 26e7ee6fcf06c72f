// Modules that exist only in DSH's page or in the bundle. DSH publishes no types for its current primitives.

/** Every CSS module of the bundle as one text; scripts/build-client.mjs defines it. */
declare const STYLES: string

declare module '*.module.css' {
  const classes: Record<string, string>
  export default classes
}

declare module '@deepseek-ai/dsh-client-ui-primitives' {
  import type { ComponentProps, FC, ReactElement, ReactNode } from 'react'

  export const Button: FC<
    ComponentProps<'button'> & {
      variant?: 'primary' | 'outline' | 'ghost'
      size?: 'sm' | 'md'
      icon?: ReactNode
    }
  >
  export const Input: FC<ComponentProps<'input'> & { icon?: ReactNode }>

  interface ToggleProps {
    checked: boolean
    onChange(checked: boolean): void
    label: string
    disabled?: boolean
    className?: string
  }
  export const Checkbox: FC<ToggleProps>
  export const Switch: FC<ToggleProps>

  export function SegmentedControl<Value extends string>(props: {
    id: string
    label: string
    value: Value
    options: { value: Value; label: string; disabled?: boolean }[]
    onChange(value: Value): void
    disabled?: boolean
    className?: string
  }): ReactElement

  export const Modal: FC<{
    open: boolean
    onClose(): void
    title: string
    closeLabel: string
    description?: string
    footer?: ReactNode
    className?: string
    contentClassName?: string
    children?: ReactNode
  }>
  export const Toast: FC<{
    text: string
    tone?: 'success'
    holdMs?: number
    actions?: { label: string; prefix?: string; onClick(): void }[]
    onDone(): void
  }>
  export const Tooltip: FC<{
    label: string
    side?: 'top' | 'bottom'
    portal?: boolean
    maxWidth?: number
    shortcutKeys?: string[]
    children: ReactElement
  }>

  export type Tone = 'outline' | 'neutral' | 'success' | 'info' | 'warning' | 'danger'
  export const Tag: FC<{ tone?: Tone; className?: string; children: ReactNode }>
  export const PathLabel: FC<{ path: string; className?: string }>
  export function fileSizeText(bytes: number): string
  /** False if the browser refused. */
  export function writeClipboard(text: string): Promise<boolean>

  export interface Span {
    text: string
    style: { color?: string }
  }
  export function languageForPath(path: string): string | undefined
  /** Gives each line's spans, or nothing while the grammar loads. It is a new function once that is there. */
  export function useCodeHighlighter(language?: string): (code: string) => Span[][] | undefined

  type Icon = FC<{ size?: number; className?: string }>
  export const IconBranchOutlineRegular: Icon
  export const IconChevronDownOutlineRegular: Icon
  export const IconChevronLeftOutlineRegular: Icon
  export const IconChevronRightOutlineRegular: Icon
  export const IconChevronUpOutlineRegular: Icon
  export const IconCloseOutlineRegular: Icon
  export const IconCompareSplitOutlineRegular: Icon
  export const IconCopyOutlineRegular: Icon
  export const IconDownloadOutlineRegular: Icon
  export const IconEditOutlineRegular: Icon
  export const IconInfoOutlineRegular: Icon
  export const IconPinOutlineRegular: Icon
  export const IconSearchOutlineRegular: Icon
  export const IconWarningOutlineRegular: Icon
}
