// The dialog: what it shows, what it lets the user choose, and what it says when it cannot go on.
import assert from 'node:assert/strict'
import { bash, pause, readFiles, until, write, writeFiles } from '../rig/index.mjs'
import { browserTests, button, hasFiles, hasFocus, heard, recorded, says } from './driver.mjs'

const test = browserTests()

const lines = (change = {}) => Array.from({ length: 20 }, (_, at) => `${change[at + 1] ?? at + 1}\n`).join('')

test('it lists the files with their diffs, and leaves unticked ones alone', async ({ stage, tab }) => {
  const session = await stage.oneTurn(
    { edited: 'old line\n', gone: 'precious\n', from: lines(), constructor: 'a\n' },
    'echo new line >edited; rm gone; echo hello >made; mv from to; echo b >constructor',
  )
  await tab.open(session)
  await tab.askToRewind(1)
  await says(tab.dialog, '1 message will leave the chat. 5 files will be restored')
  await says(tab.fileRow('edited'), /\+1 −1\s*Revert/)
  await says(tab.fileRow('gone'), /\+1 −0\s*Bring back/)
  await says(tab.fileRow('made'), /\+0 −1\s*Delete/)
  await says(tab.fileRow('to'), 'Goes back to from')

  await tab.fileRow('edited').getByRole('button').click()
  await says(tab.hook('diff').locator('[data-kind=deleted]'), 'new line')
  await says(tab.hook('diff').locator('[data-kind=added]'), 'old line')

  await tab.dialog.getByLabel('Restore made').uncheck()
  await says(tab.dialog, '4 files will be restored')
  await tab.accept()
  assert.deepEqual(readFiles(session.cwd), {
    edited: 'old line\n',
    gone: 'precious\n',
    from: lines(),
    constructor: 'a\n',
    made: 'hello\n',
  })
})

test.long('with every file unticked only the chat goes back', async ({ stage, tab }) => {
  const session = await stage.threeTurns()
  await tab.open(session)
  await tab.askToRewind(2)
  await tab.dialog.getByLabel('1 of 1 file').click()
  await says(tab.dialog, 'No file will change')
  await tab.accept()
  await tab.seesTurns([1])
  assert.deepEqual(readFiles(session.cwd), { a: '3\n' })
})

test('files only, taken back from the toast; then chat only', async ({ stage, tab, page }) => {
  const session = await stage.threeTurns()
  await tab.open(session)
  await tab.askToRewind(2)
  await tab.dialog.getByRole('tab', { name: 'Files only' }).click()
  await says(tab.dialog, 'The chat stays as it is')
  await tab.accept()
  assert.deepEqual(readFiles(session.cwd), { a: '1\n' })
  await button(page.getByRole('alert').filter({ hasText: '1 file restored' }), 'Take back').click()
  await hasFiles(session, { a: '3\n' })
  await tab.seesTurns([1, 2, 3])

  await tab.askToRewind(2)
  await tab.dialog.getByRole('tab', { name: 'Chat only' }).click()
  await says(tab.dialog, 'No file will change')
  await tab.accept()
  await tab.composerHolds('TWO')
  assert.deepEqual(heard(await tab.send('FOUR')), ['ONE', 'FOUR'])
  assert.deepEqual(readFiles(session.cwd), { a: '3\n' })
})

test('merged, conflicting and uncovered files are explained, and conflicts must be decided', async ({
  t,
  stage,
  tab,
  page,
}) => {
  await stage.without(t, 'ignored')
  const session = await stage.oneTurn(
    { '.gitignore': 'notes\n', 'notes/n': 'n', merged: lines(), kept: '1\n', lost: '1\n' },
    'sed -i 2s/.*/agent/ merged; echo 2 >kept; echo 2 >lost; rm -r notes',
  )
  writeFiles(session.cwd, { merged: lines({ 2: 'agent', 18: 'mine' }), kept: 'mine\n', lost: 'mine too\n' })
  const before = readFiles(session.cwd)
  await tab.open(session)
  await tab.askToRewind(1)
  await page.keyboard.press('Enter')
  await says(tab.fileRow('merged'), 'Those edits stay')
  await says(tab.fileRow('notes'), 'there is no copy: git ignores it')
  await says(tab.dialog, 'Decide 2 conflicts first')
  await page.keyboard.press('Enter')
  assert.equal(await tab.confirm.isEnabled(), false)

  await tab.fileRow('lost').getByRole('button').first().click()
  await says(tab.hook('diff').locator('[data-kind=deleted]'), 'mine too')
  assert.deepEqual(readFiles(session.cwd), before)
  await button(tab.fileRow('kept'), 'Keep mine').click()
  await button(tab.fileRow('lost'), 'Overwrite').click()
  await tab.accept()
  assert.deepEqual(readFiles(session.cwd), {
    '.gitignore': 'notes\n',
    merged: lines({ 18: 'mine' }),
    kept: 'mine\n',
    lost: '1\n',
  })

  await tab.hook('redo').click()
  await hasFiles(session, before)
})

test.long('an uncertain file is unticked until the user ticks it', async ({ stage, tab }) => {
  const session = await stage.createSession({ a: '0\n' })
  const job = bash('until [ -e go ]; do sleep 0.05; done; rm go; echo job >unsure', {
    run_in_background: true,
  })
  await session.prompt('ONE', [write('sure', '1\n'), job])
  await recorded(session)
  writeFiles(session.cwd, { go: '' })
  await until(async () => (await session.post('timeline')).body.checkpoints.length > 1)
  await session.idle()
  await recorded(session)

  await tab.open(session)
  await tab.tail(1).hover()
  await button(tab.tail(1), 'Rewind to after this reply').click()
  await says(tab.dialog, 'No message of yours follows this reply')
  await button(tab.dialog, 'Rewind to before turn 1 instead').click()
  await says(tab.fileRow('unsure'), 'You or another agent may have made this change')
  assert.equal(await tab.dialog.getByLabel('Restore unsure').isChecked(), false)
  await says(tab.dialog, '1 file will be restored')
  await tab.dialog.getByLabel('Restore unsure').check()
  await tab.accept()
  assert.deepEqual(readFiles(session.cwd), { a: '0\n' })
})

test.long('an exact restore also takes back edits made by hand', async ({ stage, tab }) => {
  const session = await stage.threeTurns()
  writeFiles(session.cwd, { mine: 'by hand' })
  await tab.open(session)
  await tab.askToRewind(2)
  await says(tab.dialog, '1 file will be restored, and your own edits stay')
  await tab.dialog.getByLabel('Exact restore').check()
  await says(tab.dialog, '2 files will go back exactly as they were')
  await tab.accept()
  assert.deepEqual(readFiles(session.cwd), { a: '1\n' })
})

test('a stale preview refreshes itself, forgets "Overwrite", and asks again', async ({
  stage,
  tab,
  page,
}) => {
  const session = await stage.threeTurns()
  writeFiles(session.cwd, { a: 'mine\n' })
  await tab.open(session)
  await tab.askToRewind(2)
  // The conflict's diff asks for such a plan too.
  await says(tab.hook('diff'), 'mine')
  const planned = page.waitForResponse((response) => response.request().postData()?.includes('overwrite'))
  await button(tab.fileRow('a'), 'Overwrite').click()
  await planned
  writeFiles(session.cwd, { a: 'mine, and newer\n' })
  await tab.confirm.click()
  await says(tab.dialog, 'Files changed after the preview')
  await says(tab.dialog, 'Decide 1 conflict first')
  assert.deepEqual(readFiles(session.cwd), { a: 'mine, and newer\n' })
  await tab.seesTurns([1, 2, 3])

  await button(tab.fileRow('a'), 'Overwrite').click()
  await tab.accept()
  assert.deepEqual(readFiles(session.cwd), { a: '1\n' })
  tab.expectErrors(/status of 4\d\d.*turnback\/rewind/)
})

test.long('another agent at work in the folder is named, and can be stopped', async ({ stage, tab }) => {
  const session = await stage.threeTurns()
  const other = await stage.createSession({}, session.cwd)
  const waiting = pause()
  await other.send('OTHER', [bash('echo other >b'), waiting])
  await waiting.reached
  await tab.open(session)
  await tab.askToRewind(2)
  await tab.confirm.click()
  await says(tab.dialog, 'Still at work in this folder: “Scripted session”')
  assert.deepEqual(readFiles(session.cwd), { a: '3\n', b: 'other\n' })

  await says(tab.confirm, 'Stop and rewind')
  await tab.accept()
  await other.idle()
  assert.deepEqual(readFiles(session.cwd), { a: '1\n', b: 'other\n' })
  tab.expectErrors(/status of 4\d\d.*turnback\/rewind/)
})

test.long('undoing a turn while the next one runs stops that first', async ({ stage, tab }) => {
  const session = await stage.oneTurn({}, 'echo 1 >a')
  const waiting = pause()
  await session.send('TWO', [bash('echo 2 >b'), waiting])
  await waiting.reached
  await tab.open(session)
  await button(tab.tail(1), 'Undo the file changes of turn 1').click()
  await says(tab.confirm, 'Stop and undo')
  await tab.accept()
  await session.idle()
  assert.deepEqual(readFiles(session.cwd), { b: '2\n' })
})

test.long('a read-only session is told so, and can still rewind its chat', async ({ stage, tab }) => {
  const session = await stage.threeTurns()
  await session.command('/permission read-only')
  await tab.open(session)
  await tab.askToRewind(2)
  await tab.page.keyboard.press('Enter')
  await says(tab.dialog, 'This session is read-only')
  await button(tab.dialog, 'Rewind the chat only').click()
  await tab.accept()
  await tab.seesTurns([1])
  assert.deepEqual(readFiles(session.cwd), { a: '3\n' })
  tab.expectErrors(/status of 4\d\d.*turnback\/rewind/)
})

test.long(
  'an unprotected turn says why, and a rewind across it offers what is left',
  async ({ stage, tab }) => {
    const session = await stage.oneTurn({ a: '0\n', b: '', c: '' }, 'echo 1 >a')
    await stage.configure({ maxFiles: 2 })
    await session.prompt('TWO', [bash('echo 2 >a')])
    await recorded(session)
    await stage.configure({ maxFiles: 500_000 })
    await tab.open(session)
    await says(tab.tail(2), 'can’t be undone: A size limit was reached. Exclude large folders')

    await tab.askToRewind(1)
    await says(tab.dialog, 'Turn 2 has no checkpoint')
    await button(tab.dialog, 'Rewind the chat only').waitFor()
    assert.equal(await tab.confirm.isEnabled(), false)
    await button(tab.dialog, 'Try an exact restore').click()
    await tab.accept()
    assert.deepEqual(readFiles(session.cwd), { a: '0\n', b: '', c: '' })
    tab.expectErrors(/status of 4\d\d.*turnback\/rewind/)
  },
)

test.long('a lost connection is said to be so, and "Try again" goes on', async ({ stage, tab, page }) => {
  const session = await stage.threeTurns()
  await tab.open(session)
  await page.route('**/api/turnback/rewind', (route) => route.abort(), { times: 1 })
  await tab.askToRewind(3)
  await says(tab.dialog, 'DSH did not answer. Check that it is running')
  await button(tab.dialog, 'Try again').click()
  await tab.accept()
  assert.deepEqual(readFiles(session.cwd), { a: '2\n' })
  tab.expectErrors(/ERR_FAILED.*turnback\/rewind/)
})

test.long('a reply that breaks our drawing leaves DSH standing', async ({ stage, tab, page }) => {
  const session = await stage.threeTurns()
  await page.route('**/api/turnback/{timeline,conversation}', (route) =>
    route.fulfill({ json: { cuts: 7, pending: {} } }),
  )
  await tab.open(session)
  await until(() => tab.errors.some((error) => error.includes('[turnback] drawing failed')))
  await tab.seesTurns([1, 2, 3])
  assert.deepEqual(heard(await tab.send('FOUR')), ['ONE', 'TWO', 'THREE', 'FOUR'])
  await page.unrouteAll({ behavior: 'wait' })
  await page.reload()
  await says(tab.tail(3), '1 file')
  tab.expectErrors(/TypeError/)
})

test('markup in a file name, a prompt and a label shows as text', async ({ stage, tab, page }) => {
  const name = '<img src=x onerror=document.title=1337>'
  const prompt = `say "hi" & 'bye' {n} <img src=x onerror=document.title=1337>\n</style><b>second</b> line`
  const label = `"a" <b>label</b>\n<img src=x onerror=document.title=1337>`
  const flat = (text) => text.replace('\n', ' ')
  const session = await stage.createSession()
  await session.prompt(prompt, [write(name, '<script>document.title=1337</script>\n')])
  await recorded(session)
  const [{ id }] = (await session.post('timeline')).body.checkpoints
  await session.post('name', { id, label })
  await session.command('/time_machine list')
  await tab.open(session)
  const isInert = async () => {
    assert.equal(await page.locator('img[src=x], [data-turnback] b, [role=dialog] b').count(), 0)
    assert.doesNotMatch(await page.title(), /1337/)
  }

  await says(tab.hook('card'), flat(label))
  await tab.hook('timeline-entry').click()
  await says(tab.timeline, flat(prompt))
  await says(tab.timeline, flat(label))
  await says(tab.timeline, name)
  await tab.askToRewind(1)
  await tab.fileRow(name).getByRole('button').click()
  await says(tab.hook('diff'), '<script>document.title=1337</script>')
  await isInert()

  await tab.accept()
  await says(tab.dock, flat(prompt))
  await isInert()
  assert.deepEqual(readFiles(session.cwd), {})
  assert.ok((await tab.send()).texts.includes(prompt))
})

test.long(
  'a narrow window holds the whole dialog, and Escape returns the focus',
  async ({ t, stage, tab, page }) => {
    const long = `${'folder/'.repeat(12)}file`
    const session = await stage.oneTurn({ [long]: '0\n' }, `echo 1 >${long}; touch f{1..40}`)
    writeFiles(session.cwd, { [long]: 'mine\n' })
    await tab.open(session)
    const size = page.viewportSize()
    t.after(() => page.setViewportSize(size))
    await page.setViewportSize({ width: 400, height: 600 })
    await tab.askToRewind(1)
    await tab.fileRow(long).waitFor()
    for (const control of [
      tab.confirm,
      button(tab.dialog, 'Overwrite'),
      tab.dialog.getByLabel('Exact restore'),
    ]) {
      const { x, y, width, height } = await control.boundingBox()
      assert.ok(x >= 0 && y >= 0 && x + width <= 400 && y + height <= 600, `${control} is out of view`)
    }
    const list = await tab.hook('files').boundingBox()
    const option = await tab.dialog.getByLabel('Branch into').boundingBox()
    assert.ok(list.y + list.height <= option.y, 'the list runs over the options')
    await page.keyboard.press('Escape')
    await hasFocus(tab.promptRow(1).locator('[data-turnback=rewind]'))
  },
)

test.reopenAll()
