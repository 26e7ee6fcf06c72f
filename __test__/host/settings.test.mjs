import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { assertContinues, bash, startDsh, tempDir, until, writeFiles } from '../rig/index.mjs'
import { longTest } from '../rig/size.mjs'
import {
  checkpointOf,
  countTo,
  ok,
  pathsOf,
  refused,
  say,
  sharedDsh,
  statesOf,
  text,
  timeline,
  undoTurn,
  updateSettings,
  withSettings,
} from './support.mjs'

const shared = sharedDsh()

const offeredTools = async (session) =>
  (await session.prompt('Which tools?')).tools.filter((name) => name.startsWith('rewind_')).sort()

test("by default the store is in DSH's home, and the plugin has no default export", async () => {
  const session = await shared.session()
  assert.equal((await ok(session, 'stores')).dataDir, path.join(shared.dsh.home, 'plugins', 'turnback'))
  assert.doesNotMatch(fs.readFileSync(new URL('../../index.mjs', import.meta.url), 'utf8'), /export default/)
})

test('include, exclude and maxFileBytes apply live', async (t) => {
  const session = await shared.session({ '.gitignore': '*.log\n' })
  await ok(session, 'save')
  const usual = { include: [], exclude: [], maxFileBytes: 2 ** 26 }
  await withSettings(
    t,
    shared.dsh,
    { include: ['kept.log', ' '], exclude: ['*.tmp'], maxFileBytes: 100 },
    usual,
  )
  await session.prompt('Create', [bash('touch kept.log other.log a.tmp small; seq 1000 >large')])
  const states = statesOf(await ok(session, 'preview', { id: (await checkpointOf(session, 1)).id }))
  assert.deepEqual(
    Object.keys(states)
      .filter((name) => states[name] === 'clean')
      .sort(),
    ['kept.log', 'small'],
  )
  assert.match(await say(session, 'status'), /^Also kept \(large\): 1 file/m)
})

test('merge, maxDiffChars and previewTtlMs apply live', async (t) => {
  const lines = Array.from({ length: 40 }, (_, n) => `line ${n}\n`).join('')
  const session = await shared.session({ a: lines })
  await session.prompt('Edit the top', [bash('sed -i "s/^line 1$/changed/" a')])
  writeFiles(session.cwd, { a: `${text(session, 'a')}mine\n` })
  const { id } = await checkpointOf(session, 1)
  assert.deepEqual(statesOf(await ok(session, 'preview', { id })), { a: 'merged' })

  const usual = { merge: true, maxDiffChars: 60_000, previewTtlMs: 300_000 }
  await withSettings(t, shared.dsh, { merge: false, maxDiffChars: 20, previewTtlMs: 1 }, usual)
  const preview = await ok(session, 'preview', { id })
  assert.deepEqual(statesOf(preview), { a: 'conflict' })
  assert.equal((await ok(session, 'diff', { id, paths: ['a'] })).files[0].truncated, true)
  await refused(session, 'undo', { token: preview.token }, 'PREVIEW_EXPIRED')
})

for (const [setting, usual, kept] of [
  ['keepTurns', 200, [4, 3, 1]],
  ['maxRecords', 20_000, [4, 1]],
]) {
  test(`${setting} drops the oldest checkpoints but no named one`, async (t) => {
    const session = await shared.session()
    await withSettings(t, shared.dsh, { [setting]: 2 }, { [setting]: usual })
    await countTo(session, 1)
    await say(session, `name ${(await checkpointOf(session, 1)).id} keep me`)
    await countTo(session, 4, 2)
    assert.deepEqual(
      (await timeline(session)).map(({ turn }) => turn),
      kept,
    )
  })
}

test('tools, routes and the whole plugin are switched off and on live', async () => {
  const session = await shared.session()
  const all = ['rewind_list', 'rewind_prune', 'rewind_restore', 'rewind_status']
  assert.deepEqual(await offeredTools(session), all)
  await updateSettings(shared.dsh, { tools: { enabled: false }, http: { enabled: false } })
  assert.deepEqual(await offeredTools(session), [])
  assert.equal((await session.post('timeline')).status, 404)
  assert.match(await say(session, 'list'), /turn 2/)

  await updateSettings(shared.dsh, { enabled: false, tools: { enabled: true }, http: { enabled: true } })
  assert.deepEqual(await offeredTools(session), [])
  assert.equal((await ok(session, 'timeline')).problem.code, 'DISABLED')
  await refused(session, 'rewind', { turn: 1 }, 'DISABLED')

  await updateSettings(shared.dsh, { enabled: true })
  assert.deepEqual(await offeredTools(session), all)
  assert.deepEqual(
    (await timeline(session)).map(({ turn }) => turn),
    [4, 2, 1],
  )
})

test("log decides whether errors reach DSH's logger, and they are listed either way", async (t) => {
  const { dsh } = shared
  await dsh.inHost((ctx) => {
    globalThis.logged = []
    ctx.root.logger.exporter({
      levels: { default: 3 },
      export: ({ args }) => globalThis.logged.push(args.join(' ')),
    })
  })
  const isLogged = async (pattern) => {
    await until(async () =>
      (await dsh.post('errors', {})).body.errors.some(({ message }) => message.includes(pattern)),
    )
    return dsh.inHost((_, pattern) => globalThis.logged.some((line) => line.includes(pattern)), pattern)
  }
  await withSettings(t, dsh, { exclude: ['../loud'] }, { exclude: [], log: true })
  assert.equal(await isLogged('../loud'), true)
  await updateSettings(dsh, { exclude: ['../quiet'], log: false })
  assert.equal(await isLogged('../quiet'), false)
})

test('a bad value is refused by name, and the old one stays', async () => {
  for (const [patch, name] of [
    [{ keepTurns: 0 }, /keepTurns/],
    [{ timeoutMs: 'soon' }, /timeoutMs/],
    [{ maxFiles: 1.5 }, /maxFiles/],
    [{ exclude: 'dist' }, /exclude/],
    [{ restoreFiles: 'later' }, /restoreFiles/],
    [{ conversation: { mode: 'copy' } }, /conversation\.mode/],
  ]) {
    await assert.rejects(updateSettings(shared.dsh, patch), name)
  }
  const session = await shared.session()
  await countTo(session, 1)
  await undoTurn(session, 1)
  assert.equal(text(session, 'a'), '0\n')
})

test('disabling the plugin removes its fronts and lets go of its files and threads', async () => {
  const { dsh } = shared
  const session = await shared.session()
  await countTo(session, 1)
  const { dataDir } = await ok(session, 'stores')
  const inProc = (folder, read) =>
    fs.readdirSync(`/proc/${dsh.pid}/${folder}`).flatMap((entry) => {
      try {
        return [read(`/proc/${dsh.pid}/${folder}/${entry}`)]
      } catch {
        return [] // It closed meanwhile.
      }
    })
  const held = () => [
    ...inProc('fd', fs.readlinkSync).filter((file) => file.startsWith(dataDir)),
    ...inProc('task', (task) => fs.readFileSync(`${task}/comm`, 'utf8')).filter((name) =>
      name.startsWith('turnback'),
    ),
  ]
  assert.notDeepEqual(held(), [])

  await dsh.setEnabled(false)
  await until(() => held().length === 0)
  assert.equal(await session.command('/time_machine'), undefined)
  assert.equal((await session.post('timeline')).status, 404)
  assert.deepEqual(await offeredTools(session), [])

  await dsh.setEnabled(true)
  await until(async () => (await session.post('timeline')).status === 200)
  await undoTurn(session, 1)
  assert.equal(text(session, 'a'), '0\n')
})

test('with its command name taken by another plugin, everything else still works', async () => {
  const { dsh } = shared
  await dsh.setEnabled(false)
  await dsh.inHost((ctx) => {
    const handler = () => ({ kind: 'success', text: 'Theirs' })
    ctx.get('commands').register({ name: 'time_machine', description: 'Theirs', handler })
  })
  await dsh.setEnabled(true)
  const session = await shared.session()
  await until(async () =>
    (await session.post('errors')).body.errors?.some(({ during }) => during.includes('/time_machine')),
  )
  await countTo(session, 1)
  assert.equal(await say(session, 'list'), 'Theirs')
  await undoTurn(session, 1)
  assert.equal(text(session, 'a'), '0\n')
})

test("another plugin's config block works, and its store is left alone", async (t) => {
  const folder = writeFiles(tempDir(), { 'theirs/HEAD': 'ref: refs/heads/main\n' })
  const config = {
    storageRoot: folder,
    gitTimeoutMs: 60_000,
    gitExecutable: '/no/git',
    ignoreDirs: ['cache ', 'deep\\er\\'],
    ignoreFiles: ['*.bak'],
    excludes: ['tmp/**'],
    exclude: ['own'],
  }
  const dsh = await startDsh(t, {
    config,
    env: { DSH_TURNBACK_DIR: '~/from-env', DSH_ALL_REWIND_DIR: 'from-alias' },
  })
  const session = await dsh.createSession()
  await session.prompt('Create', [
    bash('mkdir -p cache tmp deep/er; touch a cache/x deep/er/x tmp/x b.bak own'),
  ])
  const { files } = await checkpointOf(session, 1)
  assert.deepEqual(
    pathsOf({ files: files.filter(({ status, kind }) => status === 'added' && kind === 'file') }),
    ['a'],
  )
  const { dataDir, stores } = await ok(session, 'stores')
  assert.deepEqual([dataDir, stores.map(({ root }) => root)], [folder, [session.cwd]])
  assert.deepEqual(fs.readdirSync(path.join(folder, 'theirs')), ['HEAD'])

  dsh.configure({})
  await dsh.restart()
  assert.equal((await ok(session, 'stores')).dataDir, path.join(dsh.userHome, 'from-env'))
  delete dsh.env.DSH_TURNBACK_DIR
  await dsh.restart()
  assert.equal((await ok(session, 'stores')).dataDir, path.join(dsh.home, 'from-alias'))
  await assertContinues(session)
})

longTest('a bad value in the profile is named at start, and DSH runs without the plugin', async (t) => {
  const dsh = await startDsh(t, { config: { maxFileBytes: '64MB' } })
  await until(() => /maxFileBytes/.test(dsh.output))
  await assertContinues(await dsh.createSession())
})

shared.reopenAll()
