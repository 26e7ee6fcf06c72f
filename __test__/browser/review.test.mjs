// Diffs, hunks, and the views beside the timeline.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { gitBytes } from '../engine/support/git.mjs'
import { bash, readFiles, tempDir, writeFiles } from '../rig/index.mjs'
import { browserTests, button, eventually, hasFiles, hasFocus, recorded, says } from './driver.mjs'

const test = browserTests()

const lines = (change = {}, length = 60) =>
  Array.from({ length }, (_, at) => `const line${at + 1} = ${change[at + 1] ?? "'old'"}\n`).join('')
const AGENT = { 5: "'one'", 25: "'two'", 45: "'three'" }
const THREE_EDITS = "sed -i '5s/old/one/; 25s/old/two/; 45s/old/three/' a.js"
const MARKUP = '<img src=x onerror="document.title=1337">'

const texts = (locator) => locator.allTextContents()
const code = (scope, kind) => texts(scope.locator(`[data-kind=${kind}] > :last-child`))
const press = async (page, ...keys) => {
  for (const key of keys) await page.keyboard.press(key)
}

/** Waits for the message that follows `action`. An earlier test's may still be on the page, with the same words. */
async function messageAfter(page, action) {
  await page
    .getByRole('alert')
    .evaluateAll((all) => all.map((node) => node.toggleAttribute('data-old', true)))
  await action()
  await page.locator('[role=alert]:not([data-old])').waitFor()
}

/** Each can be seen from its left edge to its right, once the sidebar has come to rest. */
async function fits(...parts) {
  const isWhole = (node) => {
    const { left, right, width } = node.getBoundingClientRect()
    return width > 10 && left >= 0 && right <= window.innerWidth
  }
  for (const part of parts) await eventually(() => part.evaluate(isWhole), true)
}

async function turn(session, prompt, command) {
  await session.prompt(prompt, [bash(command)])
  await recorded(session)
}

/** A turn makes three edits to one file, and the person then edits the line below the first. */
async function threeEditsAndMine(stage) {
  const session = await stage.oneTurn({ 'a.js': lines() }, THREE_EDITS)
  writeFiles(session.cwd, { 'a.js': lines({ ...AGENT, 6: "'mine'" }) })
  return session
}

test('of three edits: undo the third, keep the second, and settle the first beside my own', async ({
  stage,
  tab,
  page,
}) => {
  const session = await threeEditsAndMine(stage)
  await tab.open(session)
  await button(tab.tail(1), 'Undo the file changes of turn 1').click()
  const diff = tab.dialog.locator('[data-turnback=diff][data-split]')
  await says(diff, /Mine: edited only beside these lines.*The agent’s.*Earlier/)
  await says(diff, "const line6 = 'mine'")
  await says(diff.locator('[data-kind=agent]'), "const line5 = 'one'")
  await says(diff.locator('[data-kind=added]'), "const line5 = 'old'")

  await diff.getByLabel('Undo at line 25').uncheck()
  await says(tab.dialog, 'Decide 1 conflict first')
  await button(diff, 'Overwrite at line 5').click()
  await says(tab.fileRow('a.js'), 'Some hunks')
  await tab.accept()
  assert.deepEqual(readFiles(session.cwd), { 'a.js': lines({ 6: "'mine'", 25: "'two'" }) })
  await button(page.getByRole('alert'), 'Take back').click()
  await hasFiles(session, { 'a.js': lines({ ...AGENT, 6: "'mine'" }) })
})

test.long('the same by keyboard alone, in a rewind, in Chinese, dark and narrow', async ({ t, stage }) => {
  const session = await threeEditsAndMine(stage)
  const tab = await stage.newTab({ locale: 'zh-CN', colorScheme: 'dark' })
  const { page } = tab
  t.after(() => page.context().close())
  await tab.open(session)
  await page.setViewportSize({ width: 420, height: 800 })
  await tab.promptRow(1).locator('[data-turnback=rewind]').press('Enter')
  const diff = tab.hook('diff')
  await says(diff, '智能体的版本')
  assert.equal(await diff.getAttribute('data-split'), null)
  await tab.fileRow('a.js').locator('[data-opener]').press('j')
  await hasFocus(diff)
  await press(page, 'm', 'j', 'x')
  await says(tab.fileRow('a.js'), '部分撤销')
  await fits(tab.dialog, diff, tab.confirm)
  await tab.confirm.press('Enter')
  await hasFiles(session, { 'a.js': lines({ ...AGENT, 6: "'mine'", 45: "'old'" }) })
  await says(tab.dock, '文件已回退，1 个除外')

  await press(page, 'Alt+t')
  await hasFocus(tab.timeline.getByRole('searchbox'))
  await press(page, 'Shift+Tab', 'ArrowRight')
  await says(tab.timeline, '1 个文件 +2 −2 · 已审阅 0 个')
  await press(page, 'j', 'j')
  await hasFocus(diff)
  await press(page, 'e')
  await says(diff, 'const line1 =')
  await fits(diff, tab.timeline.getByTitle('a.js', { exact: true }), button(tab.timeline, '撤销此文件'))
  await press(page, 'h')
  await says(tab.hook('versions'), /你或其他人.*第 1 轮.*最初的样子/)
  await fits(button(tab.timeline, '在对话中查看'))
  assert.deepEqual(tab.errors, [])
})

test('a hunk that has changed under the dialog is never applied', async ({ stage, tab }) => {
  const session = await stage.oneTurn({ 'a.js': lines() }, THREE_EDITS)
  await tab.open(session)
  await button(tab.tail(1), 'Undo the file changes of turn 1').click()
  await tab.fileRow('a.js').getByRole('button').click()
  await tab.dialog.getByLabel('Undo at line 25').uncheck()
  await says(tab.fileRow('a.js'), 'Some hunks')
  const mine = { 'a.js': lines({ ...AGENT, 5: "'mine'" }) }
  writeFiles(session.cwd, mine)
  await tab.confirm.click()
  await says(tab.dialog, 'Files changed after the preview')
  await says(tab.hook('diff'), /Mine, as it is now.*The agent’s/)
  assert.equal(await tab.confirm.isEnabled(), false)
  assert.deepEqual(readFiles(session.cwd), mine)
  tab.expectErrors(/status of 409/)
})

test('Changes: words and syntax are marked, context expands, and a click undoes a hunk', async ({
  stage,
  tab,
  page,
}) => {
  const session = await threeEditsAndMine(stage)
  await tab.open(session)
  await tab.openView('Changes')
  await tab.changedRow('a.js').locator('[data-opener]').click()
  const diff = tab.hook('diff')
  await eventually(async () => (await texts(diff.locator('mark'))).slice(0, 4), ['old', 'one', 'old', 'two'])
  await diff.locator('[style*=shiki-token-keyword]', { hasText: 'const' }).first().waitFor()
  assert.doesNotMatch(await diff.innerText(), /line15 |mine/)
  await button(diff, '13 unchanged lines').first().click()
  await says(diff, "const line15 = 'old'")

  await messageAfter(page, () => button(diff, 'Undo at line 25').click())
  assert.deepEqual(readFiles(session.cwd), { 'a.js': lines({ ...AGENT, 6: "'mine'", 25: "'old'" }) })
  await messageAfter(page, () => button(page.getByRole('alert'), 'Take back').click())
  assert.deepEqual(readFiles(session.cwd), { 'a.js': lines({ ...AGENT, 6: "'mine'" }) })

  await button(diff, 'Settle the conflict at line 5').click()
  await button(tab.dialog, 'Overwrite at line 5').click()
  await tab.accept()
  assert.deepEqual(readFiles(session.cwd), { 'a.js': lines({ ...AGENT, 5: "'old'", 6: "'mine'" }) })
  await says(tab.changedRow('a.js'), '+2 −2')
})

test.long(
  'Changes by keyboard: walk the hunks of all files, undo, take back, and mark',
  async ({ stage, tab, page }) => {
    const session = await stage.oneTurn({ 'a.js': lines(), b: 'b\n' }, `${THREE_EDITS}; echo B >b; echo c >c`)
    const after = readFiles(session.cwd)
    await tab.open(session)
    await press(page, 'Alt+t')
    await hasFocus(tab.timeline.getByRole('searchbox'))
    await press(page, 'Shift+Tab', 'ArrowRight')
    await says(tab.timeline, '3 files +5 −4 · 0 reviewed')
    const diffOf = (name) => tab.changedRow(name).locator('[data-turnback=diff]')
    await press(page, 'j', 'j')
    await hasFocus(diffOf('a.js'))
    await press(page, 'j', 'j', 'j')
    await hasFocus(diffOf('b'))
    await press(page, 'm', 'k')
    await hasFocus(diffOf('a.js'))
    await diffOf('a.js').getByRole('group', { name: 'Hunk 3 of 3' }).waitFor()
    await messageAfter(page, () => press(page, 'u'))
    await hasFiles(session, { ...after, 'a.js': lines({ ...AGENT, 45: "'old'" }) })
    await says(tab.timeline, '3 files +4 −3')
    await messageAfter(page, () => press(page, 'z'))
    await says(tab.timeline, '3 files +5 −4 · 1 reviewed')

    await press(page, 'Shift+U')
    await hasFiles(session, { ...after, 'a.js': lines() })
    await hasFocus(tab.changedRow('b').locator('[data-opener]'))
    await turn(session, 'TWO', 'echo again >b')
    await says(tab.timeline, '2 files +2 −1 · 0 reviewed')
  },
)

test('the patch is copied and downloaded, git applies it, and secrets stay out', async ({
  stage,
  tab,
  page,
}) => {
  const start = { 'a.js': lines(), '.gitignore': '.env\n', '.env': 'KEY=old\n' }
  const session = await stage.oneTurn(start, `${THREE_EDITS}; printf new >new; echo KEY=hunter2 >.env`)
  await tab.open(session)
  await tab.openView('Changes')
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    button(tab.timeline, 'Download as a patch').click(),
  ])
  await says(page.getByRole('alert'), 'Left out: .env')
  const patch = fs.readFileSync(await download.path())
  const copy = writeFiles(tempDir(), start)
  gitBytes(copy, ['apply'], patch)
  assert.deepEqual(readFiles(copy), { ...start, 'a.js': lines(AGENT), new: 'new' })

  await page.context().grantPermissions(['clipboard-read', 'clipboard-write'])
  await button(tab.timeline, 'Copy as a patch').click()
  await says(page.getByRole('alert'), 'The patch is copied')
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), String(patch))

  await button(tab.changedRow('.env'), 'History of this file').click()
  await tab.timeline.getByRole('tab', { name: 'Blame' }).click()
  await button(tab.timeline, 'Show the changes').waitFor()
  assert.doesNotMatch(await tab.timeline.innerHTML(), /hunter2/)
  await button(tab.timeline, 'Show the changes').click()
  await says(tab.hook('blame'), 'KEY=hunter2')
})

test.long('images, GBK, line ends and markup are shown for what they are', async ({ stage, tab, page }) => {
  const svg = (width) =>
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="9"><script>top.document.title=1337</script></svg>\n`
  const gif = (width) =>
    Buffer.from(`474946383961${width}000100800000000000ffffff2c00000000010001000002024401003b`, 'hex')
  const next = {
    'a.gif': gif('03'),
    'a.svg': svg(30),
    crlf: 'same\r\n',
    gbk: Buffer.from('c4bfc2bc0a', 'hex'),
  }
  const start = {
    'a.gif': gif('02'),
    'a.svg': svg(20),
    crlf: 'same\n',
    gbk: Buffer.from('c4bfb1ea0a', 'hex'),
  }
  const copies = Object.entries(next).map(
    ([name, bytes]) => `echo ${Buffer.from(bytes).toString('base64')} | base64 -d >${name}`,
  )
  const session = await stage.oneTurn(start, copies.join('; '))
  await tab.open(session)
  await tab.openView('Changes')
  const opened = async (name) => {
    await tab.changedRow(name).locator('[data-opener]').click()
    return tab.changedRow(name)
  }
  await says(await opened('a.gif'), /Before · 2 × 1.*After · 3 × 1/)
  await says(await opened('a.svg'), /Before · 20 × 9.*After · 30 × 9.*<script>top/)
  const crlf = await opened('crlf')
  await eventually(() => texts(crlf.locator('mark')), ['␍'])
  const gbk = await opened('gbk')
  await eventually(() => texts(gbk.locator('mark')), ['标', '录'])
  assert.deepEqual(await code(gbk, 'added'), ['目录'])
  assert.doesNotMatch(await page.title(), /1337/)

  await button(tab.tail(1), 'Undo the file changes of turn 1').click()
  await tab.fileRow('a.gif').getByRole('button').click()
  await says(tab.fileRow('a.gif'), /Before · 3 × 1.*After · 2 × 1/)
})

test.long(
  'a turn’s card undoes a hunk of a new file, of CRLF, of GBK, and of a last line',
  async ({ stage, tab, page }) => {
    const start = { crlf: 'a\r\nb\r\nc\r\n', gbk: Buffer.from('610ac4bf0a630a', 'hex'), unended: 'a\nb\nc' }
    const session = await stage.oneTurn(start, 'LC_ALL=C sed -i y/ac/AC/ crlf gbk unended; echo new >fresh')
    await tab.open(session)
    await tab.openView('Timeline')
    await tab.card('Turn 1').getByRole('button', { name: '4 files' }).click()
    for (const name of ['crlf', 'fresh', 'gbk', 'unended']) {
      const row = tab.changedRow(name)
      await row.locator('[data-opener]').click()
      await messageAfter(page, () => button(row, `Undo at line ${name === 'fresh' ? 1 : 3}`).click())
      await says(row.getByRole('group').last(), 'Undone')
      await row.locator('[data-opener]').click()
    }
    const bytes = (name) => fs.readFileSync(path.join(session.cwd, name), 'latin1')
    assert.deepEqual(fs.readdirSync(session.cwd).map(bytes), [
      'A\r\nb\r\nc\r\n',
      'A\n\xc4\xbf\nc\n',
      'A\nb\nc',
    ])
  },
)

test('a file’s history goes through a rename and my edit, and brings back a deleted file', async ({
  stage,
  tab,
  page,
}) => {
  const session = await stage.oneTurn({ 'a.js': lines({}, 9) }, "sed -i '5s/old/one/' a.js")
  writeFiles(session.cwd, { 'a.js': lines({ 5: "'one'", 8: MARKUP }, 9) })
  await turn(session, 'TWO', 'mv a.js b.js')
  for (const prompt of ['FILL1', 'FILL2']) await session.prompt(prompt, ['words\n\n'.repeat(40)])
  await tab.open(session)
  await tab.openView('History')
  await button(tab.timeline, 'b.js').click()
  const entries = tab.hook('versions').locator('ol > li')
  await eventually(
    () => texts(entries.locator('strong')),
    ['Turn 2', 'You or others', 'Turn 1', 'First seen'],
  )

  await entries.nth(1).getByRole('button').first().click()
  await eventually(() => code(tab.hook('diff'), 'added'), [`const line8 = ${MARKUP}`])
  await entries.nth(1).getByLabel('Show').selectOption({ label: 'The whole file' })
  await says(tab.hook('text'), "const line1 = 'old'")
  await entries.nth(3).getByRole('button').first().click()
  await entries.nth(3).getByLabel('Show').selectOption({ label: 'Compared with now' })
  await eventually(() => code(tab.hook('diff'), 'added'), ["const line5 = 'one'", `const line8 = ${MARKUP}`])

  await tab.timeline.getByRole('tab', { name: 'Blame' }).click()
  await tab.hook('text').press('j')
  await says(tab.hook('blame'), 'Line 5: Turn 1 · ONE')
  const isInView = async () => (await tab.promptRow(1).boundingBox()).y >= 0
  await tab.tail(4).scrollIntoViewIfNeeded()
  await eventually(isInView, false)
  await press(page, 'Enter')
  await eventually(isInView, true)
  await press(page, 'j', 'j')
  await says(tab.hook('blame'), 'Line 8: You or others')
  assert.equal(await page.locator('img[src=x]').count(), 0)

  await tab.timeline.getByRole('tab', { name: 'Versions' }).click()
  await turn(session, 'THREE', 'rm b.js')
  await says(entries.first(), 'Deleted')
  await button(entries.filter({ hasText: 'Turn 1' }), 'Bring back').click()
  await tab.accept()
  assert.deepEqual(readFiles(session.cwd), { 'b.js': lines({ 5: "'one'" }, 9) })
})

test.long(
  'checkpoints are compared, and another session’s turn is listed and undone',
  async ({ stage, tab }) => {
    const session = await stage.oneTurn({ a: '0\n' }, 'echo 1 >a')
    const other = await stage.createSession({}, session.cwd)
    await turn(other, 'ELSEWHERE', 'echo other >b')
    await stage.dsh.rpc('session/rename', { request: { sessionId: other.id, title: MARKUP } })
    writeFiles(session.cwd, { c: 'mine\n' })
    await tab.open(session)
    await tab.openView('Timeline')
    await button(tab.card('ONE'), 'Compare with now').click()
    const listed = () => texts(tab.timeline.locator('[data-opener] > :first-child'))
    await eventually(listed, ['b', 'c'])
    const choose = async (field, text) => {
      const select = tab.timeline.getByLabel(field, { exact: true })
      await select.selectOption({ label: await select.locator('option', { hasText: text }).textContent() })
    }
    await choose('From', 'Before: Turn 1 · ONE')
    await choose('To', 'After: Turn 1 · ELSEWHERE')
    await eventually(listed, ['a', 'b'])

    await tab.timeline.getByRole('tab', { name: 'Timeline' }).click()
    await tab.card('ONE').waitFor()
    assert.equal(await tab.card('ELSEWHERE').count(), 0)
    await tab.timeline.getByText('All sessions of this folder').click()
    await says(tab.card('ELSEWHERE'), `In “${MARKUP}”`)
    await button(tab.card('ELSEWHERE'), 'Undo this turn').click()
    await says(tab.dialog, `Undo turn 1 of “${MARKUP}”`)
    await tab.accept()
    assert.deepEqual(readFiles(session.cwd), { a: '1\n', c: 'mine\n' })
  },
)

test.long(
  'the cards of diff and history work, and a long diff draws only what is in view',
  async ({ stage, tab }) => {
    const session = await stage.oneTurn({ 'a.js': lines({}, 10_000) }, 'sed -i s/old/new/ a.js')
    await tab.open(session)
    const card = tab.hook('card').last()
    await tab.command('/time_machine diff')
    await says(card.locator('[data-turnback=review]'), '1 file +10,000 −10,000')
    await card.locator('[data-opener]').click()
    await tab.hook('diff').press('End')
    await says(tab.hook('diff'), "const line10000 = 'new'")
    assert.ok((await tab.hook('diff').locator('[data-kind]').count()) < 100)

    await messageAfter(tab.page, () => press(tab.page, 'Shift+U'))
    await says(card, 'This session has no changes')
    await press(tab.page, 'z')
    await says(card, '1 file +10,000 −10,000')

    await tab.command('/time_machine history a.js')
    await button(card.getByRole('listitem').filter({ hasText: 'First seen' }), 'Bring back').click()
    await tab.accept()
    assert.deepEqual(readFiles(session.cwd), { 'a.js': lines({}, 10_000) })
  },
)
