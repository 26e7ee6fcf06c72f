import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { REQUESTS } from '../../host/fronts/requests.mjs'
import { bash, until, writeFiles } from '../rig/index.mjs'
import { checkpointOf, countTo, ok, refused, sharedDsh, text, timeline, undoTurn } from './support.mjs'

const shared = sharedDsh()

const postRaw = (route, body) => shared.dsh.fetch(`/api/turnback/${route}`, { method: 'POST', body })

test("every route is behind DSH's login", async () => {
  for (const route of [...Object.keys(REQUESTS), 'events']) {
    const init = route === 'events' ? {} : { method: 'POST', body: '{}' }
    assert.equal((await fetch(new URL(`/api/turnback/${route}`, shared.dsh.url), init)).status, 401, route)
  }
})

test('every route refuses a body that is no JSON object, or too large', async () => {
  for (const route of Object.keys(REQUESTS)) {
    for (const body of ['', '{', '[]', 'null', '7']) {
      const response = await postRaw(route, body)
      assert.deepEqual(
        [response.status, (await response.json()).code],
        [400, 'BAD_REQUEST'],
        `${route} ${body}`,
      )
    }
  }
  for (const [route, bytes] of [
    ['timeline', 2 ** 18],
    ['rewind', 2 ** 23],
  ]) {
    const response = await postRaw(route, JSON.stringify({ sessionId: 'x'.repeat(bytes) }))
    assert.equal(response.status, 413)
    assert.match((await response.json()).message, new RegExp(`larger than ${bytes} bytes`))
  }
})

test('a wrong field is named, and nothing changes', async () => {
  const session = await shared.session()
  await countTo(session, 1)
  for (const [field, value] of [
    ['sessionId', 7],
    ['turn', '1'],
    ['turn', 1.5],
    ['turn', -1],
    ['turn', 2 ** 40],
    ['mode', 'both'],
    ['dryRun', 'true'],
    ['paths', 'a'],
    ['paths', [null]],
    ['resolve', { a: 'theirs' }],
    ['resolve', ['keep']],
    ['token', 'a b'],
  ]) {
    const { message } = await refused(session, 'rewind', { turn: 1, [field]: value }, 'BAD_REQUEST')
    assert.ok(message.startsWith(`${field} must be`), message)
  }
  assert.match(
    (await refused(session, 'timeline', { sessionId: 'nobody' }, 'NO_SESSION')).message,
    /"nobody"/,
  )
  assert.equal(text(session, 'a'), '1\n')
  await ok(session, 'timeline', { limit: null, unknown: true })
})

test('the timeline is searched by prompt, label and path, and paged', async () => {
  const session = await shared.session()
  await session.prompt('Fix the Parser', [bash('echo 1 >a')])
  await session.prompt('Tidy up', [bash('echo 1 >Lexer.c')])
  await ok(session, 'name', { id: (await checkpointOf(session, 1)).id, label: ' 稳定版 ' })
  const turns = async (request) => {
    const { checkpoints, total } = await ok(session, 'timeline', request)
    return [checkpoints.map(({ turn }) => turn), total]
  }
  assert.deepEqual(await turns({ query: 'parser' }), [[1], 1])
  assert.deepEqual(await turns({ query: 'LEXER' }), [[2], 1])
  assert.deepEqual(await turns({ query: '稳定' }), [[1], 1])
  assert.deepEqual(await turns({ limit: 1 }), [[2], 2])
  await ok(session, 'name', { id: (await checkpointOf(session, 1)).id, label: '' })
  assert.deepEqual(await turns({ query: '稳定' }), [[], 0])
})

test("a checkpoint's diff runs forwards, a preview's backwards, and a stale preview restores nothing", async () => {
  const session = await shared.session()
  await countTo(session, 1)
  const { id } = await checkpointOf(session, 1)
  assert.match((await ok(session, 'diff', { id, paths: ['a'] })).files[0].patch, /^-0\n\+1$/m)
  const { token } = await ok(session, 'preview', { id })
  assert.match((await ok(session, 'preview-diff', { token, paths: ['a'] })).files[0].patch, /^-1\n\+0$/m)
  writeFiles(session.cwd, { a: 'mine' })
  assert.equal((await refused(session, 'undo', { token }, 'PREVIEW_STALE')).path, 'a')
  assert.equal(text(session, 'a'), 'mine')
})

test('turns and restores are pushed', async () => {
  const session = await shared.session()
  const response = await shared.dsh.fetch('/api/turnback/events')
  assert.equal(response.headers.get('content-type'), 'text/event-stream')
  const stop = new AbortController()
  let received = ''
  const sink = new WritableStream({
    write(chunk) {
      received += chunk
    },
  })
  const reading = response.body.pipeThrough(new TextDecoderStream()).pipeTo(sink, { signal: stop.signal })
  const changes = () => received.split(`data: {"type":"changed","sessionId":"${session.id}"}\n\n`).length - 1
  await until(() => received.startsWith('data: {"type":"hello"}\n\n'))
  await countTo(session, 1)
  await until(() => changes() >= 2)
  const before = changes()
  await undoTurn(session, 1)
  await until(() => changes() > before)
  stop.abort()
  await assert.rejects(reading, { name: 'AbortError' })
})

test('stores are listed, tidied and deleted, and protection resumes after a deletion', async () => {
  const session = await shared.session()
  await countTo(session, 2)
  const storeOf = async ({ cwd }) => (await ok(session, 'stores')).stores.find(({ root }) => root === cwd)
  const { key, dir, exists } = await storeOf(session)
  assert.deepEqual([dir, exists], [(await ok(session, 'status')).store.dir, true])
  assert.ok((await ok(session, 'tidy-store', { key })).bytesAfter > 0)
  assert.equal((await timeline(session)).length, 2)

  await refused(session, 'delete-store', { key: 'no-such-store' }, 'BAD_REQUEST')
  await ok(session, 'delete-store', { key })
  assert.deepEqual(fs.readdirSync(dir), ['lock'])
  assert.deepEqual(await timeline(session), [])
  await countTo(session, 3, 3)
  await undoTurn(session, 3)
  assert.equal(text(session, 'a'), '2\n')

  const gone = await shared.dsh.createSession({ files: { a: '' } })
  await ok(gone, 'save')
  fs.rmSync(gone.cwd, { recursive: true })
  const orphan = await storeOf(gone)
  assert.equal(orphan.exists, false)
  await ok(session, 'delete-store', { key: orphan.key })
  assert.equal(await storeOf(gone), undefined)
  // DSH continues no session whose folder is missing.
  fs.mkdirSync(gone.cwd)
})

shared.reopenAll()
