import { Button, Input } from '@deepseek-ai/dsh-client-ui-primitives'
import { type FormEvent, type KeyboardEvent, useState } from 'react'
import { FailureNote } from '../parts/Note.tsx'
import { useText } from '../state/app.ts'
import { useAction } from '../state/store.ts'
import css from './timeline.module.css'

interface NameFormProps {
  initial?: string
  submit(label: string): Promise<unknown>
  /** After it is saved or given up. */
  onDone(): void
}

export function NameForm({ initial = '', submit, onDone }: NameFormProps) {
  const t = useText()
  const [label, setLabel] = useState(initial)
  const { run, busy, failure } = useAction()

  function onSubmit(event: FormEvent) {
    event.preventDefault()
    void run(() => submit(label.trim()).then(onDone))
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== 'Escape' || event.nativeEvent.isComposing) return
    event.preventDefault()
    onDone()
  }

  return (
    <form className={css.nameForm} onSubmit={onSubmit} onKeyDown={onKeyDown}>
      <div className={css.buttons}>
        <Input
          autoFocus
          className={css.nameInput}
          aria-label={t('point.nameField')}
          placeholder={t('point.nameField')}
          value={label}
          onChange={(event) => setLabel(event.target.value)}
        />
        <Button type="submit" variant="primary" size="sm" disabled={busy}>
          {t('action.save')}
        </Button>
        <Button size="sm" onClick={onDone}>
          {t('action.cancel')}
        </Button>
      </div>
      {failure ? <FailureNote failure={failure} /> : <span>{t('point.nameHint')}</span>}
    </form>
  )
}
