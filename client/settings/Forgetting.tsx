import { Button, fileSizeText, Modal } from '@deepseek-ai/dsh-client-ui-primitives'
import { useCallback, useEffect, useRef, useState } from 'react'
import type { Forgotten, Store } from '../../host/wire.js'
import { detailText, FailureNote, Note, namesOf, warningText } from '../parts/Note.tsx'
import { call } from '../state/api.ts'
import { useApp, useText } from '../state/app.ts'
import { useAction, useLoaded } from '../state/store.ts'
import css from './settings.module.css'

const LISTED = 100

type Target = { paths: string[] } | { matching: string[] }

function WhatGoes({ foreseen }: { foreseen: Forgotten }) {
  const t = useText()
  const { paths, versions, bytes, checkpoints, mentions, warnings } = foreseen
  const more = ({ length }: unknown[]) =>
    length > LISTED && <li>{t('names.more', { n: length - LISTED })}</li>
  return (
    <>
      <div>{t('forget.versions', { n: versions, size: fileSizeText(bytes) })}</div>
      <ul>
        {paths.slice(0, LISTED).map((path) => (
          <li key={path}>{path}</li>
        ))}
        {more(paths)}
      </ul>
      {checkpoints.length > 0 && (
        <>
          <div>{t('forget.affects', { n: checkpoints.length })}</div>
          <ul>
            {checkpoints.slice(0, LISTED).map(({ id, time, label, prompt }) => (
              <li key={id} className={css.entry}>
                <span className={css.oneLine}>{(!mentions.includes(id) && (label ?? prompt)) || id}</span>
                <time className={css.hint}>{t.time(time)}</time>
              </li>
            ))}
            {more(checkpoints)}
          </ul>
        </>
      )}
      {warnings.map((warning) => (
        <Note key={warning.code} tone="warning">
          {warningText(t, warning)}
        </Note>
      ))}
    </>
  )
}

/** Asks for paths unless it has `matching`, says what would go, and only then erases. */
export function ForgetDialog({
  store: { key, root },
  matching,
  onClose,
}: {
  store: Store
  matching?: string[]
  onClose(isErased: boolean): void
}) {
  const app = useApp()
  const t = useText()
  const [typed, setTyped] = useState('')
  const [target, setTarget] = useState<Target | undefined>(matching && { matching })
  const asked = useLoaded(
    useCallback(async () => target && call('forget', { key, ...target, dryRun: true }), [key, target]),
  )
  const { value: foreseen, failure: refusal } = asked.current ? asked : ({} as typeof asked)
  const { run, busy, failure = refusal } = useAction()
  const field = useRef<HTMLTextAreaElement>(null)
  const paths = typed.split('\n').flatMap((line) => line.trim() || [])

  function check() {
    // The button is about to go, and would take the focus with it.
    field.current?.focus()
    setTarget(matching ? { matching } : { paths })
  }

  async function erase() {
    const { copies, mentions } = await call('forget', { key, ...target })
    const isWhole = copies.length + mentions.length === 0
    app.notify({ text: t(isWhole ? 'forget.done' : 'forget.doneInPart'), success: isWhole })
    onClose(true)
  }

  return (
    <Modal
      open
      onClose={() => onClose(false)}
      className={css.question}
      title={t('forget.title')}
      closeLabel={t('action.close')}
      description={t('forget.about', { root })}
      footer={
        <>
          <Button variant="outline" data-modal-autofocus={matching && true} onClick={() => onClose(false)}>
            {t('action.cancel')}
          </Button>
          {/* Two buttons, so that a key held down on the first does not press the second. */}
          {foreseen ? (
            <Button
              key="erase"
              variant="outline"
              className={css.danger}
              disabled={busy}
              onClick={() => run(erase)}
            >
              {t('forget.erase')}
            </Button>
          ) : (
            <Button
              key="check"
              variant="outline"
              disabled={!asked.current || !(matching || paths.length > 0)}
              onClick={check}
            >
              {t('forget.check')}
            </Button>
          )}
        </>
      }
    >
      <div className={css.forgetting}>
        {!matching && (
          <textarea
            ref={field}
            className={css.patterns}
            rows={2}
            spellCheck={false}
            data-modal-autofocus
            aria-label={t('forget.paths')}
            placeholder={t('forget.paths')}
            readOnly={busy}
            value={typed}
            onChange={(event) => {
              setTyped(event.target.value)
              setTarget(undefined)
            }}
          />
        )}
        {((target && !asked.current) || busy) && <p className={css.hint}>{t('loading')}</p>}
        {foreseen && <WhatGoes foreseen={foreseen} />}
        {failure?.code === 'BAD_REQUEST' ? (
          <Note tone="error">{detailText(t, failure.message)}</Note>
        ) : (
          failure && <FailureNote failure={failure} />
        )}
      </div>
    </Modal>
  )
}

interface OffersProps {
  matching: string[]
  /** An offer has gone, and the focus with it. */
  onEnd(): void
}

function Offer({ store, matching, onEnd }: OffersProps & { store: Store }) {
  const t = useText()
  const [state, setState] = useState<'offered' | 'asking' | 'over'>('offered')
  useEffect(() => {
    if (state === 'over') onEnd()
  }, [state])
  if (state === 'over') return null
  const actions = (
    <>
      <Button variant="outline" size="sm" onClick={() => setState('asking')}>
        {t('forget.open')}
      </Button>
      <Button variant="outline" size="sm" onClick={() => setState('over')}>
        {t('forget.keep')}
      </Button>
    </>
  )
  return (
    <div className={css.failure} data-turnback="forget-offer">
      <Note tone="warning" actions={actions}>
        {t('forget.offer', { root: store.root, names: namesOf(t, store.matches ?? []) })}
      </Note>
      {state === 'asking' && (
        <ForgetDialog
          store={store}
          matching={matching}
          onClose={(isErased) => setState(isErased ? 'over' : 'offered')}
        />
      )}
    </div>
  )
}

/** A new `exclude` keeps nothing new, and people expect it to remove what is stored. */
export function ForgetOffers({ matching, onEnd }: OffersProps) {
  const { value } = useLoaded(useCallback(() => call('stores', { matching }), [matching]))
  const holders = value?.stores.filter(({ exists, matches }) => exists && matches?.length)
  return holders?.map((store) => <Offer key={store.key} store={store} matching={matching} onEnd={onEnd} />)
}

/** The paths that a store no longer captures. */
export function ForgottenPaths({ storeKey: key, paths }: { storeKey: string; paths: string[] }) {
  const t = useText()
  const { run, busy, failure } = useAction()
  const captureAgain = (path: string) => run(() => call('capture-again', { key, paths: [path] }))
  return (
    <div data-turnback="forgotten">
      {t('forget.list')}
      {paths.slice(0, LISTED).map((path) => (
        <div key={path} className={`${css.entry} ${css.hint} ${css.centered}`}>
          <span>{path}</span>
          <Button variant="outline" size="sm" aria-disabled={busy} onClick={() => busy || captureAgain(path)}>
            {t('forget.again')}
          </Button>
        </div>
      ))}
      {paths.length > LISTED && <p className={css.hint}>{t('names.more', { n: paths.length - LISTED })}</p>}
      {failure && <FailureNote failure={failure} />}
    </div>
  )
}
