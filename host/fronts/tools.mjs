/** @import { Operations } from '../operations.mjs' */
/** @import { Dsh, Host, Scope } from '../types.js' */
/** @import { Checkpoint } from '../wire.js' */
import { defineTool } from '@deepseek-ai/dsh-tools'
import { describe, isFault, refusal } from '../errors.mjs'
import { whileWanted } from '../events.mjs'
import { shorten } from '../text.mjs'
import { waitFor } from '../wait.mjs'
import { restoreForModel } from './tool-restore.mjs'

const LISTED_CHECKPOINTS = 20
const MOST_LISTED_CHECKPOINTS = 200
const LISTED_FILES = 20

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
  unprotected,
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
    unprotected,
    fileCount,
    files: files.slice(0, LISTED_FILES).map(({ path }) => path),
  }
}

/**
 * The model's tools. They never touch the conversation, and reach no workspace but the caller's.
 * @param {Dsh} ctx
 * @param {Host} host
 * @param {Operations} operations
 */
export function registerTools(ctx, host, operations) {
  /**
   * Another session is opened only once it is known to belong to this workspace.
   * @param {Scope} own
   * @param {string | undefined} id
   */
  async function reach(own, id) {
    if (!id || id === own.sessionId) return own
    const known =
      host.sessions.sharing(own.root).some((scope) => scope.sessionId === id) ||
      (await host.workspaces.use(own.root, (workspace) => workspace.timeline({ session: id, limit: 1 })))
        .total > 0
    const scope = known && (await host.sessions.resolve(id).catch((error) => stored(own, id, error)))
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
    const log = await host.ctx
      .get('sessionQuery')
      ?.readSession(id)
      .catch(() => undefined)
    if (!log) throw whyClosed
    return { ...own, sessionId: id, storedLog: { seq: log.events.length, snapshotEvents: () => log.events } }
  }

  /**
   * @param {{ name: string, description: string, parameters: object }} declaration
   * @param {(call: { args: Dsh, exec: Dsh, own: Scope, scope: Scope }) => Promise<object>} run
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
        const own = exec.agent && host.sessions.scopeOf(exec.agent.session)
        try {
          if (!own) throw refusal('NO_SESSION', 'this tool needs a calling session')
          // DSH refuses a result that holds `undefined`.
          return JSON.parse(
            JSON.stringify(await run({ args, exec, own, scope: await reach(own, args.sessionId) })),
          )
        } catch (error) {
          const refused = describe(error)
          if (isFault(refused)) host.errors.record(declaration.name, error, own?.sessionId)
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
      async ({ scope }) => {
        const { errors, conversation, skipped, ...status } = await operations.status({
          sessionId: scope.session.id,
        })
        return {
          sessionId: scope.sessionId,
          protected: !status.problem,
          ...status,
          skipped: skipped.slice(0, LISTED_FILES),
        }
      },
    ),
    tool(
      {
        name: 'rewind_list',
        description:
          'List file checkpoints, newest first: one for each turn, restore and saved point, with the files it changed.',
        parameters: {
          sessionId,
          all: { type: 'boolean', description: 'Include every session in this workspace.' },
          limit: {
            type: 'integer',
            description: `Default ${LISTED_CHECKPOINTS}, at most ${MOST_LISTED_CHECKPOINTS}.`,
          },
        },
      },
      async ({ args, scope }) => {
        if (args.limit < 1) throw refusal('BAD_REQUEST', `limit must be 1 or more, not ${args.limit}`)
        const limit = Math.min(args.limit ?? LISTED_CHECKPOINTS, MOST_LISTED_CHECKPOINTS)
        const { checkpoints, total } = await (args.all
          ? host.workspaces.use(scope.root, (workspace) => workspace.timeline({ limit }))
          : host.files.timeline(scope, { limit }))
        return { checkpoints: checkpoints.map(forModel), total }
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
          dryRun: { type: 'boolean', description: 'Only list what would change.' },
          force: {
            type: 'boolean',
            description: "Restore in a read-only session. Needs the user's approval.",
          },
        },
      },
      (call) => restoreForModel(host, call),
    ),
    tool(
      {
        name: 'rewind_prune',
        description:
          "Compact this workspace's checkpoint store and drop checkpoints past its retention limits. Changes no workspace file.",
        parameters: { sessionId },
      },
      async ({ scope, exec }) => {
        const pruning = host.workspaces.use(scope.root, (workspace) => workspace.maintain({ full: true }), {
          patient: true,
        })
        if ((await waitFor(pruning, host.settings().timeoutMs, exec.signal)) !== 'settled')
          return { stillRunning: true }
        host.events.push({ type: 'stores' })
        return pruning
      },
    ),
  ]

  /** @param {object} definition */
  function register(definition) {
    try {
      return [ctx.tools.register(definition)]
    } catch (error) {
      // Another rewind plugin has the name.
      host.errors.record('registering a tool', error)
      return []
    }
  }

  whileWanted(
    ctx,
    host,
    ({ enabled, tools }) => enabled && tools.enabled,
    () => tools.flatMap(register),
  )
}
