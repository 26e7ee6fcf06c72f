// `npm test` takes a sample of each sweep. `npm test -- long` runs the same files in full.
import { test } from 'node:test'

export const isLong = Boolean(process.env.TURNBACK_LONG)

/** A count, a size or a list of cases: one for `npm test`, and one for the long run. */
export const sized = (quick, long) => (isLong ? long : quick)

/** All the cases in the long run, and otherwise every `stride`th, from the first. */
export const sampled = (cases, stride) => cases.filter((_, at) => isLong || at % stride === 0)

/** A test of the long run only: a costly variant of one that always runs. */
export const longTest = sized(() => {}, test)
