// DSH has no undo arrow. These follow its icons: a 16 px box and a 1 px stroke.
import type { ReactNode } from 'react'

function Icon({ size = 16, children }: { size?: number; children: ReactNode }) {
  return (
    <svg
      width={size}
      height={size}
      viewBox="0 0 16 16"
      fill="none"
      stroke="currentColor"
      strokeLinecap="round"
      strokeLinejoin="round"
      aria-hidden="true"
    >
      {children}
    </svg>
  )
}

export function UndoIcon({ size }: { size?: number }) {
  return (
    <Icon size={size}>
      <path d="M5.25 2.25 2 5.5l3.25 3.25M2.25 5.5h7.5a4.125 4.125 0 0 1 0 8.25H5.5" />
    </Icon>
  )
}

export function HistoryIcon({ size }: { size?: number }) {
  return (
    <Icon size={size}>
      <path d="M1.9 8.75A6.15 6.15 0 1 0 2.6 5.05M2.25 2v3.25H5.5M8 4.75V8.2l2.3 1.5" />
    </Icon>
  )
}
