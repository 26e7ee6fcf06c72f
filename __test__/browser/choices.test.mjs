// What is left out in the dialog stays out, and the dialog says all that will happen and no more.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { bash, pause, readFiles, subagent, writeFiles } from '../rig/index.mjs'
import { browserTests, button, hasFiles, hasFocus, recorded, says } from './driver.mjs'

const test = browserTests()

const tick = (tab, file) => tab.dialog.getByLabel(`Restore ${file}`, { exact: true })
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

test('"Stop and rewind" shows what the agent did meanwhile, and keeps the unticking', async ({
  stage,
  tab,
  page,
}) => {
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
})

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

test('a file left out of a rewind starts unticked when the rewind is moved', async ({ stage, tab }) => {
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

test('an older subagent is named before the confirm, which stops it', async ({ stage, tab, dsh }) => {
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

test('the card of a preview opens the same plan', async ({ stage, tab }) => {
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

test('a change of mode is called one', async ({ stage, tab }) => {
  const session = await stage.oneTurn({ run: 'true\n' }, 'chmod +x run')
  await tab.open(session)
  await tab.askToRewind(1)
  await tab.fileRow('run').getByRole('button').click()
  await says(tab.fileRow('run'), 'Only its permissions change')
})

test('commands after the last turn are rewound too, but for the one that rewinds', async ({
  stage,
  tab,
  page,
}) => {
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
})

test('the focus never falls to the page', async ({ stage, tab, page }) => {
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
