// Judges a reply by the fields that a released version had, so that it may gain others.
import assert from 'node:assert/strict'

/** `actual` without the fields that `expected` lacks. A function in `expected` judges a value. */
function asKnown(actual, expected) {
  if (typeof expected === 'function') return expected(actual) ? expected : actual
  if (Array.isArray(expected) && Array.isArray(actual))
    return actual.map((item, n) => asKnown(item, expected[n]))
  if (!expected || !actual || typeof expected !== 'object') return actual
  return Object.fromEntries(
    Object.entries(expected).map(([key, value]) => [key, asKnown(actual[key], value)]),
  )
}
export const gives = async (reply, expected) => {
  const actual = await reply
  assert.deepEqual(asKnown(actual, expected), expected)
  return actual
}
export const text = (value) => typeof value === 'string' && value !== ''
export const number = (value) => Number.isInteger(value)
export const patchOf = (from, to) => (patch) => patch.includes(`-${from}\n+${to}\n`)
