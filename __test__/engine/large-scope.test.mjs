// Large files come back from a link or a copy, and never with wrong bytes.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { setTimeout } from 'node:timers/promises'
import { file, movedFrom } from './support/disk.mjs'
import { needs } from './support/needs.mjs'
import { remote } from './support/remote.mjs'
import { ALL, scene } from './support/scene.mjs'
import { session } from './support/turns.mjs'

const bytes = (fill) => Buffer.alloc(3 << 20, fill)
const TREE = { a: '1', 'data.bin': file(bytes(1), 0o640) }
/** With the second there is no room for a copy, so a link is all there is. */
const KEPT_AS = { copy: { maxFileBytes: 1000 }, link: { maxFileBytes: 1000, maxStoreBytes: 1 << 20 } }

const held = async (s) => {
  const folder = path.join(await s.storeDir(), 'large')
  return fs
    .readdirSync(folder)
    .filter((name) => /\.(copy|link)$/.test(name))
    .map((name) => path.join(folder, name))
}
const endings = async (s) => (await held(s)).map((name) => path.extname(name).slice(1)).sort()

async function settled(t, how, tree = TREE) {
  const s = await scene(t, tree, KEPT_AS[how])
  await s.snapshot()
  await s.ws.maintain()
  assert.deepEqual([...new Set(await endings(s))], [how])
  return s
}

/** As `cp -p` does from a file of the same size and time. */
function overwriteInSecret(s) {
  fs.writeFileSync(`${s.base}/other`, bytes(9))
  execFileSync('touch', ['-r', s.path('data.bin'), `${s.base}/other`])
  execFileSync('cp', ['--preserve=timestamps', `${s.base}/other`, s.path('data.bin')])
}

const SURVIVED = {
  removed: { 'data.bin': null },
  renamed: { 'moved/other.bin': movedFrom('data.bin') },
  'replaced by a small file': [
    ['data.bin', null],
    ['data.bin', 'oops'],
  ],
  'replaced by another large one': { new: bytes(2), 'data.bin': movedFrom('new') },
  'given another mode': (s) => fs.chmodSync(s.path('data.bin'), 0o600),
}
for (const how of Object.keys(KEPT_AS)) {
  for (const [name, work] of Object.entries(SURVIVED)) {
    test(`kept as a ${how}, a large file comes back: ${name}`, needs('posix'), async (t) => {
      const s = await settled(t, how)
      const change = await s.roundTrip(work, ALL)
      await s.restart()
      await s.undo(change, ALL)
      assert.deepEqual(
        [fs.readFileSync(s.path('data.bin')), Object.keys(s.tree())],
        [bytes(1), ['a', 'data.bin']],
      )
    })
  }
}

test('a removed one comes back as the very same file, and the turn is protected', async (t) => {
  const s = await settled(t, 'link')
  const [main, { ino }] = [session(s), fs.statSync(s.path('data.bin'))]
  const turn = await main.turn({ 'data.bin': null })
  assert.deepEqual([turn.protection, turn.scoped.files[0].scope], ['protected', 'large'])
  await s.ws.maintain({ full: true })
  const plain = await main.preview({ fromTurn: 1 })
  assert.deepEqual(
    [plain.files[0].state, plain.files[0].lost, plain.warnings[0].scopes],
    ['uncovered', undefined, ['large']],
  )
  await main.restore({ fromTurn: 1, scopes: ['large'] })
  assert.equal(fs.statSync(s.path('data.bin')).ino, ino)
})

test('a link gives way to a copy by itself, and neither looks like a change', async (t) => {
  const s = await scene(t, TREE, KEPT_AS.copy)
  const id = await s.snapshot()
  while (fs.statSync(s.path('data.bin')).nlink > 1 || (await endings(s)).length === 0) await setTimeout(10)
  assert.deepEqual(
    [await s.snapshot({ quick: true }), await s.snapshot(), await endings(s)],
    [id, id, ['copy']],
  )
  await s.restart()
  fs.linkSync(s.path('data.bin'), `${s.base}/by-hand`)
  assert.equal(await s.snapshot(), id)
  await s.roundTrip({ 'data.bin': 'written in place' }, ALL)
})

test('a write in place takes the link with it, which is told as a loss', needs('linux'), async (t) => {
  for (const work of [{ 'data.bin': 'oops' }, { 'data.bin': bytes(2) }, overwriteInSecret]) {
    const s = await settled(t, 'link')
    const main = session(s)
    const turn = await main.turn(work)
    assert.deepEqual(turn.gaps, [{ path: 'data.bin', kind: 'file', reason: 'too-large', lost: true }])
    const [row] = (await main.preview({ fromTurn: 1, ...ALL })).files
    assert.deepEqual([row.state, row.lost], ['uncovered', true])
  }
})

test(
  'a write that keeps the size and the time is seen, and undone from the copy',
  needs('linux'),
  async (t) => {
    await (await settled(t, 'copy')).roundTrip(overwriteInSecret, ALL)
  },
)

test(
  'a file that is given its old time again is not taken for its old version',
  needs('linux'),
  async (t) => {
    const s = await settled(t, 'copy')
    execFileSync('touch', ['-r', s.path('data.bin'), `${s.base}/time`])
    const { before } = await s.change({ 'data.bin': bytes(2) })
    const { after } = await s.change(() =>
      execFileSync('touch', ['-r', `${s.base}/time`, s.path('data.bin')]),
    )
    await s.undo({ before, after }, ALL)
    assert.deepEqual(fs.readFileSync(s.path('data.bin')), bytes(1))
  },
)

test(
  'a write that a rename or a new mode hides is found before anything is lost',
  needs('linux'),
  async (t) => {
    for (const hide of [
      (s) => fs.chmodSync(s.path('data.bin'), 0o600),
      (s) => s.write({ other: movedFrom('data.bin') }),
    ]) {
      const s = await settled(t, 'copy')
      const change = await s.change(() => [overwriteInSecret(s), hide(s)])
      const after = s.tree()
      await s.refuses(() => s.undo(change, ALL), { code: 'PREVIEW_STALE' })
      const undone = await s.undo(change, { ...ALL, resolve: { 'data.bin': 'overwrite' } })
      assert.deepEqual(fs.readFileSync(s.path('data.bin')), bytes(1))
      await s.undo(undone, ALL)
      assert.deepEqual(s.tree(), after)
    }
  },
)

test('a file that only crosses the budget has not changed', async (t) => {
  for (const large of [true, false]) {
    const tree = { '.gitignore': 'data/\n', 'data/x': 'x'.repeat(9000), 'data/y': 'y'.repeat(8000) }
    const s = await scene(t, tree, { protect: { ignoredBytes: 20_000, large } })
    for (const work of ['n'.repeat(7000), null]) {
      const { files } = await s.preview(await s.change({ 'data/n': work }), ALL)
      assert.deepEqual(
        files.map((row) => row.path),
        ['data/n'],
      )
    }
  }
})

test('switching the scope off takes our link away', async (t) => {
  const s = await settled(t, 'link')
  await s.ws.configure({ ...KEPT_AS.link, protect: { large: false } })
  await s.snapshot()
  assert.equal(fs.statSync(s.path('data.bin')).nlink, 1)
})

test('bytes that fail their check are never restored', needs('linux'), async (t) => {
  const spoilers = {
    link: (s) => overwriteInSecret(s),
    copy: async (s) => fs.writeFileSync((await held(s))[0], bytes(9)),
  }
  for (const [how, spoil] of Object.entries(spoilers)) {
    const s = await settled(t, how)
    const change = await s.change(async () => {
      await spoil(s)
      s.write({ 'data.bin': null, a: '2' })
    })
    await s.refuses(() => s.undo(change, ALL), { code: 'PREVIEW_STALE', path: 'data.bin' })
    const { files } = await s.preview(change, ALL)
    assert.deepEqual(
      files.map((row) => [row.state, row.lost]),
      [
        ['clean', undefined],
        ['uncovered', true],
      ],
    )
  }
})

test('one that was moved in from elsewhere is the only copy', needs('birthTime'), async (t) => {
  const s = await scene(
    t,
    { a: '1', '../../elsewhere/data.bin': bytes(1) },
    { under: 'project', ...KEPT_AS.link },
  )
  await setTimeout(20)
  const change = await s.change({ 'data.bin': movedFrom('../../elsewhere/data.bin'), 'made.bin': bytes(2) })
  const { files } = await s.preview(change, ALL)
  assert.deepEqual(
    files.map((row) => [row.path, row.state, row.reason]),
    [
      ['data.bin', 'conflict', 'moved-in'],
      ['made.bin', 'clean', undefined],
    ],
  )
})

test('a file that lives on elsewhere does not come to share its inode', async (t) => {
  const s = await settled(t, 'link')
  await s.undo(await s.change({ '../away.bin': movedFrom('data.bin') }), ALL)
  assert.notEqual(fs.statSync(s.path('data.bin')).ino, fs.statSync(s.path('../away.bin')).ino)
  assert.deepEqual(fs.readFileSync(s.path('data.bin')), bytes(1))
})

test('ignored files past the budget are kept as large ones', async (t) => {
  const tree = { '.gitignore': 'data/\n', 'data/small': 's', 'data/1.bin': bytes(1), 'data/2.bin': bytes(2) }
  const s = await scene(t, tree, { protect: { ignoredBytes: 100 } })
  const change = await s.roundTrip({ data: null }, ALL)
  assert.deepEqual(
    (await s.preview(change, ALL)).files.map((row) => row.scope),
    ['large', 'large', 'ignored'],
  )
})

test('over the quota, the last name of a file stays for seven days and costs no checkpoint', async (t) => {
  const s = await settled(t, 'link')
  const main = session(s)
  await main.turn({ 'data.bin': null })
  await main.turn({ a: '2' })
  await s.ws.maintain()
  assert.deepEqual([await endings(s), await main.turns()], [['link'], [1, 2]])
  const eightDaysAgo = new Date(Date.now() - 8 * 24 * 3600_000)
  fs.utimesSync((await held(s))[0].replace(/link$/, 'left'), eightDaysAgo, eightDaysAgo)
  await s.ws.hold({ session: 'main', fromTurn: 1 })
  await s.ws.maintain()
  assert.deepEqual(await endings(s), ['link'], 'a pending rewind needs it')
  await s.ws.hold({ session: 'main' })
  await s.ws.maintain()
  assert.deepEqual([await endings(s), await main.turns()], [[], [1, 2]])
  assert.equal((await main.preview({ fromTurn: 1, ...ALL })).files.at(-1).lost, true)
})

test(
  'with the store on another volume it is covered once copied, and said not to be until then',
  needs('linux'),
  async (t) => {
    for (const [how, settings] of Object.entries(KEPT_AS)) {
      const s = await scene(t, TREE, settings)
      const line = 'mkdir -p "$0" && mount -t tmpfs tmpfs "$0" && exec "$@"'
      s.ws = await remote(
        s,
        {},
        { execPath: 'unshare', execArgv: ['-rm', 'sh', '-c', line, s.dataDir, process.execPath] },
      )
      await s.snapshot()
      await s.ws.maintain()
      const { protection, scopes } = await s.ws.status()
      const expected =
        how === 'copy' ? ['protected', []] : ['partial', [{ path: 'data.bin', reason: 'not-copied' }]]
      assert.deepEqual([protection, scopes.find(({ scope }) => scope === 'large').leftOut], expected)
      await s.roundTrip(
        how === 'copy' ? { 'data.bin': null } : { 'other.bin': movedFrom('data.bin'), 'new.bin': bytes(3) },
        ALL,
      )
    }
  },
)
