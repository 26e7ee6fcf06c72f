import assert from 'node:assert/strict'
import { browserTests, button, eventually, heard, recorded, says } from '../browser/driver.mjs'
import { bash, readFiles, until } from '../rig/index.mjs'

const test = browserTests()

const isInView = (locator) =>
  eventually(async () => {
    const box = await locator.boundingBox()
    return box !== null && box.y >= 0 && box.y < locator.page().viewportSize().height
  }, true)

test('250 turns: navigated, rewound deep, reloaded, and rewound past the checkpoints', async ({
  stage,
  tab,
  page,
}) => {
  const session = await stage.createSession({ a: '0\n' })
  for (let turn = 1; turn <= 250; turn++) {
    const writes = [59, 60, 250].includes(turn)
    await session.send(`T${turn}`, writes ? [bash(`echo ${turn} >a`)] : [])
    if (turn % 10 === 0) await session.idle()
  }
  await recorded(session)
  await tab.open(session)
  await page.reload()
  await tab.shows(session)

  await tab.hook('timeline-entry').click()
  await button(tab.timeline, 'Load earlier').click()
  await tab.card('T200').getByRole('button').first().click()
  await isInView(tab.promptRow(200))
  await button(tab.timeline, 'Previous turn').click()
  await isInView(tab.promptRow(199))
  await button(tab.timeline, 'Latest').click()
  await isInView(tab.promptRow(250))

  await tab.timeline.getByRole('searchbox').fill('T60')
  await button(tab.timeline, 'Rewind to before turn 60').click()
  await tab.accept()
  await says(tab.dock, '191 messages rewound')
  await tab.hook('timeline-entry').click()
  assert.deepEqual(readFiles(session.cwd), { a: '59\n' })

  await page.reload()
  await says(tab.dock, '191 messages rewound')
  await isInView(tab.promptRow(59))
  assert.equal(Math.max(...(await tab.visibleTurns())), 59)
  await eventually(() => page.locator('nav button[data-index]').last().getAttribute('data-index'), '58')

  while ((await tab.promptRow(10).count()) === 0) {
    const shown = await page.locator('[data-chat-turn]').count()
    await page.locator('[data-chat-flow] > div > button').first().click()
    await until(async () => (await page.locator('[data-chat-turn]').count()) > shown)
  }
  await tab.askToRewind(10)
  await says(tab.dialog, 'Turn 10 has no checkpoint')
  await button(tab.dialog, 'Rewind the chat only').click()
  await tab.accept()
  await tab.composerHolds('T10')
  assert.deepEqual(heard(await tab.send('NEW')), [
    ...Array.from({ length: 9 }, (_, at) => `T${at + 1}`),
    'NEW',
  ])
  tab.expectErrors(/status of 4\d\d.*turnback\/rewind/)
})

test.reopenAll()
