/** @import { Caller, Operations } from '../types.js' */
/** @import { Card, Routes } from '../wire.js' */
import { choicesOf, parseArguments, sourceOf, splitVerb, workspacePath } from './command-line.mjs'

/** @type {(operations: Operations, verb: Card['verb'], request: { sessionId: string, args: string }, caller: Caller) => Promise<Partial<Card>>} */
async function subjectOf(operations, verb, { sessionId, args }, caller) {
  const { words } = parseArguments(args)
  if (verb === 'history') return { path: words.map(workspacePath)[0] }
  return { source: await sourceOf(words, (name) => operations['checkpoint-id']({ sessionId, name }, caller)) }
}

/**
 * A reply's card is rebuilt from the words in the session's log, so it needs no storage and outlives a restart.
 * @param {Operations} operations
 * @param {Routes['card']['request']} request
 * @param {Caller} caller
 * @returns {Promise<Card>}
 */
export async function cardFor(operations, { sessionId, args, text }, caller) {
  const { verb = 'help', rest } = splitVerb(args)
  if (verb === 'diff' || verb === 'history')
    // Words that were refused, or a checkpoint that has expired, leave the reply without a card.
    return {
      verb,
      checkpoints: [],
      ...(await subjectOf(operations, verb, { sessionId, args: rest }, caller).catch(() => {})),
    }
  const ids = text.match(/\b(?:[0-9a-f]{8}|turn-\d+)\b/g) ?? []
  // A preview names its checkpoint first. Later words of that shape are file names and commits.
  const named = new Set(verb === 'preview' ? ids.slice(0, 1) : ids)
  const timeline = named.size > 0 ? await operations.timeline({ sessionId, brief: true }, caller) : undefined
  const checkpoints = timeline?.checkpoints.filter(({ id }) => named.has(id)) ?? []
  if (verb !== 'preview' || checkpoints.length === 0) return { verb, checkpoints }

  const given = parseArguments(rest)
  const paths = given.words.length > 1 ? given.words.slice(1).map(workspacePath) : undefined
  try {
    const { leave, ...choices } = { ...choicesOf(given), paths }
    const request = { sessionId, id: checkpoints[0].id, leave, ...choices }
    const rows = leave.length > 0 ? (await operations.preview(request, caller)).files : undefined
    return {
      verb,
      checkpoints,
      ...choices,
      skip: rows?.filter(({ skipped }) => skipped).map(({ path }) => path),
    }
  } catch {
    // That plan can no longer be made, and a button for another would mislead.
    return { verb, checkpoints: [] }
  }
}
