/** @import { Dsh, Host } from './types.js' */
import { startCapture } from './capture/index.mjs'
import { createUnprotectedTurns } from './capture/unprotected.mjs'
import { readSettings } from './config.mjs'
import { createErrorLog } from './errors.mjs'
import { createEvents } from './events.mjs'
import { createFiles } from './files.mjs'
import { createGuards } from './guards.mjs'
import { createLanguage } from './language.mjs'
import { reportBadPatterns } from './patterns.mjs'
import { createRewinds } from './rewind/index.mjs'
import { createSessions } from './sessions.mjs'
import { waitFor } from './wait.mjs'
import { createWorkspaces } from './workspaces.mjs'

/** DSH allows a shutdown five seconds in all. */
const CLOSING_STEP_MS = 1500

/**
 * Builds each part from those before it, starts capture, and ties them all to the plugin's lifetime.
 * @param {Dsh} ctx
 * @param {Dsh} config
 * @returns {Host}
 */
export function startHost(ctx, config) {
  let current = readSettings(config)
  const settings = () => current
  const events = createEvents()
  const errors = createErrorLog({ ctx, settings, events })
  const sessions = createSessions({ ctx, settings })
  const workspaces = createWorkspaces({ ctx, settings, sessions, events, errors })
  const unprotectedTurns = createUnprotectedTurns({ settings, workspaces, errors })
  const language = createLanguage(ctx)
  const host = /** @type {Host} */ ({
    ctx,
    settings,
    events,
    errors,
    sessions,
    workspaces,
    unprotectedTurns,
    language,
  })
  // Guards and rewinds ask capture what is at work, and capture waits for both, so these reach it through `host`.
  host.guards = createGuards(host)
  host.files = createFiles(host)
  host.rewinds = createRewinds(ctx, host)
  host.capture = startCapture(host)

  reportBadPatterns({ settings, errors })
  ctx.on('loader/volatile-update', () => {
    current = readSettings(config)
    reportBadPatterns({ settings, errors })
    workspaces.applySettings()
    events.push({ type: 'stores' })
  })

  // One disposer, because several would run side by side, and the workspaces must close last.
  ctx.effect(() => async () => {
    for (const part of [host.rewinds, host.capture, workspaces]) {
      const closed = part.close().catch((error) => errors.record('shutdown', error))
      await waitFor(closed, CLOSING_STEP_MS)
    }
  })
  return host
}
