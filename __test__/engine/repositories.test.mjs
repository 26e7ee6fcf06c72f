// The user's own repositories are read, and never written.
import assert from 'node:assert/strict'
import path from 'node:path'
import test from 'node:test'
import { readIdentities, readTree, writeTree } from './support/disk.mjs'
import { commit, git } from './support/git.mjs'
import { needs } from './support/needs.mjs'
import { remote } from './support/remote.mjs'
import { scene } from './support/scene.mjs'

const frozen = (folder) => [readTree(folder), readIdentities(folder)]
const warningsOf = async (s, change) => (await s.preview(change)).warnings.map((warning) => warning.code)

test('commits and staged edits stay, and the preview says that HEAD has moved', needs('git'), async (t) => {
  const s = await scene(t)
  commit(s.root)
  assert.deepEqual(await warningsOf(s, await s.change({ b: '1' })), [])
  const change = await s.change(() => {
    s.write({ a: '2' })
    commit(s.root)
    s.write({ a: '3' })
    git(s.root, 'add', 'a')
    git(s.root, 'pack-refs', '--all')
  })
  const before = frozen(s.path('.git'))
  assert.deepEqual(await warningsOf(s, change), ['HEAD_MOVED'])
  await s.undo(change)
  await s.ws.maintain()
  assert.deepEqual([s.read('a'), frozen(s.path('.git'))], ['1', before])
})

test('the preview says that a merge is under way', needs('git'), async (t) => {
  const s = await scene(t)
  commit(s.root)
  git(s.root, 'switch', '--create', 'side')
  s.write({ b: '1' })
  commit(s.root)
  git(s.root, 'switch', 'main')
  const change = await s.change(() => git(s.root, 'merge', '--no-ff', '--no-commit', 'side'))
  assert.deepEqual(await warningsOf(s, change), ['MERGE_IN_PROGRESS'])
})

test('files in nested repositories and submodules make a round trip', needs('git'), async (t) => {
  const s = await scene(t, { a: '1', 'full/a': '1', 'full/b': '1', 'bare/a': '1', 'bare/b': '1' })
  commit(s.path('full'))
  git(s.path('bare'), 'init', '--template=')
  commit(s.root, 'a')
  git(s.root, 'submodule', 'add', s.path('full'), 'module')
  const work = (at) => ({ [`${at}/a`]: '2', [`${at}/b`]: null, [`${at}/d/c`]: '3' })
  await s.roundTrip({ ...work('full'), ...work('bare'), ...work('module') })
})

test('tracked files that are ignored or in a build folder make a round trip', needs('git'), async (t) => {
  const s = await scene(t, { '.gitignore': '*.log\n', 'package.json': '{}', 'a.log': '1', 'build/s': '1' })
  commit(s.root, 'a.log', 'build/s')
  await s.roundTrip({ 'a.log': '2', 'build/s': '2', 'build/new': '1' })
  await s.roundTrip({ 'a.log': null, build: null })
})

test('a tracked, ignored file that git removed comes back', needs('git'), async (t) => {
  const s = await scene(t, { '.gitignore': '*.log\nlocal/\n', 'a.log': '1', 'local/a': '2' })
  commit(s.root, 'a.log', 'local/a')
  const undone = await s.undo(await s.change(() => git(s.root, 'rm', '-r', 'a.log', 'local')))
  assert.deepEqual(['a.log', 'local/a'].map(s.read), ['1', '2'])
  await s.undo(undone)
  assert.deepEqual(['a.log', 'local'].map(s.exists), [false, false])
})

test('a broken or locked repository costs no protection', async (t) => {
  const broken = {
    '.git/HEAD': 'ref: ',
    '.git/index': 'DIRC\0\0\0\x02\xff',
    '.git/index.lock': '',
    '.git/commondir': '\0',
  }
  const s = await scene(t, { ...broken, a: '1', 'd/.git': 'gitdir: ../nowhere', 'd/a': '1' })
  await s.roundTrip({ a: '2', 'd/a': '2' })
})

test("git's variables and global settings have no effect", needs('git'), async (t) => {
  const s = await scene(t, { a: '1\r\n' })
  const config = '[commit]\ngpgsign = true\n[core]\nautocrlf = true\nexcludesFile = ~/ignore\n'
  const home = writeTree(path.join(s.base, 'home'), {
    '.gitconfig': config,
    ignore: 'a\n',
    'git/ignore': 'a\n',
  })
  commit(home)
  const variables = {
    HOME: home,
    XDG_CONFIG_HOME: home,
    GIT_CONFIG_GLOBAL: path.join(home, '.gitconfig'),
    GIT_DIR: path.join(home, '.git'),
    GIT_WORK_TREE: home,
    GIT_INDEX_FILE: path.join(home, '.git/index'),
    GIT_OBJECT_DIRECTORY: path.join(home, '.git/objects'),
    PATH: '',
  }
  const before = frozen(home)
  s.ws = await remote(s, {}, { env: { ...process.env, ...variables } })
  await s.roundTrip({ a: '2\n' })
  assert.deepEqual(frozen(home), before)
})
