import { useEffect, useRef, useState } from 'react'
import type { Refusal } from '../../host/wire.js'
import { call, refusalOf } from '../state/api.ts'
import { type DialogRequest, useApp } from '../state/app.ts'
import { withoutOverwrites } from '../state/choices.ts'
import { asksNothing, type Intent, isExact, isOpenConflict, isWritten, type Plan } from '../state/intent.ts'
import { useStore } from '../state/store.ts'
import { usePreview } from './usePreview.ts'

/** Nothing in it that the user would want to have read first. */
function isPlain(intent: Intent, plan: Plan): boolean {
  const { files, warnings, stops } = plan
  const destroys = files.some((file) => file.lost || file.resolution === 'overwrite')
  const reachesFar = files.some(
    ({ scope, advised }) => scope === 'repository' || scope === 'outside' || advised === false,
  )
  const replaces = intent.kind === 'undo' && intent.other !== undefined
  return (
    asksNothing(plan) &&
    !replaces &&
    !isExact(intent) &&
    !stops &&
    !destroys &&
    !reachesFar &&
    warnings.length === 0
  )
}

/** The rows that a plan writes, and the work that it stops. */
const effectsOf = ({ files, stopped = [], olderSubagents = [] }: Omit<Plan, 'token' | 'warnings'>) => [
  ...files.filter(isWritten).map(({ path }) => path),
  ...[...stopped, ...olderSubagents].map(({ label }) => label),
]

/** The dialog's course from its first preview to the applied plan. */
export function useConfirm({ id, sessionId, ...request }: DialogRequest) {
  const app = useApp()
  const [intent, setIntent] = useState(request.intent)
  const preview = usePreview(sessionId, intent, request.choices)
  const [refusal, setRefusal] = useState(request.failure)
  const [applying, setApplying] = useState(false)
  /** Confirmed while a plan was on its way: before the list was there, or after a tick, with these effects on screen. */
  const [early, setEarly] = useState<'unseen' | Set<string>>()
  const running = useStore(app.dsh.sessions.list).byId[sessionId]?.running

  const failure = preview.failure ?? refusal ?? preview.outdated
  const busyAgents = failure?.code === 'SESSION_RUNNING' ? (failure.agents ?? []) : []
  const stoppable = busyAgents.length > 0 && busyAgents.every((agent) => agent.stoppable)
  // A rewind stops this session's turn by itself; an undo has to be told to.
  const ownTurn = intent.kind === 'undo' && running ? [sessionId] : []
  const toStop = stoppable ? busyAgents.map((agent) => agent.sessionId) : ownTurn

  const conflicts = preview.files.filter(isOpenConflict).length
  const filesOnly = intent.kind === 'undo' || (intent.kind === 'rewind' && intent.mode === 'files')
  const pointless = filesOnly && preview.ready !== undefined && !preview.ready.files.some(isWritten)
  const blocked = preview.failure ? !stoppable : preview.listed && (conflicts > 0 || pointless)

  function change(next: Intent, because?: Refusal) {
    setIntent({ ...next })
    setRefusal(because)
    setEarly(undefined)
  }

  function onRefused(refused: Refusal) {
    const choices = withoutOverwrites(preview.choices)
    if (app.dialog.getSnapshot()?.id !== id) return app.ask(sessionId, intent, refused, choices)
    // This one leaves the token good.
    if (refused.code === 'SESSION_RUNNING') return setRefusal(refused)
    preview.setChoices(choices)
    change(intent, refused)
  }

  // A store's push can render the dialog again before `early` and `applying` have their new values.
  const underWay = useRef(false)

  async function go(plan: Plan | undefined) {
    if (underWay.current) return
    underWay.current = true
    setApplying(true)
    try {
      for (const target of toStop) await call('stop', { sessionId, target })
      if (plan?.files.length) await preview.diffsLoaded()
      if (plan) return await app.carryOut(sessionId, intent, plan)
      change(intent)
      setEarly('unseen')
    } catch (error) {
      onRefused(refusalOf(error))
    } finally {
      underWay.current = false
      setApplying(false)
    }
  }

  useEffect(() => {
    const { ready } = preview
    if (!early || !(ready || preview.failure)) return
    setEarly(undefined)
    if (!ready || blocked) return
    if (early === 'unseen' ? isPlain(intent, ready) : effectsOf(ready).every((one) => early.has(one)))
      void go(ready)
    else if (early !== 'unseen') setRefusal({ code: 'PREVIEW_STALE', message: 'The plan has grown.' })
  })

  function confirm() {
    if (applying || blocked) return
    if (preview.ready || preview.failure) void go(preview.ready)
    else setEarly(preview.listed ? new Set(effectsOf({ ...preview.shown, files: preview.files })) : 'unseen')
  }

  return {
    intent,
    change,
    preview,
    failure,
    conflicts,
    applying,
    /** The busy agents, where the main button can stop them. */
    agents: stoppable ? busyAgents : [],
    stops: toStop.length > 0 || Boolean(preview.shown?.stops || preview.shown?.olderSubagents?.length),
    /** Whether this session's own turn is among what gets stopped. */
    running: Boolean(running),
    enabled: !applying && !blocked && preview.listed,
    confirm,
  }
}

export type Confirmation = ReturnType<typeof useConfirm>
