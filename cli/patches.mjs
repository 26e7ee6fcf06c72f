/** @import { PatchRequest, Source } from '../engine/index.js' */
/** @import { Block, Invocation, Place } from './types.js' */
import { quotePath } from '../words/text.mjs'
import { patchLines } from './output.mjs'

/**
 * A patch as bytes for `git apply`, as lines for a person, and a word on what it lacks.
 * @param {Place} place
 * @param {Invocation} invocation
 * @param {Source & PatchRequest} request
 */
export async function patchOf({ workspace }, { say, signal }, request) {
  const { base64, omitted } = await workspace.patch(request, { signal })
  const bytes = Buffer.from(base64, 'base64')
  // A `.git` that has come or gone is there as a folder and as a repository.
  const reasons = new Map(omitted.map(({ path, reason }) => [path, reason]))
  const text = () =>
    bytes
      .toString()
      .replace(/^GIT binary patch\n(?:(?:literal|delta) \d+\n(?:.+\n)*\n)+/gm, `(${say('binary')})\n`)
  return {
    bytes,
    /** @returns {Block[]} */
    lines: () => (bytes.length > 0 ? patchLines(text()) : []),
    /** @type {Block[]} */
    notes: [...reasons].map(([path, reason]) => {
      const why = say.ifKnown(`omitted.${reason}`) ?? say.ifKnown(`reason.${reason}`) ?? reason
      return [['dim', say('omitted', { path: quotePath(path), why })]]
    }),
  }
}
