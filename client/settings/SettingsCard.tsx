import { addToSlot, withServices } from '../dsh/contain.tsx'
import type { Context } from '../dsh/types.ts'
import { Details, FailureNote, whatHappened, whatToDo } from '../parts/Note.tsx'
import { type App, type RequiredService, useApp, useText } from '../state/app.ts'
import { useStore } from '../state/store.ts'
import { Fields } from './Fields.tsx'
import { Stores } from './Stores.tsx'
import css from './settings.module.css'

const PACKAGE = 'dsh-turnback'
const ROW_ID = 'turnback'

function RecentErrors() {
  const t = useText()
  const { value, failure } = useStore(useApp().errors)
  return (
    <section>
      <h3>{t('errors.title')}</h3>
      {failure && <FailureNote failure={failure} />}
      {value?.errors.length === 0 && <p className={css.hint}>{t('errors.none')}</p>}
      <ul className={css.errors}>
        {value?.errors.map((error) => (
          <li key={error.time + error.message} className={css.row}>
            <div className={css.about}>
              {t('will.two', { first: whatHappened(t, error), second: whatToDo(t, error) })}
              <Details label={`${error.code} (${error.during})`} message={error.message} />
            </div>
            <time className={css.hint}>{t.time(error.time)}</time>
          </li>
        ))}
      </ul>
    </section>
  )
}

/** The card on the plugin's page. */
export function addSettings(root: Context<RequiredService>, app: App) {
  withServices(root, ['configForms'], ({ slots, configForms }) => {
    const form = configForms.get(ROW_ID)
    addToSlot(slots, app, { name: 'plugins.bundle.config', key: PACKAGE }, () => (
      <div className={css.card} data-turnback="settings">
        <Fields form={form} />
        <Stores form={form} />
        <RecentErrors />
      </div>
    ))
    return undefined
  })
}
