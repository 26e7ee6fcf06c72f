import { Button, IconChevronRightOutlineRegular, Tag } from '@deepseek-ai/dsh-client-ui-primitives'
import { useCallback, useState } from 'react'
import type { FileVersion } from '../../host/wire.js'
import { Lines, Select, TextButton } from '../parts/controls.tsx'
import { FailureNote } from '../parts/Note.tsx'
import { call } from '../state/api.ts'
import { useApp, useText } from '../state/app.ts'
import { useCurrent } from '../state/current.ts'
import { showInChat, useSessionName } from '../timeline/folder.ts'
import { headingOf } from '../timeline/wording.ts'
import { TONES } from './fileRow.tsx'
import css from './review.module.css'
import { SourceDiff } from './SourceDiff.tsx'
import { type Stored, VersionDiff, VersionText } from './VersionViews.tsx'

const PAGE = 30

/** What there is to see of an entry. Of a deletion, that is the file as it was just before. */
const storedOf = ({ status, at, before, path, oldPath }: FileVersion): Stored =>
  status === 'deleted' && before ? { at: before, path: oldPath ?? path } : { at, path }

const keyOf = ({ by, at, checkpoint }: FileVersion) => `${by} ${at} ${checkpoint?.id}`

interface EntryProps {
  sessionId: string
  /** The file's name today. */
  path: string
  version: FileVersion
  versions: FileVersion[]
}

function useHeading() {
  const t = useText()
  return ({ by, checkpoint, unrecorded }: FileVersion) => {
    if (checkpoint) return headingOf(t, checkpoint)
    return t(by === 'start' ? 'history.start' : unrecorded ? 'history.unrecorded' : 'history.others')
  }
}

function Opened({ sessionId, path, version, versions }: EntryProps) {
  const t = useText()
  const heading = useHeading()
  const { before, at, checkpoint, oldPath } = version
  const [shown, setShown] = useState(before ? 'change' : 'text')
  const others = versions.filter((other) => other !== version && other.stored && other.status !== 'deleted')
  const compared = (name: string) => t('history.against', { name })
  const options: [string, string][] = [
    ...(before ? [['change', t('history.change')] as [string, string]] : []),
    ['text', t('history.text')],
    ['now', t('history.againstNow')],
    ...others.map((other): [string, string] => [
      keyOf(other),
      compared(`${heading(other)} · ${t.time(other.time)}`),
    ]),
  ]

  function view() {
    const own = storedOf(version)
    if (shown === 'text') return <VersionText sessionId={sessionId} version={own} secret={version.secret} />
    if (shown === 'change' && checkpoint)
      return <SourceDiff sessionId={sessionId} source={{ checkpoint }} path={version.path} />
    const other = others.find((each) => keyOf(each) === shown)
    // The older one is always on the left.
    let pair = [own, other ? storedOf(other) : { at: 'now', path }]
    if (other && versions.indexOf(other) > versions.indexOf(version)) pair.reverse()
    if (shown === 'change' && before)
      pair = [
        { at: before, path: oldPath ?? version.path },
        { at, path: version.path },
      ]
    return <VersionDiff sessionId={sessionId} from={pair[0]} to={pair[1]} />
  }

  return (
    <>
      <div className={css.fields}>
        <Select label={t('history.show')} options={options} value={shown} onChange={setShown} />
      </div>
      <div key={shown}>{view()}</div>
    </>
  )
}

function Entry({ sessionName, ...props }: EntryProps & { sessionName?: string }) {
  const { sessionId, path, version } = props
  const { checkpoint, status, oldPath, time } = version
  const app = useApp()
  const t = useText()
  const heading = useHeading()(version)
  const [open, setOpen] = useState(false)
  const usable = version.stored || status === 'deleted'
  const summary = checkpoint?.label ?? checkpoint?.prompt

  function bringBack() {
    const other = { version: { ...storedOf(version), as: path } }
    app.ask(sessionId, { kind: 'undo', other, title: t('title.version', { path }) })
  }

  return (
    <li className={css.version}>
      <button
        type="button"
        className={css.versionHead}
        data-stop
        disabled={!usable}
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        <span className={css.line}>
          <IconChevronRightOutlineRegular size={12} className={css.chevron} />
          <strong>{heading}</strong>
          <Lines {...version} />
          {version.uncertain && <Tag tone="warning">{t('state.uncertain')}</Tag>}
          {version.by !== 'start' && <Tag tone={TONES[status]}>{t(`did.${status}`)}</Tag>}
          <time>{t.time(time)}</time>
        </span>
        {summary && <span className={css.prompt}>{summary}</span>}
      </button>
      <div className={`${css.line} ${css.facts}`}>
        <span className={css.summary}>
          {[
            sessionName && t('session.in', { session: sessionName }),
            oldPath && t('files.renamedFrom', { path: oldPath }),
          ]
            .filter(Boolean)
            .join(' · ')}
        </span>
        {checkpoint?.kind === 'turn' && (
          <TextButton
            onClick={() => showInChat(app, sessionId, checkpoint).catch((error) => app.report(error))}
          >
            {t('history.inChat')}
          </TextButton>
        )}
        {usable && <TextButton onClick={bringBack}>{t('undoes.deleted')}</TextButton>}
      </div>
      {open && <Opened {...props} />}
    </li>
  )
}

/** Each state that a file has had, newest first. */
export function Versions({ sessionId, path }: { sessionId: string; path: string }) {
  const t = useText()
  const nameOf = useSessionName(sessionId)
  const { value, failure } = useCurrent(
    useCallback(() => call('file-history', { sessionId, path }), [sessionId, path]),
  )
  const [shown, setShown] = useState(PAGE)
  const versions = value?.versions ?? []
  return (
    <div className={css.scroller} data-turnback="versions">
      {failure && <FailureNote failure={failure} />}
      <ol className={css.versions}>
        {versions.slice(0, shown).map((version) => (
          <Entry
            key={keyOf(version)}
            sessionId={sessionId}
            path={value?.path ?? path}
            version={version}
            versions={versions}
            sessionName={version.checkpoint && nameOf(version.checkpoint)}
          />
        ))}
      </ol>
      {!failure && versions.length === 0 && (
        <p className={css.empty}>{t(value ? 'history.none' : 'loading')}</p>
      )}
      {versions.length > shown && (
        <Button size="sm" data-stop onClick={() => setShown(shown + PAGE)}>
          {t('timeline.earlier')}
        </Button>
      )}
    </div>
  )
}
