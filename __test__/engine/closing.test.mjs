import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import test from 'node:test'
import { until } from '../rig/until.mjs'
import { manyFiles } from './support/disk.mjs'
import { needs } from './support/needs.mjs'
import { remote } from './support/remote.mjs'
import { scene } from './support/scene.mjs'
import { session } from './support/turns.mjs'

/** What `read` gives for each entry of a folder of /proc, but for those that end meanwhile. */
const readEach = (folder, read) =>
  fs.readdirSync(folder).flatMap((name) => {
    try {
      return read(`${folder}/${name}`)
    } catch {
      return []
    }
  })

function held(s) {
  const threads = readEach('/proc/self/task', (at) => fs.readFileSync(`${at}/comm`, 'utf8'))
  const files = readEach('/proc/self/fd', fs.readlinkSync)
  return {
    threads: threads.filter((name) => name.startsWith('turnback')).length,
    watchers: files.filter((name) => name.includes('inotify')).length,
    files: files.filter((name) => name.startsWith(s.base)).length,
  }
}

test('close releases threads, watches and locks, even in mid-call', needs('linux'), async (t) => {
  const s = await scene(t, manyFiles(40, 'x'))
  const main = session(s)
  await main.begin()
  await main.open('shell')
  assert.ok(Object.values(held(s)).every((count) => count > 0))
  const maintained = s.ws.maintain({ full: true })
  await s.ws.close()
  await maintained
  assert.deepEqual({ ...held(s), threads: 0 }, { threads: 0, watchers: 0, files: 0 })
  await until(() => held(s).threads === 0)
})

test('the files that a restore replaces are let go of without another call', needs('linux'), async (t) => {
  const s = await scene(t, manyFiles(300, 'old'))
  const change = await s.change(manyFiles(300, 'new'))
  const before = held(s).files
  await s.undo(change)
  await until(() => held(s).files === before)
})

test('a restore of more files than the process may open succeeds', needs('linux'), async (t) => {
  const s = await scene(t, manyFiles(1000, 'old'))
  const execArgv = ['-c', 'ulimit -n 256 && exec "$@"', 'sh', process.execPath]
  s.ws = await remote(s, {}, { execPath: 'sh', execArgv })
  await s.roundTrip(manyFiles(1000, 'new'))
})

test('close waits for earlier calls, refuses later ones, and may be repeated', async (t) => {
  const s = await scene(t)
  const { token } = await s.preview(await s.change({ a: '2' }))
  const restored = s.ws.restore(token)
  await Promise.all([s.ws.close(), s.ws.close()])
  assert.equal(s.read('a'), '1')
  await restored
  for (const method of ['snapshot', 'status', 'maintain']) {
    await assert.rejects(s.ws[method](), { code: 'BAD_REQUEST', message: /closed/ })
  }
})

const ENDINGS = {
  'never closes its workspace': 'await workspace.snapshot()',
  'exits in the middle of a call': 'workspace.snapshot(); workspace.maintain(); process.exit()',
}
for (const [name, ending] of Object.entries(ENDINGS)) {
  test(`a program that ${name} ends cleanly`, async (t) => {
    const s = await scene(t, manyFiles(40, 'x'))
    const engine = JSON.stringify(new URL('../../engine/index.mjs', import.meta.url))
    const program = `const workspace = await (await import(${engine})).openWorkspace(${JSON.stringify(s.options)})\n${ending}`
    const { status, stderr } = spawnSync(process.execPath, ['--input-type=module'], {
      input: program,
      timeout: 90_000,
    })
    assert.deepEqual([status, String(stderr)], [0, ''])
    await s.roundTrip({ d1: null })
  })
}
