import { Button, fileSizeText, Modal, Tag } from '@deepseek-ai/dsh-client-ui-primitives'
import { useState } from 'react'
import type { Store } from '../../host/wire.js'
import { FailureNote } from '../parts/Note.tsx'
import { call } from '../state/api.ts'
import { useApp, useText } from '../state/app.ts'
import { useAction, useStore } from '../state/store.ts'
import css from './settings.module.css'

function StoreRow({ store: { key, root, bytes, exists } }: { store: Store }) {
  const app = useApp()
  const t = useText()
  const { run, busy, failure } = useAction()
  const [asking, setAsking] = useState(false)
  const size = fileSizeText(bytes)

  async function tidy() {
    const { bytesBefore, bytesAfter } = await call('tidy-store', { key })
    const text = t('stores.tidied', { before: fileSizeText(bytesBefore), after: fileSizeText(bytesAfter) })
    app.notify({ text, success: true })
  }

  function remove() {
    setAsking(false)
    void run(() => call('delete-store', { key }))
  }

  return (
    <li className={css.row}>
      <span className={css.about}>
        {root} {!exists && <Tag tone="warning">{t('stores.gone')}</Tag>}
      </span>
      <span className={css.hint}>{size}</span>
      <Button variant="outline" size="sm" disabled={busy} onClick={() => run(tidy)}>
        {t('stores.tidy')}
      </Button>
      <Button variant="outline" size="sm" disabled={busy} onClick={() => setAsking(true)}>
        {t('stores.delete')}
      </Button>
      {failure && (
        <div className={css.failure}>
          <FailureNote failure={failure} />
        </div>
      )}
      <Modal
        open={asking}
        onClose={() => setAsking(false)}
        className={css.question}
        title={t('stores.deleteTitle')}
        closeLabel={t('action.close')}
        description={t('stores.deleteWarning', { root, size })}
        footer={
          <>
            <Button variant="outline" data-modal-autofocus onClick={() => setAsking(false)}>
              {t('action.cancel')}
            </Button>
            <Button variant="outline" className={css.danger} onClick={remove}>
              {t('stores.deleteForGood')}
            </Button>
          </>
        }
      />
    </li>
  )
}

export function Stores() {
  const { stores } = useApp()
  const t = useText()
  const { value, failure } = useStore(stores)
  return (
    <section>
      <h3>{t('stores.title')}</h3>
      {failure && <FailureNote failure={failure} />}
      {value && (
        <p className={css.hint}>
          {value.stores.length > 0 ? t('stores.place', { dir: value.dataDir }) : t('stores.none')}
        </p>
      )}
      <ul>
        {value?.stores.map((store) => (
          <StoreRow key={store.key} store={store} />
        ))}
      </ul>
    </section>
  )
}
