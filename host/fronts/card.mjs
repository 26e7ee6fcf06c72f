/** @import { Operations } from '../operations.mjs' */
/** @import { Card, Routes } from '../wire.js' */
import { parseArguments, splitVerb, workspacePath } from './command-line.mjs'

/**
 * A reply's card is rebuilt from the words in the session's log, so it needs no storage and outlives a restart.
 * @param {Operations} operations
 * @param {Routes['card']['request']} request
 * @returns {Promise<Card>}
 */
export async function cardFor(operations, { sessionId, args, text }) {
  const { verb = 'help', rest } = splitVerb(args)
  const named = new Set(text.match(/\b(?:[0-9a-f]{8}|turn-\d+)\b/g))
  const timeline = named.size > 0 ? await operations.timeline({ sessionId, brief: true }) : undefined
  const checkpoints = timeline?.checkpoints.filter(({ id }) => named.has(id)) ?? []
  if (verb !== 'preview' || checkpoints.length === 0) return { verb, checkpoints }
  const [id = '', ...paths] = parseArguments(rest).words
  return {
    verb,
    checkpoints: checkpoints.filter((checkpoint) => checkpoint.id === id.toLowerCase()),
    ...(paths.length > 0 && { paths: paths.map(workspacePath) }),
  }
}
