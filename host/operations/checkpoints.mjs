/** @import { Calls } from 'dsh-turnback/engine' */
/** @import { Caller, Dsh, Needs, Operations, Place } from '../types.js' */
import { refusal } from '../../words/refusal.mjs'
import { SCOPES } from '../../words/scopes.mjs'
import { turnsToExpect } from '../conversation/history.mjs'

const LABEL_LENGTH = 200

/**
 * One of the engine's calls, with what the place adds to its request. One that `changes` the timeline goes on if its
 * caller leaves, and the page hears of it.
 * @typedef {{ call: keyof Calls, adds?: (place: Place) => object, changes?: boolean }} EngineCall
 */

/** @param {Place} place */
const ofSession = ({ sessionId }) => ({ session: sessionId })
/** @param {Place} place */
const inAllScopes = (place) => ({ ...ofSession(place), scopes: SCOPES })
/** @param {Place} place */
const ofAllTurns = (place) => ({ ...inAllScopes(place), expectTurns: turnsToExpect(place.session, 1) })

/**
 * The routes whose requests go to the engine as they are, and which it alone checks. Their replies hold the contents of
 * files, so only the page gets them whole.
 * @satisfies {Record<string, EngineCall>}
 */
export const ENGINE_ROUTES = {
  diff: { call: 'checkpointDiff', adds: ofSession },
  'preview-diff': { call: 'previewDiff', adds: ofSession },
  changes: { call: 'changes', adds: ofAllTurns },
  patch: { call: 'patch', adds: inAllScopes },
  content: { call: 'content', adds: (place) => ({ ...inAllScopes(place), large: false }) },
  'compare-versions': { call: 'compareVersions' },
  blame: { call: 'blame' },
  'mark-reviewed': { call: 'markReviewed', adds: ofSession, changes: true },
  claim: { call: 'claim', changes: true },
}

/**
 * The operations that change no file.
 * @param {Needs<'events' | 'workspaces' | 'rewinds'>} parts
 * @returns {Pick<Operations, keyof typeof ENGINE_ROUTES | 'file-history' | 'name' | 'save' | 'source' | 'folder-timeline'>}
 */
export function checkpointOperations({ events, workspaces, rewinds }) {
  /** @type {(how: EngineCall) => (request: object, caller: Caller) => Promise<Dsh>} */
  function operation({ call, adds, changes }) {
    return async (request, { place, signal }) => {
      /** @type {Dsh} */
      const store = workspaces.at(place.root)
      const send = (/** @type {Place} */ owner) =>
        store[call]({ ...request, ...adds?.(owner) }, changes ? {} : { signal })
      const reply = await rewinds.withToken(place, send)
      if (changes) events.changed(place.sessionId)
      return reply ?? {}
    }
  }
  const idOf = operation({ call: 'checkpointId', adds: ofSession })

  /** @type {(call: keyof Calls, request: { label?: string, id?: string, seq?: number }, caller: Caller) => Promise<Dsh>} */
  async function label(call, request, caller) {
    if (request.label && request.label.length > LABEL_LENGTH)
      throw refusal('BAD_REQUEST', `label is longer than ${LABEL_LENGTH} characters`)
    return { checkpoint: await operation({ call, adds: ofSession, changes: true })(request, caller) }
  }

  /** @type {Dsh} */
  const routes = Object.fromEntries(
    Object.entries(ENGINE_ROUTES).map(([name, how]) => [name, operation(how)]),
  )
  return {
    ...routes,
    'file-history': operation({ call: 'fileHistory' }),
    'folder-timeline': operation({ call: 'timeline' }),
    save: (request, caller) => label('save', { ...request, seq: caller.place.session.seq }, caller),
    name: async (request, caller) =>
      label('annotate', { ...request, id: await idOf({ name: request.id }, caller) }, caller),

    async source({ names }, caller) {
      const moments = names.map((name) => (name === 'now' ? name : idOf({ name, anySession: true }, caller)))
      const [from, to] = await Promise.all(moments)
      return to ? { from, to } : { id: from }
    },
  }
}
