/** @import { Dsh } from './types.js' */
import { checkPatterns } from '../engine/index.mjs'
import { refusal } from '../words/refusal.mjs'
import { startCapture } from './capture/index.mjs'
import { createUnprotectedTurns } from './capture/unprotected.mjs'
import { readSettings } from './config.mjs'
import { createErrorLog } from './errors.mjs'
import { createEvents } from './events.mjs'
import { createFiles } from './files.mjs'
import { createGate } from './gate.mjs'
import { createGuards } from './guards.mjs'
import { createLanguage } from './language.mjs'
import { checkpointOperations } from './operations/checkpoints.mjs'
import { reportOperations } from './operations/reports.mjs'
import { storeOperations } from './operations/stores.mjs'
import { undoOperations } from './operations/undoing.mjs'
import { createRewinds } from './rewind/index.mjs'
import { createSessions } from './sessions.mjs'
import { rememberDataDir } from './terminal/whereabouts.mjs'
import { waitFor } from './wait.mjs'
import { createWorkspaces } from './workspaces.mjs'

/** DSH allows a shutdown five seconds in all. */
const CLOSING_STEP_MS = 1500

/**
 * Builds each part from those before it, starts capture, and ties them all to the plugin's lifetime.
 * @param {Dsh} ctx
 * @param {Dsh} config
 */
export function startHost(ctx, config) {
  let current = readSettings(config)
  const settings = () => current
  const language = createLanguage(ctx)
  const events = createEvents(ctx)
  const gate = createGate()
  const errors = createErrorLog({ ctx, settings, events })
  const sessions = createSessions({ ctx, settings, errors })
  const workspaces = createWorkspaces({ ctx, settings, sessions, events, errors })
  const common = { ctx, settings, events, errors, sessions, workspaces }
  const unprotected = createUnprotectedTurns({ settings, workspaces, errors })
  const capture = startCapture({ ...common, gate, unprotected })
  const guards = createGuards({ ctx, settings, sessions, capture })
  const files = createFiles({ ctx, events, errors, gate, sessions, workspaces, unprotected, guards })
  const rewinds = createRewinds({ ...common, gate, capture, guards, files })

  /** All that a person or a model can ask for. The fronts only translate. @type {import('./types.js').Operations} */
  const operations = {
    ...rewinds.operations,
    ...undoOperations({ files, guards, rewinds }),
    ...checkpointOperations({ events, workspaces, rewinds }),
    ...reportOperations({ settings, errors, workspaces, unprotected, guards, files, rewinds }),
    ...storeOperations({ settings, events, workspaces, guards }),
    errors: async () => ({ errors: errors.recent() }),
    language: async (request) => ({ language: language.set(request.language) }),
  }

  /** Lists the bad patterns of the settings in force as errors, in place of those of the settings before. */
  async function reportBadPatterns() {
    const checked = current
    errors.withdraw(({ during }) => during === 'settings')
    const bad = await checkPatterns(checked)
    if (current === checked)
      for (const { message } of bad) errors.record('settings', refusal('BAD_PATTERN', message))
  }
  errors.attempt('settings', reportBadPatterns)
  errors.attempt('terminal', () => rememberDataDir(current))
  ctx.on('loader/volatile-update', () => {
    current = readSettings(config)
    errors.attempt('settings', reportBadPatterns)
    workspaces.applySettings()
    events.push({ type: 'stores' })
  })

  // One disposer, because several would run side by side, and the workspaces must close last.
  ctx.effect(() => async () => {
    for (const part of [gate, rewinds, capture, workspaces])
      await waitFor(errors.attempt('shutdown', part.close), CLOSING_STEP_MS)
  })
  return { operations, settings, events, errors, language, sessions }
}
