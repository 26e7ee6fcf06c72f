// What the user typed is never lost, and the composer never changes under their hands.
import assert from 'node:assert/strict'
import { bash, pause } from '../rig/index.mjs'
import { browserTests, button, eventually, hasFocus, heard, recorded, says } from './driver.mjs'

const test = browserTests()

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=='
const IMAGE = { type: 'image', mediaType: 'image/png', name: 'dot.png', data: PNG }

const imageIn = (page) => page.locator('[data-composer-seat] img[src^="blob:"]')

/** The kinds of block in the newest prompt. */
async function lastSent(session) {
  const { data } = (await session.events()).findLast(({ data }) => data?.source?.kind === 'user')
  return data.content.map(({ type }) => type).sort()
}

async function withImageInTurnTwo(stage) {
  const session = await stage.oneTurn({}, 'echo 1 >a')
  await session.prompt('TWO', [], { content: [IMAGE] })
  return session
}

/** Opens a compacted session and rewinds it, which takes a fork. */
async function rewoundInFork(stage, tab) {
  const session = await stage.threeTurns()
  await session.command('/compact')
  await tab.open(session)
  await tab.rewindTo(2)
  const fork = await tab.movedFrom(session)
  await tab.composerHolds('TWO')
  return { session, fork }
}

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

test.long('text typed in a fork comes along through "Restore all"', async ({ stage, tab, page }) => {
  const { session } = await rewoundInFork(stage, tab)
  await tab.composer.fill('typed in the fork')
  await tab.hook('redo').click()
  await eventually(() => tab.sessionId(), session.id)
  await tab.composerHolds('typed in the fork')
  await hasFocus(tab.composer)
  await page.reload()
  await tab.composerHolds('typed in the fork')
  assert.equal(await tab.hook('draft').count(), 0)
})

test.long(
  'text typed in a fork outlives a move of the rewind, and its end from elsewhere',
  async ({ stage, tab, page }) => {
    const { session, fork } = await rewoundInFork(stage, tab)
    await tab.composer.fill('first thought')
    await button(tab.dock.getByRole('listitem').filter({ hasText: 'TWO' }), 'Restore to here').click()
    await tab.composerHolds('THREE')
    await says(tab.hook('draft'), 'first thought')
    await tab.composer.fill('second thought')

    const moved = await tab.movedFrom(fork)
    await page.goto('about:blank')
    assert.equal((await moved.post('redo')).status, 200)
    await page.goto(stage.dsh.url)
    await tab.open(session)
    await tab.composerHolds('second thought')
    await says(tab.hook('draft'), 'first thought')
  },
)

test.long(
  'a draft stays in the composer when a rewind from elsewhere moves the page to a fork',
  async ({ stage, tab }) => {
    const session = await stage.threeTurns()
    await session.command('/compact')
    await tab.open(session)
    await tab.composer.fill('FOUR')
    await session.post('rewind', { turn: 2 })
    await tab.movedFrom(session)
    await says(tab.hook('draft'), /The rewound prompt\s*TWO/)
    assert.deepEqual(heard(await tab.send()), ['ONE', 'FOUR'])
  },
)

test.long('a new session waits for a click while the user types in another', async ({ stage, tab, page }) => {
  const other = await stage.oneTurn({}, 'true')
  const session = await stage.threeTurns()
  await tab.open(session)
  await tab.askToRewind(2)
  await tab.dialog.getByLabel('Branch into a new session instead').check()
  await says(tab.dialog, 'this one keeps all its messages')
  const branch = await tab.holdBack('branch')
  await tab.confirm.click()
  await branch.reached
  await tab.open(other)
  await tab.composer.fill('meanwhile')
  await branch.release()
  const open = button(page.getByRole('alert'), 'Open it')
  await open.waitFor()
  assert.deepEqual([await tab.sessionId(), await tab.composer.innerText()], [other.id, 'meanwhile'])
  await open.click()
  await tab.composerHolds('TWO')
})

test.long(
  'an edited prompt keeps its image over a reload and a visit to another session',
  async ({ stage, tab, page }) => {
    const other = await stage.oneTurn({}, 'true')
    const session = await withImageInTurnTwo(stage)
    await tab.open(session)
    await tab.rewindTo(2)
    await imageIn(page).waitFor()
    await tab.composer.fill('EDITED')
    await page.reload()
    await tab.composerHolds('EDITED')
    await imageIn(page).waitFor()
    await tab.open(other)
    await tab.open(session)
    await imageIn(page).waitFor()
    assert.deepEqual(heard(await tab.send()), ['ONE', 'EDITED'])
    assert.deepEqual(await lastSent(session), ['image', 'text'])
  },
)

test.long(
  'the prompt of a branch keeps its image over a reload, until the image is removed',
  async ({ stage, tab, page }) => {
    const session = await withImageInTurnTwo(stage)
    await tab.open(session)
    await tab.askToRewind(2)
    await tab.dialog.getByLabel('Branch into a new session instead').check()
    await tab.accept()
    const branch = await tab.movedFrom(session)
    await imageIn(page).waitFor()
    await page.reload()
    await imageIn(page).hover()
    await page
      .locator('[data-composer-seat]')
      .getByRole('button', { name: /^Remove/ })
      .click()
    await page.reload()
    await tab.composerHolds('TWO')
    await tab.send()
    assert.deepEqual(await lastSent(branch), ['text'])
  },
)

test.long('two tabs do not overwrite the drafts that each has kept', async ({ stage, tab, page }) => {
  const session = await stage.threeTurns()
  await tab.open(session)
  const second = await tab.another()
  await second.open(session)
  await second.composer.fill('from the second tab')
  await tab.composer.fill('from the first tab')
  await tab.rewindTo(3)
  await second.rewindTo(2)
  await second.page.close()
  await page.reload()
  await says(tab.hook('draft'), 'from the first tab')
  await says(tab.hook('draft'), 'from the second tab')
})

test('drafts that the first release kept are still there', async ({ stage, tab, page }) => {
  const session = await stage.oneTurn({}, 'true')
  const stored = JSON.stringify({ version: 1, drafts: [{ text: 'older' }, { text: 'newer' }] })
  await page.evaluate((item) => localStorage.setItem(...item), [`dsh-turnback.drafts.${session.id}`, stored])
  await page.reload()
  await tab.open(session)
  await says(tab.hook('draft').first(), 'older')
  await says(tab.hook('draft').last(), 'newer')
})

test.long('a steering message returns with the prompt of its turn', async ({ stage, tab, page }) => {
  const session = await stage.oneTurn({}, 'echo 1 >a')
  const waiting = pause()
  await session.send('TWO', [waiting])
  await waiting.reached
  await session.send('STEER', [], { mode: 'steer' })
  waiting.release(bash('echo 2 >a'))
  await session.idle()
  await recorded(session)
  await tab.open(session)
  const row = page.locator('[data-chat-flow-kind=steering]')
  await row.hover()
  await row.locator('[data-turnback=rewind]').click()
  await tab.accept()
  await says(tab.composer, /TWO\s*STEER/)
})

test.long('mentions of files return as chips, and the prompt is sent as it was', async ({ stage, tab }) => {
  const session = await stage.createSession({ 'src/cart.js': '', 'my notes.md': '' })
  const prompt = 'fix @src/cart.js as in @"my notes.md" with @types/node under @src/'
  await session.prompt(prompt, [])
  await tab.open(session)
  await tab.rewindTo(1)
  const chips = tab.composer.locator('[data-lexical-decorator]')
  await eventually(() => chips.allInnerTexts(), ['cart.js', 'my notes.md', 'src/'])
  assert.ok((await tab.send()).texts.includes(prompt))
})

test.reopenAll()
