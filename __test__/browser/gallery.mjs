// Walks the page through each of its states. scripts/screenshots.mjs runs it.
import fs from 'node:fs'
import path from 'node:path'
import { commit, git } from '../engine/support/git.mjs'
import { sql } from '../engine/support/sqlite.mjs'
import { crashDuring, homeWithFaultyEngine } from '../rig/faults.mjs'
import { bash, pause, tempDir, until, writeFiles } from '../rig/index.mjs'
import { recorded, Stage } from './driver.mjs'
import { DISASTER, PROJECT, REVIEW, TURNS, WORDS } from './story.mjs'

const GIT = 'git -c user.name=A -c user.email=a@example.com'
const WINDOW = { width: 1180, height: 800 }

function editByHand(session, file, from, to) {
  const text = fs.readFileSync(path.join(session.cwd, file), 'utf8')
  writeFiles(session.cwd, { [file]: text.replace(from, to) })
}

async function dialogs({ session, tab, page, shoot }) {
  await tab.promptRow(3).locator('[data-turnback=rewind]').hover()
  await shoot('chat')

  editByHand(session, 'src/cart.js', 'count(items) === 0', '!items.length')
  editByHand(session, 'src/config.js', 'retries = 0', 'retries = 5')
  await tab.askToRewind(2)
  await tab.fileRow('src/config.js').waitFor()
  await shoot('dialog-conflict')
  await page.setViewportSize({ width: 400, height: 720 })
  await shoot('dialog-narrow')
  await page.setViewportSize(WINDOW)
  await tab.fileRow('src/config.js').locator('[aria-pressed]').first().click()
  await tab.fileRow('src/config.js').locator('[data-opener]').click()
  await tab.fileRow('src/checkout.js').getByRole('button').click()
  await tab.hook('diff').waitFor()
  await page.mouse.move(0, 0)
  await shoot('dialog')
  editByHand(session, 'src/config.js', 'retries = 5', 'retries = 0')
  editByHand(session, 'src/cart.js', '!items.length', 'count(items) === 0')
  await tab.confirm.click()
  await tab.dialog.getByRole('status').waitFor()
  await shoot('dialog-stale')
  await tab.dialog.getByRole('tab').last().click()
  await shoot('dialog-chat-only')
  await page.keyboard.press('Escape')

  await tab.tail(3).locator('[data-turnback=rewind-after]').click()
  await shoot('dialog-latest')
  await page.keyboard.press('Escape')
  await tab.tail(3).locator('[data-turnback=changes] button').click()
  await tab.fileRow('src/config.js').waitFor()
  await shoot('dialog-undo')
  await tab.accept()
  await shoot('toast')
  await page.getByRole('alert').getByRole('button').click()
  await tab.tail(3).locator('[data-turnback=changes] [aria-label]').waitFor()
}

async function timeline({ session, tab, page, words, shoot }) {
  const { checkpoints } = (await session.post('timeline')).body
  await session.post('name', { id: checkpoints.at(-1).id, label: words.label })
  await tab.hook('timeline-entry').click()
  const card = tab.timeline.locator('ol > li').nth(1)
  await card.locator('[aria-expanded]').click()
  await card.getByRole('button', { name: 'checkout.js' }).first().click()
  await tab.hook('diff').waitFor()
  await page.mouse.move(0, 0)
  await shoot('timeline')
  await page.keyboard.press('Alt+t')
}

async function rewound({ session, tab, page, words, shoot }) {
  await tab.composer.fill(words.draft)
  await tab.rewindTo(2)
  await page.mouse.move(0, 0)
  await shoot('dock')
  await page.setViewportSize({ width: 400, height: 720 })
  await shoot('dock-narrow')
  await page.setViewportSize(WINDOW)
  await page.keyboard.press('Alt+t')
  await tab.timeline.getByRole('button').first().click()
  await shoot('timeline-rewound')
  await page.keyboard.press('Alt+t')

  await tab.send(words.next)
  await tab.hook('cut').waitFor()
  await shoot('cut')
  await tab.hook('cut').getByRole('button').click()
  await shoot('dialog-reopen')
  await page.keyboard.press('Escape')

  const { checkpoints } = (await session.post('timeline')).body
  for (const verb of ['list', `preview ${checkpoints.at(-1).id}`, 'undo nonsense'])
    await session.command(`/time_machine ${verb}`)
  await tab.hook('card').nth(2).scrollIntoViewIfNeeded()
  await shoot('cards')
}

/** Three edits to one file, and one by hand beside the first. */
async function review({ stage, tab, page, language, shoot }) {
  const session = await stage.createSession(REVIEW.files, path.join(tempDir(), 'shipping'))
  const other = await stage.createSession({}, session.cwd)
  for (const [each, turn] of [
    [other, REVIEW.earlier],
    [session, REVIEW.turn],
  ]) {
    const [prompt, reply] = turn[language]
    await each.prompt(prompt, [...turn.steps, reply])
    await stage.dsh.rpc('session/rename', { request: { sessionId: each.id, title: prompt } })
    await recorded(each)
  }
  editByHand(session, ...REVIEW.byHand)
  async function wideAndNarrow(name) {
    await page.mouse.move(0, 0)
    await shoot(name)
    await page.setViewportSize({ width: 400, height: 800 })
    await shoot(`${name}-narrow`)
    await page.setViewportSize(WINDOW)
  }

  await tab.open(session)
  await tab.tail(1).locator('[data-turnback=changes] button').click()
  const bars = tab.hook('diff').getByRole('group')
  await bars.nth(1).getByRole('checkbox').uncheck()
  await bars.first().getByRole('button').last().click()
  await page.setViewportSize({ ...WINDOW, height: 860 })
  await wideAndNarrow('hunks')
  await page.keyboard.press('Escape')

  const tabs = tab.timeline.getByRole('tab')
  await tab.hook('timeline-entry').click()
  await tab.timeline.getByRole('switch').click()
  await wideAndNarrow('all-sessions')
  await tabs.nth(1).click()
  await tab.changedRow('src/shipping.js').locator('[data-opener]').click()
  await wideAndNarrow('changes')
  await tabs.nth(3).click()
  await tab.timeline.getByRole('combobox').first().selectOption({ index: 4 })
  await tab.changedRow('logo.svg').locator('[data-opener]').click()
  await wideAndNarrow('compare')
  await tabs.nth(2).click()
  await shoot('history-start')
  await tab.timeline.getByRole('button', { name: 'src/shipping.js' }).click()
  await tab.hook('versions').getByRole('button').first().click()
  await wideAndNarrow('history')
  await tabs.last().click()
  await wideAndNarrow('blame')
  await page.keyboard.press('Alt+t')
  for (const verb of ['diff', 'history src/shipping.js']) await session.command(`/time_machine ${verb}`)
  await tab.hook('versions').scrollIntoViewIfNeeded()
  await wideAndNarrow('review-cards')
}

async function trouble({ stage, tab, page, shoot }) {
  const session = await stage.createSession({ '.gitignore': 'notes\n', 'notes/todo.md': 'x', 'a.txt': '0\n' })
  const job = bash('until [ -e go ]; do sleep 0.1; done; rm go; echo 1 >build.log', {
    run_in_background: true,
  })
  await stage.configure({ protect: { ignored: false } })
  await session.prompt('ONE', [bash('rm -r notes; mv a.txt b.txt; echo 1 >c.txt'), job])
  await recorded(session)
  writeFiles(session.cwd, { go: '' })
  await until(async () => (await session.post('timeline')).body.checkpoints.length > 1)
  await session.idle()
  const waiting = pause()
  await session.send('TWO', [waiting])
  await waiting.reached
  await tab.open(session)
  await tab.askToRewind(1)
  await tab.fileRow('notes').waitFor()
  await shoot('dialog-running')
  await page.keyboard.press('Escape')
  await session.cancel()

  await stage.configure({ maxFiles: 1 })
  await session.prompt('THREE', [bash('echo 3 >c.txt')])
  await tab.hook('unprotected').waitFor()
  await stage.configure({ maxFiles: 500_000 })
  await shoot('unprotected')
  await tab.askToRewind(1)
  await tab.dialog.getByRole('alert').waitFor()
  await shoot('dialog-no-point')
  await page.keyboard.press('Escape')
}

async function losses({ stage, tab, page, shoot }) {
  const session = await stage.createSession({
    '.gitignore': '.env\n*.log\n',
    '.env': 'KEY',
    'app.log': '',
    a: '0\n',
  })
  commit(session.cwd)
  await stage.configure({ protect: { ignored: false, repository: false } })
  await session.prompt('ONE', [bash('rm .env; echo 1 >>app.log; echo 1 >a')])
  await session.prompt('TWO', [bash(`git checkout -qb side && ${GIT} commit -qam two`)])
  await session.prompt('THREE', [bash('echo 3 >a; echo 3 >b')])
  await recorded(session)
  const { token } = (await session.post('preview', { id: '3', skip: ['a'] })).body
  await session.post('undo', { token })
  await page.setViewportSize({ width: 1280, height: 1100 })
  await tab.open(session)
  await tab.hook('timeline-entry').click()
  await tab.hook('lost').first().waitFor()
  await shoot('losses')
  await tab.command('/time_machine list')
  await tab.hook('card').getByRole('listitem').first().waitFor()
  await shoot('list-card')
  await stage.configure({ protect: { ignored: true, repository: true } })
  await tab.hook('timeline-entry').click()
  await page.setViewportSize(WINDOW)
}

async function disaster({ stage, tab, page, language, shoot }) {
  const { 'src/cart.js': cart, 'src/checkout.js': checkout, ...start } = PROJECT
  const files = { ...start, '.gitignore': '.env*\n*.db\n', '.env': 'PAYMENT_KEY=not-a-real-key\n' }
  const session = await stage.createSession(files, path.join(tempDir(), 'storefront'))
  const { cwd } = session
  git(cwd, 'init', '--template=')
  const history = {
    Start: {},
    'Add cart': { 'src/cart.js': cart },
    'Add checkout': { 'src/checkout.js': checkout },
  }
  for (const [subject, added] of Object.entries(history)) {
    writeFiles(cwd, added)
    git(cwd, 'add', '--all')
    git(cwd, 'commit', '-m', subject)
  }
  editByHand(session, 'src/price.js', 'item.quantity', '(item.quantity ?? 1)')
  sql(path.join(cwd, 'shop.db'), 'CREATE TABLE orders (cents)', 'INSERT INTO orders VALUES (1250)')
  const [prompt, reply] = DISASTER[language]
  await session.prompt(prompt, [...DISASTER.steps, reply])
  await stage.dsh.rpc('session/rename', { request: { sessionId: session.id, title: prompt } })
  await recorded(session)
  await tab.open(session)
  await tab.hook('timeline-entry').click()
  await tab.timeline.locator('ol > li [aria-expanded]').first().click()
  await shoot('disaster-timeline')
  await tab.hook('timeline-entry').click()
  await tab.tail(1).locator('[data-turnback=changes] button').click()
  await tab.fileRow('.env').waitFor()
  await page.mouse.move(0, 0)
  // Tall enough for the branch's row.
  await page.setViewportSize({ ...WINDOW, height: 940 })
  await shoot('disaster')
  await tab.fileRow('.env').getByRole('button').click()
  await page.setViewportSize({ width: 400, height: 900 })
  await shoot('disaster-narrow')
  await page.setViewportSize(WINDOW)
  await tab.accept()
  await shoot('disaster-undone')

  git(cwd, 'init', '--bare', '--template=', '.git/remote')
  git(cwd, 'remote', 'add', 'origin', '.git/remote')
  await session.prompt('TWO', [
    bash(`${GIT} commit -qam 'Default to one'; git push -qu origin main; echo A=1 >.env.test`),
  ])
  await tab.tail(2).locator('[data-turnback=changes] button').click()
  await tab.fileRow('.env.test').waitFor()
  await shoot('dialog-not-advised')
  await page.keyboard.press('Escape')
}

async function crash({ stage, tab, page, shoot }) {
  const session = await stage.oneTurn({}, 'for n in {1..8000}; do echo $n >f$n; done')
  await tab.open(session)
  await tab.rewindTo(1)
  await stage.lingering('restore', 'restore', async () => {
    await tab.hook('redo').click()
    await tab.hook('progress').filter({ hasText: '/' }).waitFor()
    await shoot('progress')
  })
  await tab.dock.waitFor({ state: 'detached' })

  await page.goto('about:blank')
  await crashDuring(session, 'f1', () => session.post('rewind', { turn: 1 }))
  await page.goto(stage.dsh.url)
  await page.locator('[data-composer-seat]').getByRole('alert').waitFor()
  await shoot('interrupted')
}

async function settings({ tab, page, shoot }) {
  const card = await tab.openSettings()
  await card.getByRole('listitem').first().waitFor()
  await card.getByRole('listitem').filter({ hasText: 'storefront' }).locator('[aria-expanded]').last().click()
  await tab.hook('holdings').locator('[data-scope]').first().waitFor()
  await page.setViewportSize({ ...WINDOW, height: 2000 })
  await shoot('settings')
  await page.setViewportSize(WINDOW)
  await card.getByRole('listitem').first().getByRole('button').last().click()
  await shoot('settings-delete')
  await page.keyboard.press('Escape')
}

export const SCENES = { timeline, dialogs, rewound, review, disaster, trouble, losses, settings, crash }

export async function photograph(language, folder, scenes) {
  const stage = await new Stage().start({ home: homeWithFaultyEngine() })
  try {
    const words = WORDS[language]
    const tab = await stage.newTab({
      locale: language === 'zh' ? 'zh-CN' : 'en-US',
      viewport: WINDOW,
      deviceScaleFactor: 1.5,
    })
    const { page } = tab

    async function shoot(name) {
      for (const colorScheme of ['dark', 'light']) {
        await page.emulateMedia({ colorScheme })
        // Long enough for DSH's own transitions, and for a preview that a click has just asked for.
        await page.waitForTimeout(500)
        await page.screenshot({ path: path.join(folder, `${name}-${colorScheme}.png`) })
      }
    }

    const session = await stage.createSession(PROJECT, path.join(tempDir(), 'shop'))
    for (const turn of TURNS) await session.prompt(turn[language][0], [...turn.steps, turn[language][1]])
    await stage.dsh.rpc('session/rename', { request: { sessionId: session.id, title: words.title } })
    await recorded(session)
    await tab.open(session)
    for (const name of scenes) await SCENES[name]({ stage, session, tab, page, language, words, shoot })
  } finally {
    await stage.close()
  }
}
