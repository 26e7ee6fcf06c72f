import assert from 'node:assert/strict'
import { test } from 'node:test'
import { disk, hears, ok, refused } from '../conversation/scenes.mjs'
import { startDsh, write } from '../rig/index.mjs'

test('a session of 250 turns rewinds as far as its checkpoints reach, and its chat further', async (t) => {
  const dsh = await startDsh(t)
  const session = await dsh.createSession()
  const prompts = Array.from({ length: 250 }, (_, index) => `T${index + 1}`)
  for (const prompt of prompts) await session.prompt(prompt, [write('a', prompt.slice(1))])
  await dsh.restart()

  await ok(session, 'rewind', { turn: 60 })
  assert.equal(disk(session).a, '59')
  await refused(session, 'rewind', { turn: 10 }, 'NO_POINT')
  await ok(session, 'rewind', { turn: 10, mode: 'chat' })
  assert.equal(disk(session).a, '59')
  await hears(session, 'NEXT', prompts.slice(0, 9))
  await dsh.restart()
  await hears(session, 'LATER', [...prompts.slice(0, 9), 'NEXT'])
})
