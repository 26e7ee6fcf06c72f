/** @import { Workspace } from '../engine/index.js' */
/** @import { Say } from './types.js' */
import { ERRORS, isTerminal } from './streams.mjs'

const TICK_MS = 250
const WIPE = '\r\x1b[K'

/**
 * The same workspace, whose calls show on a terminal how far they have come, and leave nothing of that behind.
 * @type {(workspace: Workspace, say: Say) => Workspace}
 */
export function withProgress(workspace, say) {
  if (!isTerminal(ERRORS) || process.env.TERM === 'dumb') return workspace
  /** @type {(call: Function) => (...args: unknown[]) => Promise<unknown>} */
  const watched =
    (call) =>
    async (...args) => {
      let isShown = false
      const ticker = setInterval(() => {
        const { phase = 'wait', done, total } = workspace.progress() ?? {}
        process.stderr.write(WIPE + say(`progress.${phase}`, { done, total }))
        isShown = true
      }, TICK_MS)
      return call(...args).finally(() => {
        clearInterval(ticker)
        if (isShown) process.stderr.write(WIPE)
      })
    }
  const { progress, ...calls } = workspace
  const entries = Object.entries(calls).map(([name, call]) => [name, watched(call)])
  return { ...Object.fromEntries(entries), progress }
}
