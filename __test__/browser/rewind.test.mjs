// The buttons, and what the page is like after a rewind: rows, composer, dock and forks.
import assert from 'node:assert/strict'
import { bash, pause, readFiles, writeFiles } from '../rig/index.mjs'
import { browserTests, button, eventually, hasFiles, hasFocus, heard, recorded, says } from './driver.mjs'

const test = browserTests()

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=='

test('a click and Enter rewind files and chat, and the next prompt commits it', async ({
  stage,
  tab,
  page,
}) => {
  const session = await stage.threeTurns()
  writeFiles(session.cwd, { mine: 'by hand' })
  await tab.open(session)

  await tab.promptRow(2).hover()
  await button(tab.promptRow(2), 'Rewind to before turn 2').hover()
  const { store } = (await session.post('timeline')).body
  await says(page.getByRole('tooltip'), store.dir)
  await says(page.getByRole('tooltip'), /Checkpoints: [\d.]+ ?\w*B in/)

  await tab.askToRewind(2)
  await page.keyboard.press('Enter')
  await says(tab.dock, '2 messages rewound')
  await tab.seesTurns([1])
  await tab.composerHolds('TWO')
  await hasFocus(tab.composer)
  assert.deepEqual(readFiles(session.cwd), { a: '1\n', mine: 'by hand' })

  assert.deepEqual(heard(await tab.send('FOUR')), ['ONE', 'FOUR'])
  await tab.dock.waitFor({ state: 'detached' })
  await tab.seesTurns([1, 4])
  await tab.composerHolds('')

  await page.reload()
  await says(tab.hook('cut'), '2 messages rewound here')
  await tab.seesTurns([1, 4])
  await button(tab.hook('cut'), 'Reopen').click()
  await tab.accept()
  await tab.movedFrom(session)
  await tab.seesTurns([1, 2, 3])
  assert.deepEqual(heard(await tab.send('FIVE')), ['ONE', 'TWO', 'THREE', 'FIVE'])
})

test.long(
  'rewound rows stay gone in a second tab, after a reload and after a restart',
  async ({ stage, tab, page, dsh }) => {
    const session = await stage.createSession({ a: '0\n' })
    await session.prompt('ONE', [bash('echo 1 >a')])
    await session.prompt('TWO', [bash('echo 2 >a')])
    await session.command('/time_machine status')
    await session.prompt('THREE', [bash('echo 3 >a')])
    await recorded(session)
    const second = await stage.newTab()
    await second.open(session)
    await tab.open(session)
    await tab.hook('card').waitFor()
    await tab.rewindTo(2)
    await second.seesTurns([1])
    await says(second.dock, '2 messages rewound')
    assert.deepEqual(second.errors, [])
    await second.page.context().close()

    await page.goto('about:blank')
    await dsh.restart()
    await page.goto(dsh.url)
    await says(tab.dock, '2 messages rewound')
    await tab.seesTurns([1])
    await tab.composerHolds('TWO')
    assert.equal(await tab.hook('card').isVisible(), false)

    assert.deepEqual(heard(await tab.send('FOUR')), ['ONE', 'FOUR'])
    await page.reload()
    await tab.seesTurns([1, 4])
    await tab.hook('cut').waitFor()
    assert.equal(await tab.hook('card').isVisible(), false)
  },
)

test('"Restore to here" and "Restore all" apply at one click', async ({ stage, tab }) => {
  const session = await stage.threeTurns()
  await tab.open(session)
  await tab.rewindTo(1)
  await tab.seesTurns([])
  await hasFiles(session, { a: '0\n' })

  await button(tab.dock.getByRole('listitem').filter({ hasText: 'TWO' }), 'Restore to here').click()
  await says(tab.dock, '1 message rewound')
  await tab.seesTurns([1, 2])
  await tab.composerHolds('THREE')
  await hasFiles(session, { a: '2\n' })

  await tab.hook('redo').click()
  await tab.seesTurns([1, 2, 3])
  await tab.composerHolds('')
  await hasFiles(session, { a: '3\n' })
  assert.deepEqual(heard(await tab.send('FOUR')), ['ONE', 'TWO', 'THREE', 'FOUR'])
})

test('"Restore all" asks when a file was edited since the rewind', async ({ stage, tab }) => {
  const session = await stage.threeTurns()
  await tab.open(session)
  await tab.rewindTo(2)
  writeFiles(session.cwd, { a: 'mine\n' })
  await tab.hook('redo').click()
  await button(tab.fileRow('a'), 'Keep mine').click()
  await tab.accept()
  await tab.seesTurns([1, 2, 3])
  assert.deepEqual(readFiles(session.cwd), { a: 'mine\n' })
})

test.long(
  'the prompt returns with its attachments, and the draft can be had back',
  async ({ stage, tab, page }) => {
    const session = await stage.oneTurn({}, 'echo 1 >a')
    await tab.open(session)
    await page.locator('input[type=file]').setInputFiles([
      { name: 'dot.png', mimeType: 'image/png', buffer: Buffer.from(PNG, 'base64') },
      { name: 'notes.txt', mimeType: 'text/plain', buffer: Buffer.from('some notes') },
    ])
    const seat = page.locator('[data-composer-seat]')
    const attached = async () => {
      await seat.locator('img[src^="blob:"]').waitFor()
      await says(seat, 'notes.txt')
      await seat.locator('button[aria-label^="Send"]:enabled').waitFor()
    }
    await attached()
    const _first = await tab.send('TWO')
    await tab.composer.fill('half a thought')

    await tab.rewindTo(2)
    await tab.composerHolds('TWO')
    await attached()
    await says(tab.hook('draft'), 'half a thought')

    await button(tab.hook('draft'), 'Put back').click()
    await tab.composerHolds('half a thought')
    await says(tab.hook('draft'), '2 attachments')
    await button(tab.hook('draft'), 'Put back').click()
    await tab.composerHolds('TWO')

    await page.reload()
    await attached()
    await says(tab.hook('draft'), 'half a thought')
    const again = await tab.send()
    assert.deepEqual(heard(again), ['ONE', 'TWO'])
    const [image, file] = (await session.events()).findLast(({ data }) => data?.source?.kind === 'user').data
      .content
    assert.deepEqual([image.type, file.type], ['image', 'file'])
    await tab.composerHolds('half a thought')
  },
)

test.long(
  '"Rewind to after this reply" keeps that turn; on the latest reply it offers the turn itself',
  async ({ stage, tab }) => {
    const session = await stage.threeTurns()
    await tab.open(session)
    await tab.tail(3).hover()
    await button(tab.tail(3), 'Rewind to after this reply').click()
    await says(tab.dialog, 'No message of yours follows this reply')
    await button(tab.dialog, 'Rewind to before turn 3 instead').click()
    await says(tab.dialog, '1 message will leave the chat')
    await button(tab.dialog, 'Cancel').click()

    await tab.tail(1).hover()
    await button(tab.tail(1), 'Rewind to after this reply').click()
    await tab.accept()
    await tab.seesTurns([1])
    await hasFiles(session, { a: '1\n' })
  },
)

test('the line under a turn undoes and redoes it alone', async ({ stage, tab }) => {
  const session = await stage.oneTurn({ a: 'x\ny\n', b: 'z\n' }, 'echo new >a; rm b; seq 3 >c')
  await session.prompt('TWO', [bash('echo 2 >d')])
  await session.prompt('THREE', [])
  const after = readFiles(session.cwd)
  await tab.open(session)
  await says(tab.tail(1), '3 files, +4 −3 · Undo')
  assert.equal(await tab.tail(3).locator('[data-turnback=changes]').count(), 0)

  await button(tab.tail(1), 'Undo the file changes of turn 1').click()
  await tab.accept()
  assert.deepEqual(readFiles(session.cwd), { a: 'x\ny\n', b: 'z\n', d: '2\n' })
  await says(tab.tail(1), 'Undone')

  await button(tab.tail(1), 'Redo').click()
  await tab.accept()
  assert.deepEqual(readFiles(session.cwd), after)
  await says(tab.tail(1), '+4 −3 · Undo')
  await tab.seesTurns([1, 2, 3])
})

test('while a turn runs the button is "Stop and rewind"', async ({ stage, tab }) => {
  const session = await stage.oneTurn({}, 'echo 1 >a')
  const waiting = pause()
  await session.send('TWO', [bash('echo 2 >a'), waiting])
  await waiting.reached
  await tab.open(session)
  await tab.askToRewind(2)
  await says(tab.confirm, 'Stop and rewind')
  await tab.accept()
  await session.idle()
  waiting.release(bash('echo late >a'))
  await tab.seesTurns([1])
  assert.deepEqual(heard(await tab.send('THREE')), ['ONE', 'THREE'])
  assert.deepEqual(readFiles(session.cwd), { a: '1\n' })
})

test.long('a turn stopped before any reply still has its button', async ({ stage, tab }) => {
  const session = await stage.createSession()
  const waiting = pause()
  await session.send('ONE', [waiting])
  await waiting.reached
  await session.cancel()
  await session.prompt('TWO', [bash('echo 2 >a')])
  await tab.open(session)
  await button(tab.tail(1), 'Rewind to after this reply').click()
  await tab.accept()
  await tab.seesTurns([1])
  await hasFiles(session, {})
})

test('a fork opens by itself with the prompt, the draft and the dock', async ({ t, stage, tab }) => {
  await stage.configure({ conversation: { mode: 'fork' } })
  t.after(() => stage.configure({ conversation: { mode: 'in-place' } }))
  const session = await stage.threeTurns()
  await tab.open(session)
  await tab.composer.fill('half a thought')
  await tab.rewindTo(1)
  await tab.movedFrom(session)
  await says(tab.dock, '3 messages rewound')
  await tab.composerHolds('ONE')
  await hasFocus(tab.composer)
  await says(tab.hook('draft'), 'half a thought')
  await hasFiles(session, { a: '0\n' })

  await tab.hook('redo').click()
  await eventually(() => tab.sessionId(), session.id)
  await tab.seesTurns([1, 2, 3])
  await tab.composerHolds('half a thought')
  await hasFiles(session, { a: '3\n' })

  await tab.rewindTo(3)
  await tab.movedFrom(session)
  await tab.composerHolds('THREE')
  assert.deepEqual(heard(await tab.send('FOUR')), ['ONE', 'TWO', 'FOUR'])
})

test.long('a command that rewinds across a compaction opens its fork', async ({ stage, tab }) => {
  const session = await stage.threeTurns()
  await session.command('/compact')
  await tab.open(session)
  await tab.askToRewind(2)
  await says(tab.dialog, 'was compacted, so it can only be rewound in a new session')
  await button(tab.dialog, 'Cancel').click()

  const reply = await tab.holdBack('execute', 'commands')
  await tab.command('/time_machine rewind 2')
  await reply.reached
  await button(tab.page, 'Open it').waitFor()
  await reply.release()
  await tab.movedFrom(session)
  await says(tab.dock, '2 messages rewound')
  await tab.composerHolds('TWO')
  assert.deepEqual(heard(await tab.send('FOUR')), ['ONE', 'FOUR'])
  assert.deepEqual(readFiles(session.cwd), { a: '1\n' })
})

test('branching leaves the session as it is', async ({ stage, tab }) => {
  const session = await stage.threeTurns()
  await tab.open(session)
  await tab.askToRewind(3)
  await tab.dialog.getByLabel('Branch into a new session instead').check()
  await says(tab.dialog, 'this one keeps all its messages')
  await tab.accept()
  await tab.movedFrom(session)
  await tab.composerHolds('THREE')
  await hasFiles(session, { a: '2\n' })
  assert.deepEqual(heard(await tab.send('FOUR')), ['ONE', 'TWO', 'FOUR'])
  assert.deepEqual(heard(await session.prompt('FIVE')), ['ONE', 'TWO', 'THREE', 'FIVE'])
})

test.long('with restoreFiles on-send the files wait for the next prompt', async ({ t, stage, tab }) => {
  await stage.configure({ restoreFiles: 'on-send' })
  t.after(() => stage.configure({ restoreFiles: 'now' }))
  const session = await stage.oneTurn({}, 'echo 1 >a; echo 1 >b')
  await tab.open(session)
  await tab.askToRewind(1)
  await says(tab.dialog, '2 files will be restored when you send your next message')
  await tab.accept()
  await says(tab.dock, 'Files go back when you send')
  assert.deepEqual(readFiles(session.cwd), { a: '1\n', b: '1\n' })

  writeFiles(session.cwd, { b: 'mine\n' })
  await tab.composerHolds('ONE')
  await tab.send('TWO')
  await hasFiles(session, { b: 'mine\n' })
  const alert = tab.page.getByRole('status').filter({ hasText: 'the rewind left them alone: b' })
  await button(alert, 'Dismiss').click()
  await alert.waitFor({ state: 'detached' })
})

test.reopenAll()
