// Turns that once stalled the next one or could not be undone.

import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { homeWithFaultyEngine, injectFault, resumeEngine } from '../rig/faults.mjs'
import { bash, call, pause, readFiles, subagent, tempDir, until, writeFiles } from '../rig/index.mjs'
import { sampled } from '../rig/size.mjs'
import {
  checkpointOf,
  countTo,
  ok,
  pathsOf,
  say,
  setSandboxMode,
  sharedDsh,
  text,
  timeline,
  tokenIn,
  undoTurn,
  withSettings,
} from './support.mjs'

const shared = sharedDsh(() => ({ home: homeWithFaultyEngine() }))

const undoByCommand = async (session, turn) =>
  say(session, `undo ${tokenIn(await say(session, `preview ${(await checkpointOf(session, turn)).id}`))}`)

test("the next turn and its tools do not wait for the reply to a turn's end", async (t) => {
  const session = await shared.session()
  // Were anything to wait, it would outlast the test.
  await withSettings(t, shared.dsh, { timeoutMs: 3_600_000 }, { timeoutMs: 30_000 })
  await injectFault(shared.dsh, { kind: 'answersLate', only: ['endTurn'] })
  await countTo(session, 1)
  await until(() => shared.dsh.inHost(() => Boolean(globalThis.resumeEngine)))
  await injectFault(shared.dsh, undefined)
  await countTo(session, 2, 2)
  await undoTurn(session, 2)
  assert.equal(text(session, 'a'), '1\n')
  await resumeEngine(shared.dsh)
})

test('a file whose lines are costly to compare leaves its turn and the next protected', async () => {
  const numbers = (seed) =>
    `awk 'BEGIN { srand(${seed}); for (n = 0; n < 1e6; n++) print int(rand() * 1000) }' >data`
  const session = await shared.session()
  for (const seed of [1, 2]) await session.prompt(`Generate ${seed}`, [bash(numbers(seed))])
  await countTo(session, 4, 3)
  assert.deepEqual(
    (await timeline(session)).map(({ unprotected }) => unprotected),
    [undefined, undefined, undefined, undefined],
  )
})

test('a turn that takes the workspace past maxFiles can be undone, and so can an earlier one', async (t) => {
  await withSettings(t, shared.dsh, { maxFiles: 10 }, { maxFiles: 500_000 })
  const session = await shared.session()
  await countTo(session, 1)
  await session.prompt('Flood', [bash('for n in $(seq 30); do touch f$n; done')])
  await undoByCommand(session, 1)
  assert.equal(text(session, 'a'), '0\n')
  await undoByCommand(session, 2)
  assert.deepEqual(readFiles(session.cwd), { a: '0\n' })
})

test('an exact restore goes back across a turn that a limit left unprotected', async (t) => {
  await withSettings(t, shared.dsh, { maxFiles: 10 }, { maxFiles: 500_000 })
  const session = await shared.session()
  await session.prompt('Flood', [bash('for n in $(seq 30); do touch f$n; done')])
  await countTo(session, 2, 2)
  const { unprotected } = await checkpointOf(session, 2)
  assert.equal(unprotected.code, 'LIMIT_EXCEEDED')
  await say(session, 'rewind 1 files --exact')
  assert.deepEqual(readFiles(session.cwd), { a: '0\n' })
})

for (const restarts of sampled([false, true], 2)) {
  test(`a deleted workspace folder is made again${restarts ? ', after a restart too' : ''}`, async () => {
    const files = { a: '0\n', 'src/b': '0\n' }
    const cwd = path.join(tempDir(), 'project')
    const session = await shared.session({}, { cwd: writeFiles(cwd, files) })
    await setSandboxMode(session, 'danger-full-access')
    await session.prompt('Remove it', [bash(`cd .. && rm -rf project`)])
    await until(async () => (await checkpointOf(session, 1)).state === 'closed')
    assert.ok(!fs.existsSync(cwd))
    if (restarts) await shared.dsh.restart()
    await (restarts ? ok(session, 'rewind', { turn: 1 }) : undoByCommand(session, 1))
    assert.deepEqual(readFiles(cwd), files)
  })
}

test('a subagent works for the turn that wrote to it, however send_message names it', async () => {
  const session = await shared.session()
  const first = pause()
  shared.dsh.model.script('Lasting child', [first])
  await session.prompt('Delegate once', [subagent('Lasting child')])
  const { sessionId: child } = await first.reached
  first.release(bash('echo 1 >first'))
  await until(async () => (await checkpointOf(session, 2))?.state === 'closed')

  // The tool as later versions of DSH have it.
  await shared.dsh.inHost(
    (ctx, [id, child]) => {
      const parameters = {
        type: 'object',
        properties: { name: { type: 'string' }, message: { type: 'string' } },
      }
      const output = { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] }
      const execute = ({ message }, { agent, signal }) =>
        ctx.get('subagents').sendMessage(agent, child, [{ type: 'text', text: message }], { signal })
      const { ctx: own } = ctx.get('agents').get(id)
      own.get('tools').register({ name: 'send_message', description: 'Send', parameters, output, execute })
    },
    [session.id, child],
  )
  shared.dsh.model.script(/Second errand/, [bash('echo 1 >second')])
  const { results } = await session.prompt('Delegate again', [
    call('send_message', { name: 'team/helper', message: 'Second errand' }),
  ])
  assert.ok(!results.at(-1).isError, results.at(-1).text)
  await until(async () => (await timeline(session)).some((turn) => pathsOf(turn).includes('second')))
  assert.deepEqual(pathsOf(await checkpointOf(session, 3)), ['second'])
})

shared.reopenAll()
