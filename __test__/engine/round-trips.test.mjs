// Bytes, names, modes and links come back exactly, and nothing else is touched.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import {
  fifo,
  file,
  folder,
  lines,
  link,
  manyFiles,
  movedFrom,
  readIdentities,
  readTree,
  writeTree,
} from './support/disk.mjs'
import { has, needs } from './support/needs.mjs'
import { seeded } from './support/random.mjs'
import { scene } from './support/scene.mjs'

const each = (names, entry) => Object.fromEntries(names.map((name) => [name, entry]))

const TRIPS = [
  ['edits, deletions and new folders', { a: '1', b: '1' }, { a: '2', b: null, 'n/m/c': '1' }],
  ['the first file of an empty workspace', {}, { a: '1' }],
  ['deleting everything', { a: '1', 'd/e/f': '2', empty: folder() }, { a: null, d: null, empty: null }],
  ['emptying and filling files', { a: '1', b: '' }, { a: '', b: '1', c: '' }],
  ['empty folders', { 'x/y/z': folder(), 'full/f': '1' }, { x: null, 'n/m': folder(), 'full/f': null }],
  ['filling an empty folder', { d: folder() }, { 'd/e/f': '1' }],
  ['a renamed folder', { 'd/a': '1', 'd/e/b': '2', 'd/empty': folder() }, { n: movedFrom('d') }],
  ['two files swapped', { a: '1', b: '2' }, { t: movedFrom('a'), a: movedFrom('b'), b: movedFrom('t') }],
  ['a rename over another file', { a: '1', b: '2' }, { b: movedFrom('a') }],
  ['a file moved into a folder of its name', { a: '1' }, { t: movedFrom('a'), 'a/a': movedFrom('t') }],
  [
    'a file moved out over its folder',
    { 'a/a': '1' },
    [
      ['t', movedFrom('a/a')],
      ['a', null],
      ['a', movedFrom('t')],
    ],
  ],
  ['equal files', { a: 'same', b: 'same' }, { a: null, b: null, c: 'same', d: 'same', e: 'same' }],
  ['names that sort apart in git', { 'a.b': '1', 'a/b': '2', a0: '3', 'a-': '4' }, { a: '5', 'a.b': null }],
  ['a folder whose case changes', { 'src/a': '1', 'src/b': '2' }, { Src: movedFrom('src'), 'Src/b': '3' }],
  ['hundreds of files', manyFiles(300, 'old'), { ...manyFiles(200, 'new'), d3: null }],
  [
    'modes',
    { private: folder(0o700), 'private/key': file('k', 0o600), run: file('x', 0o755), empty: folder(0o750) },
    { private: null, run: file('x', 0o644), empty: null },
    'posix',
  ],
  ['an edit to a private file', { a: file('1', 0o600) }, { a: '2' }, 'posix'],
  ['modes alone', { a: file('1', 0o664), 'd/b': '1' }, { a: file('1', 0o640), d: folder(0o711) }, 'posix'],
  [
    'setuid, setgid and sticky',
    { a: file('1', 0o4755), d: folder(0o1777), e: folder(0o2775) },
    each([...'ade'], null),
    'posix',
  ],
  [
    'a read-only file',
    { a: file('1', 0o444) },
    [
      ['a', null],
      ['a', file('2', 0o444)],
    ],
  ],
  [
    'links',
    { a: link('b'), loop: link('loop'), up: link('..') },
    { a: link('c'), loop: null, up: link('.') },
    'posix',
  ],
  ['a link to a name that is not UTF-8', { a: link('\uefff') }, { a: link('\ueffe') }, 'linux'],
  ['a linked .gitmodules', { '.gitmodules': link('a') }, { '.gitmodules': link('b') }, 'posix'],
]
for (const [name, before, work, ...traits] of TRIPS) {
  test(`round trip: ${name}`, needs(...traits), async (t) => {
    await (await scene(t, before)).roundTrip(work)
  })
}

test('attributes and filters change no byte', async (t) => {
  const random = seeded('bytes')
  const contents = (tail) => ({
    'mixed.txt': `a\r\nb\nc\r$Id$ ${tail}`,
    'gbk.txt': Buffer.from([0xd6, 0xd0, 0xce, 0xc4, 0x0a, tail]),
    'wide.txt': Buffer.from(`\ufeffa\r\n${tail}`, 'utf16le'),
    'bom.txt': `\ufeffa\n${tail}`,
    'big.bin': random.bytes(100_000),
  })
  const attributes = '* text=auto eol=crlf ident\n*.bin filter=lfs\nwide.txt working-tree-encoding=UTF-16\n'
  await (await scene(t, { '.gitattributes': attributes, ...contents(1) })).roundTrip(contents(2))
})

const NAMES = {
  anywhere: [
    '说明.md',
    '数据 [1].txt',
    '😀',
    ' lead',
    '-rf',
    '#x',
    '!x',
    '%41',
    'facts',
    'in.a',
    'as.a',
    '{a,b}',
    '.gitx',
    '__proto__x',
    'n'.repeat(150),
  ],
  posix: [
    'q"*',
    'line\nbreak',
    'tab\t',
    'git~1',
    '.git.',
    '.git ',
    '.git:x',
    'a\\.git',
    'nul',
    'aux.c',
    'a\\b',
    'a:b',
    'dot.',
    '...',
    'n'.repeat(255),
    '文'.repeat(85),
  ],
  linux: ['.GIT', '.g\u200cit', 'bad\uefff\uef80', 'caf\u00e9', 'cafe\u0301', 'Same', 'same'],
}
for (const [trait, names] of Object.entries(NAMES)) {
  const options = trait === 'anywhere' ? {} : needs(trait)
  test(`odd names of files (${trait})`, options, async (t) => {
    const s = await scene(t, {
      ...each(names, '1'),
      ...each(
        names.map((name) => `gone/${name}`),
        '3',
      ),
    })
    const change = await s.roundTrip({
      ...each(names, '2'),
      ...each(
        names.map((name) => `gone/${name}`),
        null,
      ),
    })
    for (const name of names) {
      assert.deepEqual(await s.states(change, { paths: [name] }), { [name]: 'clean' })
    }
  })

  test(`odd names of folders (${trait})`, options, async (t) => {
    const inside = names.map((name) => `${name}/f`)
    const s = await scene(t, each(inside, '1'))
    await s.roundTrip(each(inside, null))
    await s.roundTrip(each(inside, '2'))
  })
}

test('a rename of case alone is one row, and leaves one file', async (t) => {
  const s = await scene(t)
  const change = await s.change({ A: movedFrom('a') })
  const { files, token } = await s.preview(change)
  assert.deepEqual(
    files.map((row) => [row.oldPath, row.path, row.state]),
    [['a', 'A', 'clean']],
  )
  const undone = await s.ws.restore(token)
  assert.deepEqual(fs.readdirSync(s.root), ['a'])
  await s.undo(undone)
  assert.deepEqual(fs.readdirSync(s.root), ['A'])
})

test('links to outside are replaced, never followed', needs('posix'), async (t) => {
  const s = await scene(t, { 'd/f': 'ours', 'd/e/g': 'ours', a: '1' })
  const outside = writeTree(path.join(s.base, 'outside'), { f: 'theirs', 'e/g': 'theirs' })
  const before = [readTree(outside), readIdentities(outside)]
  await s.roundTrip({ d: link(outside), a: link(path.join(outside, 'f')) })
  assert.deepEqual([readTree(outside), readIdentities(outside)], before)
})

test('a folder that becomes a link later leads no restore outside', needs('posix'), async (t) => {
  const s = await scene(t, { 'd/f': '1', 'd/gone': '1' })
  const change = await s.change({ 'd/f': '2', 'd/gone': null, 'd/new': '3' })
  const { token } = await s.preview(change)
  const outside = path.join(s.base, 'outside')
  fs.renameSync(s.path('d'), outside)
  s.write({ d: link(outside) })
  const before = readTree(outside)
  await s.refuses(() => s.ws.restore(token), { code: 'PREVIEW_STALE' })
  await s.refuses(() => s.undo(change), { code: 'CONFLICT' })
  await s.undo(change, { resolve: { 'd/f': 'overwrite', 'd/gone': 'overwrite' } })
  assert.deepEqual([s.read('d/f'), s.read('d/gone'), readTree(outside)], ['1', '1', before])
})

test('the other name of a hard-linked file is not written through', async (t) => {
  const s = await scene(t, { a: '1' })
  const other = path.join(s.base, 'other')
  fs.linkSync(s.path('a'), other)
  fs.linkSync(s.path('a'), s.path('twin'))
  await s.undo(await s.change({ a: '2' }))
  assert.deepEqual([s.read('a'), s.read('twin'), fs.readFileSync(other, 'utf8')], ['1', '1', '2'])
})

test('many names of one file of the size of a database are all stored', async (t) => {
  const s = await scene(t, { a: '0'.repeat(1 << 18) })
  for (let n = 0; n < 200; n++) fs.linkSync(s.path('a'), s.path(`twin${n}`))
  for (const digit of '12345') {
    s.write({ a: digit.repeat(1 << 18) })
    assert.deepEqual((await s.ws.snapshot()).skipped, [])
  }
})

test('hard-linked files of the size of a database go back', async (t) => {
  const [old, written] = ['1', '2'].map((digit) => digit.repeat(4096))
  const s = await scene(t, { a: old })
  const twins = ['b', 'c', 'd', 'e']
  for (const twin of twins) fs.linkSync(s.path('a'), s.path(twin))
  await s.undo(await s.change({ a: written }), { skip: ['e'] })
  assert.deepEqual(['a', ...twins].map(s.read), [old, old, old, old, written])
})

for (const quick of [false, true]) {
  test(`a rewrite that keeps size and time is seen${quick ? ' by a quick snapshot' : ''}`, async (t) => {
    const s = await scene(t, {})
    const ids = []
    for (let n = 10; n < 50; n++) {
      s.write({ a: String(n) })
      fs.utimesSync(s.path('a'), 1e9, 1e9)
      if (n % 10 === 5) await s.restart()
      ids.push(await s.snapshot({ quick }))
    }
    assert.equal(new Set(ids).size, ids.length)
    await s.goTo(ids[7])
    assert.equal(s.read('a'), '17')
  })
}

test('what need not change keeps its inode and time', async (t) => {
  const pipes = has('posix') ? { pipe: fifo, 'd/.gitignore': fifo } : {}
  const s = await scene(t, { a: '1', b: 'old', 'd/c': lines(), 'd/same': '1', ...pipes })
  fs.utimesSync(s.path('b'), 1e9, 1e9)
  const change = await s.change({ a: '2', 'd/c': '2', 'd/same': '1' })
  const identities = () => ({ ...readIdentities(s.root), a: null, 'd/c': null })
  const before = identities()
  await s.undo(change)
  assert.deepEqual([s.read('a'), identities()], ['1', before])
})

test('a restored file is newer than what was built from the undone one', async (t) => {
  const s = await scene(t)
  fs.utimesSync(s.path('a'), 1e9, 1e9)
  await s.undo(await s.change({ a: '2' }))
  assert.ok(fs.statSync(s.path('a')).mtimeMs > Date.now() - 3_600_000)
})

test('a FIFO in place of a file is reported and left', needs('posix'), async (t) => {
  const s = await scene(t, { a: '1', b: '1' })
  const change = await s.change({ a: '2', b: fifo })
  assert.deepEqual((await s.ws.snapshot()).skipped, [{ path: 'b', reason: 'special' }])
  assert.deepEqual(await s.states(change), { a: 'clean', b: 'uncovered' })
  await s.undo(change)
  assert.deepEqual([s.read('a'), fs.lstatSync(s.path('b')).isFIFO()], ['1', true])
})

test('history survives a restart, and an unchanged workspace writes nothing', async (t) => {
  const s = await scene(t, { a: '1', private: file('x', 0o600), empty: folder() })
  const change = await s.change({ a: '2' })
  const store = readIdentities(s.dataDir)
  assert.deepEqual([await s.snapshot(), await s.snapshot({ quick: true })], [change.after, change.after])
  assert.deepEqual(readIdentities(s.dataDir), store)
  await s.restart()
  assert.equal(await s.snapshot(), change.after)
  const undone = await s.undo(change)
  assert.deepEqual([s.read('a'), undone.before, undone.after], ['1', change.after, change.before])
  await s.restart()
  await s.undo(undone)
  assert.equal(s.read('a'), '2')
})

test('a workspace has one store, however its path is spelled', async (t) => {
  const s = await scene(t)
  const spellings = [`${s.root}${path.sep}`, `${s.root}/../work/.`, path.relative('.', s.root)]
  if (has('posix')) spellings.push(path.join(writeTree(s.base, { alias: link('work') }), 'alias'))
  for (const root of spellings) {
    assert.equal((await (await s.open({ root })).status()).gitDir, (await s.ws.status()).gitDir)
  }
})
