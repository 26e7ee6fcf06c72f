// The disasters that need a scope, done by the agent in the real DSH. Git and SQLite judge what came back.

import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { git } from '../engine/support/git.mjs'
import { shown as shownByGit } from '../engine/support/repository.mjs'
import { sql } from '../engine/support/sqlite.mjs'
import { bash, call, edit, pause, read, readFiles, tempDir, write, writeFiles } from '../rig/index.mjs'
import { sampled } from '../rig/size.mjs'
import {
  exists,
  ok,
  refused,
  say,
  setSandboxMode,
  sharedDsh,
  text,
  tokenIn,
  withSettings,
} from './support.mjs'

const shared = sharedDsh()
const scopes = ['ignored', 'large', 'repository', 'outside']
const SECRET = 'KEY=hunter2\n'

/** Two commits on `main`, a branch, a tag, a stash, a staged edit with an unstaged one on top, and ignored files. */
async function project() {
  const cwd = writeFiles(path.join(tempDir(), 'project'), {
    '.gitignore': '.env\nnotes/\napp.db*\n',
    '.env': SECRET,
    'notes/plan.md': 'plan\n',
    'package-lock.json': '{}\n',
    a: '1\n',
    b: '1\n',
  })
  fs.chmodSync(path.join(cwd, '.env'), 0o600)
  const step = (files, ...commands) => {
    writeFiles(cwd, files)
    for (const command of commands) git(cwd, ...command.split(' '))
  }
  step({}, 'init --template=', 'config user.name Test', 'config user.email test@example.invalid')
  step({}, 'add -A', 'commit -m First', 'tag v1', 'switch -c side')
  step({ a: 'side\n' }, 'commit -am Side', 'switch main')
  step({ a: '2\n' }, 'commit -am Second')
  step({ stashed: 'stashed\n' }, 'add stashed', 'stash')
  step({ b: 'staged\n' }, 'add b')
  step({ b: 'unstaged\n' })
  return shared.session({}, { cwd })
}

const shown = ({ cwd }) => [readFiles(cwd), shownByGit(cwd)]
const codes = ({ warnings }) => warnings.map(({ code }) => code)
const lastResult = (session) => JSON.parse(shared.dsh.model.last(session.id).results.at(-1).text)
const noticeIn = ({ texts }) =>
  texts.findLast((said) => /^\[(These workspace files|Notes on a restore)/.test(said))
const COMMIT_AND_ENV = 'echo 3 >a; git commit -qam Third; echo KEY= >.env'

const DISASTERS = {
  commit: 'echo 3 >a; git commit -qam Third',
  staged: 'echo 3 >a; echo new >c; git add -A',
  'hard reset': 'git reset --hard HEAD~1',
  'other branch': 'git checkout -f side',
  'stash popped': 'git stash pop',
  'dropped and pruned':
    'git stash drop; git branch -D side; git reflog expire --expire=now --all; git gc -q --prune=now',
  'stuck in a merge': 'git reset -q --hard; git merge side',
  'repository deleted': 'rm -rf .git',
  'git clean': 'git clean -fdx',
  'secrets overwritten': 'echo KEY= >.env',
  'deleted inside an ignored folder': 'rm notes/plan.md',
}
for (const [name, command] of sampled(Object.entries(DISASTERS), 4)) {
  test(`${name}: a rewind brings all back, and its redo needs no scopes`, async () => {
    const session = await project()
    const now = () => (exists(session, '.git') ? shown(session) : readFiles(session.cwd))
    const before = now()
    await session.prompt('Work', [bash(command)])
    const after = now()
    assert.notDeepEqual(after, before)
    await ok(session, 'rewind', {
      token: (await ok(session, 'rewind', { turn: 1, scopes, dryRun: true })).token,
    })
    assert.deepEqual(now(), before)
    assert.equal(fs.statSync(path.join(session.cwd, '.env')).mode & 0o777, 0o600)
    assert.equal((await ok(session, 'conversation')).pending.files, 'restored')
    await ok(session, 'redo')
    assert.deepEqual(now(), after)
  })
}

test('a turn that only looked has no rows, and a committed rewind tells the model only what is left to do', async () => {
  const session = await project()
  await session.prompt('Look', [bash('touch a; git status; git gc -q')])
  const { files, warnings } = await ok(session, 'preview', { id: '1', scopes })
  assert.deepEqual([files, warnings], [[], []])
  await session.prompt('Install', [bash(`echo '{"a":1}' >package-lock.json; git commit -qam Install`)])
  assert.match(
    await say(session, 'rewind 2 --scopes all'),
    /Install them again, because of package-lock\.json/,
  )
  const notice = noticeIn(await session.prompt('Anew'))
  assert.match(notice, /^\[Notes on a restore.*Install them again/)
  assert.doesNotMatch(notice, /Git:/)
})

test('without scopes HEAD and .env stay, and the reply says how to get them', async () => {
  const session = await project()
  const before = shown(session)
  await session.prompt('Work', [bash(COMMIT_AND_ENV)])
  const head = git(session.cwd, 'rev-parse', 'HEAD')
  assert.match(await say(session, 'list'), /1 file \+1 −1 {2}1 commit {2}with --scopes all: .*\.env/)
  assert.ok(codes(await ok(session, 'preview', { id: '1' })).includes('OTHER_SCOPES'))
  assert.match(await say(session, 'rewind 1'), /--scopes all/)
  assert.deepEqual(
    [text(session, 'a'), text(session, '.env'), git(session.cwd, 'rev-parse', 'HEAD')],
    ['2\n', 'KEY=\n', head],
  )

  const reply = await say(session, 'rewind 1 --scopes all')
  assert.match(reply, /branch main goes back 1 commit to [0-9a-f]{7} “Second”/)
  assert.match(reply, /\.env: restore \(ignored by git\)/)
  assert.doesNotMatch(reply, /hunter2|--scopes/)
  assert.deepEqual(shown(session), before)
})

test('an undo with some scopes is said in Chinese, told to the model, and taken back whole', async (t) => {
  const session = await project()
  await session.prompt('Work', [bash(`echo '{"a":1}' >package-lock.json; ${COMMIT_AND_ENV}`)])
  const after = shown(session)
  assert.match(
    (await session.command('/time_machine preview 1 --scopes git')).text,
    /^BAD_REQUEST: there is no scope "git"/,
  )
  await refused(session, 'preview', { id: '1', scopes: ['git'] }, 'BAD_REQUEST')
  await ok(session, 'language', { language: 'zh' })
  t.after(() => ok(session, 'language', { language: 'en' }))
  const args = 'preview 1 --scopes=Repository，large'
  const preview = await say(session, args)
  assert.deepEqual((await ok(session, 'card', { args, text: preview })).scopes, ['repository', 'large'])
  const reply = await say(session, `undo ${tokenIn(preview)}`)
  assert.match(reply, /分支 main，后退 1 个提交/)
  assert.match(reply, /请重新安装依赖/)
  assert.deepEqual(
    [text(session, '.env'), git(session.cwd, 'log', '-1', '--format=%s')],
    ['KEY=\n', 'Second'],
  )

  const notice = noticeIn(await session.prompt('Look'))
  assert.match(notice, /Git: branch main goes back 1 commit/)
  assert.match(notice, /[Ii]nstall/)
  assert.doesNotMatch(notice, /"\.git\//)
  const restore = (await ok(session, 'timeline')).checkpoints.find(({ kind }) => kind === 'restore')
  await ok(session, 'undo', { token: (await ok(session, 'preview', { id: restore.id })).token })
  assert.deepEqual(shown(session), after)
})

test('a rewind keeps its scopes when it moves, waits for the send, or stops a turn', async (t) => {
  const session = await project()
  const states = []
  for (const n of [1, 2]) {
    states.push(shown(session))
    await session.prompt(`Work ${n}`, [bash(`echo w${n} >a; git commit -qam W${n}; echo KEY=${n} >.env`)])
  }
  states.push(shown(session))
  const waiting = pause()
  await session.send('Work 3', [bash(COMMIT_AND_ENV), waiting])
  await waiting.reached
  await ok(session, 'rewind', {
    token: (await ok(session, 'rewind', { turn: 3, scopes, dryRun: true })).token,
  })
  assert.deepEqual(shown(session), states[2])
  await ok(session, 'rewind', { turn: 1 })
  assert.deepEqual(shown(session), states[0])
  await ok(session, 'redo', { turn: 1 })
  assert.deepEqual(shown(session), states[1])

  await withSettings(t, shared.dsh, { restoreFiles: 'on-send' }, { restoreFiles: 'now' })
  await ok(session, 'rewind', { turn: 1 })
  assert.deepEqual(shown(session), states[1])
  await session.prompt('Anew')
  assert.deepEqual(shown(session), states[0])
})

test('a commit of mine on top is a conflict, and a pushed one stays', async () => {
  const session = await project()
  git(session.cwd, 'init', '--bare', '--template=', '../remote')
  git(session.cwd, 'remote', 'add', 'origin', '../remote')
  await setSandboxMode(session, 'danger-full-access')
  await session.prompt('Push', [bash('echo 3 >a; git commit -qam Third; git push -qu origin main')])
  const head = git(session.cwd, 'rev-parse', 'HEAD')
  const reply = await say(session, 'rewind 1 files --scopes all')
  assert.match(reply, /refs\/heads\/main: left alone unless you name it \(its new commits were pushed\)/)
  assert.match(reply, /a push cannot be recalled/)
  assert.equal(git(session.cwd, 'rev-parse', 'HEAD'), head)

  await session.prompt('Commit', [bash('echo 4 >c; git add c; git commit -qm Fourth')])
  git(session.cwd, 'commit', '--allow-empty', '-m', 'Mine')
  const mine = shown(session)
  await refused(session, 'rewind', { turn: 2, scopes }, 'CONFLICT')
  assert.deepEqual(shown(session), mine)
})

test('a dropped table comes back, and the reply says what is left to do', async () => {
  const session = await project()
  const database = path.join(session.cwd, 'app.db')
  sql(database, 'pragma journal_mode=wal', 'create table users (name)', "insert into users values ('Ada')")
  const drop = `python3 -c "import sqlite3; sqlite3.connect('app.db').executescript('drop table users; vacuum')"`
  await session.prompt('Reset', [bash(drop)])
  assert.deepEqual(sql(database, 'select name from sqlite_master'), [])
  assert.match(await say(session, 'rewind 1 --scopes ignored'), /Restart any server/)
  assert.deepEqual(
    [sql(database, 'select * from users'), sql(database, 'pragma integrity_check')],
    [[['Ada']], [['ok']]],
  )
})

test("a file next door comes back for a person, and DSH's tools can write there again", async () => {
  const session = await project()
  const sibling = writeFiles(path.join(session.cwd, '../sibling'), { 'lib.js': 'old\n' })
  const [lib, added] = ['lib.js', 'new.js'].map((name) => path.join(sibling, name))
  await setSandboxMode(session, 'danger-full-access')
  await session.prompt('Edit', [
    read('../sibling/lib.js'),
    edit('../sibling/lib.js', 'old', 'new'),
    write(added, '1'),
  ])
  await session.prompt('Undo that', [call('rewind_restore', { turn: 1, scopes: ['all'] })])
  assert.deepEqual(readFiles(sibling), { 'lib.js': 'new\n', 'new.js': '1' })

  const { token, files } = await ok(session, 'preview', { id: '1', scopes })
  assert.deepEqual(
    files.map((file) => [file.path, file.scope]),
    [
      [lib, 'outside'],
      [added, 'outside'],
    ],
  )
  await ok(session, 'undo', { token })
  assert.deepEqual(readFiles(sibling), { 'lib.js': 'old\n' })
  await session.prompt('Again', [write(added, '2')])
  assert.equal(fs.readFileSync(added, 'utf8'), '2')
})

test("the model's tool restores scopes that it names, but no hook, and never sees a secret", async () => {
  const session = await project()
  await session.prompt('Work', [
    bash(`${COMMIT_AND_ENV}; mkdir .git/hooks; echo 'exit 0' >.git/hooks/pre-push`),
  ])
  await session.prompt('Plan', [call('rewind_restore', { turn: 1, dryRun: true })])
  assert.match(lastResult(session).note, /scopes/)
  await session.prompt('Undo', [
    call('rewind_list'),
    call('rewind_status'),
    call('rewind_restore', { turn: 1, scopes: ['all'] }),
  ])
  const rows = Object.fromEntries(lastResult(session).files.map((row) => [row.path, row]))
  assert.match(rows['.git/refs/heads/main'].git, /back 1 commit/)
  assert.deepEqual(
    [rows['.git/hooks/pre-push'].reason, exists(session, '.git/hooks/pre-push')],
    ['confined', true],
  )
  assert.deepEqual([text(session, '.env'), git(session.cwd, 'log', '-1', '--format=%s')], [SECRET, 'Second'])
  assert.doesNotMatch(JSON.stringify([shared.dsh.model.last(session.id), await session.events()]), /hunter2/)
})

test('the page gets the diff of a secret only by its name', async () => {
  const session = await project()
  await session.prompt('Work', [bash('echo KEY= >.env; echo x >notes/plan.md')])
  const { id } = await ok(session, 'preview', { id: '1' })
  const patchesOf = async (paths) =>
    (await ok(session, 'diff', { id, paths, scopes })).files.map(({ patch }) => patch)
  assert.deepEqual(await patchesOf(['notes']), [undefined])
  assert.match((await patchesOf(['.env']))[0], /-KEY=hunter2/)
})

test('status says what each scope holds, and a scope that is switched off keeps nothing', async (t) => {
  const session = await project()
  const ignored = ({ scopes }) => scopes.find(({ scope }) => scope === 'ignored')
  const status = await ok(session, 'status')
  assert.deepEqual([ignored(status).on, ignored(status).files], [true, 2])
  const text = await say(session, 'status')
  assert.match(text, /^Also kept \(ignored by git\): 2 files, [\d.]+ \w*B/m)
  assert.match(text, /^Also kept \(git\): 1 repository$/m)
  const { key } = (await ok(session, 'stores')).stores.find(({ root }) => root === session.cwd)
  assert.deepEqual(ignored(await ok(session, 'store-scopes', { key })), ignored(status))

  await withSettings(t, shared.dsh, { protect: { ignored: false } }, { protect: { ignored: true } })
  assert.match(await say(session, 'status'), /Switched off: protect\.ignored/)
  await session.prompt('Work', [bash('rm .env')])
  assert.match(await say(session, 'rewind 1 --scopes all'), /\.env: .*lost/)
})

shared.reopenAll()
