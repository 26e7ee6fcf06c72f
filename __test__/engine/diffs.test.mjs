import assert from 'node:assert/strict'
import test from 'node:test'
import { folder, lines, movedFrom } from './support/disk.mjs'
import { gitBytes } from './support/git.mjs'
import { needs } from './support/needs.mjs'
import { scene } from './support/scene.mjs'

test('rows have a status and counts, and no patch unless named', async (t) => {
  const huge = 'x\n'.repeat(3 << 20)
  const s = await scene(t, { edited: lines(), gone: 'a\nb', old: lines({}, '!\n'), binary: '\x001', huge })
  const change = await s.change({
    edited: lines({ 2: 'x\ny' }),
    gone: null,
    'd/new': movedFrom('old'),
    added: '1\n2\n3\n',
    binary: '\x002',
    huge: `${huge}y`,
    empty: folder(),
  })
  const row = (path, status, additions, deletions, more) => ({
    path,
    status,
    kind: 'file',
    additions,
    deletions,
    ...more,
  })
  assert.deepEqual((await s.ws.diff(change)).files, [
    row('added', 'added', 3, 0),
    row('binary', 'modified', 0, 0, { binary: true }),
    row('d/new', 'renamed', 0, 0, { oldPath: 'old' }),
    row('edited', 'modified', 2, 1),
    row('empty', 'added', 0, 0, { kind: 'folder' }),
    row('gone', 'deleted', 0, 2),
    row('huge', 'modified', 0, 0, { oversized: true }),
  ])
  const { files } = await s.ws.diff({ ...change, paths: ['binary', 'huge', 'added'] })
  assert.deepEqual(
    files.map((file) => file.patch),
    ['--- /dev/null\n+++ b/added\n@@ -0,0 +1,3 @@\n+1\n+2\n+3\n', undefined, undefined],
  )
  assert.deepEqual(await s.ws.diff({ before: change.after, after: change.after }), { files: [] })
})

test('git applies our patches', needs('git', 'posix'), async (t) => {
  const s = await scene(t, {
    crlf: lines({}, '\r\n'),
    open: 'a\nb',
    gone: 'bye\n',
    '说 明': '旧\n',
    'q"\n': '1\n',
  })
  const work = {
    crlf: lines({ 2: 'x', 19: 'y' }, '\r\n'),
    open: 'a\nc',
    gone: null,
    '说 明': '新\n',
    'q"\n': '2\n',
    'd/n': '-- x\n',
  }
  const before = s.tree()
  const { files } = await s.ws.diff({ ...(await s.change(work)), paths: Object.keys(work) })
  gitBytes(s.root, ['apply', '--reverse'], files.map((file) => file.patch).join(''))
  assert.deepEqual(s.tree(), before)
})

test('a long patch is cut, and its counts stay whole', async (t) => {
  const s = await scene(t, {}, { maxDiffChars: 100 })
  const [row] = (await s.ws.diff({ ...(await s.change({ a: '文😀\n'.repeat(500) })), paths: ['a'] })).files
  assert.deepEqual([row.truncated, row.additions, [...row.patch].length <= 100], [true, 500, true])
  assert.match(row.patch, /\+文😀\n$/)
})

test("a preview's patch leads from the disk to what will be written", async (t) => {
  const s = await scene(t, { a: lines() })
  const change = await s.change({ a: lines({ 2: 'agent' }) })
  s.write({ a: lines({ 2: 'agent', 18: 'mine' }) })
  const { token } = await s.preview(change)
  const [{ patch }] = (await s.ws.previewDiff({ token, paths: ['a'] })).files
  assert.deepEqual(patch.match(/^[-+]\w.*/gm), ['-agent', '+line 2'])
  assert.deepEqual((await s.ws.restore(token)).written, ['a'])
})
