import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { readFiles, tempDir } from '../../rig/index.mjs'
import { numbered, Project } from '../support.mjs'

const BYTES = Buffer.from([0, 255, 13, 10, 27, 128])
const project = new Project({
  'a.txt': numbered(9),
  'raw.bin': BYTES,
  '.gitignore': '.env\nnode_modules\n',
  '.env': 'KEY=old\n',
  'node_modules/x/i.js': '',
})
const [edited] = await project.turns('session-abcdef12-3', [
  ['Reword line two', { 'a.txt': numbered(9, { 2: 'two' }), '.env': 'KEY=new\n' }],
])
const renamed = await project.run({ 'a.txt': null, 'b.txt': numbered(9, { 2: 'two' }) })
const other = await project.run({ 'c.txt': 'c\n', 'raw.bin': null })
project.write({ 'b.txt': numbered(9, { 2: 'two', 8: 'mine' }) })

test('log lists all sessions, newest first, and follows a path through its rename', async () => {
  assert.deepEqual(await project.ids(), [other, renamed, edited])
  assert.deepEqual(await project.ids('b.txt'), [renamed, edited])
  assert.deepEqual(await project.ids('node_modules'), [])
  assert.deepEqual(await project.ids('--grep', 'reword'), [edited])
  assert.deepEqual(await project.ids('.', '-n', '2'), [other, renamed])
  assert.match(
    await project.text(['log']),
    new RegExp(`\n${edited} .* turn 1 of abcdef12  1 file \\+1 −1  also: \\.env  “Reword line two”\n$`),
  )
})

test('show and diff print the patch, and a secret only when it is named', async () => {
  const shown = await project.text(['show', edited])
  assert.match(
    shown,
    /Reword line two[\s\S]*call-1-1: bash[\s\S]*-line 2\n\+two\n[\s\S]*Not in the patch: \.env/,
  )
  const { files } = await project.json(['diff', edited])
  assert.deepEqual(
    files.map((file) => [file.path, Boolean(file.patch)]),
    [
      ['.env', false],
      ['a.txt', true],
    ],
  )
  assert.doesNotMatch(shown + (await project.text(['diff', edited])), /KEY=/)
  assert.match(await project.text(['diff', edited, '--', '.env']), /^-KEY=old\n\+KEY=new$/m)
  assert.deepEqual((await project.text(['diff', `${edited}^`, other, 'c.txt'])).match(/^diff .*/gm), [
    'diff --git a/c.txt b/c.txt',
  ])
  await project.refuses('NO_POINT', ['diff', edited, 'neither'])
  const between = await project.json(['diff', edited, other, '--', 'c.txt'])
  assert.deepEqual(
    between.files.map((file) => [file.path, file.status]),
    [['c.txt', 'added']],
  )
})

test('blame names a checkpoint for the lines that one wrote, and for no other', async () => {
  const { lines } = await project.json(['blame', 'b.txt'])
  assert.deepEqual(
    lines.map(({ checkpoint }) => checkpoint),
    [undefined, edited, ...Array(7).fill(undefined)],
  )
  assert.match(
    await project.text(['blame', 'b.txt']),
    new RegExp(`^${edited} .* 2 two\n[\\s\\S]*another program +8 mine$`, 'm'),
  )
})

test('cat prints the very bytes, as left or as found', async () => {
  assert.deepEqual((await project.attempt(['cat', '--before', other, 'raw.bin'])).bytes, BYTES)
  await project.refuses('NO_POINT', ['cat', other, 'raw.bin'])
  assert.equal(await project.text(['cat', edited, '.env']), 'KEY=new\n')
  assert.equal(await project.text(['cat', edited, '.env', '--before']), 'KEY=old\n')
})

test('export fills a new folder, says what it lacks, and refuses one that holds anything', async () => {
  const folder = path.join(project.home, 'new', 'copy')
  assert.match(await project.text(['export', '--before', edited, '~/new/copy']), /4 files[\s\S]*node_modules/)
  assert.deepEqual(readFiles(folder), {
    'a.txt': numbered(9),
    'raw.bin': String(BYTES),
    '.gitignore': '.env\nnode_modules\n',
    '.env': 'KEY=old\n',
  })
  await project.refuses('BAD_REQUEST', ['export', other, folder])
  assert.equal(fs.readFileSync(path.join(folder, '.env'), 'utf8'), 'KEY=old\n')
})

test('a patch of very many lines is printed whole', async () => {
  const own = new Project()
  const [id] = await own.turns('s', [['Generate', { 'many.txt': 'x\n'.repeat(200_000) }]])
  assert.equal((await own.text(['show', id, '--no-pager'])).match(/^\+x$/gm).length, 200_000)
})

test('a large file is copied before a run can write into it, and cat and export give it whole', async () => {
  const bytes = Buffer.alloc(9 << 20, 'large and larger ')
  const own = new Project()
  await own.text(['save'])
  const { dir } = (await own.json(['status'])).store
  fs.writeFileSync(
    path.join(dir, 'settings.json'),
    JSON.stringify({ never: [], settings: { maxFileBytes: 1 << 20 } }),
  )
  own.write({ 'big.bin': bytes })
  const id = await own.run({ 'big.bin': 'ruined in place' })
  assert.ok(bytes.equals((await own.attempt(['cat', '--before', id, 'big.bin'])).bytes))
  const folder = tempDir()
  await own.text(['export', '--before', id, folder])
  assert.ok(bytes.equals(fs.readFileSync(path.join(folder, 'big.bin'))))
  assert.equal(fs.statSync(path.join(folder, 'big.bin')).nlink, 1)
})
