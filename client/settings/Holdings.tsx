import { fileSizeText } from '@deepseek-ai/dsh-client-ui-primitives'
import { useCallback } from 'react'
import type { ScopeStatus } from '../../host/wire.js'
import type { ConfigForm } from '../dsh/types.ts'
import { FailureNote } from '../parts/Note.tsx'
import { reasonText } from '../parts/Shortfalls.tsx'
import { call } from '../state/api.ts'
import { useApp, useText } from '../state/app.ts'
import { useLoaded, useStore } from '../state/store.ts'
import { ForgottenPaths } from './Forgetting.tsx'
import css from './settings.module.css'

const OPEN_UP_TO = 5

function Holding({ status }: { status: ScopeStatus }) {
  const t = useText()
  const { scope, on, files, bytes, largest, leftOut, leftOutCount } = status
  // Of a repository the engine weighs only the packs, so a young one would read "0B".
  const isSized = scope !== 'repository'
  const amount = isSized
    ? t('holdings.amount', { n: files, size: fileSizeText(bytes) })
    : t('holdings.repositories', { n: files })
  return (
    <div data-scope={scope}>
      <div className={css.entry}>
        <span>{t(`setting.protect.${scope}`)}</span>
        <span>{on && files > 0 ? amount : t(on ? 'holdings.none' : 'holdings.off')}</span>
      </div>
      {largest.map(({ path, bytes }) => (
        <div key={path} className={`${css.entry} ${css.hint}`}>
          <span>{path}</span>
          <span>{isSized && fileSizeText(bytes)}</span>
        </div>
      ))}
      {leftOutCount > 0 && (
        <details className={css.hint} open={leftOutCount <= OPEN_UP_TO}>
          <summary className={css.leftOut}>{t('holdings.leftOut', { n: leftOutCount })}</summary>
          {leftOut.map(({ path, reason }) => (
            <div key={path}>
              {t('gaps.reason', {
                path,
                reason: t.optional(`holdings.reason.${reason}`) ?? reasonText(t, reason),
              })}
            </div>
          ))}
          {leftOutCount > leftOut.length && t('names.more', { n: leftOutCount - leftOut.length })}
        </details>
      )}
    </div>
  )
}

/** What each scope holds of one workspace. The host scans for it, so it is drawn only on request. */
export function Holdings({ storeKey: key, form }: { storeKey: string; form: ConfigForm }) {
  const t = useText()
  const settings = useStore(form).value
  // The list of stores is fetched again whenever something is forgotten, here or in a terminal.
  const stores = useStore(useApp().stores).value
  const { value, failure } = useLoaded(
    useCallback(() => call('store-scopes', { key }), [key, settings, stores]),
  )
  return (
    <div className={css.holdings} data-turnback="holdings">
      {failure && <FailureNote failure={failure} />}
      {!failure && !value && <p className={css.hint}>{t('loading')}</p>}
      {value?.scopes.map((status) => (
        <Holding key={status.scope} status={status} />
      ))}
      {value && value.forgotten.length > 0 && <ForgottenPaths storeKey={key} paths={value.forgotten} />}
    </div>
  )
}
