import assert from 'node:assert/strict'
import path from 'node:path'
import { test } from 'node:test'
import { bash, call, pause, until } from '../rig/index.mjs'
import { heard, hears, ok, refused, requestsOf, sharedDsh, view } from './scenes.mjs'

const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=='

const shared = sharedDsh()
const { reopens } = shared
const state = async (session) => (await session.projections()).values
const todos = (content) => call('todo_write', { todos: [{ content, status: 'pending' }] })
const rewind = (session, turn) => ok(session, 'rewind', { turn, mode: 'chat' })

async function turns(...scripts) {
  const session = await shared.dsh.createSession()
  for (const [index, steps] of scripts.entries()) await session.prompt(['ONE', 'TWO', 'THREE'][index], steps)
  return session
}

test('to-dos go back, and return with redo', async (t) => {
  const session = await turns([todos('first')], [], [todos('third')])
  const listed = async () => ((await state(session)).todos ?? []).map(({ content }) => content)
  await rewind(session, 3)
  assert.deepEqual(await listed(), [])
  await rewind(session, 2)
  assert.deepEqual(await listed(), ['first'])
  await ok(session, 'redo')
  assert.deepEqual(await listed(), ['third'])
  reopens(t, session, ['ONE', 'TWO', 'THREE'])
})

test('plan mode goes back before the next request is put together', async (t) => {
  const session = await turns([])
  await session.command('/plan')
  await session.prompt('TWO', [])
  const planning = requestsOf(session).at(-1)
  await session.command('/plan off')
  await session.prompt('THREE', [])
  await rewind(session, 2)
  assert.equal((await state(session)).plan.active, true)
  const request = await hears(session, 'FOUR', ['ONE'])
  const mentions = ({ body }) => JSON.stringify([body.system, body.messages]).includes('You are in plan mode')
  assert.deepEqual([requestsOf(session)[0], planning, request].map(mentions), [false, true, true])
  await rewind(session, 1)
  assert.equal(mentions(await hears(session, 'FIVE', [])), false)
  reopens(t, session, ['FIVE'])
})

test('the working directory goes back', async (t) => {
  const session = await turns([bash('mkdir sub')], [call('working_directory', { cd: 'sub' })])
  assert.equal((await state(session)).workingDirectory, path.join(session.cwd, 'sub'))
  await rewind(session, 2)
  const request = await hears(session, 'THREE', ['ONE'], [bash('pwd')])
  assert.equal(request.results.at(-1).text.trim(), session.cwd)
  assert.ok(!request.texts.some((text) => text.includes(path.join(session.cwd, 'sub'))))
  reopens(t, session, ['ONE', 'THREE'])
})

test('a goal goes with its turn, and returns disarmed with redo', async (t) => {
  const session = await turns([])
  const working = pause()
  await session.send('TWO', [call('create_goal', { objective: 'Paint the shed' }), working])
  await working.reached
  await rewind(session, 2)
  assert.equal((await state(session)).goal, null)
  const requests = requestsOf(session).length
  await ok(session, 'redo')
  const goal = await shared.dsh.inHost(
    (ctx, id) => ctx.get('goals').get(ctx.get('agents').get(id)),
    session.id,
  )
  assert.deepEqual([goal.objective, goal.activation], ['Paint the shed', 'disarmed'])
  await session.idle()
  assert.equal(requestsOf(session).length, requests)
  reopens(t, session, ['ONE', 'TWO'])
})

test('a new goal commits the pending rewind', async (t) => {
  const session = await turns([], [])
  await rewind(session, 2)
  const working = pause()
  shared.dsh.model.script(/Sweep the yard/, [working])
  await session.command('/goal Sweep the yard')
  assert.deepEqual(heard(await working.reached), ['ONE'])
  await session.cancel()
  reopens(t, session, ['ONE'])
})

test('automatic compaction sees no rewound turn', async (t) => {
  const full = [['Long. '.repeat(200_000)], [{ text: 'Done.', inputTokens: 990_000 }]]
  const control = await turns(...full)
  await control.prompt('THREE', [])
  assert.ok(
    requestsOf(control).some(({ purpose }) => purpose === 'compaction'),
    'such a session is compacted',
  )
  const session = await turns(...full)
  await rewind(session, 2)
  const before = requestsOf(session).length
  await session.prompt('THREE', [])
  const prompts = requestsOf(session).slice(before).flatMap(heard)
  assert.ok(prompts.includes('ONE') && !prompts.includes('TWO'), String(prompts))
  reopens(t, session, heard(requestsOf(session).at(-1)))
})

test('the context meter falls with the cut', async (t) => {
  const session = await turns([], ['Long. '.repeat(5000)])
  const used = async () => (await state(session)).contextBreakdown.messageTokens
  const before = await used()
  await rewind(session, 2)
  await hears(session, 'THREE', ['ONE'])
  assert.ok((await used()) < before - 5000)
  reopens(t, session, ['ONE', 'THREE'])
})

test('the rewound prompt comes back with its attachments', async (t) => {
  const session = await turns([])
  const file = await shared.dsh.inHost(
    async (ctx, id) => {
      const attachment = await ctx
        .get('attachments')
        .saveFile({ name: '说明.txt', data: Buffer.from('notes') })
      const image = { type: 'image', mediaType: 'image/png', name: 'dot.png', data: id.pixel }
      const content = await ctx.get('attachments').admitPromptContent([{ type: 'text', text: 'TWO' }, image])
      content.push({ type: 'file', attachment })
      ctx
        .get('agents')
        .get(id.session)
        .followup({ id: 'with-files', role: 'user', content, source: { kind: 'user' } })
      return attachment.name
    },
    { session: session.id, pixel: PIXEL },
  )
  await session.idle()
  const { prompt } = await rewind(session, 2)
  assert.equal(prompt.text, 'TWO')
  assert.deepEqual(
    prompt.attachments.map(({ kind, name }) => [kind, name]),
    [
      ['image', 'dot.png'],
      ['file', file],
    ],
  )
  const bytes = async (index) =>
    Buffer.from((await ok(session, 'attachment', { turn: 2, index })).base64, 'base64')
  assert.equal((await bytes(0)).length, prompt.attachments[0].bytes)
  assert.equal(String(await bytes(1)), 'notes')
  await refused(session, 'attachment', { turn: 2, index: 2 }, 'BAD_REQUEST')
  reopens(t, session, ['ONE'])
})

test('prompts queued behind a stopped turn go to the composer, and back to the queue with redo', async (t) => {
  const session = await turns([])
  const working = pause()
  await session.send('TWO', [working])
  await working.reached
  await session.send('QUEUED', [])
  assert.equal((await rewind(session, 2)).prompt.text, 'TWO\n\nQUEUED')
  assert.deepEqual((await state(session)).inbox['next-turn'], [])
  await ok(session, 'redo')
  assert.equal((await state(session)).inbox['next-turn'].length, 1)
  await rewind(session, 2)
  await hears(session, 'THREE', ['ONE'])
  assert.ok(!requestsOf(session).some((request) => heard(request).includes('QUEUED')))
  reopens(t, session, ['ONE', 'THREE'])
})

test('a prompt that was stopped before its first step still returns to the composer', async (t) => {
  const session = await turns([])
  await shared.dsh.inHost((ctx) => {
    const stop = ctx.on('agent/pre-step', async ({ signal }, next) => {
      stop()
      globalThis.stalled = true
      await new Promise((resolve) => signal.addEventListener('abort', resolve))
      return next()
    })
  })
  await session.send('TWO', [])
  await until(() => shared.dsh.inHost(() => globalThis.stalled))
  assert.equal((await rewind(session, 2)).prompt.text, 'TWO')
  reopens(t, session, ['ONE'])
})

test('a steering message goes with its turn', async (t) => {
  const session = await turns([])
  const working = pause()
  await session.send('TWO', [working])
  await working.reached
  await session.send('STEER', [], { mode: 'steer' })
  working.release('Fine.')
  await session.idle()
  await rewind(session, 2)
  reopens(t, session, ['ONE'])
})

test('a turn that ran while the plugin was off drops the pending rewind', async (t) => {
  const session = await turns([], [])
  await rewind(session, 2)
  await shared.dsh.setEnabled(false)
  await hears(session, 'THREE', ['ONE', 'TWO'])
  await shared.dsh.setEnabled(true)
  await until(async () => (await session.post('conversation')).status === 200)
  const { pending, alert } = await view(session)
  assert.deepEqual([pending, alert.code], [undefined, 'REWIND_DROPPED'])
  assert.equal((await ok(session, 'dismiss')).alert, undefined)
  reopens(t, session, ['ONE', 'TWO', 'THREE'])
})

test('a pending rewind outlasts a reload of the plugin, for /compact too', async (t) => {
  const session = await turns(['Long. '.repeat(500)], [])
  await rewind(session, 2)
  await shared.dsh.setEnabled(false)
  await shared.dsh.setEnabled(true)
  await until(async () => (await session.post('conversation')).status === 200)
  await session.command('/compact')
  assert.deepEqual(heard(requestsOf(session).at(-1)), ['ONE'])
  reopens(t, session, [])
})

shared.loadAndContinue()
