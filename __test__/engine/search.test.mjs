// The engine answers searches of the timeline, and says what its store is holding and when it was last tidied.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { listStores } from '../../engine/index.mjs'
import { scene } from './support/scene.mjs'
import { session } from './support/turns.mjs'

async function turn(player, prompt, work) {
  await player.begin({ prompt })
  await player.shell(work)
  return player.end()
}
const finder = (player) => async (query) => (await player.list({ query })).map((point) => point.turn)

test('a search finds words anywhere in a prompt, in any order and letter case', async (t) => {
  const s = await scene(t)
  const main = session(s)
  const find = finder(main)
  await turn(main, `${'Much to say. '.repeat(900)}Then rename the Zebra 最后修复登录页面`, { a: '2' })
  await turn(main, 'Fix the CAFÉ menu', { 'src/menu.js': '1' })
  await s.ws.annotate({ session: 'main', turn: 2, label: 'Good state' })
  for (const reopened of [false, true]) {
    if (reopened) await s.ws.maintain().then(() => s.restart())
    for (const query of ['zebra', 'ZEBRA much', 'the Zebra', '登录'])
      assert.deepEqual(await find(query), [1], query)
    for (const query of ['menu fix', 'café', 'cafe\u0301', 'state good', 'fix menu.js'])
      assert.deepEqual(await find(query), [2], query)
    assert.deepEqual([await find('zebra menu'), await find('the'), await find('  ')], [[], [2, 1], [2, 1]])
  }
  const { checkpoints, total } = await s.ws.timeline({ query: 'the', limit: 1 })
  assert.deepEqual([checkpoints.length, total], [1, 2])
  assert.equal((await main.list({ query: 'zebra' }))[0].prompt.length, 2000)
})

test('a search finds a file however its path is spelled', async (t) => {
  const s = await scene(t, { 'old name.txt': 'x\n'.repeat(20) }, { under: 'My Project' })
  const main = session(s)
  const find = finder(main)
  await turn(main, 'one', { 'src/a.js': '1' })
  await turn(main, 'two', () => fs.renameSync(s.path('old name.txt'), s.path('New name.txt')))
  await turn(main, 'three', { 'lib/src/a.js': '1' })
  const link = path.join(s.base, 'link')
  fs.symlinkSync(s.root, link, 'junction')
  const full = s.path('src/a.js')
  const spellings = ['./src/a.js', '.\\src\\a.js', '@src/a.js', './src/', `"${full}"`, `${full} one`]
  for (const query of [...spellings, full, full.toUpperCase(), path.join(link, 'src/a.js')])
    assert.deepEqual(await find(query), [1], query)
  for (const query of ['src/a.js', 'SRC\\A.JS']) assert.deepEqual(await find(query), [3, 1], query)
  for (const query of ['old name.txt', './new name.txt', s.path('New name.txt')])
    assert.deepEqual(await find(query), [2], query)
  assert.deepEqual(await find(path.join(s.base, 'src/a.js')), [])
})

test('a search finds any file of a large turn, also one that is added later, and lists only the first', async (t) => {
  const s = await scene(t)
  const main = session(s)
  const find = finder(main)
  await turn(main, 'few', { a: '2' })
  await turn(main, 'many', Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`d/${n}.txt`, `${n}`])))
  const [found, ...others] = await main.list({ query: 'd/99.txt' })
  assert.deepEqual([found.turn, found.files.length, found.fileCount, others], [2, 100, 300, []])
  assert.deepEqual(await find('zz-late'), [])
  await main.shell({ 'zz-late': '1' })
  assert.deepEqual(await find('zz-late'), [2])
})

test('a listed store names the sessions whose pending rewind needs it', async (t) => {
  const s = await scene(t)
  const holds = async () => (await listStores({ dataDir: s.dataDir }))[0].holds
  for (const id of ['one', 'two']) await session(s, id).turn({ a: id })
  assert.deepEqual(await holds(), [])
  for (const id of ['two', 'one']) await s.ws.hold({ session: id, fromTurn: 1 })
  assert.deepEqual(await holds(), ['one', 'two'])
  await s.ws.maintain()
  await s.ws.hold({ session: 'one' })
  assert.deepEqual(await holds(), ['two'])
})

test('the store counts the turns since its maintenance, across processes and expiry', async (t) => {
  const s = await scene(t, { a: '0' }, { keepTurns: 1 })
  const main = session(s)
  const upkeep = () => s.ws.status().then((status) => [status.turnsSinceMaintenance, status.bytesAfterRepack])
  for (const a of ['1', '2', '3']) {
    await main.turn({ a })
    await s.restart()
  }
  assert.deepEqual(await upkeep(), [3, 0])
  const { bytesAfter } = await s.ws.maintain({ full: true })
  await main.turn({ a: '4' })
  await s.restart()
  const [turns, bytes] = await upkeep()
  assert.ok(
    turns === 1 && Math.abs(bytes - bytesAfter) < 200,
    `${turns} turns, ${bytes} of ${bytesAfter} bytes`,
  )
})
