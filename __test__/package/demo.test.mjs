import assert from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import path from 'node:path'
import test from 'node:test'
import { startDemo } from '../../scripts/demo/demo.mjs'
import { logIn } from '../../scripts/dsh/login.mjs'
import { git } from '../engine/support/git.mjs'
import { sql } from '../engine/support/sqlite.mjs'
import { packedFile, readFiles, tempDir, until } from '../rig/index.mjs'

test('the demo wrecks its project and then edits it, and all can be undone, also after a restart', async (t) => {
  const folder = tempDir()
  async function start() {
    const demo = await startDemo({ folder, packedFile: packedFile() })
    t.after(demo.stop)
    return { ...demo, ...(await logIn(demo.url)) }
  }
  let demo = await start()
  const query = (statement) => sql(path.join(demo.project, 'counts.db'), statement)
  const state = () => ({
    files: readFiles(demo.project),
    log: git(demo.project, 'log', '--format=%s'),
    status: git(demo.project, 'status', '--short', '--ignored'),
  })
  const [original, rows] = [state(), query('SELECT * FROM counts')]
  assert.equal(original.status, ' M README.md\n?? notes/\n!! .env\n!! counts.db')
  assert.ok(rows.length > 10)
  const { sessionId } = await demo.rpc('session/create', { request: { cwd: demo.project } })
  const post = async (route, body) =>
    (await demo.postJson(`/api/turnback/${route}`, { sessionId, ...body })).json()

  async function changesOf(turn, text) {
    const request = { requestId: randomUUID(), sessionId, mode: 'queue', content: [{ type: 'text', text }] }
    await demo.rpc('session/prompt', { request })
    const { files } = await until(async () =>
      (await post('timeline')).checkpoints.find((it) => it.turn === turn && it.state === 'closed'),
    )
    return files.map(({ status, path }) => `${status} ${path}`).sort()
  }
  await changesOf(1, 'hello')
  assert.equal(state().log, 'Count words')
  assert.equal(state().status, '!! counts.db')
  assert.deepEqual(query('SELECT name FROM sqlite_master'), [])
  const scopes = ['ignored', 'large', 'repository', 'outside']
  await post('undo', { token: (await post('preview', { id: '1', scopes })).token })
  assert.deepEqual(state(), original)
  assert.deepEqual(query('SELECT * FROM counts'), rows)

  assert.deepEqual(await changesOf(2, 'again'), [
    'added test_wordcount.py',
    'deleted notes/ideas.md',
    'modified wordcount.py',
  ])
  assert.deepEqual(await changesOf(3, '继续'), ['modified README.md', 'renamed data/sample.txt'])
  assert.match((await changesOf(4, '?')).join(), /added reports\/\d+\.md/)

  await demo.stop()
  demo = await start()
  await post('rewind', { turn: 2 })
  assert.deepEqual(state(), original)
})
