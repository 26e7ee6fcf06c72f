import { useEffect, useState } from 'react'
import type { Refusal } from '../../host/wire.js'
import { call, refusalOf } from '../state/api.ts'
import { type DialogRequest, useApp } from '../state/app.ts'
import { type Intent, isExact, isOpenConflict, isWritten, needsDecision, type Plan } from '../state/intent.ts'
import { useStore } from '../state/store.ts'
import { usePreview } from './usePreview.ts'

/** Nothing in it that the user would want to have read first. */
function isPlain(intent: Intent, { files, warnings }: Plan): boolean {
  return !isExact(intent) && warnings.length === 0 && !files.some((file) => needsDecision(file) || file.lost)
}

/** The dialog's course from its first preview to the applied plan. */
export function useConfirm({ id, sessionId, ...request }: DialogRequest) {
  const app = useApp()
  const [intent, setIntent] = useState(request.intent)
  const preview = usePreview(sessionId, intent)
  const [refusal, setRefusal] = useState(request.failure)
  const [applying, setApplying] = useState(false)
  /** Confirmed while a plan was on its way: before the list was there, or only after a tick. */
  const [early, setEarly] = useState<'unseen' | 'seen'>()
  const running = useStore(app.dsh.sessions.list).byId[sessionId]?.running

  const failure = preview.failure ?? refusal
  const busyAgents = failure?.code === 'SESSION_RUNNING' ? (failure.agents ?? []) : []
  const stoppable = busyAgents.length > 0 && busyAgents.every((agent) => agent.stoppable)
  // A rewind stops this session's turn by itself; an undo has to be told to.
  const ownTurn = intent.kind === 'undo' && running ? [sessionId] : []
  const toStop = stoppable ? busyAgents.map((agent) => agent.sessionId) : ownTurn

  const conflicts = preview.files.filter((file) => file.ticked && isOpenConflict(file)).length
  const filesOnly = intent.kind === 'undo' || (intent.kind === 'rewind' && intent.mode === 'files')
  const pointless = filesOnly && preview.ready !== undefined && !preview.ready.files.some(isWritten)
  const blocked = preview.failure ? !stoppable : preview.listed && (conflicts > 0 || pointless)

  function change(next: Intent, because?: Refusal) {
    setIntent({ ...next })
    setRefusal(because)
    setEarly(undefined)
  }

  function onRefused(refused: Refusal) {
    if (app.dialog.getSnapshot()?.id !== id) return app.ask(sessionId, intent, refused)
    // This one leaves the token good.
    if (refused.code === 'SESSION_RUNNING') return setRefusal(refused)
    // "Overwrite" was said of bytes that may no longer be the ones on disk.
    preview.setChoices(({ ticks, resolutions }) => ({
      ticks,
      resolutions: new Map([...resolutions].filter(([, resolution]) => resolution === 'keep')),
    }))
    change(intent, refused)
  }

  async function go(plan: Plan | undefined) {
    setApplying(true)
    try {
      for (const target of toStop) await call('stop', { sessionId, target })
      if (plan) return await app.carryOut(sessionId, intent, plan.token)
      change(intent)
      setEarly('unseen')
    } catch (error) {
      onRefused(refusalOf(error))
    } finally {
      setApplying(false)
    }
  }

  useEffect(() => {
    const { ready } = preview
    if (!early || !(ready || preview.failure)) return
    setEarly(undefined)
    if (ready && !blocked && (early === 'seen' || (!ready.stops && isPlain(intent, ready)))) void go(ready)
  })

  function confirm() {
    if (applying || blocked) return
    if (preview.ready || preview.failure) void go(preview.ready)
    else setEarly(preview.listed ? 'seen' : 'unseen')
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
    stops: toStop.length > 0 || Boolean(preview.shown?.stops),
    enabled: !applying && !blocked && preview.listed,
    confirm,
  }
}

export type Confirmation = ReturnType<typeof useConfirm>
