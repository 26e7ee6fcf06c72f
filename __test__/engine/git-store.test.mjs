// The store is a git repository that git itself accepts, reads and may tidy.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import os from 'node:os'
import test from 'node:test'
import { file, folder, lines, link, manyFiles } from './support/disk.mjs'
import { assertSound, git, gitBytes, storeGit } from './support/git.mjs'
import { has, needs } from './support/needs.mjs'
import { seeded } from './support/random.mjs'
import { scene } from './support/scene.mjs'

const random = seeded('store')
const PLAIN = {
  ...manyFiles(40, 'x'),
  a: '',
  'a.b': '1',
  'a-b/c': '2',
  'a.b.c/d': '3',
  说明: random.bytes(5000),
}
const posix = (tree) => (has('posix') ? tree : {})

test("blob and tree ids equal git's", needs('git'), async (t) => {
  const s = await scene(t, {
    ...PLAIN,
    empty: folder(),
    ...posix({ run: file('x', 0o700), link: link('a') }),
  })
  git(s.root, 'init')
  for (const work of [{}, { a: null, 'a/b': '1', d1: null, large: random.bytes(9 << 20) }]) {
    s.write(work)
    git(s.root, '-c', 'core.compression=0', 'add', '--all')
    assert.equal(await storeGit(s.ws, 'rev-parse', `${await s.snapshot()}^{tree}`), git(s.root, 'write-tree'))
  }
})

test('git show rescues a file', needs('git'), async (t) => {
  const s = await scene(t, PLAIN)
  const { before } = await s.change({ 说明: null })
  const shown = gitBytes(os.tmpdir(), [`--git-dir=${(await s.ws.status()).gitDir}`, 'show', `${before}:说明`])
  assert.deepEqual(shown, PLAIN.说明)
})

test('fsck passes at every step, also with what git refuses', needs('git', 'linux'), async (t) => {
  const s = await scene(t, {})
  await s.snapshot()
  await assertSound(s.ws)
  const refused = [
    'git~1',
    'GIT~1',
    '.GIT',
    '.git.',
    '.git ',
    '.git:x',
    'a\\.git',
    '.g\u200cit',
    '.git\\x',
    'bad\uefff',
  ]
  const change = await s.change({
    ...Object.fromEntries(
      refused.flatMap((name) => [
        [name, name],
        [`d/${name}/f`, name],
      ]),
    ),
    'links/.gitmodules': link('a'),
    'links/GITMOD~1': link('a'),
    'links/.gitignore': link('a'),
    'links/.gitattributes': link('a'),
    'links/.mailmap': link('a'),
    'folders/.gitmodules/f': '',
    'folders/.gitattributes/f': '',
    'texts/.gitmodules': '[submodule "../x"]\npath = -x\nurl = -x\nupdate = !x\n',
    'texts/.gitattributes': `${'x'.repeat(3000)} text\n`,
    'broken/.gitmodules': '[',
    'only/empty/folders': folder(0o700),
  })
  await assertSound(s.ws)
  await s.undo(await s.undo(change))
  await assertSound(s.ws)
  await s.ws.maintain({ full: true })
  await assertSound(s.ws)
})

const TIDYING = {
  'git gc': [['gc', '--aggressive', '--prune=now']],
  'a repack with bitmaps and whole ids for deltas': [
    ['-c', 'repack.useDeltaBaseOffset=false', 'repack', '-adfb', '--write-midx'],
    ['commit-graph', 'write', '--reachable'],
  ],
}
for (const [name, commands] of Object.entries(TIDYING)) {
  test(`${name} loses nothing, and the store works on`, needs('git'), async (t) => {
    const s = await scene(t, { ...PLAIN, empty: folder(), ...posix({ key: file('k', 0o600), 'git~1': 'x' }) })
    const history = new Map()
    const advance = async (turns) => {
      for (let n = 0; n < turns; n++) {
        s.write({ text: lines({ [history.size + 1]: 'edit' }, '\n', 500), [`d${history.size}`]: null })
        history.set(await s.snapshot(), s.tree())
      }
    }
    const check = async () => {
      await assertSound(s.ws)
      for (const [id, tree] of history) {
        await s.goTo(id)
        assert.deepEqual(s.tree(), tree)
      }
    }
    await advance(3)
    await s.ws.maintain()
    await advance(3)
    for (const command of commands) await storeGit(s.ws, ...command)
    await check()
    await advance(1)
    await s.ws.maintain({ full: true })
    await s.restart()
    await check()
  })
}

test('only its owner can enter the store', needs('posix'), async (t) => {
  const s = await scene(t)
  await s.snapshot()
  assert.equal(fs.statSync(await s.storeDir()).mode & 0o777, 0o700)
})
