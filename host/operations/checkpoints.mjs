/** @import { Needs, Operations } from '../types.js' */
import { refusal } from '../../words/refusal.mjs'

const LABEL_LENGTH = 200

/** @param {string | undefined} label */
function checkedLabel(label) {
  if (label && label.length > LABEL_LENGTH)
    throw refusal('BAD_REQUEST', `label is longer than ${LABEL_LENGTH} characters`)
  return label?.trim()
}

/**
 * The operations on one checkpoint that change no file.
 * @param {Needs<'events' | 'sessions' | 'workspaces' | 'files'>} parts
 * @returns {Pick<Operations, 'claim' | 'diff' | 'name' | 'save'>}
 */
export const checkpointOperations = ({ events, sessions, workspaces, files }) => ({
  async claim({ sessionId, ...request }) {
    const place = await sessions.resolve(sessionId)
    await workspaces.use(place.root, (workspace) => workspace.claim(request))
    events.changed(place.sessionId)
    return {}
  },

  async diff({ sessionId, ...request }, { signal }) {
    const { root, sessionId: session } = await sessions.resolve(sessionId)
    return workspaces.use(root, (workspace) => workspace.checkpointDiff({ ...request, session }, { signal }))
  },

  async name({ sessionId, id, label }) {
    const place = await sessions.resolve(sessionId)
    const request = {
      session: place.sessionId,
      label: checkedLabel(label),
      id: (await files.named(place, id)).id,
    }
    const checkpoint = await workspaces.use(place.root, (workspace) => workspace.annotate(request))
    events.changed(place.sessionId)
    return { checkpoint }
  },

  async save({ sessionId, label }) {
    const place = await sessions.resolve(sessionId)
    const request = { session: place.sessionId, seq: place.session.seq, label: checkedLabel(label) }
    const checkpoint = await workspaces.use(place.root, (workspace) => workspace.save(request))
    events.changed(place.sessionId)
    return { checkpoint }
  },
})
