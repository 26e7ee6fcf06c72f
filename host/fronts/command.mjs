/** @import { Say } from '../../words/say.mjs' */
/** @import { Ask, Dsh, Needs } from '../types.js' */
/** @import { Card, Routes } from '../wire.js' */
import { refusal } from '../../words/refusal.mjs'
import * as reply from '../../words/replies.mjs'
import * as review from '../../words/review.mjs'
import { SAY } from '../../words/say.mjs'
import { excerpt } from '../../words/text.mjs'
import { FIELDS, splitVerb } from './command-line.mjs'
import { checkRequest } from './requests.mjs'

const HINT =
  'list | preview <id> | undo <token> | rewind <turn> | redo | diff | history <path> | save | status | help'

/**
 * @typedef {object} Invocation
 * @property {Say} say
 * @property {string} sessionId
 * @property {Dsh} typed the fields of the line
 * @property {Ask} ask of this session
 * @property {<Name extends keyof Routes>(name: Name) => Promise<Routes[Name]['reply']>} run with those fields, once checked
 */

/** @type {Record<Card['verb'], (invocation: Invocation) => Promise<string>>} */
const ANSWERS = {
  help: async ({ say }) => say.usage.join('\n'),
  list: async ({ say, run }) => reply.list(say, await run('timeline')),
  preview: async ({ say, run }) => reply.preview(say, await run('preview')),
  undo: async ({ say, run }) => reply.restored(say, await run('undo')),
  async name({ say, run }) {
    const { id, label } = (await run('name')).checkpoint
    return label ? say('named', { id, label: excerpt(label, 200) }) : say('unnamed', { id })
  },
  save: async ({ say, run }) => say('saved', { id: (await run('save')).checkpoint.id }),
  recover: async ({ say, run }) => reply.recovered(say, await run('recover')),
  rewind: async ({ say, run, sessionId }) => reply.rewind(say, 'rewind', sessionId, await run('rewind')),
  redo: async ({ say, run, sessionId }) => reply.rewind(say, 'redo', sessionId, await run('redo')),
  status: async ({ say, run }) => reply.status(say, await run('status')),
  async diff({ say, ask, typed }) {
    const source = await ask('source', typed)
    return review.changes(say, source, await ask('changes', source))
  },
  history: async ({ say, run, sessionId }) => review.history(say, sessionId, await run('file-history')),
}

/**
 * Replies are logged with the session, and DSH may upload that log: they hold names and counts, never contents.
 * @param {Dsh} ctx
 * @param {Needs<'askerFor' | 'language' | 'errors'>} parts
 */
export function registerCommand(ctx, { askerFor, language, errors }) {
  /** @param {Dsh} invocation */
  async function handler({ agent, rawInput, signal }) {
    const say = SAY[language.get()]
    const sessionId = agent.session.id
    const ask = askerFor(sessionId, signal)
    const { verb, given, rest } = splitVerb(rawInput)
    try {
      if (!verb) throw refusal('BAD_REQUEST', `there is no subcommand ${JSON.stringify(excerpt(given, 80))}`)
      const typed = { ...FIELDS[verb](rest) }
      /** @type {Dsh} */
      const run = (/** @type {Dsh} */ name) => checkRequest(name, { ...typed, sessionId }) && ask(name, typed)
      return { kind: 'success', text: await ANSWERS[verb]({ say, sessionId, typed, ask, run }) }
    } catch (error) {
      const refused = errors.explain(`/time_machine ${verb}`, error, sessionId)
      return { kind: 'error', text: reply.refusal(say, refused) }
    }
  }

  const description = SAY[language.get()]('description')
  const register = () =>
    ctx.commands.register({ name: 'time_machine', description, input: { hint: HINT }, handler })
  // Another rewind plugin may have the name. Everything else of ours still works then.
  errors.attempt('registering /time_machine', register)
}
