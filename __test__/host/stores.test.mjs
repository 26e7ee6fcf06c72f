// Forgetting, expiry by age and folders that move, in DSH.
import assert from 'node:assert/strict'
import { execSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { needs } from '../engine/support/needs.mjs'
import { remainsOf } from '../engine/support/remains.mjs'
import { bash, tempDir, until } from '../rig/index.mjs'
import { countTo, ok, refused, say, sharedDsh, text, timeline, undoTurn, withSettings } from './support.mjs'

const SECRET = 'sk-live-4f9a27c1d8e3'
const shared = sharedDsh()
const storeOf = async (session, request) =>
  (await ok(session, 'stores', request)).stores.find(({ root, exists }) => exists && root === session.cwd)
const recorded = (session) =>
  until(async () => (await timeline(session)).every(({ state }) => state !== 'open'))

test('a forgotten file leaves the data folder, also while a rewind is pending, and the rest goes back', async () => {
  const session = await shared.session({ a: '0\n', '.gitignore': '.env', '.env': `KEY=${SECRET}\n` })
  await session.prompt('Add a port', [bash('echo PORT=1 >>.env; echo 1 >a')])
  await countTo(session, 2, 2)
  await ok(session, 'rewind', { turn: 2 })
  const { dataDir } = await ok(session, 'stores')
  const { key, matches } = await storeOf(session, { matching: ['.env', '*.mp4'] })
  assert.deepEqual(matches, ['.env'])
  for (const bad of [{}, { paths: ['.evn'] }, { key: 'none', paths: ['.env'] }])
    await refused(session, 'forget', { key, ...bad }, 'BAD_REQUEST')
  const { versions, checkpoints } = await ok(session, 'forget', { key, paths: ['./.env'], dryRun: true })
  assert.deepEqual(
    [versions, checkpoints.map(({ turn }) => turn), remainsOf(dataDir, SECRET)],
    [2, [1], ['git']],
  )

  await ok(session, 'forget', { key, paths: [path.join(session.cwd, '.env')] })
  assert.deepEqual(remainsOf(dataDir, SECRET), [])
  assert.match(await say(session, 'status'), /Forgotten, and not captured: \.env/)
  await ok(session, 'redo')
  assert.equal(text(session, 'a'), '2\n')
  await ok(session, 'rewind', { turn: 1, scopes: ['ignored'] })
  assert.deepEqual([text(session, 'a'), text(session, '.env')], ['0\n', `KEY=${SECRET}\nPORT=1\n`])
  assert.deepEqual(remainsOf(dataDir, SECRET), [])
  assert.deepEqual(await ok(session, 'capture-again', { key, paths: ['.env'] }), { forgotten: [] })
})

test('keepDays reaches the store, where the terminal finds it too', async (t) => {
  const session = await shared.session()
  await withSettings(t, shared.dsh, { keepDays: 30 }, { keepDays: 0 })
  await countTo(session, 1)
  await recorded(session)
  const file = path.join((await storeOf(session)).dir, 'settings.json')
  assert.equal(JSON.parse(fs.readFileSync(file, 'utf8')).settings.keepDays, 30)
})

/** Moves a folder that has one named turn, and opens a session there. */
async function moved(move) {
  const old = await shared.session({ a: '0\n', b: 'b', c: 'c' })
  await countTo(old, 1)
  await recorded(old)
  await say(old, 'name 1 Keep')
  const cwd = path.join(tempDir(), "it's moved")
  const { key } = await storeOf(old)
  move(old.cwd, cwd)
  return { old, key, session: await shared.session({}, { cwd }) }
}
const named = async (session) =>
  (await ok(session, 'timeline', { all: true })).checkpoints.find(({ label }) => label === 'Keep')

test('a moved folder keeps its history, for new sessions and old ones', needs('birthTime'), async () => {
  const { old, session } = await moved(fs.renameSync)
  const { id } = await named(session)
  const { token } = await ok(session, 'preview', { id, anySession: true })
  const { checkpoint } = await ok(session, 'undo', { token })
  assert.equal(text(session, 'a'), '0\n')
  await ok(session, 'undo', { token: (await ok(session, 'preview', { id: checkpoint })).token })

  assert.ok((await say(old, 'list')).includes(`to ${session.cwd}`))
  await undoTurn(old, 1)
  assert.deepEqual([text(session, 'a'), fs.existsSync(old.cwd)], ['0\n', false])
})

test(
  'after a move between volumes, the status has the command that adopts the store',
  needs('posix'),
  async () => {
    const { old, key, session } = await moved((from, to) => {
      fs.cpSync(from, to, { recursive: true })
      fs.rmSync(from, { recursive: true })
    })
    const [, from, store, command] = (await say(session, 'status')).match(
      /moved from (.+), whose history is in the store (\S+)\. If so, adopt it with: (.+)/,
    )
    assert.deepEqual([from, store, await named(session)], [old.cwd, key, undefined])
    const own = await storeOf(session)
    execSync(command, { cwd: tempDir(), env: { ...process.env, DSH_HOME: shared.dsh.home } })
    assert.equal((await named(session)).turn, 1)
    assert.doesNotMatch(await say(session, 'status'), /moved from/)
    await refused(session, 'forget', { key: own.key, paths: ['a'] }, 'BAD_REQUEST')
    await session.prompt('Write 2', [bash('echo 2 >a')])
    await undoTurn(session, 1)
    assert.equal(text(session, 'a'), '1\n')
  },
)
