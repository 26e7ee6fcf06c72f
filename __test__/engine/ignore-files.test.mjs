// Ignore files mean what they mean to git, which is the judge here.
import assert from 'node:assert/strict'
import path from 'node:path'
import test from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { folder, link, writeTree } from './support/disk.mjs'
import { commit, git, storedPaths, unignoredPaths } from './support/git.mjs'
import { needs } from './support/needs.mjs'
import { seeded, seeds } from './support/random.mjs'
import { scene } from './support/scene.mjs'

const captured = async (s, options) => storedPaths(s.ws, await s.snapshot(options))
const agrees = async (s, options) => assert.deepEqual(await captured(s, options), unignoredPaths(s.root))
const filesNamed = (names, under = '') => Object.fromEntries(names.map((name) => [under + name, '']))

/** Gives each ignore file a folder of its own with the same files, so that one snapshot judges them all. */
async function compareEach(t, ignoreFiles, names) {
  const s = await scene(t, {})
  git(s.root, 'init')
  for (const [n, text] of ignoreFiles.entries())
    s.write({ [`${n}/.gitignore`]: text, ...filesNamed(names, `${n}/`) })
  const [ours, gits] = [new Set(await captured(s)), new Set(unignoredPaths(s.root))]
  const disputes = ignoreFiles.flatMap((text, n) =>
    names
      .filter((name) => ours.has(`${n}/${name}`) !== gits.has(`${n}/${name}`))
      .map((name) =>
        JSON.stringify([String(text), name, gits.has(`${n}/${name}`) ? 'git keeps' : 'git ignores']),
      ),
  )
  assert.deepEqual(disputes, [])
  assert.ok(gits.size < ignoreFiles.length * (names.length + 1), 'git ignored nothing')
}

test('stars, slashes and negations', needs('git'), (t) =>
  compareEach(
    t,
    String.raw`a /a a/ /a/ a/b **/b a/** a/**/b a/**/ ** **/ /** * */ /* */b a/* a** **b a/**b a/***/b
      **/**/b a/**/**/b / // a//b ./a a/. ! !/ *;!*/;!b a;!a/b a/*;!a/b a/**;!a/c;!a/c/b /*;!/a b;!b;b ?/? a?b a\/b
      a/**\/b **/ b/`
      .split(/\s+/)
      .map((text) => text.replaceAll(';', '\n')),
    ['a/b', 'a/c/b', 'a/c/d', 'ab', 'b', 'c/a', 'c/b/a', 'ax/y/b'],
  ),
)

test('braces, classes, escapes and blanks', needs('git', 'posix'), (t) =>
  compareEach(
    t,
    [
      ...String.raw`*.{a,b} a{ a} {a} a[ a[] []] [!]] [^a] [!a] [a-] [-a] [a-c] [c-a] [a-c-e] [\]] [\\] [[] [[:alpha:]]
        [[:digit:][:punct:]] [[:nope:]] [[:alpha] [[:]] [+-\]] a\ \a \\ \* \# \! # #x !! ? ?? ??? 中 [中文] [中]?? [!中]??
        [一-龥]* [a-é]* *é , $ (a|b)`.split(/\s+/),
      ...[
        'a ',
        'a\\ ',
        'a\\  ',
        ' a',
        'a\t',
        'a\u3000',
        'a\u00a0',
        'a\r\r\n',
        'a\r',
        'a\\\\ ',
        '[ ]',
        'a\0b',
        'a\f',
      ],
    ],
    [
      ...'abd-]\\[*#!1^,$ 中é',
      'x.a',
      'x.{a,b}',
      'a{',
      'a}',
      '{a}',
      'a[',
      'a\\',
      'a ',
      ' a',
      'a\t',
      'a\r',
      'a\u3000',
      'a\u00a0',
      'a\f',
      '文',
      'a\n',
    ],
  ),
)

test('files as editors save them', needs('git'), (t) => {
  const text = '*.log\n\n# note\n数据/\n!keep.log\nlast'
  const wide = Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le')
  return compareEach(
    t,
    [
      text,
      `\ufeff${text}`,
      `\ufeff${text.replaceAll('\n', '\r\n')}\r\n`,
      text.replaceAll('\n', '\r'),
      text.replaceAll('\n', '  \r\n'),
      `first\n\ufeff${text}`,
      wide,
      Buffer.from(wide).swap16(),
      Buffer.concat([Buffer.from('last\r\n'), wide.subarray(2)]),
      Buffer.from('# \xd6\xd0\xce\xc4\n*.log\n\xca\xfd\xbe\xdd/\nlast', 'latin1'),
    ],
    ['a.log', 'keep.log', '数据/a', 'last', 'other'],
  )
})

for (const seed of seeds(2)) {
  test(`random patterns, seed ${seed}`, needs('git', 'posix'), (t) => {
    const random = seeded(seed)
    const PARTS = [
      ...'aabb***///?[]!^-\\ {},.#',
      '**',
      '**/',
      '/**',
      '[ab]',
      '[!a]',
      '[a-c]',
      '[[:alpha:]]',
      'é',
    ]
    const pattern = () => (random.oneIn(4) ? '!' : '') + random.some(5, () => random.pick(PARTS)).join('')
    // Versions of git differ on two stars that follow part of a name, so those count as one here.
    const text = () =>
      random
        .some(8, pattern)
        .join('\n')
        .replace(/(?<=[^/\n*])\*+/g, '*')
    const ignoreFiles = Array.from({ length: 120 }, text)
    return compareEach(t, ignoreFiles, [
      'a/a',
      'a/b/a',
      'a/b/b',
      'aa',
      'ab/b',
      'b',
      'ba',
      'a.b',
      'é',
      '-',
      ']',
      'a b',
    ])
  })
}

test('a UTF-16 ignore file gets a warning that names it', async (t) => {
  const s = await scene(t, { 'd/.gitignore': Buffer.from('\ufeff*.log\r\n', 'utf16le') })
  for (let run = 0; run < 2; run++) {
    const { warnings } = await s.ws.snapshot()
    assert.match(warnings[0].message, /d\/\.gitignore.*UTF-16/)
    await s.restart()
  }
  s.write({ 'd/.gitignore': '*.log\r\n' })
  assert.deepEqual((await s.ws.snapshot()).warnings, [])
})

const LOGS = filesNamed([
  'a.log',
  'b.log',
  'a.tmp',
  'top',
  'd/a.log',
  'd/b.tmp',
  'd/top',
  'd/e/a.log',
  'd/e/b.log',
])

test('nested files and info/exclude, as they change', needs('git'), async (t) => {
  const s = await scene(t, LOGS)
  git(s.root, 'init')
  for (const work of [
    { '.git/info/exclude': '\ufeff*.tmp\r\n/top\r\n' },
    { '.gitignore': '*.log\n!a.tmp\n' },
    { 'd/.gitignore': '!a.log\ntop\n.gitignore\n', 'd/e/.gitignore': '/a.log\n!b.log\n' },
    () => git(s.root, 'add', '--force', 'b.log', 'd/top'),
    () => git(s.root, 'rm', '--cached', 'b.log'),
    { '.git/info/exclude': 'e/\n' },
    { 'd/.gitignore': folder() },
  ]) {
    s.write(work)
    await agrees(s, { quick: true })
  }
})

test('a linked ignore file is not read', needs('git', 'posix'), async (t) => {
  const s = await scene(t, { ...LOGS, rules: '*.log\n', '.gitignore': link('rules') })
  s.write({ '.git/info/exclude': '.gitignore\n' })
  git(s.root, 'init')
  await agrees(s)
})

test('rules above the root count, unless they ignore the root', needs('git'), async (t) => {
  const s = await scene(t, LOGS, { under: 'packages/app' })
  const top = path.join(s.base, 'work')
  writeTree(top, {
    '.gitignore': '*.log\n/top\n/packages/app/d/top\n',
    'packages/.gitignore': '!app/d/*.log\n',
  })
  commit(top, 'packages/app/b.log')
  writeTree(top, { '.git/info/exclude': 'packages/*/*.tmp\n' })
  await agrees(s)
  for (const rules of ['*\n', 'packages/\n', '/packages/app\n']) {
    writeTree(top, { '.gitignore': rules, 'packages/app/.gitignore': '*.tmp\n' })
    const expected = ['.gitignore', ...Object.keys(LOGS).filter((name) => !name.endsWith('.tmp'))]
    assert.deepEqual(await captured(s, { quick: true }), expected.sort())
  }
})

test(
  'rules from outside the root count as they change, however long they have been the same',
  needs('git'),
  async (t) => {
    const s = await scene(t, LOGS, { under: 'packages/app' })
    const top = path.join(s.base, 'work')
    for (const work of [
      () => git(top, 'init'),
      () => writeTree(top, { '.gitignore': '*.log\n' }),
      () => writeTree(top, { '.gitignore': '*.tmp\n' }),
      () => writeTree(top, { 'packages/.gitignore': '*.log\n' }),
      () => git(s.root, 'add', '--force', 'b.log'),
      () => writeTree(top, { '.git/info/exclude': 'top\n' }),
      () => git(s.root, 'init'),
    ]) {
      work()
      // The first reading of a file that was only just written is never kept.
      await agrees(s, { quick: true })
      await sleep(30)
      await agrees(s, { quick: true })
    }
  },
)

const INDEXES = {
  'version 2': [['update-index', '--index-version', '2']],
  'version 3': [['add', '--force', '--intent-to-add', 'b.log']],
  'version 4': [['update-index', '--index-version', '4', '--untracked-cache']],
  split: [
    ['update-index', '--split-index'],
    ['add', '--force', 'b.log'],
  ],
  'split version 4, with a replaced entry': [
    ['update-index', '--index-version', '4', '--split-index'],
    ['update-index', '--chmod=+x', 'a.log'],
    ['add', '--force', 'b.log'],
  ],
  'no checksum': [['-c', 'index.skipHash=true', 'add', '--force', 'b.log']],
  sparse: [['sparse-checkout', 'set', '--sparse-index', 'd']],
}
for (const format of ['sha1', 'sha256']) {
  for (const [name, commands] of Object.entries(INDEXES).slice(0, format === 'sha1' ? undefined : 4)) {
    test(`tracked files in an index: ${name}, ${format}`, needs('git'), async (t) => {
      const long = `d/${'long'.repeat(40)}.log`
      const s = await scene(t, { ...LOGS, [long]: '', 'elsewhere/a': '', '.gitignore': '*.log\ne/\n' })
      git(s.root, 'init', `--object-format=${format}`)
      commit(s.root, '.gitignore', 'a.log', long, 'd/e/b.log', 'elsewhere/a')
      for (const command of commands) git(s.root, ...command)
      assert.deepEqual(await captured(s), unignoredPaths(s.root).filter(s.exists))
    })
  }
}

test("a linked worktree has its own index and its repository's excludes", needs('git'), async (t) => {
  const s = await scene(t, {})
  const main = writeTree(path.join(s.base, 'main'), { 'a.log': '' })
  commit(main)
  writeTree(main, { '.git/info/exclude': '*.log\n' })
  git(main, 'worktree', 'add', s.root)
  s.write(LOGS)
  git(s.root, 'add', '--force', 'd/a.log')
  await agrees(s)
})

test('a nested repository goes by its own rules and index', needs('git'), async (t) => {
  const s = await scene(t, { ...LOGS, '.gitignore': '*.tmp\n', 'd/.gitignore': '*.log\n' })
  git(s.root, 'init')
  commit(s.path('d'), 'e/a.log')
  const inner = unignoredPaths(s.path('d')).map((name) => `d/${name}`)
  assert.deepEqual(
    await captured(s),
    [...unignoredPaths(s.root).filter((name) => name !== 'd/'), ...inner].sort(),
  )
})
