/** @import { Dsh, Host } from './types.js' */
import { startCapture } from './capture/index.mjs'
import { readSettings } from './config.mjs'
import { createErrorLog } from './errors.mjs'
import { createEvents } from './events.mjs'
import { createFiles } from './files.mjs'
import { createGuards } from './guards.mjs'
import { createLanguage } from './language.mjs'
import { createRewinds } from './rewind/index.mjs'
import { createSessions } from './sessions.mjs'
import { waitFor } from './wait.mjs'
import { createWorkspaces } from './workspaces.mjs'

/** DSH allows a shutdown five seconds in all. */
const CLOSING_STEP_MS = 1500

/**
 * Builds the object that all modules share, starts capture, and ties both to the plugin's lifetime.
 * @param {Dsh} ctx
 * @param {Dsh} config
 * @returns {Host}
 */
export function startHost(ctx, config) {
  let settings = readSettings(config)
  const host = /** @type {Host} */ ({ ctx, settings: () => settings })
  host.events = createEvents()
  host.errors = createErrorLog(host)
  host.language = createLanguage(ctx)
  host.sessions = createSessions(host)
  host.workspaces = createWorkspaces(host)
  host.guards = createGuards(host)
  host.files = createFiles(host)
  host.rewinds = createRewinds(ctx, host)
  host.capture = startCapture(host)

  host.workspaces.applySettings()
  ctx.on('loader/volatile-update', () => {
    settings = readSettings(config)
    host.workspaces.applySettings()
    host.events.push({ type: 'stores' })
  })

  // One disposer, because several would run side by side, and the workspaces must close last.
  ctx.effect(() => async () => {
    for (const part of [host.rewinds, host.capture, host.workspaces]) {
      const closed = part.close().catch((error) => host.errors.record('shutdown', error))
      await waitFor(closed, CLOSING_STEP_MS)
    }
  })
  return host
}
