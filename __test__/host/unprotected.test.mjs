import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { bash, pause, tempDir, until } from '../rig/index.mjs'
import { sampled } from '../rig/size.mjs'
import {
  checkpointOf,
  countTo,
  ok,
  pathsOf,
  refused,
  reloadPlugin,
  say,
  sharedDsh,
  text,
  timeline,
  undoTurn,
  updateSettings,
  withSettings,
} from './support.mjs'

const dataDir = path.join(tempDir(), 'data')
const shared = sharedDsh(() => ({ config: { dataDir } }))

/** Permissions do not bind root, so a file takes the folder's place. Returns the repair. */
function breakStore() {
  fs.renameSync(dataDir, `${dataDir}.aside`)
  fs.writeFileSync(dataDir, '')
  return () => {
    fs.rmSync(dataDir)
    fs.renameSync(`${dataDir}.aside`, dataDir)
  }
}

for (const restarts of sampled([false, true], 2)) {
  test(`a turn runs while the store is unwritable, and says so${restarts ? ' after a restart' : ''}`, async () => {
    const session = await shared.session()
    await countTo(session, 1)
    await timeline(session)
    const repair = breakStore()
    try {
      await countTo(session, 2, 2)
      assert.equal(text(session, 'a'), '2\n')
      assert.match(await say(session, 'list'), /turn 2 {2}unprotected \(IO: .*“Write 2”/)
      assert.match(await say(session, 'status'), /^Turns are unprotected\. IO/)
      if (restarts) await shared.dsh.stop()
    } finally {
      repair()
    }
    if (restarts) await shared.dsh.start()
    await countTo(session, 3, 3)

    assert.deepEqual(
      (await timeline(session)).map(({ turn, prompt, unprotected }) => [turn, prompt, unprotected?.code]),
      [
        [3, 'Write 3', undefined],
        [2, 'Write 2', 'IO'],
        [1, 'Write 1', undefined],
      ],
    )
    assert.equal((await refused(session, 'rewind', { turn: 1 }, 'NO_POINT')).turn, 2)
    await refused(session, 'preview', { id: (await checkpointOf(session, 2)).id }, 'NO_POINT')
    await undoTurn(session, 3)
    assert.equal(text(session, 'a'), '2\n')
    await until(() => fs.readdirSync(path.join(shared.dsh.home, 'plugins/turnback-unprotected')).length === 0)
  })
}

for (const [setting, limit, usual, content] of [
  ['maxFiles', 20, 500_000, () => ''],
  ['maxStoreBytes', 200_000, 2 ** 32, () => crypto.getRandomValues(new Uint8Array(30_000))],
]) {
  test(`past ${setting} the turn runs, and the reason names the setting and the largest folder`, async (t) => {
    await withSettings(t, shared.dsh, { [setting]: limit }, { [setting]: usual })
    const session = await shared.session(
      Object.fromEntries(Array.from({ length: 50 }, (_, n) => [`photos/${n}`, content()])),
    )
    await countTo(session, 1)
    assert.equal(text(session, 'a'), '1\n')
    const { unprotected } = await checkpointOf(session, 1)
    assert.equal(unprotected.code, 'LIMIT_EXCEEDED')
    assert.ok(
      unprotected.message.includes(setting) && unprotected.message.includes('photos'),
      unprotected.message,
    )

    await withSettings(t, shared.dsh, { exclude: ['photos/'] }, { exclude: [] })
    await countTo(session, 2, 2)
    await undoTurn(session, 2)
    assert.equal(text(session, 'a'), '1\n')
  })
}

test('a turn that began while Turnback was off is not taken for a protected one', async () => {
  const session = await shared.session()
  await updateSettings(shared.dsh, { enabled: false })
  const between = pause()
  await session.send('Straddles', [bash('echo 1 >a'), between])
  await between.reached
  await updateSettings(shared.dsh, { enabled: true })
  between.release(bash('echo 1 >b'))
  await session.idle()
  assert.equal((await checkpointOf(session, 1)).unprotected.code, 'DISABLED')
  await refused(session, 'rewind', { turn: 1 }, 'NO_POINT')
})

test('a turn stays protected when the plugin is reloaded between its calls', async () => {
  const session = await shared.session()
  const between = pause()
  await session.send('Reloads', [bash('echo 1 >a'), between])
  await between.reached
  await reloadPlugin(shared.dsh)
  between.release(bash('echo 1 >b'))
  await session.idle()
  assert.deepEqual(pathsOf(await checkpointOf(session, 1)), ['a', 'b'])
  await undoTurn(session, 1)
  assert.equal(text(session, 'a'), '0\n')
})

test('a remote workspace is left alone, and says why', async (t) => {
  await shared.dsh.inHost((ctx) => {
    ctx.get('fs').processPathFromHostPath = () => undefined
  })
  t.after(() => shared.dsh.inHost((ctx) => delete ctx.get('fs').processPathFromHostPath))
  const session = await shared.session()
  await countTo(session, 1)
  const { checkpoints, problem } = await ok(session, 'timeline')
  assert.deepEqual([checkpoints, problem.code], [[], 'REMOTE_WORKSPACE'])
  await refused(session, 'save', {}, 'REMOTE_WORKSPACE')
  assert.ok(!(await ok(session, 'stores')).stores.some(({ root }) => root === session.cwd))
})

test('a working directory outside the workspace is pointed out', async () => {
  const session = await shared.session()
  await session.prompt('Move out', [{ name: 'working_directory', input: { cd: tempDir() } }])
  assert.match(await say(session, 'status'), /working directory is outside the workspace/)
})

shared.reopenAll()
