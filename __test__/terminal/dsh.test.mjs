// The command beside a real DSH, which keeps its stores in a folder of its own choosing.
import assert from 'node:assert/strict'
import { after } from 'node:test'
import { homeWithFaultyEngine, injectFault } from '../rig/faults.mjs'
import { bash, pause, startDsh, tempDir, until, write } from '../rig/index.mjs'
import { Project, posixTest as test } from './support.mjs'

const dataDir = tempDir()
const dsh = await startDsh(null, {
  home: homeWithFaultyEngine(),
  config: { dataDir, exclude: ['private.txt'] },
})
after(() => dsh.close())

async function scene(files) {
  const session = await dsh.createSession({ files })
  return { session, project: new Project({}, { root: session.cwd, env: { DSH_HOME: dsh.home } }) }
}
/** DSH is idle a moment before the store has the turn's end. */
const turnEnded = (project) =>
  until(async () => (await project.json(['log'])).checkpoints[0]?.state === 'closed')
const noticesIn = ({ texts }) => texts.filter((text) => text.includes('were restored to another version'))

/** What an open page hears, until the test ends. */
async function listen(t) {
  const closing = new AbortController()
  t.after(() => closing.abort())
  const { body } = await dsh.fetch('/api/turnback/events', { signal: closing.signal })
  const heard = { text: '' }
  const write = (bytes) => {
    heard.text += Buffer.from(bytes)
  }
  body.pipeTo(new WritableStream({ write })).catch(() => {})
  return heard
}

test('an undo from the terminal shows on an open page, and the model is told once', async (t) => {
  const { session, project } = await scene({ 'a.txt': 'old', 'private.txt': 'private' })
  await session.prompt('Change it', [bash('echo new > a.txt'), write('b.txt', 'new')])
  await turnEnded(project)
  const [turn] = (await session.post('timeline')).body.checkpoints
  assert.deepEqual(await project.ids(), [turn.id])
  const heard = await listen(t)
  const { checkpoint } = await project.json(['undo', '--yes'])
  assert.deepEqual(project.files(), { 'a.txt': 'old', 'private.txt': 'private' })
  // Only the answer to the terminal's bell ends with this event.
  await until(() => new RegExp(`"changed","sessionId":"${session.id}"[\\s\\S]*"stores"`).test(heard.text))
  const { checkpoints } = (await session.post('timeline')).body
  assert.deepEqual(
    checkpoints.map(({ id, undone }) => [id, undone]),
    [
      [checkpoint, undefined],
      [turn.id, 'wholly'],
    ],
  )

  const told = await session.prompt('Write it again', [write('b.txt', 'again')])
  assert.match(noticesIn(told).join(), /"a\.txt", "b\.txt"/)
  assert.equal(project.files()['b.txt'], 'again')
  assert.equal(noticesIn(await session.prompt('Go on')).length, 1)

  const { id } = (await project.json(['save'])).checkpoint
  await project.refuses('NO_POINT', ['cat', id, 'private.txt'])
})

test('status in DSH prints a command that works in any shell', async () => {
  const { session, project } = await scene({ 'a.txt': 'a' })
  await session.prompt('Talk')
  await turnEnded(project)
  const [, line] = (await session.command('/time_machine status')).text.match(
    /In a terminal.*?: (.*) --help$/m,
  )
  const { stdout } = await project.spawn(['sh', '-c', `${line} log`], { env: { DSH_HOME: tempDir() } }).ended
  assert.match(stdout, /“Talk”/)
})

test('a turn under way bars the terminal, and a run bars the page', async () => {
  const { session, project } = await scene({ 'a.txt': 'old' })
  const waiting = pause()
  await session.send('Change it', [bash('echo new > a.txt'), waiting])
  await waiting.reached
  assert.match(await project.refuses('SESSION_RUNNING', ['undo', '--yes']), new RegExp(session.id))
  waiting.release()
  await session.idle()

  const running = project.start(['run', '--', 'sh', '-c', 'echo at work; cat'])
  await running.sees('at work')
  assert.equal((await session.post('rewind', { turn: 1 })).body.code, 'SESSION_RUNNING')
  running.child.stdin.end()
  await running.ended
})

test('redo in the terminal takes back the files of a pending rewind, and its dock says so', async () => {
  const { session, project } = await scene({ 'a.txt': 'old' })
  await session.prompt('Change it', [bash('echo new > a.txt')])
  await session.post('rewind', { turn: 1 })
  await project.text(['redo', '--yes'])
  assert.deepEqual(project.files(), { 'a.txt': 'new\n' })
  await until(async () => (await session.post('conversation')).body.pending.files === 'untouched')
})

test('after DSH was killed in the middle of a restore, the terminal recovers and undoes, and DSH hears of it', async () => {
  const names = Array.from({ length: 200 }, (_, at) => `files/${at}.txt`)
  const before = { 'first.txt': 'old', ...Object.fromEntries(names.map((name) => [name, 'old'])) }
  const { session, project } = await scene(before)
  await session.prompt('Rewrite all', [
    bash('for file in first.txt files/*; do echo new > $file; done; echo new > added.txt'),
  ])
  const changed = project.files()
  for (;;) {
    const { token } = (await session.post('preview', { id: '1' })).body
    await injectFault(dsh, { kind: 'crashes', only: ['restore'], file: `${session.cwd}/added.txt` })
    await assert.rejects(session.post('undo', { token }))
    await dsh.stop('SIGKILL')
    if ((await project.json(['status'])).interrupted) break
    // The restore outran the kill.
    await project.text(['redo', '--yes'])
    await dsh.start()
  }
  await project.refuses('RECOVERY_NEEDED', ['undo', '--yes'])
  for (const args of [['log'], ['undo', '--dry-run']])
    assert.match((await project.attempt(args)).stderr, /Run turnback recover/)
  assert.ok((await project.json(['recover'])).files.includes('added.txt'))
  assert.deepEqual(project.files(), changed)
  await project.text(['undo', '--yes'])
  assert.deepEqual(project.files(), before)

  await dsh.start()
  assert.match(noticesIn(await session.prompt('Go on')).join(), /"files\/0\.txt".*and others/)
})
