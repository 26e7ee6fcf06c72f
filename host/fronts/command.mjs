/** @import { Messages } from '../messages/en.mjs' */
/** @import { Dsh, Host, Operations } from '../types.js' */
/** @import { Card } from '../wire.js' */
import { describe, isFault, refusal } from '../errors.mjs'
import { en } from '../messages/en.mjs'
import { zh } from '../messages/zh.mjs'
import { excerpt } from '../text.mjs'
import { parseArguments, resolutionOf, splitFirstWord, splitVerb, workspacePath } from './command-line.mjs'
import {
  listReply,
  previewReply,
  recoveredReply,
  refusalReply,
  restoredReply,
  rewindReply,
  statusReply,
} from './replies.mjs'
import { checkRequest } from './requests.mjs'
import { selectionFor } from './selection.mjs'

const LISTED_CHECKPOINTS = 20
const MOST_LISTED_CHECKPOINTS = 200
const FILE_OPTIONS = ['keep', 'overwrite', 'skip']

/** @typedef {{ operations: Operations, say: Messages, sessionId: string, rest: string }} Invocation */

/** Leaves anything but digits as it is, for the request's check to name. @param {string | undefined} word */
const asNumber = (word) =>
  word && /^\d+$/.test(word.normalize('NFKC')) ? Number(word.normalize('NFKC')) : word

/**
 * @param {string} rest
 * @param {number} most how many words the verb takes
 * @param {string[]} [options] which options it takes
 */
function argumentsOf(rest, most, options = []) {
  const parsed = parseArguments(rest)
  const stray =
    parsed.words[most] ??
    [...parsed.options].filter((given) => !options.includes(given)).map((given) => `--${given}`)[0]
  if (stray !== undefined)
    throw refusal('BAD_REQUEST', `${JSON.stringify(excerpt(stray, 80))} is not expected here`)
  return parsed
}

/**
 * @param {import('./command-line.mjs').Arguments} given
 * @param {Parameters<typeof selectionFor>[1]} plan
 */
const selectionOf = (given, plan) => selectionFor({ skip: given.skip, resolveAll: resolutionOf(given) }, plan)

/** @type {Record<Card['verb'], (invocation: Invocation) => Promise<string>>} */
const VERBS = {
  help: async ({ say }) => say.usage,

  async list({ operations, say, sessionId, rest }) {
    const [count] = argumentsOf(rest, 1).words
    const { limit = LISTED_CHECKPOINTS } = checkRequest('timeline', { sessionId, limit: asNumber(count) })
    const request = { sessionId, limit: Math.min(limit, MOST_LISTED_CHECKPOINTS), brief: true }
    return listReply(say, await operations.timeline(request))
  },

  async preview({ operations, say, sessionId, rest }) {
    const given = argumentsOf(rest, Infinity, [...FILE_OPTIONS, 'exact'])
    const [id, ...named] = given.words
    const paths = named.length > 0 ? named.map(workspacePath) : undefined
    const request = checkRequest('preview', {
      sessionId,
      id: id?.normalize('NFKC'),
      paths,
      exact: given.options.has('exact') || undefined,
    })
    const selection = await selectionOf(given, () => operations.preview(request))
    return previewReply(say, await operations.preview({ ...request, ...selection }))
  },

  async undo({ operations, say, sessionId, rest }) {
    const [token] = argumentsOf(rest, 1).words
    return restoredReply(say, await operations.undo(checkRequest('undo', { sessionId, token })))
  },

  async name({ operations, say, sessionId, rest }) {
    const { first, rest: label } = splitFirstWord(rest)
    const request = checkRequest('name', {
      sessionId,
      id: first.normalize('NFKC') || undefined,
      label: unwrap(label),
    })
    const { checkpoint } = await operations.name(request)
    return checkpoint.label
      ? say.named(checkpoint.id, excerpt(checkpoint.label, 200))
      : say.unnamed(checkpoint.id)
  },

  async save({ operations, say, sessionId, rest }) {
    const { checkpoint } = await operations.save({ sessionId, label: unwrap(rest) })
    return say.saved(checkpoint.id)
  },

  async recover({ operations, say, sessionId, rest }) {
    argumentsOf(rest, 0)
    return recoveredReply(say, await operations.recover({ sessionId }))
  },

  async rewind({ operations, say, sessionId, rest }) {
    const given = argumentsOf(rest, 2, [...FILE_OPTIONS, 'exact', 'stop'])
    const { words, options } = given
    const body = {
      sessionId,
      turn: asNumber(words[0]),
      mode: words[1]?.toLowerCase(),
      exact: options.has('exact') || undefined,
      stopOthers: options.has('stop') || undefined,
    }
    const request = checkRequest('rewind', body)
    const selection = await selectionOf(given, () => operations.rewind({ ...request, dryRun: true }))
    return rewindReply(say, 'rewind', sessionId, await operations.rewind({ ...request, ...selection }))
  },

  async redo({ operations, say, sessionId, rest }) {
    const given = argumentsOf(rest, 2, [...FILE_OPTIONS, 'stop'])
    const { words, options } = given
    const [turn, mode] = words.length === 1 && /^[a-z]/i.test(words[0]) ? [undefined, words[0]] : words
    const request = checkRequest('redo', {
      sessionId,
      turn: asNumber(turn),
      mode: mode?.toLowerCase(),
      stopOthers: options.has('stop') || undefined,
    })
    const selection = await selectionOf(given, () => operations.redo({ ...request, dryRun: true }))
    return rewindReply(say, 'redo', sessionId, await operations.redo({ ...request, ...selection }))
  },

  async status({ operations, say, sessionId, rest }) {
    argumentsOf(rest, 0)
    return statusReply(say, await operations.status({ sessionId }))
  },
}

/** A label is the rest of the line, less any quotes around all of it. Nothing typed is no label. @param {string} label */
const unwrap = (label) => (label ? label.replace(/^"([^"]*)"$|^“([^”]*)”$/, '$1$2') : undefined)

/**
 * Replies are logged with the session, and DSH may upload that log: they hold names and counts, never contents.
 * @param {Dsh} ctx
 * @param {Pick<Host, 'language' | 'errors'>} parts
 * @param {Operations} operations
 */
export function registerCommand(ctx, { language, errors }, operations) {
  /** @param {Dsh} invocation */
  async function handler({ agent, rawInput }) {
    const say = { en, zh }[language.get()]
    const sessionId = agent.session.id
    const { verb, given, rest } = splitVerb(rawInput)
    try {
      if (!verb) throw refusal('BAD_REQUEST', `there is no subcommand ${JSON.stringify(excerpt(given, 80))}`)
      return { kind: 'success', text: await VERBS[verb]({ operations, say, sessionId, rest }) }
    } catch (error) {
      const refused = describe(error)
      if (isFault(refused)) errors.record(`/time_machine ${verb}`, error, sessionId)
      return { kind: 'error', text: refusalReply(say, refused) }
    }
  }

  try {
    ctx.commands.register({
      name: 'time_machine',
      description: { en, zh }[language.get()].description,
      input: { hint: 'list | preview <id> | undo <token> | rewind <turn> | redo | save | status | help' },
      handler,
    })
  } catch (error) {
    // Another rewind plugin has the name. Everything else of ours still works.
    errors.record('registering /time_machine', error)
  }
}
