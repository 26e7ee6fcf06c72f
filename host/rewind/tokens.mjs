// Dry runs, kept until they are applied or expire.
/** @import { Host } from '../types.js' */
/** @import { Action, Planned, Request } from './types.js' */
import { randomUUID } from 'node:crypto'
import { refusal } from '../errors.mjs'

const MAX_TOKENS = 200

/** @typedef {Planned & { action: Action, request: Request, busy: boolean, lastTurn: number, rewind: unknown }} DryRun */

/** @param {Host} host */
export function createTokens(host) {
  /** @type {Map<string, DryRun & { expires: number }>} */
  const dryRuns = new Map()
  return {
    /** @param {DryRun} dryRun */
    issue(dryRun) {
      for (const [token, { expires }] of dryRuns) {
        if (expires <= Date.now() || dryRuns.size >= MAX_TOKENS) dryRuns.delete(token)
      }
      const token = dryRun.preview?.token ?? randomUUID()
      dryRuns.set(token, { ...dryRun, expires: Date.now() + host.settings().previewTtlMs })
      return token
    },
    /**
     * @param {Action} action
     * @param {Request} request
     * @returns {DryRun}
     */
    find(action, { token = '', sessionId, turn }) {
      const dryRun = dryRuns.get(token)
      if (
        dryRun?.action !== action ||
        dryRun.request.sessionId !== sessionId ||
        dryRun.expires <= Date.now()
      ) {
        throw refusal(
          'PREVIEW_EXPIRED',
          'That preview has expired, was used, or is not for this request. Preview again.',
        )
      }
      if (turn !== undefined && turn !== dryRun.request.turn) {
        throw refusal('BAD_REQUEST', `That token does not belong to a preview of turn ${turn}.`)
      }
      return dryRun
    },
    /** @param {string} token */
    spend: (token) => void dryRuns.delete(token),
  }
}
