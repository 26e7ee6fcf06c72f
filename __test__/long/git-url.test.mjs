// Installs from source. The builds share the checkout's Cargo folder, so only our own crate is compiled again.

import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { pathToFileURL } from 'node:url'
import { dshPlugin } from '../../scripts/dsh/cli.mjs'
import { checkout } from '../../scripts/lib/paths.mjs'
import { capture } from '../../scripts/lib/run.mjs'
import { assertEngineWorks, assertUndoesATurn, npmInstall } from '../package/support.mjs'
import { startDsh, tempDir } from '../rig/index.mjs'

process.env.CARGO_TARGET_DIR = path.resolve(checkout, process.env.CARGO_TARGET_DIR ?? 'target')
process.env.TURNBACK_QUICK_BUILD = '1'
process.env.npm_config_prefer_offline = 'true'

/** A repository of the working tree as it is now, uncommitted work included. */
function publish() {
  const repository = path.join(tempDir(), 'dsh-turnback.git')
  capture('git', ['init', '--bare', repository])
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false']
  const git = (...args) => capture('git', [...identity, '--git-dir', repository, '--work-tree', '.', ...args])
  git('add', '--all')
  git('commit', '--message', 'Test')
  assert.doesNotMatch(git('ls-files'), /\.node$|^dist\//m)
  return `git+${pathToFileURL(repository)}#${git('rev-parse', 'HEAD').trim()}`
}

const url = publish()

test('npm builds a working engine from a git URL', () => {
  const folder = tempDir()
  npmInstall(folder, [url])
  assertEngineWorks(folder)
})

test('dsh plugin add builds from a git URL once pnpm is allowed to, as docs/install.md says', async (t) => {
  const target = { home: tempDir(), profile: 'web' }
  assert.throws(() => dshPlugin(target, ['add', url]), /ERR_PNPM_GIT_DEP_PREPARE_NOT_ALLOWED/)

  const settings = path.join(target.home, 'profiles/web/pnpm-workspace.yaml')
  fs.appendFileSync(settings, `allowBuilds:\n  "dsh-turnback@${url}": true\n`)
  dshPlugin(target, ['add', url])
  await assertUndoesATurn(await startDsh(t, target))
})
