// What the dock says of the files and of unsent prompts, and its ways back.
import assert from 'node:assert/strict'
import { browserTests, button, hasFiles, recorded, says } from '../browser/driver.mjs'
import { bash, pause, writeFiles } from '../rig/index.mjs'

const test = browserTests()

test('the dock says where the files really are, and offers to bring them to the chat', async ({
  stage,
  tab,
}) => {
  const session = await stage.threeTurns()
  await session.prompt('FOUR', [bash('echo 4 >a; echo f >f')])
  await recorded(session)
  await tab.open(session)
  await session.post('rewind', { turn: 2 })
  await says(tab.dock, 'Files went back too')
  await session.post('rewind', { turn: 1, mode: 'chat' })
  await tab.dock.getByRole('button', { name: /4 messages rewound/ }).click()
  await button(tab.dock.getByRole('listitem').nth(1), 'Restore to here').click()
  await says(tab.dock, '2 messages rewound')
  await says(tab.dock, 'Files are as before turn 2')
  await button(tab.dock, 'Review files').click()
  await tab.accept()
  await says(tab.dock, 'Files went back too')
  await hasFiles(session, { a: '2\n' })

  await button(tab.page, 'Take back').click()
  await says(tab.dock, 'Files are as before turn 2')
  await hasFiles(session, { a: '1\n' })
})

test('a file that I unticked stays at Restore to here, and is named', async ({ stage, tab }) => {
  const session = await stage.threeTurns()
  await session.prompt('FOUR', [bash('echo f >f')])
  await recorded(session)
  await tab.open(session)
  await tab.askToRewind(2)
  await tab.fileRow('f').getByRole('checkbox').uncheck()
  await tab.accept()
  await tab.hook('timeline-entry').click()
  await tab.timeline.waitFor()
  await tab.dock.getByText('Files went back, except 1').waitFor({ state: 'visible' })
  await tab.hook('timeline-entry').click()
  await button(tab.dock.getByRole('listitem').first(), 'Restore to here').click()
  await says(tab.dock, '2 messages rewound')
  await says(tab.hook('mismatch'), 'Not restored: f')
  await hasFiles(session, { a: '2\n', f: 'f\n' })
})

test('a lost file is named as not restored, and "Review files" says why', async ({ t, stage, tab }) => {
  await stage.without(t, 'ignored')
  const session = await stage.oneTurn(
    { '.gitignore': '.env\n', '.env': 'KEY', a: '0\n' },
    'rm .env; echo 1 >a',
  )
  await tab.open(session)
  await tab.rewindTo(1)
  await says(tab.dock, 'Files went back, except 1')
  await says(tab.hook('mismatch'), 'Not restored: .env')
  await button(tab.dock, 'Review files').click()
  await says(tab.fileRow('.env'), 'there is no copy')
  await tab.page.keyboard.press('Escape')
})

test('after an "Overwrite", the rewind moves at one click, and "Restore all" has my edit', async ({
  stage,
  tab,
}) => {
  const session = await stage.threeTurns()
  writeFiles(session.cwd, { a: 'mine\n' })
  await tab.open(session)
  await tab.askToRewind(2)
  await button(tab.fileRow('a'), 'Overwrite').click()
  await tab.accept()
  await button(tab.dock.getByRole('listitem').first(), 'Restore to here').click()
  await says(tab.dock, '1 message rewound')
  await hasFiles(session, { a: '2\n' })
  await tab.hook('redo').click()
  await hasFiles(session, { a: 'mine\n' })
})

test('a branch with files shows its way back', async ({ stage, tab }) => {
  const session = await stage.threeTurns()
  await tab.open(session)
  await tab.askToRewind(2)
  await tab.dialog.getByText('Branch into a new session instead').click()
  await tab.accept()
  await tab.movedFrom(session)
  await hasFiles(session, { a: '1\n' })
  await says(tab.hook('branch-files'), 'restored for a branch')
  await button(tab.hook('branch-files'), 'Take back').click()
  await hasFiles(session, { a: '3\n' })
  await tab.hook('branch-files').waitFor({ state: 'detached' })
})

test('a prompt that was never sent goes back to the composer, and what I typed is kept', async ({
  stage,
  tab,
}) => {
  const session = await stage.oneTurn({}, 'echo 1 >a')
  const working = pause()
  await session.send('TWO', [working])
  await working.reached
  await session.send('QUEUED', [])
  await session.post('rewind', { turn: 2 })
  await session.prompt('THREE', [])
  await tab.open(session)
  await tab.composer.fill('half a thought')
  await says(tab.hook('unsent'), 'QUEUED')
  await button(tab.hook('unsent'), 'Put back').click()
  await tab.composerHolds('QUEUED')
  await tab.hook('unsent').waitFor({ state: 'detached' })
  await says(tab.hook('draft'), 'half a thought')
  assert.equal(await tab.hook('draft').count(), 1)
})

test.reopenAll()
