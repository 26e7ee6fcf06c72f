import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { bash, call, edit, pause, read, readFiles, tempDir, write, writeFiles } from '../rig/index.mjs'
import {
  answer,
  asked,
  checkpointOf,
  ok,
  pathsOf,
  seatPerson,
  setSandboxMode,
  sharedDsh,
  signal,
  signalFile,
  signalled,
  statesOf,
  text,
  undoTurn,
  untilSignal,
  WITH_SIGNALS,
} from './support.mjs'

const shared = sharedDsh(undefined, seatPerson)

const runCode = (code) => call('run_code', { code, description: 'Run a program' })
const escalating = { sandbox_permissions: 'danger-full-access', justification: 'It needs to' }

test('edits by hand between calls and between turns survive a rewind', async () => {
  const session = await shared.session()
  const between = pause()
  await session.send('Two calls', [bash('echo 1 >a'), between])
  await between.reached
  writeFiles(session.cwd, { during: 'mine' })
  between.release(bash('echo 1 >b'))
  await session.idle()
  writeFiles(session.cwd, { afterwards: 'mine' })
  await session.prompt('One more', [bash('echo 2 >a')])

  await ok(session, 'rewind', { turn: 1, mode: 'files' })
  assert.deepEqual(readFiles(session.cwd), { a: '0\n', during: 'mine', afterwards: 'mine' })
})

test('each call is listed with what it ran, and can be undone alone', async () => {
  const session = await shared.session()
  await session.prompt('Calls', [bash('echo 1 >a'), bash('ls'), read('a'), write('b', 'x')])
  const { id, calls } = await checkpointOf(session, 1)
  assert.deepEqual(
    calls.map(({ tool, summary }) => [tool, summary]),
    [
      ['bash', 'echo 1 >a'],
      ['write', 'b'],
    ],
  )
  assert.deepEqual(pathsOf(await ok(session, 'diff', { id, call: calls[1].id })), ['b'])
  await undoTurn(session, 1, { call: calls[0].id })
  assert.deepEqual(readFiles(session.cwd), { a: '0\n', b: 'x' })
})

test('ignored files come back when a file tool wrote them', async () => {
  const files = { '.gitignore': '.env\n*.local\n', '.env': 'KEY=1', 'conf.local': 'port = 1' }
  const session = await shared.session(files)
  await session.prompt('Configure', [
    read('.env'),
    write('.env', 'KEY='),
    read('conf.local'),
    edit('conf.local', '1', '2'),
    write('new.local', 'x'),
  ])
  assert.equal(text(session, 'conf.local'), 'port = 2')
  await undoTurn(session, 1)
  assert.deepEqual(readFiles(session.cwd), files)
})

test('a workspace opened through a link shares the history of the real folder', async () => {
  const real = await shared.session({ '.gitignore': '.env', '.env': 'KEY=1' })
  const link = path.join(tempDir(), 'link')
  fs.symlinkSync(real.cwd, link, 'junction')
  const session = await shared.session({}, { cwd: link })
  await session.prompt('Through the link', [read('.env'), write('.env', 'KEY=')])
  assert.equal((await ok(session, 'timeline')).root, real.cwd)
  await undoTurn(session, 1)
  assert.equal(text(real, '.env'), 'KEY=1')
})

test('a file tool that writes outside the workspace leaves the turn protected', async () => {
  const session = await shared.session()
  await setSandboxMode(session, 'danger-full-access')
  const outside = path.join(tempDir(), 'note')
  await session.prompt('Outside', [write(outside, 'x'), write('inside', 'x')])
  await undoTurn(session, 1)
  assert.deepEqual(readFiles(session.cwd), { a: '0\n' })
  assert.equal(fs.readFileSync(outside, 'utf8'), 'x')
})

for (const [waiting, step, reply, written] of [
  ['a command waits for approval', bash('echo 1 >a', escalating), 'allowed-once', ['a']],
  ['a command waits for approval in vain', bash('echo 1 >a', escalating), 'rejected', []],
  [
    'a file tool waits for approval',
    call('write', { file_path: 'b', content: 'x', ...escalating }),
    'allowed-once',
    ['b'],
  ],
  [
    'a question is open',
    call('ask_user_question', { questions: [{ id: 'q', question: 'Well?' }] }),
    { answers: [{ id: 'q', selected: [], custom: 'Yes' }] },
    [],
  ],
]) {
  test(`an edit made while ${waiting} is not the turn's`, async () => {
    const session = await shared.session()
    await session.send('Ask first', [step])
    await asked(shared.dsh)
    writeFiles(session.cwd, { mine: 'by hand' })
    await answer(shared.dsh, reply)
    await session.idle()
    assert.deepEqual(pathsOf(await checkpointOf(session, 1)), written)
  })
}

test('run_code owns what its program and its inner calls write, but not what changes while it waits for a person', async () => {
  const session = await shared.session({ '.gitignore': '.env', '.env': 'KEY=1' }, { agentPreset: 'ptc' })
  await setSandboxMode(session, 'danger-full-access')
  const direct = (name) =>
    `(await import('node:fs')).writeFileSync(${JSON.stringify(path.join(session.cwd, name))}, 'x');`
  await session.send('Program', [
    runCode(`
      ${direct('early')}
      await tools.read({ file_path: '.env' });
      await tools.write({ file_path: '.env', content: 'KEY=' });
      await tools.ask_user_question({ questions: [{ id: 'q', question: 'Well?' }] });
      await tools.bash({ command: 'echo 1 >shell', description: 'Write' });
      ${direct('late')}`),
  ])
  await asked(shared.dsh)
  writeFiles(session.cwd, { mine: 'by hand' })
  await answer(shared.dsh, { answers: [{ id: 'q', selected: [], custom: 'Yes' }] })
  await session.idle()

  assert.deepEqual(pathsOf(await checkpointOf(session, 1)), ['.env', 'early', 'late', 'shell'])
  await undoTurn(session, 1)
  assert.deepEqual(readFiles(session.cwd), { '.gitignore': '.env', '.env': 'KEY=1', mine: 'by hand' })
})

test("a rewind keeps another session's work in the same folder", async () => {
  const one = await shared.session()
  const other = await shared.session({}, { cwd: one.cwd })
  const between = pause()
  await one.send('Mine', [bash('echo 1 >a'), between])
  await between.reached
  await other.prompt('Theirs', [bash('echo 1 >theirs')])
  between.release(bash('echo 1 >b'))
  await one.idle()

  await ok(one, 'rewind', { turn: 1, mode: 'files' })
  assert.deepEqual(readFiles(one.cwd), { a: '0\n', theirs: '1\n' })
})

test("where two sessions' commands overlap, files are uncertain, but a file tool's are its own", async () => {
  const one = await shared.session(WITH_SIGNALS)
  const other = await shared.session({}, { cwd: one.cwd })
  await one.send('Slow', [bash(`${signalFile('started')}; ${untilSignal('go')}`)])
  await signalled(one, 'started')
  await other.prompt('Meanwhile', [bash('echo 1 >either'), write('theirs', 'x')])
  signal(one, 'go')
  await one.idle()

  assert.deepEqual(statesOf(await ok(one, 'rewind', { turn: 1, mode: 'files' })), { either: 'uncertain' })
  assert.deepEqual(readFiles(one.cwd), { a: '0\n', either: '1\n', theirs: 'x' })
  await undoTurn(other, 1, { paths: ['either', 'theirs'] })
  assert.deepEqual(readFiles(one.cwd), { a: '0\n' })
})

shared.reopenAll()
