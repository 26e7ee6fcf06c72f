/** @import { Say } from '../../words/say.mjs' */
/** @import { Caller, Dsh, Needs, Operations } from '../types.js' */
/** @import { Card } from '../wire.js' */
import { refusal } from '../../words/refusal.mjs'
import * as reply from '../../words/replies.mjs'
import * as review from '../../words/review.mjs'
import { SAY } from '../../words/say.mjs'
import { excerpt } from '../../words/text.mjs'
import {
  choicesOf,
  parseArguments,
  sourceOf,
  splitFirstWord,
  splitVerb,
  workspacePath,
} from './command-line.mjs'
import { checkRequest } from './requests.mjs'

const LISTED_CHECKPOINTS = 20
const MOST_LISTED_CHECKPOINTS = 200
const FILE_OPTIONS = ['keep', 'overwrite', 'skip', 'scopes']

/** @typedef {{ operations: Operations, say: Say, sessionId: string, rest: string, caller: Caller }} Invocation */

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
 * @param {'rewind' | 'redo'} verb
 * @param {Invocation} invocation
 * @param {import('./command-line.mjs').Arguments} given
 * @param {(string | undefined)[]} words the turn and the mode
 */
async function move(verb, { operations, say, sessionId, caller }, given, [turn, mode]) {
  const stopOthers = given.options.has('stop')
  const body = { sessionId, turn: asNumber(turn), mode: mode?.toLowerCase(), stopOthers }
  const request = /** @type {Dsh} */ ({ ...checkRequest(verb, body), ...choicesOf(given) })
  return reply.rewind(say, verb, sessionId, await operations[verb](request, caller))
}

/** @type {Record<Card['verb'], (invocation: Invocation) => Promise<string>>} */
const VERBS = {
  help: async ({ say }) => say.usage.join('\n'),

  async list({ operations, say, sessionId, rest, caller }) {
    const [count] = argumentsOf(rest, 1).words
    const { limit = LISTED_CHECKPOINTS } = checkRequest('timeline', { sessionId, limit: asNumber(count) })
    const request = { sessionId, limit: Math.min(limit, MOST_LISTED_CHECKPOINTS), brief: true }
    return reply.list(say, await operations.timeline(request, caller))
  },

  async preview({ operations, say, sessionId, rest, caller }) {
    const given = argumentsOf(rest, Infinity, [...FILE_OPTIONS, 'exact'])
    const [id, ...named] = given.words
    const paths = named.length > 0 ? named.map(workspacePath) : undefined
    const request = checkRequest('preview', { sessionId, id: id?.normalize('NFKC'), paths })
    return reply.preview(say, await operations.preview({ ...request, ...choicesOf(given) }, caller))
  },

  async undo({ operations, say, sessionId, rest, caller }) {
    const [token] = argumentsOf(rest, 1).words
    return reply.restored(say, await operations.undo(checkRequest('undo', { sessionId, token }), caller))
  },

  async name({ operations, say, sessionId, rest, caller }) {
    const { first, rest: label } = splitFirstWord(rest)
    const request = checkRequest('name', {
      sessionId,
      id: first.normalize('NFKC') || undefined,
      label: unwrap(label),
    })
    const { id, label: now } = (await operations.name(request, caller)).checkpoint
    return now ? say('named', { id, label: excerpt(now, 200) }) : say('unnamed', { id })
  },

  async save({ operations, say, sessionId, rest, caller }) {
    const { checkpoint } = await operations.save({ sessionId, label: unwrap(rest) }, caller)
    return say('saved', { id: checkpoint.id })
  },

  async recover({ operations, say, sessionId, rest, caller }) {
    argumentsOf(rest, 0)
    return reply.recovered(say, await operations.recover({ sessionId }, caller))
  },

  rewind(invocation) {
    const given = argumentsOf(invocation.rest, 2, [...FILE_OPTIONS, 'exact', 'stop'])
    return move('rewind', invocation, given, given.words)
  },

  redo(invocation) {
    const given = argumentsOf(invocation.rest, 2, [...FILE_OPTIONS, 'stop'])
    const { words } = given
    return move(
      'redo',
      invocation,
      given,
      words.length === 1 && /^[a-z]/i.test(words[0]) ? [undefined, words[0]] : words,
    )
  },

  async diff({ operations, say, sessionId, rest, caller }) {
    const idOf = (/** @type {string} */ name) => operations['checkpoint-id']({ sessionId, name }, caller)
    const source = await sourceOf(argumentsOf(rest, 2).words, idOf)
    return review.changes(say, source, await operations.changes({ sessionId, ...source }, caller))
  },

  async history({ operations, say, sessionId, rest, caller }) {
    const [path] = argumentsOf(rest, 1).words.map(workspacePath)
    const request = checkRequest('file-history', { sessionId, path, limit: LISTED_CHECKPOINTS })
    return review.history(say, sessionId, await operations['file-history'](request, caller))
  },

  async status({ operations, say, sessionId, rest, caller }) {
    argumentsOf(rest, 0)
    return reply.status(say, await operations.status({ sessionId }, caller))
  },
}

/** A label is the rest of the line, less any quotes around all of it. Nothing typed is no label. @param {string} label */
const unwrap = (label) => (label ? label.replace(/^"([^"]*)"$|^“([^”]*)”$/, '$1$2') : undefined)

/**
 * Replies are logged with the session, and DSH may upload that log: they hold names and counts, never contents.
 * @param {Dsh} ctx
 * @param {Needs<'operations' | 'language' | 'errors'>} parts
 */
export function registerCommand(ctx, { operations, language, errors }) {
  /** @param {Dsh} invocation */
  async function handler({ agent, rawInput, signal }) {
    const say = SAY[language.get()]
    const sessionId = agent.session.id
    const { verb, given, rest } = splitVerb(rawInput)
    try {
      if (!verb) throw refusal('BAD_REQUEST', `there is no subcommand ${JSON.stringify(excerpt(given, 80))}`)
      return {
        kind: 'success',
        text: await VERBS[verb]({ operations, say, sessionId, rest, caller: { signal } }),
      }
    } catch (error) {
      return {
        kind: 'error',
        text: reply.refusal(say, errors.explain(`/time_machine ${verb}`, error, sessionId)),
      }
    }
  }

  const description = SAY[language.get()]('description')
  const input = {
    hint: 'list | preview <id> | undo <token> | rewind <turn> | redo | diff | history <path> | save | status | help',
  }
  const register = () => ctx.commands.register({ name: 'time_machine', description, input, handler })
  // Another rewind plugin may have the name. Everything else of ours still works then.
  errors.attempt('registering /time_machine', register)
}
