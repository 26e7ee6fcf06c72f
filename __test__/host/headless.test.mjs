import assert from 'node:assert/strict'
import path from 'node:path'
import { test } from 'node:test'
import { fileURLToPath } from 'node:url'
import { openWorkspace } from '../../engine/index.mjs'
import { bash, call, readFiles, startDsh, tempDir, until, writeFiles } from '../rig/index.mjs'
import { longTest } from '../rig/size.mjs'

test('one run is captured, and the next undoes it', async (t) => {
  const dsh = await startDsh(t, { profile: 'headless' })
  const cwd = writeFiles(tempDir(), { a: '0\n' })
  assert.equal((await dsh.headless(cwd, 'Break it', [bash('echo 1 >a; echo 1 >b')])).code, 0)
  const { sessionId } = dsh.model.last()
  const steps = [call('rewind_list'), call('rewind_restore', { turn: 1 })]
  const { code, output } = await dsh.headless(cwd, 'Undo it', steps, ['--session-id', sessionId])
  assert.equal(code, 0, output)
  const first = JSON.parse(dsh.model.last().results.at(-2).text).checkpoints.at(-1)
  assert.deepEqual([first.prompt, first.files, first.unprotected], ['Break it', ['a', 'b'], undefined])
  assert.deepEqual(readFiles(cwd), { a: '0\n' })
  assert.equal((await dsh.headless(cwd, 'Still there?', [], ['--session-id', sessionId])).code, 0)
})

longTest('a run undoes the turn of an earlier session, which is then told', async (t) => {
  const dsh = await startDsh(t, { profile: 'headless' })
  const cwd = writeFiles(tempDir(), { a: '0\n' })
  await dsh.headless(cwd, 'Break it', [bash('echo 1 >a')])
  const { sessionId } = dsh.model.last()
  await dsh.headless(cwd, 'Undo theirs', [
    call('rewind_status', { sessionId }),
    call('rewind_list', { sessionId }),
    call('rewind_restore', { sessionId, turn: 1 }),
  ])
  const { results } = dsh.model.last()
  for (const { isError, text } of results) assert.ok(!isError, text)
  assert.equal(JSON.parse(results[1].text).checkpoints[0].prompt, 'Break it')
  assert.deepEqual(readFiles(cwd), { a: '0\n' })
  assert.equal((await dsh.headless(cwd, 'Still there?', [], ['--session-id', sessionId])).code, 0)
  assert.ok(dsh.model.last().texts.some((text) => /were restored.*"a"/.test(text)))
})

test('a rewind of the chat is refused, and changes nothing', async (t) => {
  const dsh = await startDsh(t, {
    profile: 'headless',
    plugins: [fileURLToPath(new URL('command-runner.mjs', import.meta.url))],
    env: { COMMAND_TO_RUN: '/time_machine rewind 1' },
  })
  const cwd = writeFiles(tempDir(), { a: '0\n' })
  const { code, output } = await dsh.headless(cwd, 'Break it', [bash('echo 1 >a')])
  assert.match(output, /error: CONVERSATION_UNAVAILABLE: .*no web host/)
  assert.deepEqual([code, readFiles(cwd)], [0, { a: '1\n' }])
})

longTest('the turns of separate runs add up, so that their store is tidied', async (t) => {
  const config = { keepTurns: 1, autoMaintenance: { checkEveryTurns: 3, thresholdBytes: 1 } }
  const dsh = await startDsh(t, { profile: 'headless', config })
  const cwd = writeFiles(tempDir(), { a: '0\n' })
  await dsh.headless(cwd, 'One', [bash('echo 1 >a')])
  const resume = ['--session-id', dsh.model.last().sessionId]
  await dsh.headless(cwd, 'Two', [bash('echo 2 >a')], resume)
  await dsh.headless(cwd, 'Three', [bash('echo 3 >a')], resume)
  const workspace = await openWorkspace({ root: cwd, dataDir: path.join(dsh.home, 'plugins/turnback') })
  t.after(() => workspace.close())
  // A slow disk may not finish before a run ends. The next run then goes on with it, while its model waits.
  const tidied = () => until(async () => (await workspace.status()).bytesAfterRepack > 0).then(() => 'Done.')
  assert.equal((await dsh.headless(cwd, 'Four', [tidied], resume)).code, 0)
  assert.ok((await workspace.status()).turnsSinceMaintenance <= 1)
})
