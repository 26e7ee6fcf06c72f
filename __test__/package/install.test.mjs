// The ways into a fresh DSH profile, each tried on the real DSH.

import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { dshPlugin } from '../../scripts/dsh/cli.mjs'
import { packedFile, readFiles, startDsh, tempDir, write } from '../rig/index.mjs'
import { longTest } from '../rig/size.mjs'
import { assertUndoesATurn, npmInstall, pathWithoutGit, runInstaller, unpack } from './support.mjs'

const env = { PATH: pathWithoutGit() }

function installer(...args) {
  const { status, output } = runInstaller(...args)
  assert.equal(status, 0, output)
  return output
}

/** Leaves a rewind in the log, uninstalls, and carries on with the session. */
async function assertLeavesCleanly(dsh, session, dataDir, uninstall) {
  await session.prompt('A wrong turn')
  assert.equal((await session.post('rewind', { turn: 2, mode: 'chat' })).status, 200)
  await session.prompt('A better turn')
  await dsh.stop()
  const snapshots = readFiles(dataDir)
  assert.ok(Object.keys(snapshots).some((name) => name.endsWith('.pack')))

  uninstall()
  await dsh.start()
  assert.doesNotMatch(dsh.output, /turnback\b(?!-)/)
  assert.equal((await session.post('timeline')).status, 404)
  const { texts } = await session.prompt('Still there?')
  const prompts = ['Clean up', 'A wrong turn', 'A better turn', 'Still there?']
  assert.deepEqual(
    texts.filter((text) => prompts.includes(text)),
    ['Clean up', 'A better turn', 'Still there?'],
  )
  assert.deepEqual(readFiles(dataDir), snapshots)
}

test('dsh plugin add: undoes a turn without git, and the session outlives the plugin', async (t) => {
  const target = { home: tempDir(), profile: 'web' }
  dshPlugin(target, ['add', '--offline', packedFile()])
  const dsh = await startDsh(t, { ...target, env })
  const session = await assertUndoesATurn(dsh)
  const dataDir = path.join(target.home, 'plugins/turnback')
  await assertLeavesCleanly(dsh, session, dataDir, () => dshPlugin(target, ['remove', 'dsh-turnback']))
})

longTest('install.mjs: undoes a turn without git, and the session outlives the plugin', async (t) => {
  const [home, download] = [tempDir(), unpack()]
  const dataDir = path.join(tempDir(), "快照 #1 it's [here]")
  installer(download, home, ['--data-dir', dataDir])
  fs.rmSync(download, { recursive: true })

  // A later pnpm run, such as for another plugin, must keep ours although the download is gone.
  dshPlugin({ home, profile: 'web' }, ['install', '--offline', '--no-frozen-lockfile'])

  const dsh = await startDsh(t, { home, env })
  const session = await assertUndoesATurn(dsh)
  const installed = path.join(home, 'profiles/web/node_modules/dsh-turnback')
  await assertLeavesCleanly(dsh, session, dataDir, () => installer(installed, home, ['--uninstall']))
})

longTest('install.mjs turns on a package that plain npm put into the profile', async (t) => {
  const home = tempDir()
  const profile = path.join(home, 'profiles/web')
  fs.mkdirSync(profile, { recursive: true })
  npmInstall(profile, ['--offline', packedFile()])
  const dependencies = () => JSON.parse(fs.readFileSync(path.join(profile, 'package.json'))).dependencies
  const before = dependencies()

  installer(path.join(profile, 'node_modules/dsh-turnback'), home)
  assert.deepEqual(dependencies(), before)
  await assertUndoesATurn(await startDsh(t, { home, env }))
})

test('without an engine for this platform, DSH starts and the plugin names the platform', async (t) => {
  const [home, source] = [tempDir(), unpack()]
  const platform = `${process.platform}-${process.arch}`
  fs.rmSync(path.join(source, `engine/turnback.${platform}.node`))
  assert.match(installer(source, home), new RegExp(`no engine for ${platform}`))

  const session = await (await startDsh(t, { home })).createSession()
  await session.prompt('Write', [write('a.txt', 'a')])
  assert.deepEqual(readFiles(session.cwd), { 'a.txt': 'a' })
  assert.match((await session.command('/time_machine status')).text, new RegExp(platform))
})
