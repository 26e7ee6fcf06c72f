// One version of a file, or two beside each other.
import { useCallback, useMemo } from 'react'
import { DISPLAY, decoded, loadContent, textOf } from '../diff/contents.ts'
import { Diff, Remark, Secret } from '../diff/Diff.tsx'
import { isImage, Picture } from '../diff/Images.tsx'
import { sheetOf } from '../diff/sheet.ts'
import { TextView } from '../diff/TextView.tsx'
import { FailureNote } from '../parts/Note.tsx'
import { call } from '../state/api.ts'
import { useText } from '../state/app.ts'
import { useCurrent } from '../state/current.ts'
import { useLoaded } from '../state/store.ts'
import { SourceDiff } from './SourceDiff.tsx'

/** A moment, and the name that the file had then. */
export interface Stored {
  at: string
  path: string
}

function Text({ sessionId, version: { at, path } }: { sessionId: string; version: Stored }) {
  const t = useText()
  const request = useMemo(() => ({ sessionId, at, path }), [sessionId, at, path])
  const { value, failure } = useLoaded(
    useCallback(async () => {
      const { bytes, binary, image } = await loadContent(request)
      return { image: image ?? isImage(path), sheet: binary ? undefined : sheetOf(textOf(bytes)) }
    }, [request]),
  )
  if (failure) return <FailureNote failure={failure} />
  if (!value) return <Remark>{t('loading')}</Remark>
  const { image, sheet } = value
  return (
    <>
      {image && <Picture request={request} label={path} />}
      {sheet?.after.length ? (
        <TextView path={path} sheet={sheet} />
      ) : (
        !image && <Remark>{t(sheet ? 'diff.empty' : 'diff.binary')}</Remark>
      )}
    </>
  )
}

export function VersionText({ secret, ...props }: { sessionId: string; version: Stored; secret?: boolean }) {
  return (
    <Secret secret={secret}>
      <Text {...props} />
    </Secret>
  )
}

interface PairProps {
  sessionId: string
  from: Stored
  to: Stored
}

function RenamedDiff({ sessionId, from, to }: PairProps) {
  const sides = useMemo(
    () => ({ before: { sessionId, ...from }, after: { sessionId, ...to } }),
    [sessionId, from.at, from.path, to.at, to.path],
  )
  const loaded = useCurrent(
    useCallback(
      async () => ({ file: decoded(await call('compare-versions', { sessionId, from, to, ...DISPLAY })) }),
      [sides],
    ),
  )
  return <Diff path={to.path} loaded={loaded} sides={sides} />
}

export function VersionDiff(props: PairProps) {
  const { sessionId, from, to } = props
  if (from.path !== to.path) return <RenamedDiff {...props} />
  return (
    <SourceDiff sessionId={sessionId} source={{ between: { from: from.at, to: to.at } }} path={to.path} />
  )
}
