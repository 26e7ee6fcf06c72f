import assert from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import test from 'node:test'
import { startDemo } from '../../scripts/demo/demo.mjs'
import { logIn } from '../../scripts/dsh/login.mjs'
import { packedFile, readFiles, tempDir, until } from '../rig/index.mjs'

test('the demo changes its project on any prompt, and that can be undone after a restart', async (t) => {
  const folder = tempDir()
  async function start() {
    const demo = await startDemo({ folder, packedFile: packedFile() })
    t.after(demo.stop)
    return { ...demo, ...(await logIn(demo.url)) }
  }
  let demo = await start()
  const original = readFiles(demo.project)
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
  assert.deepEqual(await changesOf(1, 'hello'), [
    'added test_wordcount.py',
    'deleted notes/ideas.md',
    'modified wordcount.py',
  ])
  assert.deepEqual(await changesOf(2, '继续'), ['modified README.md', 'renamed data/sample.txt'])
  assert.match((await changesOf(3, '?')).join(), /added reports\/\d+\.md/)

  await demo.stop()
  demo = await start()
  await post('rewind', { turn: 1 })
  assert.deepEqual(readFiles(demo.project), original)
})
