// Without the `repository` scope, the user's own repositories are read and never written.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import path from 'node:path'
import test from 'node:test'
import { readIdentities, readTree, writeTree } from './support/disk.mjs'
import { commit, git, gitBytes } from './support/git.mjs'
import { needs } from './support/needs.mjs'
import { remote } from './support/remote.mjs'
import { scene } from './support/scene.mjs'
import { session } from './support/turns.mjs'

const UNKEPT = { protect: { repository: false } }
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
  assert.deepEqual(await warningsOf(s, change), ['HEAD_MOVED', 'OTHER_SCOPES'])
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
  assert.deepEqual(await warningsOf(s, change), ['MERGE_IN_PROGRESS', 'OTHER_SCOPES'])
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

const LAYOUTS = {
  '.bare': (s) => {
    git(s.root, 'init', '--template=', '--separate-git-dir=.bare')
    s.write({ '.git': 'gitdir: ./.bare\n' })
  },
  'meta/history': (s) => {
    s.write({ 'meta/about': 'covered' })
    git(s.root, 'init', '--template=', '--separate-git-dir=meta/history')
  },
}
for (const [name, lay] of Object.entries(LAYOUTS)) {
  test(`no byte of a repository in ${name} changes, even if it tracks itself`, needs('git'), async (t) => {
    const s = await scene(t)
    await s.write(lay)
    const commitAll = () =>
      [
        ['add', '--all'],
        ['commit', '--message=Work'],
      ].map((args) => git(s.root, ...args))
    commitAll()
    const change = await s.change(() => {
      s.write({ a: '2' })
      commitAll()
    })
    const before = frozen(s.path(name))
    assert.deepEqual(await s.states(change), { a: 'clean', [name]: 'uncovered' })
    await s.undo(change)
    await s.goTo(change.before, { paths: ['.'] })
    assert.deepEqual([s.read('a'), frozen(s.path(name))], ['1', before])
    git(s.root, 'fsck', '--strict')
  })
}

for (const at of ['remote.git', '.']) {
  test(`a push to a bare repository at ${at} stays`, needs('git'), async (t) => {
    const s = await scene(t)
    const clone = writeTree(path.join(s.base, 'clone'), { f: '1' })
    commit(clone)
    git(s.root, 'init', '--bare', '--template=', at)
    const turn = await session(s).turn(() => {
      s.write({ a: '2' })
      git(clone, 'push', s.path(at), 'main')
    })
    assert.equal(turn.protection, at === '.' ? 'partial' : 'protected')
    await s.undo({ before: turn.before, after: turn.after })
    assert.deepEqual([s.read('a'), git(s.path(at), 'show', 'main:f')], ['1', '1'])
    git(s.path(at), 'fsck', '--strict')
  })
}

test(
  'no byte of a Mercurial repository changes, and the turn says that its commit stays',
  needs('mercurial'),
  async (t) => {
    const s = await scene(t, { a: '1', b: '1' })
    const env = { ...process.env, HGRCPATH: '', HGUSER: 'Test' }
    const hg = (...args) => execFileSync('hg', args, { cwd: s.root, env, stdio: 'pipe' })
    hg('init')
    hg('commit', '--addremove', '--message=First')
    const main = session(s)
    const turn = await main.turn(() => {
      s.write({ a: 'agent' })
      hg('commit', '--message=Agent')
    })
    assert.deepEqual(turn.gaps, [{ path: '.hg', kind: 'folder', reason: 'repository' }])
    s.write({ b: 'mine' })
    hg('commit', '--message=Mine')
    const before = frozen(s.path('.hg'))
    await main.restore({ fromTurn: 1 })
    assert.deepEqual([s.read('a'), s.read('b'), frozen(s.path('.hg'))], ['1', 'mine', before])
    hg('verify')
  },
)

for (const name of ['.jj', '.svn', '.bzr', '_darcs', '.pijul', '.sl']) {
  test(`${name} is left whole, at any depth and whatever include says`, async (t) => {
    const s = await scene(t, { a: '1', [`d/${name}/state`]: '1' }, { include: ['state', name] })
    await s.undo(await s.change({ a: '2', [`d/${name}/state`]: '2', [`d/${name}/new`]: '2' }))
    assert.deepEqual(['a', `d/${name}/state`, `d/${name}/new`].map(s.read), ['1', '2', '2'])
  })
}

const FORMATS = {
  files: [[], needs('git')],
  'SHA-256': [['--object-format=sha256'], needs('git')],
  reftable: [['--ref-format=reftable'], needs('git', 'reftable')],
}
for (const [format, [options, needed]] of Object.entries(FORMATS)) {
  test(`with the scope off, a turn says how git has moved, with refs in ${format}`, needed, async (t) => {
    const s = await scene(t, undefined, UNKEPT)
    const run = (...args) => git(s.root, ...args)
    const head = () => ({ commit: run('rev-parse', 'HEAD'), branch: run('branch', '--show-current') })
    run('init', '--template=', ...options)
    run('add', 'a')
    run('commit', '--message=First')
    const many = Array.from({ length: 400 }, (_, n) => `create refs/heads/branch-${n} HEAD\n`)
    gitBytes(s.root, ['update-ref', '--stdin'], many.join(''))
    const main = session(s)
    async function said(...args) {
      const turn = await main.turn(() => (typeof args[0] === 'function' ? args[0]() : run(...args)))
      assert.equal(turn.protection, turn.git ? 'partial' : 'protected')
      assert.deepEqual((await main.preview({ undo: [turn.id] })).warnings, turn.git ? [turn.git] : [])
      return turn.git
    }

    for (const args of [
      ['commit', '--allow-empty', '--message=Next'],
      ['switch', '--create', '功能/x'],
    ]) {
      const from = head()
      const { code, message, ...ends } = await said(...args)
      assert.deepEqual([code, ends], ['HEAD_MOVED', { from, to: head() }])
      assert.match(message, new RegExp(`${from.commit.slice(0, 7)} on main to .* on ${head().branch}`))
    }
    assert.equal(await said('gc', '--quiet'), undefined)
    assert.equal(await said('status'), undefined)
    assert.equal((await said('branch', '--delete', '--force', 'branch-99')).code, 'REFS_CHANGED')
    assert.equal((await said('tag', 'v1')).code, 'REFS_CHANGED')
    const from = head()
    const afresh = await said(() => {
      s.write({ '.git': null })
      run('init', '--template=')
    })
    assert.deepEqual([afresh.from, afresh.to], [from, { branch: 'main' }])
  })
}

test('with the scope off, a nested commit is told', needs('git'), async (t) => {
  const s = await scene(t, { 'deep/lib/a': '1' }, UNKEPT)
  commit(s.path('deep/lib'))
  const turn = await session(s).turn(() =>
    git(s.path('deep/lib'), 'commit', '--allow-empty', '--message=Next'),
  )
  assert.deepEqual(turn.gaps, [{ path: 'deep/lib/.git', kind: 'folder', reason: 'repository' }])
})
