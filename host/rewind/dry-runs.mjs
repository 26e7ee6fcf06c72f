// A dry run's token is the engine's, which keeps our note with the preview. But the chat alone can be rewound where the
// engine hangs or does not load, so a dry run without a preview gets a token that is its own note, signed.
/** @import { Dsh, Place } from '../types.js' */
/** @import { Action, DryRun, Needs, Planned, Request } from './types.js' */
import { createHmac, randomBytes } from 'node:crypto'
import { refusal } from '../../words/refusal.mjs'

const SIGNED = /^c([\w-]{43})([\w-]+)$/

const expired = () =>
  refusal('PREVIEW_EXPIRED', 'That preview has expired, was used, or is not for this request. Preview again.')

/** @param {Needs<'settings' | 'files'>} parts */
export function createDryRuns({ settings, files }) {
  const key = randomBytes(32)
  /** A confirm that restores nothing does not reach the engine. By session. @type {WeakMap<Dsh, string[]>} */
  const used = new WeakMap()

  /** @type {(action: Action, text: string) => string} */
  const sign = (action, text) => createHmac('sha256', key).update(`${action} ${text}`).digest('base64url')

  /** @type {(keeper: Place, action: Action, token: string) => Promise<DryRun & { planned?: Planned }>} */
  async function read(keeper, action, token) {
    const [, signature, text] = token.match(SIGNED) ?? []
    if (!signature) {
      const { note, ...preview } = await files.recall(keeper, token, action)
      return { ...note, planned: { ...note.planned, preview } }
    }
    const note = signature === sign(action, text) && JSON.parse(Buffer.from(text, 'base64url').toString())
    if (!(note.expires > Date.now())) throw expired()
    return note
  }

  return {
    /** @type {(action: Action, dryRun: DryRun) => string} */
    withoutFiles(action, { request: { turn, after, mode, cut, paths, stopOlder }, ...dryRun }) {
      const request = { turn, after, mode, cut, paths: paths && [], stopOlder }
      const note = { ...dryRun, request, expires: Date.now() + settings().previewTtlMs }
      const text = Buffer.from(JSON.stringify(note)).toString('base64url')
      return `c${sign(action, text)}${text}`
    },
    /** @type {(keeper: Place, action: Action, request: Request, asker: string) => ReturnType<typeof read>} */
    async find(keeper, action, { token = '', turn }, asker) {
      const dryRun = await read(keeper, action, token)
      if (dryRun.sessionId !== asker || used.get(keeper.session)?.includes(token)) throw expired()
      if (turn !== undefined && turn !== dryRun.request.turn)
        throw refusal('BAD_REQUEST', `That token does not belong to a preview of turn ${turn}.`)
      return dryRun
    },
    /** @type {(keeper: Place, token: string) => void} */
    spend: ({ session }, token) => void used.set(session, [...(used.get(session) ?? []), token]),
  }
}
