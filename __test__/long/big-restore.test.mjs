// Huge turns, and what the page shows while a big restore runs or after it was cut off.
import assert from 'node:assert/strict'
import { browserTests, button, says } from '../browser/driver.mjs'
import { crashDuring, homeWithFaultyEngine } from '../rig/faults.mjs'
import { bash, readFiles, until, writeFiles } from '../rig/index.mjs'

const test = browserTests({ home: homeWithFaultyEngine(), config: { timeoutMs: 600_000 } })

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
  // The rows are listed while the full scan has yet to begin.
  const fullScans = []
  await page.route('**/rewind', (route) =>
    route.request().postDataJSON().quick ? route.continue() : fullScans.push(route),
  )
  await tab.askToRewind(2)
  await says(tab.dialog, '5,000 of 5,000 files')
  await (await until(() => fullScans[0])).continue()
  await page.unroute('**/rewind')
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
