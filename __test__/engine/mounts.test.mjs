// Containers: real overlay and bind mounts, made where only the engine's own process and this test see them.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { folder, movedFrom, writeTree } from './support/disk.mjs'
import { needs } from './support/needs.mjs'
import { remote } from './support/remote.mjs'
import { scene } from './support/scene.mjs'
import { session } from './support/turns.mjs'

/** Runs the shell line in the scene's own folder first. */
async function mounted(s, line) {
  const execArgv = ['-rm', 'sh', '-c', `cd "$0" && ${line} && exec "$@"`, s.base, process.execPath]
  s.ws = await remote(s, {}, { execPath: 'unshare', execArgv })
  s.root = `/proc/${s.ws.pid}/root${s.root}`
  return s
}

async function onOverlay(t, lower) {
  const s = await scene(t, {})
  writeTree(path.join(s.base, 'lower'), lower)
  writeTree(s.base, { lower: folder(), upper: folder() })
  // A test that itself runs in a container is on an overlay already, which cannot be an upper layer.
  const options = 'lowerdir=lower,upperdir=upper/files,workdir=upper/work,userxattr'
  const layers = 'mount -t tmpfs tmpfs upper && mkdir upper/files upper/work'
  return mounted(s, `${layers} && mount -t overlay -o ${options} overlay work`)
}

/** A change within the clock's present tick may still have its event to come. */
function pastClockTick(changed) {
  const probe = `${changed}/../../probe`
  const ctime = (name) => fs.statSync(name, { bigint: true }).ctimeNs
  do fs.writeFileSync(probe, '1')
  while (ctime(probe) < ctime(changed) + 20_000_000n)
}

const HIDDEN = { '.env': 'key', 'all.dump': 'x'.repeat(50_000), 'notes/plan': 'plan' }
for (const source of Object.keys(HIDDEN)) {
  test(`the only copy stays on overlayfs: ${source} was moved in`, needs('linux'), async (t) => {
    const s = await onOverlay(t, { '.gitignore': '.env\n*.dump\nnotes/\n', ...HIDDEN })
    const change = await s.change({ 'config.txt': movedFrom(source) })
    assert.equal((await s.preview(change)).files.find((row) => row.path === 'config.txt').reason, 'moved-in')
    await s.refuses(() => s.undo(change), { code: 'CONFLICT', path: 'config.txt' })
  })
}

test('edits, renames and copies in the lower layer make a round trip', needs('linux'), async (t) => {
  const s = await onOverlay(t, { '.gitignore': '.env\n', '.env': 'key', a: '1', b: '2', c: '3' })
  await s.roundTrip({ a: 'edited', renamed: movedFrom('b'), c: null, copy: 'key' })
})

test('files that come and go with no word from the watcher are uncertain', needs('linux'), async (t) => {
  const s = await onOverlay(t, {})
  s.write({ 'd/gone': 'old', 'd/stays': '1' })
  const main = session(s)
  await main.begin()
  // What is written straight to a layer gives no event on the overlay.
  await main.shell(() => writeTree(path.join(s.root, '../upper/files/d'), { gone: null, 'new/a': 'new' }))
  pastClockTick(path.join(s.root, '../upper/files/d'))
  await main.end()
  assert.deepEqual(await main.states({ fromTurn: 1 }), { 'd/gone': 'uncertain', 'd/new/a': 'uncertain' })
})

test('a file that is a mount point is a conflict of its own', needs('linux'), async (t) => {
  const s = await scene(t, { a: '1', 'conf/my app.yml': '' })
  writeTree(s.base, { 'outside.yml': 'old' })
  await mounted(s, 'mount --bind outside.yml "work/conf/my app.yml"')
  const [main, name] = [session(s), 'conf/my app.yml']
  await main.turn({ a: '2', [name]: 'new' })
  const { files } = await main.preview({ fromTurn: 1, resolve: { [name]: 'overwrite' } })
  assert.deepEqual(
    files.map((row) => [row.state, row.reason, row.resolution]),
    [
      ['clean', undefined, undefined],
      ['conflict', 'mounted', undefined],
    ],
  )
  await main.restore({ fromTurn: 1, keepConflicts: true })
  assert.deepEqual([s.read('a'), s.read(name)], ['1', 'new'])
})
