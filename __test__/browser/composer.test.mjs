// What the user typed is never lost, and the composer never changes under their hands.
import assert from 'node:assert/strict'
import { browserTests, button, hasFocus, heard, says } from './driver.mjs'

const test = browserTests()

test('what is typed as soon as the dialog has gone is what gets sent', async ({ stage, tab, page }) => {
  const session = await stage.threeTurns()
  await tab.open(session)
  await tab.askToRewind(2)
  await tab.fileRow('a').waitFor()
  const view = await tab.holdBack('conversation')
  await tab.accept()
  await tab.composer.fill('FOUR')
  await view.release()
  await tab.dock.locator('[data-turnback=redo]:enabled').waitFor()
  await page.keyboard.type('1')
  assert.deepEqual(heard(await tab.send()), ['ONE', 'FOUR1'])
})

test('typing while a rewind is on its way stays, and the prompt is offered beside it', async ({
  stage,
  tab,
  page,
}) => {
  const session = await stage.threeTurns()
  await tab.open(session)
  await tab.rewindTo(1)
  const redo = await tab.holdBack('redo')
  await button(tab.dock.getByRole('listitem').filter({ hasText: 'ONE' }), 'Restore to here').click()
  await tab.composer.fill('FO')
  await redo.release()
  await says(tab.dock, '2 messages rewound')
  await tab.dock.locator('[data-turnback=redo]:enabled').waitFor()
  await hasFocus(tab.composer)
  await page.keyboard.type('UR')
  assert.equal(await tab.composer.innerText(), 'FOUR')
  await says(tab.hook('draft'), /The rewound prompt\s*TWO/)
  assert.deepEqual(heard(await tab.send()), ['ONE', 'FOUR'])
  await tab.hook('draft').waitFor({ state: 'detached' })
  await tab.composerHolds('')
})

test.reopenAll()
