import assert from 'node:assert/strict'
import { test } from 'node:test'
import { numbered } from '../engine/support/texts.mjs'
import { bash, writeFiles } from '../rig/index.mjs'
import { checkpointOf, ok, refused, say, sharedDsh, text, timeline } from './support.mjs'

const shared = sharedDsh()
const EDIT = bash("sed -i -E 's/^line (2|10|18)$/agent \\1/' a")
const THREE = { 2: 'agent 2', 10: 'agent 10', 18: 'agent 18' }

const apply = async (session, request) =>
  ok(session, 'undo', { token: (await ok(session, 'preview', request)).token })
const hunksIn = async (session, source, path = 'a') =>
  (await ok(session, 'changes', { ...source, paths: [path] })).files[0].hunks
const noticeIn = ({ texts }) => texts.findLast((own) => own.startsWith('[These workspace files'))

test('hunks are undone from any diff and taken back, and the model hears of those that stay rejected', async () => {
  const session = await shared.session({ a: numbered(), b: '0\n' })
  await session.prompt('Edit', [EDIT, bash('echo 1 >b')])
  const { id } = await checkpointOf(session, 1)
  writeFiles(session.cwd, { a: numbered({ ...THREE, 3: 'mine' }) })
  const [first, second, third] = await hunksIn(session, { id })
  assert.deepEqual([first.state, third.state], ['conflict', 'clean'])

  await apply(session, { net: true, paths: ['a'], hunks: { a: [third.id] } })
  await refused(session, 'preview', { id, hunks: { a: [third.id] } }, 'PREVIEW_STALE')
  await apply(session, { id, paths: ['a'], hunks: { a: [first.id] }, resolve: { a: 'overwrite' } })
  await apply(session, { net: true, paths: ['b'], hunks: { b: [(await hunksIn(session, {}, 'b'))[0].id] } })
  assert.deepEqual([text(session, 'a'), text(session, 'b')], [numbered({ 3: 'mine', 10: 'agent 10' }), '0\n'])
  await apply(session, { net: true, paths: ['a'], hunks: { a: [second.id] } })
  await say(session, 'redo')
  await say(session, 'redo')
  assert.equal(text(session, 'b'), '1\n')

  const notice = noticeIn(await session.prompt('Go on'))
  assert.match(notice, /Do not make them again unless asked: "a" line 2, line 18\.\]$/)
  await say(session, 'rewind 1 files')
  assert.equal(text(session, 'a'), numbered({ 3: 'mine' }))
})

test('a rewind takes some hunks, and the dock says that the rest stay', async () => {
  const session = await shared.session({ a: numbered() })
  await session.prompt('Hello')
  await session.prompt('Edit', [EDIT])
  const { token } = await ok(session, 'rewind', { turn: 2, dryRun: true })
  const [{ hunks }] = (await ok(session, 'preview-diff', { token, paths: ['a'] })).files
  const chosen = await ok(session, 'rewind', { turn: 2, dryRun: true, hunks: { a: [hunks[1].id] } })
  await ok(session, 'rewind', { token: chosen.token })
  assert.equal(text(session, 'a'), numbered({ ...THREE, 10: 'line 10' }))
  const { pending } = await ok(session, 'conversation')
  assert.deepEqual([pending.files, pending.left.paths], ['partly', ['a']])
  await ok(session, 'redo')
  assert.equal(text(session, 'a'), numbered(THREE))
  await ok(session, 'rewind', { turn: 2, mode: 'files', hunks: { a: [hunks[1].id] } })
  assert.match(noticeIn(await session.prompt('Go on')), /unless asked: "a" line 10\./)
})

test("another session's turn is listed and undone only when asked, and its model is told", async () => {
  const other = await shared.session({ a: numbered() })
  const session = await shared.dsh.createSession({ cwd: other.cwd })
  await other.prompt('Edit', [EDIT])
  const { id } = await checkpointOf(other, 1)
  const all = await ok(session, 'timeline', { all: true })
  assert.deepEqual([await timeline(session), all.checkpoints.map((own) => own.id)], [[], [id]])
  assert.deepEqual(Object.keys(all.sessions).sort(), [other.id, session.id].sort())
  await refused(session, 'preview', { id }, 'NO_POINT')
  const { checkpoint } = await apply(session, { id, anySession: true })
  assert.deepEqual([text(session, 'a'), (await checkpointOf(other, 1)).undoneBy], [numbered(), checkpoint])
  assert.match(noticeIn(await other.prompt('Go on')), /after you last saw them: "a"/)

  const { versions } = await ok(session, 'file-history', { path: 'a' })
  await apply(session, { version: { at: versions[1].at, path: 'a' } })
  assert.equal(text(session, 'a'), numbered(THREE))
  assert.match(
    await say(session, 'history a'),
    new RegExp(`${id} .* turn 1  \\(another session\\)  changed  \\+3 −3  “Edit”`),
  )
})

test('`diff` and `history` give names and counts in both languages, and their cards say of what', async (t) => {
  const session = await shared.session({
    'my notes': 'hidden 0\n',
    '.gitignore': '.env\n',
    '.env': 'hidden 0\n',
  })
  await session.prompt('Edit', [bash('echo hidden 1 | tee .env "my notes" page.html >/dev/null')])
  const { id } = await checkpointOf(session, 1)
  const { files } = await ok(session, 'changes')
  await ok(session, 'mark-reviewed', { files: { 'page.html': files.at(-1).stamp } })
  assert.deepEqual((await say(session, 'diff')).split('\n'), [
    'What this session has changed: 3 files +3 −2',
    '  .env  changed  +1 −1  (ignored by git)',
    '  "my notes"  changed  +1 −1',
    '  page.html  added  +1 −0  (reviewed)',
  ])
  t.after(() => ok(session, 'language', { language: 'en' }))
  await ok(session, 'language', { language: 'zh' })
  for (const [args, heading, card] of [
    ['diff 1', `${id} 的改动：3 个文件`, { source: { id } }],
    ['diff 1 now', `从 ${id} 到 现在：`, { source: { from: id, to: 'now' } }],
    ['history ./.env', '.env 的历史', { path: '.env' }],
  ]) {
    const reply = await say(session, args)
    assert.ok(reply.startsWith(heading) && !reply.includes('hidden'), reply)
    assert.deepEqual(await ok(session, 'card', { args, text: reply }), {
      verb: args.split(' ')[0],
      checkpoints: [],
      ...card,
    })
  }
  for (const line of ['diff 7', 'diff 1 1 1', 'history', 'history ../x'])
    assert.equal((await session.command(`/time_machine ${line}`)).kind, 'error', line)

  const patch = await ok(session, 'patch')
  assert.deepEqual([patch.files, patch.omitted], [2, [{ path: '.env', reason: 'secret' }]])
  assert.equal((await ok(session, 'blame', { path: 'my notes' })).checkpoints[0].prompt, 'Edit')
  const [from, to] = [`${id}^`, id].map((at) => ({ at, path: 'my notes' }))
  assert.match((await ok(session, 'compare-versions', { from, to })).patch, /-hidden 0\n\+hidden 1\n$/)
  const body = JSON.stringify({ sessionId: session.id, at: 'now', path: 'page.html' })
  const response = await shared.dsh.fetch('/api/turnback/content', { method: 'POST', body })
  assert.match(response.headers.get('content-type'), /^application\/json/)
  assert.equal(atob((await response.json()).base64), 'hidden 1\n')
  for (const [route, request] of [
    ['preview', {}],
    ['preview', { id, net: true }],
    ['preview', { id, hunks: { a: 'x' } }],
    ['preview', { version: { at: id } }],
    ['content', { path: 'page.html' }],
    ['changes', { from: 'a b' }],
    ['mark-reviewed', { files: { a: 'x' } }],
  ])
    await refused(session, route, request, 'BAD_REQUEST')
})

shared.reopenAll()
