// Every route, subcommand and tool of version 0.1, called as it was released. Replies may gain fields and lines, but
// what is asserted here stays. With TURNBACK_PACKAGE set to that version, this file passes too.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { gives, number, patchOf, text as word } from '../engine/support/shapes.mjs'
import { bash, call, readFiles, writeFiles } from '../rig/index.mjs'
import { countTo, ok, say, sharedDsh, text, timeline, tokenIn } from './support.mjs'

const shared = sharedDsh()
const modified = { path: 'a', status: 'modified', kind: 'file', additions: 1, deletions: 1 }
const cleanA = [{ ...modified, state: 'clean' }]

test('the routes of checkpoints and stores', async () => {
  const session = await shared.session()
  const root = session.cwd
  const route = (name, request, expected) => gives(ok(session, name, request), expected)
  await countTo(session, 2)
  const { checkpoints, store } = await route(
    'timeline',
    { limit: 1, query: 'write', brief: true },
    {
      checkpoints: [
        {
          ...{
            id: word,
            kind: 'turn',
            session: session.id,
            seq: number,
            time: number,
            turn: 2,
            prompt: 'Write 2',
          },
          ...{
            state: 'closed',
            outcome: 'completed',
            before: word,
            after: word,
            files: [modified],
            fileCount: 1,
          },
          calls: [{ id: word, tool: 'bash', summary: 'echo 2 >a', ms: number }],
        },
      ],
      ...{
        total: 2,
        root,
        store: { dir: word, bytes: number },
        interrupted: false,
        readOnly: false,
        restoreFiles: 'now',
      },
    },
  )
  const [
    {
      id,
      calls: [{ id: call }],
    },
  ] = checkpoints
  await route('diff', { id, call, paths: ['a'] }, { files: [{ ...modified, patch: patchOf(1, 2) }] })
  await route('preview', { id, exact: true }, { token: word, files: cleanA, warnings: [] })
  writeFiles(root, { a: 'mine\n' })
  const { token } = await route(
    'preview',
    { id, call, paths: ['a'], resolve: { a: 'overwrite' } },
    {
      files: [{ path: 'a', state: 'conflict', resolution: 'overwrite' }],
    },
  )
  await route('preview-diff', { token, paths: ['a'] }, { files: [{ patch: patchOf('mine', 1) }] })
  const { checkpoint } = await route('undo', { token }, { checkpoint: word, written: ['a'], deleted: [] })
  assert.equal(text(session, 'a'), '1\n')
  await route(
    'name',
    { id: checkpoint, label: 'Back' },
    {
      checkpoint: {
        id: checkpoint,
        kind: 'restore',
        label: 'Back',
        data: { undo: { id, kind: 'turn', turn: 2, call } },
      },
    },
  )
  await route('save', { label: 'Now' }, { checkpoint: { kind: 'save', label: 'Now' } })
  await route('recover', {}, { files: [] })
  await route(
    'status',
    {},
    {
      ...{
        root,
        store: { dir: store.dir, bytes: number, checkpoints: 4 },
        interrupted: false,
        readOnly: false,
      },
      ...{ skipped: [], skippedCount: 0, warnings: [], conversation: { mode: 'in-place' }, errors: [] },
    },
  )
  const other = await shared.session({}, { cwd: root })
  assert.deepEqual(await ok(session, 'stop', { target: other.id }), {})
  const args = `preview ${id} a`
  await route(
    'card',
    { args, text: await say(session, args) },
    { verb: 'preview', checkpoints: [{ id }], paths: ['a'] },
  )

  const { stores } = await route('stores', {}, { dataDir: word })
  const { key } = await gives(
    stores.find((one) => one.root === root),
    { key: word, dir: store.dir, bytes: number, exists: true },
  )
  await route('tidy-store', { key }, { bytesBefore: number, bytesAfter: number, expired: 0 })
  assert.deepEqual(await ok(session, 'delete-store', { key }), {})
  assert.deepEqual(await timeline(session), [])
  await route('errors', {}, { errors: [] })
  await route('language', { language: 'zh-CN' }, { language: 'zh' })
  await route('language', { language: 'en-GB' }, { language: 'en' })
  const events = (await shared.dsh.fetch('/api/turnback/events')).body
    .pipeThrough(new TextDecoderStream())
    .getReader()
  assert.match((await events.read()).value, /^data: {"type":"hello"}\n\n/)
  await events.cancel()
})

test('the routes of the conversation', async () => {
  const session = await shared.session()
  const sessionId = session.id
  const route = (name, request, expected) => gives(ok(session, name, request), expected)
  const isOther = (id) => word(id) && id !== sessionId
  const data = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC'
  await session.prompt('Write 1', [bash('echo 1 >a')], {
    content: [{ type: 'image', mediaType: 'image/png', data, name: 'dot.png' }],
  })
  await countTo(session, 3, 2)
  await route(
    'prompt',
    { turn: 1 },
    { sessionId, turn: 1, text: 'Write 1', attachments: [{ kind: 'image', name: 'dot.png' }] },
  )
  await route('attachment', { turn: 1, index: 0 }, { name: 'dot.png', mediaType: 'image/png', base64: word })

  const planned = { sessionId, files: cleanA, warnings: [], conversation: 'in-place', turn: 2, prompts: 2 }
  const { token } = await route(
    'rewind',
    { turn: 1, after: true, mode: 'all', paths: ['a'], dryRun: true },
    { ...planned, token: word },
  )
  await route(
    'rewind',
    { token, stopOthers: true },
    { ...planned, checkpoint: word, prompt: { text: 'Write 2' } },
  )
  const pending = {
    id: word,
    turn: 2,
    files: 'restored',
    held: 0,
    hidden: { fromTurn: 2, toTurn: 3 },
    turns: [{ turn: 2 }, { turn: 3 }],
  }
  for (const name of ['conversation', 'dismiss'])
    await route(name, {}, { sessionId, method: 'in-place', cuts: [], pending })
  await route('redo', { turn: 2 }, { turn: 3, prompts: 1 })
  assert.equal(text(session, 'a'), '2\n')
  await route('redo', { mode: 'all' }, { turn: undefined, prompts: 0 })
  await route('rewind', { turn: 3, mode: 'files', exact: true }, { conversation: 'untouched', files: cleanA })
  await route('rewind', { turn: 3, mode: 'chat' }, { conversation: 'in-place', files: [] })
  await countTo(session, 4, 4)
  const { cuts } = await route(
    'conversation',
    {},
    { pending: undefined, cuts: [{ id: word, fromTurn: 3, toTurn: 3, prompts: 1 }] },
  )
  await route(
    'reopen',
    { cut: cuts[0].id, mode: 'chat' },
    { sessionId: isOther, conversation: 'fork', forkReason: 'asked' },
  )
  await route('branch', { turn: 2, mode: 'all' }, { sessionId: isOther, conversation: 'fork', turn: 2 })
  assert.equal(text(session, 'a'), '1\n')
})

test('the subcommands', async () => {
  const session = await shared.session()
  await countTo(session, 3)
  const [{ id }] = await timeline(session)
  /** Gives the reply, and checks what `a` then holds. */
  async function run(line, reply, a) {
    const said = await say(session, line)
    assert.match(said, reply)
    assert.equal(text(session, 'a'), `${a}\n`, line)
    return said
  }
  await run('', new RegExp(`${id}.*turn 3.*1 file \\+1 −1.*Write 3`), 3)
  await run('list 1', /newest 1 of 3/, 3)
  await run('help', /time_machine rewind <turn>/, 3)
  await run('status', /^Turns are protected/, 3)
  await run(`name ${id} Good`, /Named .*Good/, 3)
  await run(`name ${id} ""`, /Removed the name/, 3)
  await run('save Now', /^Saved/, 3)
  await run('recover', /No file needed recovering/, 3)
  await run(`preview ${id} --exact`, /a: restore/, 3)
  await run('rewind 2', /^Rewound to before turn 2/, 1)
  await run('redo 2', /^Rewound to before turn 3/, 2)
  await run('redo', /^Took the rewind back/, 3)
  await run('rewind 3 chat', /^Rewound to before turn 3/, 3)
  await run('redo chat', /^Took the rewind back/, 3)
  writeFiles(session.cwd, { a: 'mine\n' })
  await run('rewind 3 files --keep', /a: conflict .*keep/, 'mine')
  await run(
    `undo ${tokenIn(await run(`preview ${id} "a" --overwrite`, /a: conflict .*overwrite/, 'mine'))}`,
    /^Restored 1 file/,
    2,
  )
  await run('rewind 1 files --exact', /^Rewound the files to before turn 1/, 0)
})

test('the tools', async () => {
  const session = await shared.session()
  const sessionId = session.id
  async function use(name, input, expected) {
    const [result] = (
      await session.prompt(`Use ${name} ${JSON.stringify(input)}`, [call(name, input)])
    ).results.slice(-1)
    assert.ok(!result.isError, result.text)
    return gives(JSON.parse(result.text), expected)
  }
  await countTo(session, 1)
  const state = {
    protected: true,
    root: session.cwd,
    readOnly: false,
    interrupted: false,
    skipped: [],
    warnings: [],
  }
  await use('rewind_status', { sessionId }, { ...state, store: { dir: word, bytes: number } })
  const { checkpoints } = await use(
    'rewind_list',
    { sessionId, all: true, limit: 3 },
    {
      total: 3,
      checkpoints: [
        { turn: 3 },
        { turn: 2 },
        { id: word, kind: 'turn', turn: 1, prompt: 'Write 1', files: ['a'], commit: word },
      ],
    },
  )
  const planned = { fileCount: 1, files: [{ path: 'a', state: 'clean' }], warnings: [] }
  await use(
    'rewind_restore',
    { commit: checkpoints[2].commit, dryRun: true, force: true },
    { ...planned, checkpoint: undefined },
  )
  await use('rewind_restore', { sessionId, turn: 1 }, { ...planned, checkpoint: word })
  assert.deepEqual(readFiles(session.cwd), { a: '0\n' })
  await use('rewind_prune', { sessionId }, { bytesBefore: number, bytesAfter: number, expired: 0 })
})

shared.reopenAll()
