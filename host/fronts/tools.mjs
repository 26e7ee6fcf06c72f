/** @import { Dsh, Host, Operations, Scope } from '../types.js' */
/** @import { Checkpoint, PreviewFile } from '../wire.js' */
import { defineTool } from '@deepseek-ai/dsh-tools'
import { describe, isFault, refusal } from '../errors.mjs'
import { whileWanted } from '../events.mjs'
import { shorten } from '../text.mjs'
import { waitFor } from '../wait.mjs'
import { requireApproval } from './approval.mjs'
import { selectionFor } from './selection.mjs'

const LISTED_CHECKPOINTS = 20
const MOST_LISTED_CHECKPOINTS = 200
const LISTED_FILES = 20
const LISTED_PLANNED_FILES = 100

/** @typedef {import('./approval.mjs').ToolCall} ToolCall */

const sessionId = { type: 'string', description: 'Another session in this workspace. Default: this one.' }

/** @param {Checkpoint} checkpoint */
function forModel({
  id,
  kind,
  session,
  turn,
  time,
  prompt,
  label,
  before,
  after,
  protection,
  unprotected,
  gaps,
  gapCount,
  lostCount,
  git,
  undone,
  files,
  fileCount,
}) {
  return {
    id,
    kind,
    sessionId: session,
    turn,
    time: new Date(time).toISOString(),
    prompt: prompt && shorten(prompt, 100),
    label,
    commit: before ?? after,
    after,
    protection,
    unprotected,
    ...(gapCount > 0 && { gapCount, lostCount, gaps: gaps.slice(0, LISTED_FILES) }),
    git,
    undone,
    fileCount,
    files: files.slice(0, LISTED_FILES).map(({ path }) => path),
  }
}

/**
 * Files that do not simply go back come first, so that a long list never hides them.
 * @param {PreviewFile[]} files
 */
function planForModel(files) {
  const rank = (/** @type {PreviewFile} */ { state, lost, leftAlone }) =>
    lost ? 0 : state === 'clean' && !leftAlone ? 2 : 1
  return files
    .toSorted((one, other) => rank(one) - rank(other))
    .slice(0, LISTED_PLANNED_FILES)
    .map(({ status, kind, additions, deletions, binary, oversized, ...file }) => ({
      ...file,
      undoes: status,
    }))
}

/**
 * The model's tools. They never touch the conversation, and reach no workspace but the caller's.
 * @param {Dsh} front the context that has the `tools` service
 * @param {Pick<Host, 'ctx' | 'settings' | 'sessions' | 'guards' | 'events' | 'errors'>} parts
 * @param {Operations} operations
 */
export function registerTools(front, { ctx, settings, sessions, guards, events, errors }, operations) {
  /**
   * Another session is opened only once it is known to belong to this workspace.
   * @param {Scope} own
   * @param {string | undefined} id
   */
  async function reach(own, id) {
    if (!id || id === own.sessionId) return own
    const known =
      sessions.sharing(own.root).some((scope) => scope.sessionId === id) ||
      (await operations['folder-timeline']({ root: own.root, session: id, limit: 1 })).total > 0
    const scope = known && (await sessions.resolve(id).catch((error) => stored(own, id, error)))
    if (!scope || scope.root !== own.root)
      throw refusal('NO_SESSION', `this workspace has no session ${JSON.stringify(id)}`)
    return scope
  }

  /**
   * The headless profile opens no session but its own. Another's files need only its checkpoints and its log.
   * @param {Scope} own
   * @param {string} id
   * @param {unknown} whyClosed
   * @returns {Promise<Scope>}
   */
  async function stored(own, id, whyClosed) {
    const log = await ctx
      .get('sessionQuery')
      ?.readSession(id)
      .catch(() => undefined)
    if (!log) throw whyClosed
    return { ...own, sessionId: id, storedLog: { seq: log.events.length, snapshotEvents: () => log.events } }
  }

  /** @param {ToolCall} call */
  async function restore(call) {
    const { args, exec, own, scope } = call
    const { turn, commit, dryRun, force } = args
    // Before anyone is asked to approve what would then be refused.
    if (!dryRun && !force)
      for (const each of [own, scope, { ...own, session: exec.agent.session }]) guards.requireWritable(each)
    const caller = { scope, agent: exec.agent, force }
    const { sessionId } = scope
    const plan = (selection = {}) =>
      operations['preview-files']({ sessionId, turn, commit, ...selection }, caller)
    const { token, files, warnings } = await plan(await selectionFor({ skip: args.skip }, plan))
    const planned = { fileCount: files.length, files: planForModel(files), warnings }
    if (dryRun) return { dryRun: true, ...planned }

    await requireApproval(ctx.get('approval'), call, files.filter(({ leftAlone }) => !leftAlone).length)
    exec.signal.throwIfAborted()
    const { checkpoint, leftAlone } = await operations.undo({ sessionId, token }, caller)
    const note = [
      'Read restored files again before you edit them.',
      leftAlone &&
        'Files marked leftAlone were not restored, and those marked lost cannot be: tell the user.',
    ]
    return { checkpoint, ...planned, note: note.filter(Boolean).join(' ') }
  }

  /**
   * @param {{ name: string, description: string, parameters: object }} declaration
   * @param {(call: ToolCall) => Promise<object>} run
   */
  const tool = (declaration, run) =>
    defineTool({
      ...declaration,
      output: {
        schema: { type: 'object', additionalProperties: true, properties: {} },
        render: (/** @type {Dsh} */ _args, /** @type {object} */ value) => [
          { type: 'text', text: JSON.stringify(value) },
        ],
      },
      async execute(/** @type {Dsh} */ args, /** @type {Dsh} */ exec) {
        const own = exec.agent && sessions.scopeOf(exec.agent.session)
        try {
          if (!own) throw refusal('NO_SESSION', 'this tool needs a calling session')
          // DSH refuses a result that holds `undefined`.
          return JSON.parse(
            JSON.stringify(await run({ args, exec, own, scope: await reach(own, args.sessionId) })),
          )
        } catch (error) {
          const refused = describe(error)
          if (isFault(refused)) errors.record(declaration.name, error, own?.sessionId)
          throw new Error(`${refused.code}: ${refused.message}`, { cause: error })
        }
      },
    })

  const tools = [
    tool(
      {
        name: 'rewind_status',
        description:
          'Report whether the turns in this workspace are being checkpointed, and the size of their store.',
        parameters: { sessionId },
      },
      async ({ scope, exec }) => {
        const { sessionId } = scope
        const caller = { scope, agent: exec.agent }
        const { errors, conversation, skipped, ...status } = await operations.status({ sessionId }, caller)
        return {
          sessionId,
          protected: status.protection !== 'unprotected',
          ...status,
          skipped: skipped.slice(0, LISTED_FILES),
        }
      },
    ),
    tool(
      {
        name: 'rewind_list',
        description:
          'List file checkpoints, newest first: one for each turn, restore and saved point, with the files it changed. Its gaps are changes that a restore will not take back.',
        parameters: {
          sessionId,
          all: { type: 'boolean', description: 'Include every session in this workspace.' },
          limit: {
            type: 'integer',
            description: `Default ${LISTED_CHECKPOINTS}, at most ${MOST_LISTED_CHECKPOINTS}.`,
          },
        },
      },
      async ({ args, scope, exec }) => {
        if (args.limit < 1) throw refusal('BAD_REQUEST', `limit must be 1 or more, not ${args.limit}`)
        const limit = Math.min(args.limit ?? LISTED_CHECKPOINTS, MOST_LISTED_CHECKPOINTS)
        const { sessionId, root } = scope
        /** @type {{ checkpoints: Checkpoint[], total: number, problem?: object }} */
        const { checkpoints, total, problem } = await (args.all
          ? operations['folder-timeline']({ root, limit })
          : operations.timeline({ sessionId, limit, brief: true }, { scope, agent: exec.agent }))
        return { checkpoints: checkpoints.map(forModel), total, problem }
      },
    ),
    tool(
      {
        name: 'rewind_restore',
        description:
          'Restore workspace files when the user asks to undo your changes. Give either turn or commit. The conversation is not changed, and the user can undo the restore.',
        parameters: {
          sessionId,
          turn: {
            type: 'integer',
            description: "Undo the session's changes from this turn on. Edits by others are kept.",
          },
          commit: {
            type: 'string',
            description:
              "Make every file exactly as in this commit from rewind_list. Also reverts the user's own edits.",
          },
          skip: {
            type: 'array',
            items: { type: 'string' },
            description: 'Files or folders to leave as they are.',
          },
          dryRun: { type: 'boolean', description: 'Only list what would change.' },
          force: {
            type: 'boolean',
            description: "Restore in a read-only session. Needs the user's approval.",
          },
        },
      },
      restore,
    ),
    tool(
      {
        name: 'rewind_prune',
        description:
          "Compact this workspace's checkpoint store and drop checkpoints past its retention limits. Changes no workspace file.",
        parameters: { sessionId },
      },
      async ({ scope, exec }) => {
        const pruning = operations.tidy(scope)
        if ((await waitFor(pruning, settings().timeoutMs, exec.signal)) !== 'settled')
          return { stillRunning: true }
        return pruning
      },
    ),
  ]

  /** @param {object} definition */
  function register(definition) {
    try {
      return [front.tools.register(definition)]
    } catch (error) {
      // Another rewind plugin has the name.
      errors.record('registering a tool', error)
      return []
    }
  }

  whileWanted(
    front,
    { settings, events },
    ({ enabled, tools }) => enabled && tools.enabled,
    () => tools.flatMap(register),
  )
}
