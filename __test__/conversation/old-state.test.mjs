// What a released version stored of a session still works. fixtures/record.mjs says what happened in it.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { blobId } from '../engine/support/disk.mjs'
import { needs } from '../engine/support/needs.mjs'
import { gives } from '../engine/support/shapes.mjs'
import { say } from '../host/support.mjs'
import { startDsh, tempDir, writeFiles } from '../rig/index.mjs'
import { disk, follow, hears, notices, ok, recordFile, takeBack, view } from './scenes.mjs'

const FIXTURES = new URL('fixtures/', import.meta.url)

/** Puts the fixture's log, record, store and files where they would be after an upgrade. */
async function lay(dsh, { sessionId, files, record, store, log }) {
  const cwd = writeFiles(path.join(tempDir(), 'project'), files)
  const session = dsh.session(sessionId, cwd)
  const stored = Object.entries(store).map(([name, base64]) => [name, Buffer.from(base64, 'base64')])
  writeFiles(
    path.join(dsh.home, `plugins/turnback/ws-project-${blobId(cwd).slice(0, 16)}`),
    Object.fromEntries(stored),
  )
  writeFiles(path.dirname(recordFile(session)), { [path.basename(recordFile(session))]: record })
  // DSH wants the header in a frame of its own. Its Node has zstd, and ours may not.
  const [header, ...events] = log.map((line) => `${line.replaceAll('/project', cwd)}\n`)
  const frames = await dsh.inHost(
    (_, texts) =>
      texts.map((text) => process.getBuiltinModule('zlib').zstdCompressSync(text).toString('base64')),
    [header, events.join('')],
  )
  writeFiles(path.join(dsh.home, 'sessions', `-${cwd.replaceAll('/', '-')}--`, sessionId), {
    'session.v4.jsonl.zstd': Buffer.concat(frames.map((frame) => Buffer.from(frame, 'base64'))),
  })
  await dsh.restart()
  return session
}

for (const name of fs.readdirSync(FIXTURES).filter((own) => own.endsWith('.json'))) {
  test(name, needs('linux'), async (t) => {
    const fixture = JSON.parse(fs.readFileSync(new URL(name, FIXTURES)))
    const dsh = await startDsh(t)
    const session = await lay(dsh, fixture)
    await gives(ok(session, 'timeline'), { checkpoints: fixture.checkpoints })
    const { cuts } = await gives(view(session), {
      cuts: [{ fromTurn: 2, toTurn: 2, prompts: 1 }],
      pending: { turn: 4, files: 'partly', left: { paths: ['kept'] }, turns: [{ prompt: 'FOUR' }] },
    })

    await t.test('its pending rewind moves, and is taken back', async () => {
      await ok(session, 'rewind', { turn: 3 })
      assert.deepEqual(disk(session), { a: '1', kept: '4' })
      await ok(session, 'redo')
      assert.deepEqual(disk(session), { a: '4', kept: '4' })
    })

    await t.test('its saved point is gone back to', async () => {
      const { checkpoint } = await takeBack(
        session,
        fixture.checkpoints.find(({ label }) => label === 'Good').id,
      )
      assert.deepEqual(disk(session), { a: '1' })
      await takeBack(session, checkpoint)
      assert.deepEqual(disk(session), { a: '4', kept: '4' })
    })

    await t.test('its cut holds, and is reopened with its files', async () => {
      assert.match(notices(await hears(session, 'FIVE', ['ONE', 'THREE', 'FOUR'])).at(-1), /"kept"/)
      const reopened = await follow(session, 'reopen', { cut: cuts[0].id, mode: 'all' })
      assert.deepEqual(disk(session), { a: '2', two: '2' })
      await hears(reopened, 'SIX', ['ONE', 'TWO'])
    })

    await t.test('the upgrade is announced until it is dismissed, and then never again', async () => {
      const announced = async () =>
        Promise.all(
          ['timeline', 'status'].map(async (route) =>
            (await ok(session, route)).warnings.some(({ code }) => code === 'SCOPES_ADDED'),
          ),
        )
      assert.deepEqual(await announced(), [true, true])
      assert.match(await say(session, 'status'), /\.env.*protect\.ignored/)
      await ok(session, 'dismiss-warning', { code: 'SCOPES_ADDED' })
      await dsh.restart()
      assert.deepEqual(await announced(), [false, false])
      await hears(session, 'SEVEN', ['ONE', 'THREE', 'FOUR', 'FIVE'])
    })
  })
}
