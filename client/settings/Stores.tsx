import { Button, fileSizeText, Modal, Tag } from '@deepseek-ai/dsh-client-ui-primitives'
import { useRef, useState } from 'react'
import type { Store } from '../../host/wire.js'
import type { ConfigForm } from '../dsh/types.ts'
import { FailureNote, Note, namesOf } from '../parts/Note.tsx'
import { call } from '../state/api.ts'
import { useApp, useText } from '../state/app.ts'
import { useAction, useStore } from '../state/store.ts'
import { ForgetDialog } from './Forgetting.tsx'
import { Holdings } from './Holdings.tsx'
import css from './settings.module.css'

function StoreRow({ store, form, onDeleted }: { store: Store; form: ConfigForm; onDeleted(): void }) {
  const { key, root, bytes, exists, displaced, holds = [] } = store
  const app = useApp()
  const t = useText()
  const { run, busy, failure } = useAction()
  const [asking, setAsking] = useState(false)
  const [open, setOpen] = useState(false)
  const [forgetting, setForgetting] = useState(false)
  const size = fileSizeText(bytes)

  async function tidy() {
    const { bytesBefore, bytesAfter } = await call('tidy-store', { key })
    const text = t('stores.tidied', { before: fileSizeText(bytesBefore), after: fileSizeText(bytesAfter) })
    app.notify({ text, success: true })
  }

  /** The question has to tell of a rewind made a moment ago, or in another process. */
  async function ask() {
    await app.stores.refresh()
    setAsking(true)
  }

  async function remove() {
    setAsking(false)
    await call('delete-store', { key })
    onDeleted()
  }

  const { byId } = app.dsh.sessions.list.getSnapshot()
  const holders = holds.map((id) => `“${byId[id]?.displayTitle ?? id}”`)
  // Not `disabled`, which would drop the focus.
  const action = (work: () => Promise<void>) => ({ 'aria-disabled': busy, onClick: () => busy || run(work) })

  return (
    <li className={css.row}>
      <span className={css.about}>
        {root} {!exists && <Tag tone="warning">{t(displaced ? 'stores.displaced' : 'stores.gone')}</Tag>}
      </span>
      <span className={css.hint}>{size}</span>
      {exists && (
        <Button variant="outline" size="sm" aria-expanded={open} onClick={() => setOpen(!open)}>
          {t('holdings.show')}
        </Button>
      )}
      <Button variant="outline" size="sm" {...action(tidy)}>
        {t('stores.tidy')}
      </Button>
      {exists && (
        <Button variant="outline" size="sm" onClick={() => setForgetting(true)}>
          {t('forget.open')}
        </Button>
      )}
      <Button variant="outline" size="sm" {...action(ask)}>
        {t('stores.delete')}
      </Button>
      {open && exists && <Holdings storeKey={key} form={form} />}
      {forgetting && <ForgetDialog store={store} onClose={() => setForgetting(false)} />}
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
            <Button variant="outline" className={css.danger} onClick={() => run(remove)}>
              {t('stores.deleteForGood')}
            </Button>
          </>
        }
      >
        {holds.length > 0 && (
          <Note tone="error">{t('stores.deletePending', { names: namesOf(t, holders) })}</Note>
        )}
        {!exists && !displaced && <Note tone="warning">{t('stores.deleteOnlyCopy')}</Note>}
      </Modal>
    </li>
  )
}

export function Stores({ form }: { form: ConfigForm }) {
  const { stores } = useApp()
  const t = useText()
  const { value, failure } = useStore(stores)
  const heading = useRef<HTMLHeadingElement>(null)
  return (
    <section>
      <h3 ref={heading} tabIndex={-1}>
        {t('stores.title')}
      </h3>
      {failure && <FailureNote failure={failure} />}
      {value && (
        <p className={css.hint}>
          {value.stores.length > 0 ? t('stores.place', { dir: value.dataDir }) : t('stores.none')}
        </p>
      )}
      <ul>
        {value?.stores.map((store) => (
          <StoreRow key={store.key} store={store} form={form} onDeleted={() => heading.current?.focus()} />
        ))}
      </ul>
    </section>
  )
}
