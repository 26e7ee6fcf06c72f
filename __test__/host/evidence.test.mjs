// What a person saves while a command runs under DSH's sandbox.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { bash, readFiles, writeFiles } from '../rig/index.mjs'
import { afterSamples, duringNap, NAP, pausesOf } from '../rig/processes.mjs'
import { mapped, SAVED, saveInEveryWay, THEIRS } from '../rig/saves.mjs'
import {
  checkpointOf,
  ok,
  refused,
  say,
  setSandboxMode,
  sharedDsh,
  signal,
  signalFile,
  signalled,
  statesOf,
} from './support.mjs'

const shared = sharedDsh()
const plan = (session) => ok(session, 'rewind', { turn: 1, mode: 'files', dryRun: true })
const rewind = (session) => ok(session, 'rewind', { turn: 1, mode: 'files' })

for (const mode of ['workspace-write', 'danger-full-access']) {
  test(`a new file and an edit saved during a command survive a plain rewind, in ${mode}`, async () => {
    const session = await shared.session({ a: '1\n', notes: 'old' })
    await setSandboxMode(session, mode)
    await session.send('Wait', [bash(`${NAP}; echo 2 >a`)])
    await duringNap(session, () => writeFiles(session.cwd, { notes: 'mine', new: 'mine' }))
    await session.idle()

    const preview = await say(session, 'preview 1')
    assert.match(
      preview,
      /new: uncertain.*saved at \d\d:\d\d:\d\d while `sleep 600; echo 2 >a` ran, probably not by it/,
    )
    assert.match(await say(session, 'status'), /Edits during a command: told from the command's own/)
    await rewind(session)
    assert.deepEqual(readFiles(session.cwd), { a: '1\n', notes: 'mine', new: 'mine' })
  })
}

for (const [what, step, text] of [
  ['writes nothing', 'sleep 0.01', '1\n'],
  ['writes far less', 'echo ok; sleep 0.01', 'a line of mine\n'.repeat(20_000)],
]) {
  test(`a save in any way is spared beside a busy command that ${what}`, async () => {
    const session = await shared.session({ ...THEIRS, '.git/signals': '' })
    await session.send('Work', [bash(`${signalFile('started')}; until [ -e .git/go ]; do ${step}; done`)])
    await signalled(session, 'started')
    const sampled = () => afterSamples(pausesOf(session.dsh.pid), 8)
    await sampled()
    saveInEveryWay(session.cwd, text)
    await sampled()
    signal(session, 'go')
    await session.idle()
    assert.deepEqual(
      statesOf(await plan(session)),
      Object.fromEntries(SAVED.map((name) => [name, 'uncertain'])),
    )
  })
}

test("the command's own rm, mv, chmod, truncation and mapped write are never doubted", async () => {
  const names = ['removed', 'from', 'mode', 'shorter', 'emptied', 'mapped']
  const files = Object.fromEntries(names.map((name) => [name, `${name}\n`.repeat(50)]))
  const session = await shared.session(files)
  const steps = [
    'rm removed',
    'mv from to',
    'chmod 600 mode',
    'truncate -s 9 shorter',
    ': >emptied',
    mapped('mapped'),
    '(echo late >orphan &); until [ -s orphan ]; do sleep 0.01; done',
  ]
  await session.send('Work', [bash([NAP, ...steps].join('; sleep 0.05; '))])
  await duringNap(session, () => writeFiles(session.cwd, { mine: 'by hand' }))
  await session.idle()
  assert.equal((await plan(session)).files.length, steps.length + 1)
  await rewind(session)
  assert.deepEqual(readFiles(session.cwd), { ...files, mine: 'by hand' })
  assert.notEqual(fs.statSync(path.join(session.cwd, 'mode')).mode & 0o777, 0o600)
})

test("an edit beside an idle job is not the turn's", async () => {
  const session = await shared.session()
  await session.prompt('Serve', [bash('echo 1 >a'), bash(NAP, { run_in_background: true })])
  await duringNap(session, async () => {
    writeFiles(session.cwd, { mine: 'by hand' })
    assert.deepEqual(statesOf(await plan(session)), { a: 'clean' })
  })
})

test('"This was me" holds for a later rewind', async () => {
  const session = await shared.session()
  await session.prompt('Write', [bash('echo 1 >a; echo 1 >b')])
  const { id } = await checkpointOf(session, 1)
  const { changes } = (await ok(session, 'preview', { id })).files[1].by
  await refused(session, 'claim', { paths: ['b'], changes, party: 'nobody' }, 'BAD_REQUEST')
  await ok(session, 'claim', { paths: ['b'], changes, party: 'person' })
  assert.match(await say(session, 'preview 1'), /b: uncertain.*you marked it as yours/)
  await rewind(session)
  assert.deepEqual(readFiles(session.cwd), { a: '0\n', b: '1\n' })
})
