// The committed rewinds as a session projection: DSH stores it, pushes it to the page and rebuilds it in forks.
/** @import { Dsh } from '../types.js' */
/** @import { Cut, CutsProjection } from './wire.js' */

/** The `source.kind` of every message that we write, and the projection's key. */
export const OUR_KIND = 'turnback'

/**
 * @param {Dsh} event
 * @returns {Cut | undefined}
 */
export function cutMadeBy(event) {
  const source = event.type === 'user/message' ? event.data.source : undefined
  if (source?.kind !== OUR_KIND || !source.cut) return undefined
  return { ...source.cut, markerSeq: event.seq, time: event.time }
}

const schema = {
  /** @param {Dsh} value */
  parse(value) {
    if (!Array.isArray(value?.cuts)) throw new TypeError('the turnback projection needs a list of cuts')
    return value
  },
}

export const cutsProjection = {
  key: OUR_KIND,
  stateVersion: 1,
  stateSchema: schema,
  init: () => ({ cuts: [] }),
  /**
   * @param {CutsProjection} state
   * @param {Dsh} event
   */
  apply(state, event) {
    const cut = cutMadeBy(event)
    return cut ? { cuts: [...state.cuts, cut] } : state
  },
  wire: { viewSchema: schema, view: (/** @type {CutsProjection} */ state) => state },
}
