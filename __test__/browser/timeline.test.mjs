// The time machine, the cards of /time_machine, the settings card and the two languages.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import { bash, readFiles, write, writeFiles } from '../rig/index.mjs'
import { browserTests, button, eventually, hasFiles, hasFocus, recorded, says } from './driver.mjs'

const test = browserTests()

async function openTimeline(tab, session) {
  await tab.open(session)
  await tab.hook('timeline-entry').click()
  await tab.card('Turn').first().waitFor()
}

test('the timeline opens by its button, by Alt+T and by /rewind', async ({ stage, tab, page }) => {
  await openTimeline(tab, await stage.threeTurns())
  await page.keyboard.press('Alt+t')
  await tab.timeline.waitFor({ state: 'hidden' })
  await hasFocus(tab.composer)
  await page.keyboard.press('Alt+t')
  await hasFocus(tab.timeline.getByRole('searchbox'))
  await page.keyboard.press('Alt+t')
  await tab.timeline.waitFor({ state: 'hidden' })
  await tab.command('/rewind')
  await says(tab.card('Turn 2'), /TWO\s*1 file, \+1 −1/)
  await tab.composerHolds('')
})

test.long('/rewind is left to a plugin of the host that has it', async ({ t, stage, tab, dsh }) => {
  await dsh.inHost((ctx) => {
    const handler = () => ({ kind: 'success', text: 'The other plugin answers.' })
    globalThis.removeRival = ctx.get('commands').register({ name: 'rewind', description: 'Rival', handler })
  })
  t.after(() => dsh.inHost(() => void globalThis.removeRival()))
  await tab.open(await stage.oneTurn({}, 'true'))
  await tab.composer.pressSequentially('/rew')
  await tab.page.getByRole('option').filter({ hasText: 'Rival' }).click()
  await says(tab.page.locator('[data-chat-flow-kind=command]'), 'The other plugin answers.')
  assert.equal(await tab.timeline.count(), 0)
})

test.long('the keyboard alone searches, walks the cards and rewinds', async ({ stage, tab, page }) => {
  const session = await stage.threeTurns()
  await session.prompt('FOUR', [bash('touch f{100..299} zebra.txt')])
  await recorded(session)
  await tab.open(session)
  await page.keyboard.press('Alt+t')
  const search = tab.timeline.getByRole('searchbox')
  await hasFocus(search)
  const headings = async () => (await tab.card('Turn').allInnerTexts()).map((text) => text.split('\n')[0])

  await page.keyboard.type('ZEBRA')
  await eventually(headings, ['Turn 4'])
  await search.fill('two')
  await eventually(headings, ['Turn 2'])
  await search.fill('')
  await eventually(headings, ['Turn 4', 'Turn 3', 'Turn 2', 'Turn 1'])

  for (const key of ['ArrowDown', 'End', 'ArrowUp', 'Tab', 'Tab']) await page.keyboard.press(key)
  const rewind = button(tab.timeline, 'Rewind to before turn 2')
  await hasFocus(rewind)
  assert.notEqual(await rewind.evaluate((node) => getComputedStyle(node).outlineStyle), 'none')
  await page.keyboard.press('Enter')
  await hasFocus(tab.confirm)
  await page.keyboard.press('Enter')
  await tab.seesTurns([1])
  await hasFiles(session, { a: '1\n' })
  await says(tab.card('Restore').first(), 'Rewound to before turn 2')
  await button(tab.card('THREE'), 'Restore to here').click()
  await hasFiles(session, { a: '3\n' })
})

test('a card shows its calls and diffs, and undoes one call or the turn', async ({ stage, tab }) => {
  const session = await stage.createSession()
  await session.prompt('ONE', [write('first', 'alpha\n'), bash('echo beta >second')])
  await session.prompt('TWO', [bash('echo gamma >third')])
  await recorded(session)
  await openTimeline(tab, session)
  const card = tab.card('ONE')
  await card.getByRole('button', { name: '2 files' }).click()
  await card.getByRole('listitem').filter({ hasText: 'Added' }).getByRole('button', { name: 'first' }).click()
  await says(tab.hook('diff').locator('[data-kind=added]'), 'alpha')

  await button(card.getByRole('listitem').filter({ hasText: 'bash' }), 'Undo this call').click()
  await tab.accept()
  assert.deepEqual(readFiles(session.cwd), { first: 'alpha\n', third: 'gamma\n' })
  await says(tab.timeline, 'Undid one call of turn 1')

  await button(card, 'Undo the rest').click()
  await tab.accept()
  assert.deepEqual(readFiles(session.cwd), { third: 'gamma\n' })
  await tab.seesTurns([1, 2])
})

test('checkpoints are named and saved, and a saved point is restored exactly', async ({
  stage,
  tab,
  page,
}) => {
  const session = await stage.threeTurns()
  await openTimeline(tab, session)
  await button(tab.card('TWO'), 'Name this checkpoint').click()
  await page.keyboard.type('worked here')
  await page.keyboard.press('Enter')
  await says(tab.card('TWO'), 'worked here')

  await button(tab.timeline, 'Save now').click()
  await page.keyboard.type('before the storm')
  await page.keyboard.press('Enter')
  await tab.card('before the storm').waitFor()
  const { checkpoints } = (await session.post('timeline')).body
  assert.deepEqual(
    checkpoints.map(({ label }) => label),
    ['before the storm', undefined, 'worked here', undefined],
  )

  writeFiles(session.cwd, { a: 'mine\n', b: 'mine\n' })
  await button(tab.card('before the storm'), 'Go back to this').click()
  await says(tab.dialog, '2 files will go back exactly')
  await tab.accept()
  assert.deepEqual(readFiles(session.cwd), { a: '3\n' })
})

test.long('the cards of /time_machine have working buttons', async ({ stage, tab }) => {
  const session = await stage.threeTurns()
  const [{ id }] = (await session.post('timeline')).body.checkpoints
  await tab.open(session)
  const card = tab.hook('card').last()

  await tab.command(`/time_machine preview ${id}`)
  await says(card, '/time_machine undo ')
  await button(card, 'Review and apply').click()
  await tab.accept()
  assert.deepEqual(readFiles(session.cwd), { a: '2\n' })

  await tab.command('/time_machine list')
  await button(card.getByRole('listitem').filter({ hasText: 'Undid turn 3' }), 'Take back').click()
  await tab.accept()
  assert.deepEqual(readFiles(session.cwd), { a: '3\n' })
  await button(card, 'Open the time machine').click()
  await tab.timeline.waitFor()

  await tab.command('/time_machine rewind 2')
  await tab.seesTurns([1])
  await tab.composerHolds('TWO')
  await tab.hook('redo').click()
  await hasFiles(session, { a: '3\n' })
})

test.long('settings apply live, and errors and stores are listed', async ({ stage, tab, page }) => {
  const session = await stage.oneTurn({ a: '0\n' }, 'echo 1 >a')
  const settings = await tab.openSettings()
  const saved = async (field, text) => {
    await settings.getByLabel(field).fill(text)
    await Promise.all([page.waitForResponse(/settings\/mutate/), settings.getByLabel(field).blur()])
  }

  await settings.getByLabel('Turns kept per session').fill('many')
  await page.keyboard.press('Enter')
  await says(settings.getByRole('alert'), 'Enter a whole number above zero')
  await saved('Turns kept per session', '２００')
  await saved('Never protect', '*.tmp\n\n')
  await session.prompt('TWO', [bash('echo 2 >a; echo 2 >b.tmp')])
  await recorded(session)
  const [{ files }] = (await session.post('timeline')).body.checkpoints
  assert.deepEqual(
    files.filter(({ status }) => status !== 'uncovered').map(({ path }) => path),
    ['a'],
  )

  await saved('Most files in a workspace', '1')
  writeFiles(session.cwd, { c: '', d: '' })
  await session.prompt('THREE', [bash('echo 3 >a')])
  await says(settings, 'A size limit was reached')
  await saved('Most files in a workspace', '')
  await eventually(() => settings.getByLabel('Most files in a workspace').inputValue(), '500000')

  const { dir } = (await session.post('timeline')).body.store
  const store = settings.getByRole('listitem').filter({ hasText: session.cwd }).first()
  await says(store, /\d ?\w*B/)
  await button(store, 'Tidy').click()
  await says(page.getByRole('alert'), 'Tidied')
  await button(store, 'Delete').click()
  assert.ok(fs.readdirSync(dir).length > 1)
  await button(tab.dialog, 'Delete for good').click()
  await store.waitFor({ state: 'detached' })
  assert.deepEqual(fs.readdirSync(dir), ['lock'])
  assert.equal(readFiles(session.cwd).a, '3\n')
})

test('the page and the command replies switch language live', async ({ stage, tab, page, dsh }) => {
  const session = await stage.threeTurns()
  await openTimeline(tab, session)
  await tab.rewindTo(3)
  const told = page.waitForResponse(/turnback\/language/)
  await dsh.inHost((ctx) =>
    ctx
      .get('settings')
      .update('locale', { preference: 'zh' })
      .then(() => true),
  )
  await told
  await says(tab.dock, '已回退 1 条消息')
  await says(tab.timeline, '第 2 轮')
  await says(tab.tail(2), '1 个文件，+1 −1 · 撤销')
  assert.match((await session.command('/time_machine status')).text, /\p{Script=Han}/u)
  await button(tab.dock, '全部恢复').click()
  await hasFiles(session, { a: '3\n' })
})

test.long('switching the plugin off and on again leaves the page working', async ({ stage, tab, dsh }) => {
  const session = await stage.threeTurns()
  await tab.open(session)
  await dsh.setEnabled(false)
  await tab.hook('timeline-entry').waitFor({ state: 'detached' })
  await tab.seesTurns([1, 2, 3])
  assert.equal(await tab.page.evaluate(() => document.head.innerHTML.includes('turnback_')), false)
  await tab.composer.fill('typed while it was off')
  await dsh.setEnabled(true)
  await tab.rewindTo(2)
  await says(tab.hook('draft'), 'typed while it was off')
  await hasFiles(session, { a: '1\n' })
})

test.reopenAll()
