// What is left out in the dialog stays out, and the dialog says all that will happen and no more.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { bash, edit, pause, read, readFiles, subagent, writeFiles } from '../rig/index.mjs'
import { duringNap, NAP } from '../rig/processes.mjs'
import { browserTests, button, eventually, hasFiles, hasFocus, recorded, says } from './driver.mjs'

const test = browserTests()

const lines = (change = {}) =>
  Array.from({ length: 20 }, (_, at) => `${change[at + 1] ?? `line ${at + 1}`}\n`).join('')
const tick = (tab, file) => tab.dialog.getByLabel(`Restore ${file}`, { exact: true })
const job = (command) => bash(command, { run_in_background: true })
const modeOf = (session, file) => fs.statSync(path.join(session.cwd, file)).mode & 0o777

test('files unticked under a ticked folder stay', async ({ stage, tab }) => {
  const session = await stage.oneTurn(
    { 'src/a': 'old\n' },
    'chmod 700 src; echo new >src/a; echo new >src/new',
  )
  await tab.open(session)
  await tab.askToRewind(1)
  await tick(tab, 'src/a').uncheck()
  await tick(tab, 'src/new').uncheck()
  await tab.accept()
  assert.deepEqual(readFiles(session.cwd), { 'src/a': 'new\n', 'src/new': 'new\n' })
  assert.notEqual(modeOf(session, 'src'), 0o700)
})

test.long(
  '"Stop and rewind" shows what the agent did meanwhile, and keeps the unticking',
  async ({ stage, tab, page }) => {
    const session = await stage.createSession({ a: '0\n', b: '0\n', c: '0\n', d: '0\n' })
    const [first, second] = [pause(), pause()]
    await session.send('ONE', [bash('echo 1 >a; echo 1 >b'), first, second])
    await first.reached
    await tab.open(session)
    await tab.askToRewind(1)
    await tab.fileRow('b').waitFor()
    const planned = page.waitForResponse('**/api/turnback/rewind')
    await tick(tab, 'b').uncheck()
    await planned
    first.release(bash('rm c; echo 1 >d'))
    await second.reached
    await tab.confirm.click()
    await says(tab.dialog, 'Files changed after the preview')
    await says(tab.fileRow('c'), 'Bring back')
    assert.equal(await tick(tab, 'b').isChecked(), false)
    await tab.accept()
    assert.deepEqual(readFiles(session.cwd), { a: '0\n', b: '1\n', c: '0\n', d: '0\n' })
    tab.expectErrors(/status of 4\d\d.*turnback\/rewind/)
  },
)

test('a confirm that overtakes the new plan applies no row that was not on screen', async ({
  stage,
  tab,
}) => {
  const session = await stage.oneTurn({ a: '0\n', b: '0\n' }, 'echo 1 >a; echo 1 >b')
  await tab.open(session)
  await tab.askToRewind(1)
  await tab.dialog.getByLabel('Exact restore').check()
  await says(tab.dialog, '2 files will go back exactly')
  await tab.dialog.locator('fieldset:enabled').waitFor()
  writeFiles(session.cwd, { mine: 'new\n' })
  const plan = await tab.holdBack('rewind')
  await tick(tab, 'b').uncheck()
  await tab.confirm.click()
  await plan.release()
  await says(tab.dialog, 'Files changed after the preview')
  await tick(tab, 'mine').uncheck()
  await tab.accept()
  assert.deepEqual(readFiles(session.cwd), { a: '0\n', b: '1\n', mine: 'new\n' })
})

test.long('a file left out of a rewind starts unticked when the rewind is moved', async ({ stage, tab }) => {
  const session = await stage.oneTurn({}, 'echo 1 >a')
  await session.prompt('TWO', [bash('echo 2 >a; echo 2 >f')])
  await recorded(session)
  await tab.open(session)
  await tab.askToRewind(2)
  await tick(tab, 'f').uncheck()
  await tab.accept()
  await tab.askToRewind(1)
  await says(tab.fileRow('f'), 'Leave')
  await tick(tab, 'f').check()
  await tab.accept()
  assert.deepEqual(readFiles(session.cwd), {})
})

test.long(
  'beside a job the known edit goes back, and the uncertain part only on request',
  async ({ stage, tab }) => {
    const session = await stage.createSession({ f: lines() })
    const editing = job("until rm go; do sleep 0.05; done; sed -i 's/line 16/job/' f; sleep 600")
    await session.prompt('ONE', [read('f'), edit('f', 'line 11', 'agent'), editing])
    await recorded(session)
    writeFiles(session.cwd, { go: '' })
    await hasFiles(session, { f: lines({ 11: 'agent', 16: 'job' }) })
    await session.prompt('TWO', [])
    await recorded(session)
    await tab.open(session)
    await tab.askToRewind(1)
    await says(tab.fileRow('f'), 'Only the agent’s own edits go back')
    await says(tab.hook('stopped'), 'Job: until rm go')
    const uncertainToo = tab.dialog.getByLabel('Undo the uncertain part too')
    await uncertainToo.check()
    await says(tab.fileRow('f'), '+2 −2')
    await says(tab.dialog, 'including the uncertain changes that you ticked')
    await uncertainToo.uncheck()
    await says(tab.fileRow('f'), '+1 −1')
    await tab.accept()
    assert.deepEqual(readFiles(session.cwd), { f: lines({ 16: 'job' }) })
  },
)

test('a save during a command is unticked with its reason, and a row takes my word', async ({
  stage,
  tab,
}) => {
  const session = await stage.createSession({ a: '0\n', notes: 'old\n' })
  await session.send('ONE', [bash(`${NAP}; echo 2 >a; echo 2 >b`)])
  await duringNap(session, () => writeFiles(session.cwd, { notes: 'mine\n', new: 'mine\n' }))
  await session.idle()
  await recorded(session)
  await tab.open(session)
  await tab.askToRewind(1)
  const ticks = () => Promise.all(['a', 'b', 'new', 'notes'].map((file) => tick(tab, file).isChecked()))
  const claim = (file, name) => tab.fileRow(file).getByRole('switch', { name })
  await says(
    tab.fileRow('notes'),
    /Saved while sleep 600;.* ran, probably not by it\. Last written .*\d:\d\d:\d\d/,
  )
  await says(tab.fileRow('a'), /While sleep 600;.* ran\. Last written/)
  assert.deepEqual(await ticks(), [true, true, false, false])

  await claim('b', 'This was me').click()
  await eventually(ticks, [true, false, false, false])
  await claim('new', 'This was the agent').click()
  await eventually(ticks, [true, false, true, false])
  await tab.page.keyboard.press('Escape')
  await tab.askToRewind(1)
  await eventually(ticks, [true, false, true, false])
  assert.ok(await claim('b', 'This was me').isChecked())
  await says(tab.fileRow('b'), 'Yours')
  await tab.accept()
  assert.deepEqual(readFiles(session.cwd), { a: '0\n', b: '2\n', notes: 'mine\n' })

  // As on a system that gives no evidence.
  await tab.page.route('**/api/turnback/rewind', async (route) => {
    const body = await (await route.fetch()).text()
    await route.fulfill({
      contentType: 'application/json',
      body: body.replaceAll(/"watch":"\w+"/g, '"watch":"none"'),
    })
  })
  await tab.open(await stage.oneTurn({}, 'echo 1 >a'))
  await tab.askToRewind(1)
  await says(tab.dialog, 'Anything you saved in it while a command ran goes back too')
  assert.doesNotMatch(await tab.dialog.innerText(), /edits stay/)
  await tab.page.unrouteAll({ behavior: 'wait' })
})

test.long('an older subagent is named before the confirm, which stops it', async ({ stage, tab, dsh }) => {
  const working = pause()
  dsh.model.script('Think on', [working])
  const session = await stage.createSession({ a: '0\n' })
  await session.prompt('ONE', [subagent('Think on', { description: 'Research prices' })])
  await working.reached
  await session.prompt('TWO', [bash('echo 2 >a')])
  await recorded(session)
  await tab.open(session)
  await tab.askToRewind(2)
  await says(tab.hook('stopped'), 'Subagent: Research prices')
  await says(tab.confirm, 'Stop and rewind')
  await tab.accept()
  assert.deepEqual(readFiles(session.cwd), { a: '0\n' })
})

test.long('a conflict counts the lines that "Overwrite" would take', async ({ stage, tab }) => {
  const session = await stage.oneTurn({ a: 'old\n' }, 'echo new >a')
  writeFiles(session.cwd, { a: 'mine\n'.repeat(41) })
  await tab.open(session)
  await tab.askToRewind(1)
  await says(tab.fileRow('a'), /\+1 −41\s*Conflict/)
  await button(tab.fileRow('a'), 'Overwrite').click()
  await says(tab.fileRow('a'), /\+1 −41\s*Overwrite/)
})

test.long('the card of a preview opens the same plan', async ({ stage, tab }) => {
  const session = await stage.oneTurn({ a: '0\n', b: '0\n', c: '0\n' }, 'echo 1 | tee a b c')
  writeFiles(session.cwd, { a: 'mine\n' })
  const [{ id }] = (await session.post('timeline')).body.checkpoints
  await session.command(`/time_machine preview ${id} --overwrite --skip ./b`)
  await tab.open(session)
  await button(tab.hook('card'), 'Review and apply').click()
  await says(tab.dialog, '2 files will be restored, replacing your edits')
  assert.equal(await tick(tab, 'b').isChecked(), false)
  await tab.accept()
  assert.deepEqual(readFiles(session.cwd), { a: '0\n', b: '1\n', c: '0\n' })
})

test.long(
  'a loss is said before and after the undo, and an ignored file moves back with its folder',
  async ({ t, stage, tab, page }) => {
    await stage.without(t, 'ignored')
    const session = await stage.oneTurn(
      { '.gitignore': '.env\n', '.env': 'top\n', 'svc/.env': 'inner\n', 'svc/main.js': lines() },
      'mv svc backend; echo oops >.env',
    )
    await tab.open(session)
    await button(tab.tail(1), 'Undo the file changes of turn 1').click()
    await says(tab.fileRow('backend/.env'), 'Moves back to svc/.env with its folder')
    await says(tab.fileRow('.env'), /Lost\s*It was deleted or overwritten/)
    await says(tab.dialog, '1 file can’t be brought back')
    await tab.accept()
    await says(page.getByRole('alert'), 'can’t be brought back: .env')
    assert.equal(readFiles(session.cwd)['svc/.env'], 'inner\n')
  },
)

test.long('an open database names who has it, and can only be kept', async ({ t, stage, tab }) => {
  const sql = (statement) =>
    `import sqlite3; db = sqlite3.connect('app.db'); db.executescript('${statement}')`
  const session = await stage.oneTurn({}, `python3 -c "${sql('create table t (a)')}"`)
  await session.prompt('TWO', [bash(`echo 2 >a; python3 -c "${sql('insert into t values (1)')}"`)])
  await recorded(session)
  const server = spawn('python3', ['-uc', `${sql('select * from t')}; print(); input()`], {
    cwd: session.cwd,
  })
  t.after(() => server.kill())
  await once(server.stdout, 'data')
  const database = readFiles(session.cwd)['app.db']

  await tab.open(session)
  await tab.askToRewind(2)
  await says(tab.fileRow('app.db'), /python.* has this database open/)
  assert.equal(await button(tab.fileRow('app.db'), 'Overwrite').count(), 0)
  await button(tab.fileRow('app.db'), 'Keep mine').click()
  await tab.accept()
  assert.deepEqual(readFiles(session.cwd), { 'app.db': database })
})

test.long('a change of mode is called one', async ({ stage, tab }) => {
  const session = await stage.oneTurn({ run: 'true\n' }, 'chmod +x run')
  await tab.open(session)
  await tab.askToRewind(1)
  await tab.fileRow('run').getByRole('button').click()
  await says(tab.fileRow('run'), 'Only its permissions change')
})

test.long(
  'commands after the last turn are rewound too, but for the one that rewinds',
  async ({ stage, tab, page }) => {
    const session = await stage.threeTurns()
    await session.command('/time_machine status')
    await session.command('/time_machine rewind 3')
    await tab.open(session)
    const card = (args) =>
      tab.hook('card').filter({ has: page.getByText(`/time_machine ${args}`, { exact: true }) })
    for (const next of [() => tab.send('FOUR'), () => page.reload(), () => {}]) {
      await tab.promptRow(2).waitFor()
      await card('rewind 3').waitFor()
      await card('status').waitFor({ state: 'hidden' })
      await next()
    }
    await tab.hook('cut').waitFor()
  },
)

test.long('the focus never falls to the page', async ({ stage, tab, page }) => {
  const session = await stage.threeTurns()
  await tab.open(session)
  await tab.tail(3).hover()
  await button(tab.tail(3), 'Rewind to after this reply').click()
  await button(tab.dialog, 'Rewind to before turn 3 instead').click()
  await hasFocus(tab.confirm)
  await tab.dialog.getByRole('tab', { name: 'Files only' }).click()
  await tab.accept()
  await button(page.getByRole('alert').filter({ hasText: '1 file restored' }), 'Take back').click()
  await hasFiles(session, { a: '3\n' })
  await hasFocus(tab.composer)
})

test.reopenAll()
