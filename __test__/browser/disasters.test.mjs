// Git's state, ignored files, databases and files next door come back from the page. Git and SQLite judge.

import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { blobId } from '../engine/support/disk.mjs'
import { git } from '../engine/support/git.mjs'
import { shown } from '../engine/support/repository.mjs'
import { connect, sql } from '../engine/support/sqlite.mjs'
import { bash, read, readFiles, tempDir, write, writeFiles } from '../rig/index.mjs'
import { sampled } from '../rig/size.mjs'
import { browserTests, button, eventually, recorded, says } from './driver.mjs'

const test = browserTests()

const GIT = 'git -c user.name=A -c user.email=a@example.com'
const FILES = {
  '.gitignore': '.env*\nnotes/\n*.db*\n',
  '.env': 'KEY=hunter2\n',
  'notes/todo': 'mine\n',
  a: '0\n',
}

/** Two commits on `main`, a branch, a tag, a stash, and a staged edit with an unstaged one on top. */
async function inRepository(stage, more) {
  const session = await stage.createSession({ ...FILES, ...more })
  const run = (...args) => git(session.cwd, ...args)
  const edit = (files) => writeFiles(session.cwd, files)
  fs.chmodSync(path.join(session.cwd, '.env'), 0o600)
  run('init', '--template=')
  run('add', '--all')
  run('commit', '-m', 'Start')
  run('branch', 'side')
  edit({ cart: '1\n', b: '0\n' })
  run('add', '--all')
  run('commit', '-m', 'Add <b>cart</b>')
  run('tag', 'v1')
  edit({ b: 'stashed\n' })
  run('stash')
  edit({ a: 'staged\n' })
  run('add', 'a')
  edit({ a: 'staged\nunstaged\n' })
  return Object.assign(session, { git: run })
}

const stateOf = ({ cwd }) => ({
  files: readFiles(cwd),
  git: fs.existsSync(path.join(cwd, '.git')) && shown(cwd),
})

/** Runs the session's first turn, and shows it. */
async function afterTurn(tab, session, ...steps) {
  await session.prompt(
    'ONE',
    steps.map((step) => (typeof step === 'string' ? bash(step) : step)),
  )
  await recorded(session)
  await tab.open(session)
}

const askToUndo = (tab) => button(tab.tail(1), 'Undo the file changes of turn 1').click()
const tick = (tab, file) => tab.fileRow(file).getByRole('checkbox')
const headings = (scope) => scope.getByRole('heading', { level: 3 }).allInnerTexts()

/** Waits for the plan that the click asks for. */
async function toggle(tab, file) {
  await Promise.all([tab.page.waitForResponse(/turnback\/(preview|rewind)$/), tick(tab, file).click()])
}

/** The turn, what the line under it says, and a row with its words. */
const ROUND_TRIPS = {
  'a commit': [
    `echo 1 >b; ${GIT} commit -qam One`,
    '1 commit',
    '.git/refs/heads/main',
    /main: back 1 commit to \w{7} Add <b>cart<\/b>/,
  ],
  'staging alone': ['git add -A', /^Git · Undo$/, '.git/index', 'Staging area: 1 file'],
  'a hard reset': [
    'git reset -q --hard HEAD~1',
    '1 commit',
    '.git/refs/heads/main',
    'main: forward 1 commit',
  ],
  'another branch': ['git checkout -qf side', 'files', '.git/HEAD', 'Checked out: main, in place of side'],
  'a popped stash': ['git stash pop', 'Git', '.git/refs/stash', 'Stash: 1 entry comes back'],
  'dropping and pruning': [
    'git stash drop; git branch -D side; git reflog expire --expire=now --all; git gc -q --prune=now',
    'Undo',
    '.git/refs/heads/side',
    /side: branch at \w{7} Start.*Bring back/,
  ],
  'a merge that is stuck': [
    `git checkout -qf side; echo 2 >b; git add b; ${GIT} commit -qm Two; ${GIT} merge main`,
    'Undo',
    '.git/MERGE_HEAD',
    'Unfinished merge: no longer under way',
  ],
  'a deleted repository': ['rm -rf .git', /^Git · Undo$/, '.git', /Repository: all of \.git.*Bring back/],
  'an overwritten .env': ['echo KEY= >.env', /^\.env · Undo$/, '.env', 'Revert'],
}
for (const [name, [command, line, row, words]] of sampled(Object.entries(ROUND_TRIPS), 7)) {
  test(`${name} is undone from the line under its turn, and redone`, async ({ stage, tab }) => {
    const session = await inRepository(stage)
    const before = stateOf(session)
    await afterTurn(tab, session, command)
    const after = stateOf(session)
    assert.notDeepEqual(after, before)
    await says(tab.tail(1).locator('[data-turnback=changes]'), line)
    await askToUndo(tab)
    await says(tab.fileRow(row), words)
    await tab.accept()
    assert.deepEqual(stateOf(session), before)
    await button(tab.tail(1), 'Redo').click()
    await tab.accept()
    assert.deepEqual(stateOf(session), after)
  })
}

test('a reset, a clean and a dropped table go back with one rewind, and forward with "Restore all"', async ({
  stage,
  tab,
  page,
  dsh,
}) => {
  const session = await inRepository(stage)
  const database = path.join(session.cwd, 'app.db')
  sql(database, 'PRAGMA journal_mode=wal', 'CREATE TABLE orders (n)', 'INSERT INTO orders VALUES (7)')
  const before = stateOf(session)
  const drop = `import sqlite3; sqlite3.connect('app.db').executescript('DROP TABLE orders; VACUUM')`
  await afterTurn(
    tab,
    session,
    'git reset -q --hard HEAD~1',
    'git clean -fdx -e app.db',
    `python3 -c "${drop}"`,
  )
  const after = stateOf(session)
  await says(tab.tail(1), /3 files, .* · 1 commit · \.env, app\.db, todo · Undo/)

  await tab.askToRewind(1)
  await says(tab.dialog, /6 files will be restored.*Git goes back too/)
  assert.deepEqual(await headings(tab.dialog), ['Files', 'Ignored files', 'Git'])
  await says(tab.dialog.getByRole('status'), 'restart any server that uses app.db')
  await tab.accept()
  await says(page.getByRole('alert'), 'Restart any server')
  await says(tab.dock, 'Files went back too')
  assert.deepEqual(stateOf(session), before)
  assert.equal(fs.statSync(path.join(session.cwd, '.env')).mode & 0o777, 0o600)
  assert.deepEqual(sql(database, 'PRAGMA integrity_check'), [['ok']])
  assert.deepEqual(sql(database, 'SELECT n FROM orders'), [[7]])

  await tab.hook('redo').click()
  await tab.dock.waitFor({ state: 'detached' })
  assert.deepEqual(stateOf(session), after)
  assert.doesNotMatch(JSON.stringify(dsh.model.requests), /hunter2/)
})

test.long('"Restore to here" and a branch take git and .env along', async ({ stage, tab }) => {
  const session = await inRepository(stage)
  const states = [stateOf(session)]
  for (const word of ['ONE', 'TWO']) {
    await session.prompt(word, [bash(`echo ${word} | tee b >.env; ${GIT} commit -qam ${word}`)])
    states.push(stateOf(session))
  }
  await recorded(session)
  await tab.open(session)
  await tab.rewindTo(1)
  assert.deepEqual(stateOf(session), states[0])
  await button(tab.dock, 'Restore to here').first().click()
  await says(tab.dock, '1 message rewound')
  assert.deepEqual(stateOf(session), states[1])
  await tab.dock.locator('[data-turnback=redo]:enabled').click()
  await tab.dock.waitFor({ state: 'detached' })

  await tab.askToRewind(2)
  await tab.dialog.getByLabel('Branch into a new session instead').click()
  await says(tab.dialog, 'A new session will open')
  await tab.accept()
  assert.deepEqual(stateOf(session), states[1])
  // The old session offers the way back too, until the page has left it.
  await tab.shows(await tab.movedFrom(session))
  await button(tab.hook('branch-files'), 'Take back').click()
  await tab.hook('branch-files').waitFor({ state: 'detached' })
  assert.deepEqual(stateOf(session), states[2])
})

test.long(
  'rows that must agree are unticked together, and the card says what the turn did',
  async ({ stage, tab, page }) => {
    const session = await inRepository(stage)
    await afterTurn(tab, session, `echo 1 >b; ${GIT} commit -qam One; echo 2 >b; ${GIT} commit -qam Two`)
    await tab.hook('timeline-entry').click()
    await tab.card('ONE').getByRole('button', { name: '2 commits' }).click()
    await says(tab.card('ONE'), /main: forward 2 commits to \w{7} Two/)
    await tab.hook('timeline-entry').click()

    const head = session.git('rev-parse', 'HEAD')
    await askToUndo(tab)
    await toggle(tab, '.git/index')
    assert.equal(await tick(tab, '.git/refs/heads/main').isChecked(), false)
    await tab.accept()
    await says(page.getByRole('alert'), '1 file restored. Part of git was left alone.')
    assert.equal(session.git('rev-parse', 'HEAD'), head)
    await says(tab.tail(1), 'Partly undone')
  },
)

test('a commit of mine on top is a conflict, and both commits stay', async ({ stage, tab }) => {
  const session = await inRepository(stage)
  await afterTurn(tab, session, `echo 1 >b; ${GIT} commit -qam One`)
  writeFiles(session.cwd, { cart: 'mine\n' })
  session.git('commit', '-am', 'Mine')
  await askToUndo(tab)
  const row = tab.fileRow('.git/refs/heads/main')
  await says(row, 'Someone has committed here since')
  assert.equal(await tab.confirm.getAttribute('aria-disabled'), 'true')
  assert.deepEqual(await headings(tab.dialog), ['Git', 'Files'])
  await button(row, 'Keep mine').click()
  await tab.accept()
  assert.equal(session.git('log', '-2', '--format=%s'), 'Mine\nOne')
  assert.equal(readFiles(session.cwd).b, '0\n')
})

test('a pushed branch and a new ignored file start unticked, with their reasons, and go back once ticked', async ({
  stage,
  tab,
  page,
}) => {
  const session = await inRepository(stage)
  git(session.cwd, 'init', '--bare', '--template=', '.git/remote')
  session.git('remote', 'add', 'origin', '.git/remote')
  session.git('push', '-u', 'origin', 'main')
  const head = session.git('rev-parse', 'HEAD')
  await afterTurn(tab, session, `echo 1 >b; ${GIT} commit -qam One; git push -q; echo NEW=1 >.env.local`)
  await askToUndo(tab)
  await says(tab.fileRow('.env.local'), 'The turn made it')
  await says(tab.dialog, 'These commits were pushed')
  const optional = ['.env.local', '.git/refs/heads/main']
  for (const file of optional) assert.equal(await tick(tab, file).isChecked(), false)
  for (const file of optional) await toggle(tab, file)
  await says(tab.dialog, /2 files will be restored.*\. Git goes back too\./)
  await tab.accept()
  await says(page.getByRole('alert'), 'The remote keeps what was pushed')
  assert.equal(session.git('rev-parse', 'HEAD'), head)
  assert.equal('.env.local' in readFiles(session.cwd), false)

  await button(page.getByRole('alert'), 'Take back').click()
  await eventually(() => readFiles(session.cwd)['.env.local'], 'NEW=1\n')
  await eventually(() => session.git('log', '-1', '--format=%s'), 'One')
})

test.long(
  'while git holds its lock nothing is restored, and the dialog goes on afterwards',
  async ({ stage, tab }) => {
    const session = await inRepository(stage)
    const before = stateOf(session)
    await afterTurn(tab, session, `echo 1 >b; ${GIT} commit -qam One`)
    await askToUndo(tab)
    await tab.fileRow('.git/index').waitFor()
    writeFiles(session.cwd, { '.git/index.lock': '' })
    await tab.confirm.click()
    await says(tab.dialog.getByRole('alert'), /another program is using it.*index\.lock/)
    tab.expectErrors(/409/)
    assert.equal(readFiles(session.cwd).b, '1\n')
    fs.rmSync(path.join(session.cwd, '.git/index.lock'))
    await tab.accept()
    assert.deepEqual(stateOf(session), before)
  },
)

test.long('a turn that only looked has no line', async ({ stage, tab }) => {
  const session = await inRepository(stage)
  await afterTurn(tab, session, 'touch a; git status; git gc -q')
  await session.prompt('TWO', [bash('echo 1 >b')])
  await says(tab.tail(2), 'Undo')
  assert.equal(await tab.tail(1).locator('[data-turnback=changes]').count(), 0)
})

test.long('a database that moves with its folder is ticked together with its log', async ({ stage, tab }) => {
  const session = await stage.createSession({ 'old/a': '0\n' })
  const scene = { path: (name) => path.join(session.cwd, name), closers: [] }
  const server = await connect(scene, 'old/app.db', 'PRAGMA journal_mode=wal', 'CREATE TABLE orders (n)')
  await server.kill()
  await afterTurn(tab, session, 'mv old new')
  await askToUndo(tab)
  await toggle(tab, 'new/app.db-wal')
  assert.equal(await tick(tab, 'new/app.db').isChecked(), false)
  await toggle(tab, 'new/app.db')
  await tab.accept()
  assert.deepEqual(sql(scene.path('old/app.db'), 'SELECT name FROM sqlite_master'), [['orders']])
})

test('a secret is shown only after a click of its own', async ({ stage, tab }) => {
  const session = await inRepository(stage)
  await afterTurn(tab, session, 'echo KEY= >.env')
  await askToUndo(tab)
  await tab.fileRow('.env').getByRole('button').click()
  await says(tab.dialog, 'It may hold passwords or keys')
  assert.doesNotMatch(await tab.page.content(), /hunter2/)
  await button(tab.dialog, 'Show the changes').click()
  await says(tab.hook('diff'), 'KEY=hunter2')
})

test.long(
  'a file next door and a lockfile go back, and what is left to do is said',
  async ({ stage, tab, page, dsh }) => {
    const sibling = path.join(writeFiles(tempDir(), { 'lib.js': '0\n' }), 'lib.js')
    const session = await stage.createSession({ 'package.json': '{}', 'package-lock.json': '{}' })
    await dsh.inHost(
      (ctx, id) =>
        void ctx.get('agents').get(id).session.append('sandbox/mode', { mode: 'danger-full-access' }),
      session.id,
    )
    const install =
      'mkdir -p node_modules/pad; echo 1 | tee node_modules/pad/i.js package.json package-lock.json'
    await afterTurn(tab, session, read(sibling), write(sibling, '1\n'), install)
    await askToUndo(tab)
    await tab.fileRow(sibling).waitFor()
    assert.deepEqual(await headings(tab.dialog), ['Files', 'Outside this folder'])
    await says(tab.dialog.getByRole('status'), 'Install them again')
    await tab.accept()
    await says(page.getByRole('alert'), /3 files restored.*Install your packages again/)
    assert.equal(fs.readFileSync(sibling, 'utf8'), '0\n')
  },
)

test.long('the card of a preview without scopes leaves git and .env unticked', async ({ stage, tab }) => {
  const session = await inRepository(stage)
  await afterTurn(tab, session, `echo 1 | tee b >.env; ${GIT} commit -qam One`)
  await tab.command('/time_machine preview 1')
  await button(tab.hook('card'), 'Review and apply').click()
  await says(tab.dialog, '1 file will be restored')
  assert.equal(await tick(tab, '.env').isChecked(), false)
  await tab.accept()
  assert.equal(session.git('log', '-1', '--format=%s'), 'One')
  assert.equal(readFiles(session.cwd)['.env'], '1\n')
  assert.equal(readFiles(session.cwd).b, '0\n')
})

test.long('what a command without scopes left is offered as "Undo the rest"', async ({ stage, tab }) => {
  const session = await inRepository(stage)
  const before = stateOf(session)
  await afterTurn(tab, session, `echo 1 | tee b >.env; ${GIT} commit -qam One`)
  await session.command('/time_machine rewind 1 files')
  await button(tab.tail(1), 'Undo the rest').click()
  await tab.accept()
  assert.deepEqual(stateOf(session), before)
})

test.long(
  'the settings show what each scope holds and leaves out, and a switch applies at once',
  async ({ t, stage, tab }) => {
    t.after(() => stage.configure({ protect: { ignored: true, large: true, ignoredBytes: 2 ** 28 } }))
    const session = await inRepository(stage, { 'notes/big': 'x'.repeat(2 ** 21) })
    await afterTurn(tab, session, 'echo 1 >b')
    const settings = await tab.openSettings()
    await button(settings.getByRole('listitem').filter({ hasText: session.cwd }), 'Contents').click()
    const holding = (scope) => tab.hook('holdings').locator(`[data-scope=${scope}]`)
    await says(holding('repository'), '1 repository')
    await says(holding('ignored'), /3 files, 2.*notes\/big.*\.env/)

    await settings.getByLabel('Budget for ignored files').fill('1')
    await settings.getByRole('switch', { name: 'Large files' }).click()
    await says(holding('large'), 'Off')
    await says(holding('ignored'), /2 files.*1 left out.*notes\/big/)
    await settings.getByRole('switch', { name: 'Ignored files' }).click()
    await says(holding('ignored'), 'Off')
    await session.prompt('TWO', [bash('rm .env')])
    await tab.open(session)
    await says(tab.tail(2), 'Lost, and can’t be brought back: .env')
  },
)

test('after an upgrade the page tells of the stored .env until that is dismissed', async ({
  stage,
  tab,
  page,
  dsh,
}) => {
  const { store } = JSON.parse(fs.readFileSync(new URL('../engine/fixtures/store-v1.json', import.meta.url)))
  const cwd = writeFiles(path.join(tempDir(), 'work'), { a: '0\n' })
  const { dataDir } = (await dsh.post('stores', {})).body
  const folder = path.join(dataDir, `ws-work-${blobId(cwd).slice(0, 16)}`)
  for (const { name, base64 } of store) {
    if (base64 === undefined) fs.mkdirSync(path.join(folder, name), { recursive: true })
    else writeFiles(folder, { [name]: Buffer.from(base64, 'base64') })
  }
  const session = await stage.createSession({}, cwd)
  await afterTurn(tab, session, 'echo 1 >a')
  await says(tab.hook('upgrade'), /\.env.*only your account can read.*switch off “Ignored files”/)
  await button(page, 'Dismiss').click()
  await tab.hook('upgrade').waitFor({ state: 'detached' })
  await page.reload()
  await says(tab.tail(1), '1 file')
  assert.equal(await tab.hook('upgrade').count(), 0)
})

test.reopenAll()
