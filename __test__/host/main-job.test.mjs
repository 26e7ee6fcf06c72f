import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { bash, fail, pause, readFiles, until, write, writeFiles } from '../rig/index.mjs'
import {
  checkpointOf,
  countTo,
  ok,
  pathsOf,
  say,
  sharedDsh,
  signalFile,
  signalled,
  text,
  timeline,
  tokenIn,
  undoTurn,
  WITH_SIGNALS,
} from './support.mjs'

const shared = sharedDsh()

/** Every name, mode and byte. */
function describeTree(root) {
  return fs
    .readdirSync(root, { recursive: true })
    .sort()
    .map((name) => {
      const stat = fs.lstatSync(path.join(root, name))
      return [name, stat.mode, stat.isFile() && fs.readFileSync(path.join(root, name), 'hex')]
    })
}

test('a turn is previewed, undone and redone after a restart', async () => {
  const session = await shared.session({
    a: 'one\r\ntwo\n',
    'lib/b.bin': randomBytes(3000),
    '说明.md': '你好',
  })
  const before = describeTree(session.cwd)
  await session.prompt('Rework it', [bash('echo 2 >a; chmod +x a; rm -r lib; mkdir -p n/m; echo 1 >n/m/c')])
  const after = describeTree(session.cwd)
  assert.notDeepEqual(after, before)
  await shared.dsh.restart()

  const [, id] = (await say(session, '')).match(/^([0-9a-f]{8}) .* turn 1 .*“Rework it”$/m)
  const preview = await say(session, `preview ${id}`)
  assert.match(preview, /^ {2}a: restore$/m)
  assert.match(preview, /^ {2}lib\/b\.bin: bring back$/m)
  assert.match(preview, /^ {2}n\/m\/c: delete$/m)
  assert.deepEqual(describeTree(session.cwd), after)

  const [, restore] = (await say(session, `undo ${tokenIn(preview)}`)).match(/preview ([0-9a-f]{8})$/)
  assert.deepEqual(describeTree(session.cwd), before)
  await say(session, `undo ${tokenIn(await say(session, `preview ${restore}`))}`)
  assert.deepEqual(describeTree(session.cwd), after)
})

test('completed, failed, cancelled and queued turns each get their checkpoint', async () => {
  const session = await shared.session()
  await session.prompt('Completes', [bash('echo 1 >one')])
  await session.prompt('Fails', [bash('echo 2 >two'), fail()])
  const cancelled = pause()
  await session.send('Is cancelled', [bash('echo 3 >three'), cancelled])
  await cancelled.reached
  await session.cancel()
  const running = pause()
  await session.send('Runs', [bash('echo 4 >four'), running])
  await running.reached
  await session.send('Was queued', [bash('echo 5 >five')])
  running.release('Done.')
  await until(async () => (await checkpointOf(session, 5))?.state === 'closed')

  assert.deepEqual(
    (await timeline(session)).map((entry) => [entry.turn, entry.prompt, entry.outcome, pathsOf(entry)]),
    [
      [5, 'Was queued', 'completed', ['five']],
      [4, 'Runs', 'completed', ['four']],
      [3, 'Is cancelled', 'aborted', ['three']],
      [2, 'Fails', 'error', ['two']],
      [1, 'Completes', 'completed', ['one']],
    ],
  )
})

test('a turn cut off by a crash is closed, marked and can be undone', async () => {
  const session = await shared.session(WITH_SIGNALS)
  await session.send('Crashes', [bash('echo 1 >a'), bash(`echo 1 >b; ${signalFile('written')}; sleep 5`)])
  await signalled(session, 'written')
  await shared.dsh.restart('SIGKILL')

  const checkpoint = await checkpointOf(session, 1)
  assert.equal(checkpoint.state, 'interrupted')
  assert.deepEqual(pathsOf(checkpoint), ['a', 'b'])
  assert.match(await say(session, 'list'), /turn 1 .*\(interrupted\)/)
  await undoTurn(session, 1, { paths: ['a', 'b'] })
  assert.deepEqual(readFiles(session.cwd), { a: '0\n' })
})

test('the model is told of an undo, and can write a file again that the undo deleted', async () => {
  const session = await shared.session()
  await session.prompt('Create it', [write('made.txt', 'first')])
  await undoTurn(session, 1)
  const request = await session.prompt('Create it again', [write('made.txt', 'second')])
  assert.equal(text(session, 'made.txt'), 'second')
  assert.equal(request.texts.filter((said) => said.includes('made.txt')).length, 1)
})

test('a saved point is restored exactly, edits by hand included', async () => {
  const session = await shared.session()
  const [, id] = (await say(session, 'save before the refactor')).match(/preview ([0-9a-f]{8})$/)
  await countTo(session, 1)
  writeFiles(session.cwd, { mine: 'by hand' })
  await say(session, `undo ${tokenIn(await say(session, `preview ${id}`))}`)
  assert.deepEqual(readFiles(session.cwd), { a: '0\n' })
  const [restore, , saved] = (await ok(session, 'timeline')).checkpoints
  assert.equal(saved.label, 'before the refactor')
  assert.deepEqual(restore.data.undo, { id, kind: 'save' })
})

shared.reopenAll({ restarts: true })
