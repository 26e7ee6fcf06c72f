/** @import { Ask } from '../types.js' */
/** @import { Card, Checkpoint } from '../wire.js' */
import { FIELDS, splitVerb } from './command-line.mjs'

/** @type {(ask: Ask, verb: Card['verb'], rest: string, named: Checkpoint[]) => Promise<Partial<Card>>} */
async function subjectOf(ask, verb, rest, checkpoints) {
  if (verb === 'history') return { path: FIELDS.history(rest).path }
  if (verb === 'diff') return { source: await ask('source', FIELDS.diff(rest)) }
  if (verb !== 'preview' || checkpoints.length === 0) return { checkpoints }
  const { id, leave, ...choices } = FIELDS.preview(rest)
  const plan =
    leave.length > 0 ? await ask('preview', { ...choices, leave, id: checkpoints[0].id }) : undefined
  return {
    checkpoints,
    ...choices,
    skip: plan?.files.filter(({ skipped }) => skipped).map(({ path }) => path),
  }
}

/**
 * A reply's card is rebuilt from the words in the session's log, so it needs no storage and outlives a restart.
 * @type {(ask: Ask, request: Record<string, string>) => Promise<Card>}
 */
export async function cardFor(ask, { args, text }) {
  const { verb = 'help', rest } = splitVerb(args)
  const ids = verb === 'diff' || verb === 'history' ? [] : (text.match(/\b(?:[0-9a-f]{8}|turn-\d+)\b/g) ?? [])
  // A preview names its checkpoint first. Later words of that shape are file names and commits.
  const named = new Set(verb === 'preview' ? ids.slice(0, 1) : ids)
  const timeline = named.size > 0 ? await ask('timeline', { brief: true }) : undefined
  const checkpoints = timeline?.checkpoints.filter(({ id }) => named.has(id)) ?? []
  // Words that were refused, or a plan that can no longer be made, leave no card: a button for another would mislead.
  return { verb, checkpoints: [], ...(await subjectOf(ask, verb, rest, checkpoints).catch(() => {})) }
}
