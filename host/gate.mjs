// Where capture waits for restores and rewinds, so that neither has to know the other.
import { overlap } from './sessions.mjs'

export function createGate() {
  /** @type {Set<{ root: string, done: Promise<unknown> }>} */
  const restoring = new Set()
  /** By session. @type {Map<string, (skip: boolean) => void>} */
  const turns = new Map()

  /** `skip` marks a turn that is refused, and needs no checkpoint. @type {(sessionId: string, skip?: boolean) => void} */
  function admit(sessionId, skip = false) {
    turns.get(sessionId)?.(skip)
    turns.delete(sessionId)
  }

  return {
    /** Makes the tools in and around the folder wait. @type {<T>(root: string, done: Promise<T>) => Promise<T>} */
    during(root, done) {
      const entry = { root, done }
      restoring.add(entry)
      return done.finally(() => restoring.delete(entry))
    },
    /** @param {string} root */
    restoresAround: (root) =>
      [...restoring].filter((entry) => overlap(entry.root, root)).map(({ done }) => done),
    /**
     * A turn's first snapshot waits for this, since its prompt may first commit a rewind and restore the files.
     * @type {(sessionId: string) => Promise<boolean>}
     */
    admission: (sessionId) => new Promise((resolve) => turns.set(sessionId, resolve)),
    admit,
    close() {
      for (const sessionId of turns.keys()) admit(sessionId)
    },
  }
}
