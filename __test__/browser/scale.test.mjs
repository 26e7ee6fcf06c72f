// Long sessions, huge turns, and what the page shows while a big restore runs or after it was cut off.
import assert from 'node:assert/strict'
import { crashDuring, homeWithFaultyEngine } from '../rig/faults.mjs'
import { bash, readFiles, until, writeFiles } from '../rig/index.mjs'
import { browserTests, button, eventually, heard, recorded, says } from './driver.mjs'

const test = browserTests({ home: homeWithFaultyEngine(), config: { timeoutMs: 600_000 } })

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

test('5,000 files: a light list, a progress bar, and "Recover" after a crash', async ({
  stage,
  tab,
  page,
  dsh,
}) => {
  const names = Array.from({ length: 5000 }, (_, at) => `f${1000 + at}`)
  const all = (text) => Object.fromEntries(names.map((name) => [name, `${text} ${name}\n`]))
  const session = await stage.oneTurn({}, 'true')
  await tab.open(session)
  writeFiles(session.cwd, all('old'))
  await stage.lingering('beginTurn', 'store', async () => {
    await session.send('TWO', [bash('for f in f*; do echo "new $f" >$f; done')])
    await says(tab.hook('progress'), /Saving a checkpoint\s*[\d,]+ \/ 5,000/)
  })
  await says(tab.tail(2), '5,000 files, +5,000 −5,000')
  await tab.askToRewind(2)
  await says(tab.dialog, '5,000 of 5,000 files')
  await tab.hook('files').evaluate((list) => list.scrollTo({ top: list.scrollHeight }))
  await tab.dialog.getByLabel('Restore f5999').uncheck()
  assert.ok((await tab.dialog.getByRole('listitem').count()) < 60, 'only the rows in view are on the page')

  await stage.lingering('restore', 'restore', async () => {
    await tab.confirm.click()
    await says(tab.hook('progress'), /Restoring files\s*[\d,]+ \/ 4,999/)
  })
  await says(tab.dock, '1 message rewound')
  assert.deepEqual(readFiles(session.cwd), { ...all('old'), f5999: 'new f5999\n' })
  await tab.hook('progress').waitFor({ state: 'detached' })

  await page.goto('about:blank')
  await crashDuring(session, 'f1000', () => session.post('redo'))
  await page.goto(dsh.url)
  await button(page.getByRole('alert').filter({ hasText: 'A restore was interrupted' }), 'Recover').click()
  await says(page.getByRole('alert'), 'Recovered')
  assert.deepEqual(readFiles(session.cwd), { ...all('old'), f5999: 'new f5999\n' })
  await says(page.getByRole('status'), 'DSH ended in the middle of a rewind')
  assert.equal(await button(page, 'Recover').count(), 0)
})

test.reopenAll()
