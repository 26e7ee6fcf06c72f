import { Input, SegmentedControl, Switch } from '@deepseek-ai/dsh-client-ui-primitives'
import { type ReactNode, useCallback, useState } from 'react'
import type { BadPattern } from '../../host/wire.js'
import type { ConfigForm } from '../dsh/types.ts'
import { detailText } from '../parts/Note.tsx'
import { call } from '../state/api.ts'
import { useText } from '../state/app.ts'
import { SCOPES } from '../state/scopes.ts'
import { useLoaded, useStore } from '../state/store.ts'
import type { PlainKey } from '../text/index.ts'
import { ForgetOffers } from './Forgetting.tsx'
import css from './settings.module.css'

const MIB = 1024 * 1024

type Name = keyof { [K in PlainKey as K extends `setting.${infer Name}.hint` ? Name : never]: true }

/** One setting as a control sees it. Saving `undefined` returns it to its default. */
function useSetting(form: ConfigForm, name: Name) {
  const t = useText()
  const { value: config, writable } = useStore(form)
  const [complaint, complain] = useState<PlainKey>()
  const path = name.split('.')

  async function save(value: unknown): Promise<boolean> {
    const change = value === undefined ? { op: 'unset' as const, path } : { op: 'set' as const, path, value }
    const accepted = await form.mutate([change]).catch(() => false)
    complain(accepted ? undefined : 'settings.refused')
    return accepted
  }

  return {
    id: `turnback-${path.join('-')}`,
    label: t(`setting.${name}`),
    hint: t(complaint ?? `setting.${name}.hint`),
    invalid: complaint !== undefined,
    disabled: !writable,
    value: path.reduce<unknown>(
      (parent, key) => (parent as Record<string, unknown> | undefined)?.[key],
      config,
    ),
    save,
    complain,
  }
}

function Row({ setting, children }: { setting: ReturnType<typeof useSetting>; children: ReactNode }) {
  return (
    <div className={css.row}>
      <div className={css.about}>
        <label htmlFor={setting.id}>{setting.label}</label>
        <p className={css.hint} role={setting.invalid ? 'alert' : undefined}>
          {setting.hint}
        </p>
      </div>
      {children}
    </div>
  )
}

interface FieldProps {
  form: ConfigForm
  name: Name
}

function Toggle({ form, name }: FieldProps) {
  const setting = useSetting(form, name)
  const { label, value, disabled, save } = setting
  return (
    <Row setting={setting}>
      <Switch label={label} checked={value !== false} disabled={disabled} onChange={save} />
    </Row>
  )
}

function Choice({ form, name, options }: FieldProps & { options: Record<string, PlainKey> }) {
  const t = useText()
  const setting = useSetting(form, name)
  const { id, label, value, disabled, save } = setting
  const choices = Object.entries(options).map(([value, key]) => ({ value, label: t(key) }))
  return (
    <Row setting={setting}>
      <SegmentedControl
        id={id}
        className={css.control}
        label={label}
        value={String(value ?? choices[0].value)}
        options={choices}
        disabled={disabled}
        onChange={save}
      />
    </Row>
  )
}

/** Shown in multiples of `unit`, and saved on Enter or on leaving the field. */
function Amount({ form, name, unit = 1, least = 1 }: FieldProps & { unit?: number; least?: number }) {
  const setting = useSetting(form, name)
  const { id, value, disabled, invalid, save, complain } = setting
  const [typed, setTyped] = useState<string>()

  async function commit() {
    if (typed === undefined) return
    // A Chinese keyboard gives full-width digits.
    const text = typed.normalize('NFKC').trim()
    const amount = unit === 1 ? Number(text) : Math.round(Number(text) * unit)
    if (text && !(Number.isSafeInteger(amount) && amount >= least)) {
      complain(unit === 1 ? 'settings.badCount' : 'settings.badNumber')
    } else if (await save(text ? amount : undefined)) {
      setTyped((now) => (now === typed ? undefined : now))
    }
  }

  return (
    <Row setting={setting}>
      <Input
        id={id}
        className={css.amount}
        inputMode="decimal"
        disabled={disabled}
        aria-invalid={invalid}
        value={typed ?? (typeof value === 'number' ? String(Number((value / unit).toPrecision(10))) : '')}
        onChange={(event) => setTyped(event.target.value)}
        onBlur={commit}
        onKeyDown={(event) => event.key === 'Enter' && commit()}
      />
    </Row>
  )
}

/** Without an answer nothing is held back: a bad pattern that gets saved costs only itself. */
const badAmong = (name: BadPattern['setting'], patterns: string[]) =>
  call('check-patterns', { [name]: patterns }).then(
    ({ bad }) => bad,
    () => [],
  )

const patternsIn = (text: string) => text.split('\n').filter((line) => line.trim() !== '')

/** The engine checks what is typed before it is saved, and what a patch file brought. */
function Patterns({
  form,
  name,
  example,
}: {
  form: ConfigForm
  name: BadPattern['setting']
  example: string
}) {
  const t = useText()
  const plain = useSetting(form, name)
  const [typed, setTyped] = useState<string>()
  const [refused, setRefused] = useState<BadPattern[]>([])
  const [added, setAdded] = useState<string[]>()
  const saved = Array.isArray(plain.value) ? plain.value.join('\n') : ''
  const passedOver =
    useLoaded(useCallback(() => badAmong(name, patternsIn(saved)), [name, saved])).value ?? []

  async function commit() {
    if (typed === undefined) return
    const bad = await badAmong(name, patternsIn(typed))
    setRefused(bad)
    if (bad.length > 0 || !(await plain.save(patternsIn(typed)))) return
    setTyped((now) => (now === typed ? undefined : now))
    // An older negation still spares its files, and an offer that is open stays.
    const isNew = (line: string) => !patternsIn(saved).includes(line) || added?.includes(line)
    if (name === 'exclude') setAdded(patternsIn(typed).filter((line) => isNew(line) || line.startsWith('!')))
  }

  const bad = refused.length > 0 ? refused : passedOver
  const detail = bad.map(({ message }) => detailText(t, message)).join(' ')
  const hint = t(refused.length > 0 ? 'settings.badPattern' : 'warning.BAD_PATTERN', { detail })
  const setting = bad.length > 0 ? { ...plain, hint, invalid: true } : plain
  const { id, disabled, invalid } = setting

  return (
    <Row setting={setting}>
      <textarea
        id={id}
        className={`${css.control} ${css.patterns}`}
        rows={2}
        spellCheck={false}
        placeholder={example}
        disabled={disabled}
        aria-invalid={invalid}
        value={typed ?? saved}
        onChange={(event) => setTyped(event.target.value)}
        onBlur={commit}
      />
      {added && added.length > 0 && (
        <ForgetOffers
          key={added.join('\n')}
          matching={added}
          onEnd={() => document.getElementById(id)?.focus()}
        />
      )}
    </Row>
  )
}

export function Fields({ form }: { form: ConfigForm }) {
  const t = useText()
  const { status, writable } = useStore(form)
  const ready = status === 'ready'
  return (
    <section>
      <h3>{t('settings.title')}</h3>
      <p className={css.hint}>
        {t(status === 'loading' ? 'loading' : ready && writable ? 'settings.live' : 'settings.readOnly')}
      </p>
      {ready && (
        <>
          <Toggle form={form} name="enabled" />
          <Toggle form={form} name="merge" />
          <Choice
            form={form}
            name="restoreFiles"
            options={{ now: 'setting.restoreFiles.now', 'on-send': 'setting.restoreFiles.onSend' }}
          />
          <Choice
            form={form}
            name="conversation.mode"
            options={{
              'in-place': 'setting.conversation.mode.inPlace',
              fork: 'setting.conversation.mode.fork',
            }}
          />
          <Patterns form={form} name="exclude" example="*.mp4" />
          <Patterns form={form} name="include" example="/dist/config.json" />
          <Amount form={form} name="keepTurns" />
          <Amount form={form} name="keepDays" least={0} />
          <Amount form={form} name="maxStoreBytes" unit={MIB} />
          <Amount form={form} name="maxFileBytes" unit={MIB} />
          <Amount form={form} name="maxFiles" />
          <Amount form={form} name="timeoutMs" unit={1000} />
          <h3 className={css.later}>{t('settings.scopes')}</h3>
          <p className={css.hint}>{t('settings.scopes.hint')}</p>
          {SCOPES.map((scope) => (
            <Toggle key={scope} form={form} name={`protect.${scope}`} />
          ))}
          <Amount form={form} name="protect.ignoredBytes" unit={MIB} />
        </>
      )}
    </section>
  )
}
