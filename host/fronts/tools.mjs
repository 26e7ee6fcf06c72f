/** @import { Dsh, Needs, Place } from '../types.js' */
/** @import { ToolCall } from './approval.mjs' */
import { defineTool } from '@deepseek-ai/dsh-tools'
import { refusal } from '../../words/refusal.mjs'
import { scopesNamed } from '../../words/scopes.mjs'
import { whileWanted } from '../events.mjs'
import { waitFor } from '../wait.mjs'
import { requireApproval } from './approval.mjs'
import { LISTED, listLimit, MOST_LISTED, workspacePath } from './command-line.mjs'
import { checkpointResult, planResult, statusResult } from './tool-results.mjs'

/** @type {(type: string, description: string) => object} */
const parameter = (type, description) => ({
  type,
  description,
  ...(type === 'array' && { items: { type: 'string' } }),
})
const sessionId = parameter('string', 'Another session in this workspace. Default: this one.')

const DECLARATIONS = {
  rewind_status: {
    description:
      'Report whether the turns in this workspace are being checkpointed, and the size of their store.',
    parameters: { sessionId },
  },
  rewind_list: {
    description:
      'List file checkpoints, newest first: one for each turn, restore and saved point, with the files it changed. Its gaps are changes that a restore will not take back.',
    parameters: {
      sessionId,
      all: parameter('boolean', 'Include every session in this workspace.'),
      limit: parameter('integer', `Default ${LISTED}, at most ${MOST_LISTED}.`),
    },
  },
  rewind_restore: {
    description:
      'Restore workspace files when the user asks to undo your changes. Give either turn or commit. The conversation is not changed, and the user can undo the restore.',
    parameters: {
      sessionId,
      turn: parameter('integer', "Undo the session's changes from this turn on. Edits by others are kept."),
      commit: parameter(
        'string',
        "Make every file exactly as in this commit from rewind_list. Also reverts the user's own edits.",
      ),
      skip: parameter('array', 'Files or folders to leave as they are.'),
      scopes: parameter(
        'array',
        "What goes back beside ordinary files: all, or some of ignored (.env, databases), large, and repository (git's branches, index and stash).",
      ),
      dryRun: parameter('boolean', 'Only list what would change.'),
      force: parameter('boolean', "Restore in a read-only session. Needs the user's approval."),
    },
  },
  rewind_prune: {
    description:
      "Compact this workspace's checkpoint store and drop checkpoints past its retention limits. Changes no workspace file.",
    parameters: { sessionId },
  },
}

const OUTPUT = {
  schema: { type: 'object', additionalProperties: true, properties: {} },
  render: (/** @type {Dsh} */ _args, /** @type {object} */ value) => [
    { type: 'text', text: JSON.stringify(value) },
  ],
}

/**
 * The model's tools. They never touch the conversation, and reach no workspace but the caller's.
 * @param {Dsh} ctx the context that has the `tools` service
 * @param {Needs<'operations' | 'settings' | 'sessions' | 'errors'>} parts
 */
export function registerTools(ctx, { operations, settings, sessions, errors }) {
  /** @type {Record<string, (call: ToolCall) => Promise<object>>} */
  const runners = {
    rewind_status: async ({ caller }) =>
      statusResult(caller.place.sessionId, await operations.status({}, caller)),

    async rewind_list({ args, caller }) {
      if (args.limit < 1) throw refusal('BAD_REQUEST', `limit must be 1 or more, not ${args.limit}`)
      const request = { limit: listLimit(args.limit ?? undefined), all: args.all, brief: true }
      const { checkpoints, total, problem } = await operations.timeline(request, caller)
      return { checkpoints: checkpoints.map(checkpointResult), total, problem }
    },

    async rewind_restore(call) {
      const { args, exec, own, caller } = call
      const { turn, commit, dryRun, force, skip = [], scopes = [] } = args
      // They are checked before anyone is asked to approve what would then be refused.
      const writers = dryRun || force ? [] : [own.session, caller.place.session, exec.agent.session]
      const request = { turn, commit, leave: skip.map(workspacePath), scopes: scopesNamed(scopes), writers }
      const { token, files, warnings } = await operations['preview-files'](request, caller)
      if (dryRun) return { dryRun, ...planResult(files, warnings, false) }
      await requireApproval(ctx.get('approval'), call, files.filter(({ leftAlone }) => !leftAlone).length)
      const { checkpoint } = await operations.undo({ token }, caller)
      return { checkpoint, ...planResult(files, warnings, true) }
    },

    async rewind_prune({ caller, exec }) {
      // It goes on past `timeoutMs`, and stops only with the turn that waits for it.
      const stop = new AbortController()
      const pruning = operations.tidy({}, { ...caller, signal: stop.signal })
      const outcome = await waitFor(pruning, settings().timeoutMs, exec.signal)
      if (outcome === 'aborted') stop.abort()
      return outcome === 'late' ? { stillRunning: true } : pruning
    },
  }

  /**
   * Another session is opened only once it is known to belong to this workspace. The headless profile opens none but
   * its own; another's files need only its checkpoints and its log.
   * @type {(own: Place, id?: string) => Promise<Place>}
   */
  async function reach(own, id) {
    if (!id || id === own.sessionId) return own
    /** @param {unknown} whyClosed */
    const stored = async (whyClosed) => {
      const reading = ctx.get('sessionQuery')?.readSession(id)
      const { events } = (await reading?.catch(() => undefined)) ?? {}
      if (!events) throw whyClosed
      return { ...own, sessionId: id, storedLog: { seq: events.length, snapshotEvents: () => events } }
    }
    const known =
      sessions.sharing(own.root).some((place) => place.sessionId === id) ||
      (await operations['folder-timeline']({ session: id, limit: 0 }, { place: own })).total > 0
    const place = known && (await sessions.resolve(id).catch(stored))
    if (!place || place.root !== own.root)
      throw refusal('NO_SESSION', `this workspace has no session ${JSON.stringify(id)}`)
    return place
  }

  /** @type {(name: string, args: Dsh, exec: Dsh) => Promise<object>} */
  async function execute(name, args, exec) {
    const own = exec.agent && sessions.placeOf(exec.agent.session)
    try {
      if (!own) throw refusal('NO_SESSION', 'this tool needs a calling session')
      const place = await reach(own, args.sessionId)
      const caller = { place, signal: exec.signal, tool: { agent: exec.agent, force: args.force } }
      // DSH refuses a result that holds `undefined`.
      return JSON.parse(JSON.stringify(await runners[name]({ args, exec, own, caller })))
    } catch (error) {
      const { code, message } = errors.explain(name, error, own?.sessionId)
      throw new Error(`${code}: ${message}`, { cause: error })
    }
  }

  /** @param {[string, object]} declared */
  function register([name, declaration]) {
    const run = (/** @type {Dsh} */ args, /** @type {Dsh} */ exec) => execute(name, args, exec)
    try {
      return [ctx.tools.register(defineTool({ name, ...declaration, output: OUTPUT, execute: run }))]
    } catch (error) {
      // Another rewind plugin has the name.
      errors.record('registering a tool', error)
      return []
    }
  }

  const wanted = () => settings().enabled && settings().tools.enabled
  whileWanted(ctx, wanted, () => Object.entries(DECLARATIONS).flatMap(register))
}
