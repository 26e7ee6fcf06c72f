// The committed rewinds as a session projection: DSH stores it, pushes it to the page and rebuilds it in forks.
/** @import { Dsh } from '../types.js' */
/** @import { Cut, CutsProjection } from './wire.js' */
import z from '@deepseek-ai/schemastery'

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

const schema = { parse: z.object({ cuts: z.array(z.any()).required() }).required() }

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
