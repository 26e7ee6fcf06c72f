import assert from 'node:assert/strict'
import { test } from 'node:test'
import { bash, call, pause, readFiles, subagent, until, writeFiles } from '../rig/index.mjs'
import {
  answer,
  asked,
  checkpointOf,
  countTo,
  ok,
  pathsOf,
  seatPerson,
  setApprovalPolicy,
  setSandboxMode,
  sharedDsh,
  text,
  timeline,
} from './support.mjs'

const shared = sharedDsh(undefined, seatPerson)

const lastResult = (session) => shared.dsh.model.last(session.id).results.at(-1)

async function use(session, name, input) {
  await session.prompt(`Use ${name}`, [call(name, input)])
  assert.ok(!lastResult(session).isError, lastResult(session).text)
  return JSON.parse(lastResult(session).text)
}

async function errorOf(session, name, input) {
  await session.prompt(`Use ${name}`, [call(name, input)])
  assert.ok(lastResult(session).isError, lastResult(session).text)
  return lastResult(session).text
}

/** Calls `rewind_restore`, has the person answer, and gives what they were asked. */
async function restoreAsking(session, input, reply) {
  await session.send('Restore', [call('rewind_restore', input)])
  const reason = await asked(shared.dsh)
  await answer(shared.dsh, reply)
  await session.idle()
  return reason
}

test('the model looks, lists and prunes', async () => {
  const session = await shared.session()
  const other = await shared.session({}, { cwd: session.cwd })
  await countTo(other, 1)
  await countTo(session, 2, 2)
  const status = await use(session, 'rewind_status')
  assert.deepEqual([status.protected, status.root], [true, session.cwd])
  const { checkpoints } = await use(session, 'rewind_list')
  assert.deepEqual(
    checkpoints.map(({ turn, files }) => [turn, files]),
    [
      [3, []],
      [2, []],
      [1, ['a']],
    ],
  )
  assert.equal((await use(session, 'rewind_list', { limit: 1 })).checkpoints.length, 1)
  assert.equal((await use(session, 'rewind_list', { sessionId: other.id })).total, 1)
  assert.ok(
    (await use(session, 'rewind_list', { all: true })).checkpoints.some(
      ({ sessionId }) => sessionId === other.id,
    ),
  )
  assert.ok((await use(session, 'rewind_prune')).bytesAfter > 0)
})

test('a restore by turn needs no approval, keeps edits by hand and the conversation, and is a checkpoint of its own', async () => {
  const session = await shared.session()
  await countTo(session, 2)
  writeFiles(session.cwd, { mine: 'by hand' })
  assert.deepEqual(pathsOf(await use(session, 'rewind_restore', { turn: 2, dryRun: true })), ['a'])
  assert.equal(text(session, 'a'), '2\n')

  const { texts } = await session.prompt('Undo that', [
    bash('echo 1 >b'),
    call('rewind_restore', { turn: 2 }),
  ])
  assert.deepEqual(readFiles(session.cwd), { a: '1\n', mine: 'by hand' })
  assert.ok(texts.includes('Write 2'))
  assert.deepEqual(pathsOf(await checkpointOf(session, 4)), ['b'])
  const { id } = (await timeline(session)).find(({ kind }) => kind === 'restore')
  await ok(session, 'undo', { token: (await ok(session, 'preview', { id })).token })
  assert.deepEqual(readFiles(session.cwd), { a: '2\n', b: '1\n', mine: 'by hand' })
})

test('an exact restore waits for approval where DSH asks for approvals', async () => {
  const session = await shared.session()
  await countTo(session, 1)
  writeFiles(session.cwd, { mine: 'by hand' })
  const { commit } = (await use(session, 'rewind_list')).checkpoints.at(-1)
  assert.match(await restoreAsking(session, { commit }, 'rejected'), /reverting edits made by hand/)
  assert.match(lastResult(session).text, /NOT_APPROVED/)
  assert.deepEqual(readFiles(session.cwd), { a: '1\n', mine: 'by hand' })
  await restoreAsking(session, { commit }, 'allowed-once')
  assert.deepEqual(readFiles(session.cwd), { a: '0\n' })
})

test('where DSH asks for no approvals, an exact restore runs and force is refused', async () => {
  const session = await shared.session()
  await setApprovalPolicy(session, 'never')
  await countTo(session, 2)
  await use(session, 'rewind_restore', { commit: (await checkpointOf(session, 2)).id })
  assert.equal(text(session, 'a'), '1\n')
  await setSandboxMode(session, 'read-only')
  assert.match(
    await errorOf(session, 'rewind_restore', { turn: 1, force: true }),
    /force needs a person's approval/,
  )
  assert.equal(text(session, 'a'), '1\n')
})

test('a read-only session is restored only with force and approval', async () => {
  const session = await shared.session()
  await countTo(session, 1)
  await setSandboxMode(session, 'read-only')
  assert.match(await errorOf(session, 'rewind_restore', { turn: 1 }), /READ_ONLY_SESSION/)
  await restoreAsking(session, { turn: 1, force: true }, 'rejected')
  assert.equal(text(session, 'a'), '1\n')
  await restoreAsking(session, { turn: 1, force: true }, 'allowed-once')
  assert.equal(text(session, 'a'), '0\n')
})

test('a subagent cannot make an exact restore that its session would have to ask for', async () => {
  const session = await shared.session()
  await countTo(session, 1)
  const [start, end] = [pause(), pause()]
  shared.dsh.model.script('Restoring child', [start, end])
  await session.prompt('Delegate', [subagent('Restoring child')])
  start.release(call('rewind_restore', { commit: (await checkpointOf(session, 1)).before }))
  assert.match((await end.reached).results.at(-1).text, /NOT_APPROVED/)
  end.release('Done.')
  await until(async () => (await checkpointOf(session, 3))?.state === 'closed')
  assert.equal(text(session, 'a'), '1\n')
})

test('bad arguments, conflicts and sessions of other workspaces are refused', async () => {
  const session = await shared.session()
  const elsewhere = await shared.session()
  await countTo(elsewhere, 1)
  await countTo(session, 1)
  writeFiles(session.cwd, { a: 'mine' })
  const { before: foreignCommit } = await checkpointOf(elsewhere, 1)
  const cases = [
    ['rewind_restore', {}, /BAD_REQUEST: give exactly one/],
    ['rewind_restore', { turn: 1, commit: 'abc' }, /BAD_REQUEST: give exactly one/],
    ['rewind_restore', { turn: 99 }, /NO_POINT: .*99/],
    ['rewind_restore', { turn: 1 }, /CONFLICT/],
    ['rewind_restore', { commit: foreignCommit.replace(/^./, 'x'), dryRun: true }, /NO_POINT/],
    ['rewind_restore', { turn: 1, sessionId: elsewhere.id }, /NO_SESSION/],
    ['rewind_list', { sessionId: elsewhere.id }, /NO_SESSION/],
    ['rewind_list', { limit: 0 }, /BAD_REQUEST: limit/],
    ['rewind_status', { sessionId: elsewhere.id }, /NO_SESSION/],
    ['rewind_prune', { sessionId: elsewhere.id }, /NO_SESSION/],
  ]
  const { results } = await session.prompt('Try them', [cases.map(([name, input]) => call(name, input))])
  for (const [at, [, , expected]] of cases.entries())
    assert.match(results.at(at - cases.length).text, expected)
  assert.deepEqual([text(session, 'a'), text(elsewhere, 'a')], ['mine', '1\n'])
})

shared.reopenAll()
