// Drives DSH's page in Chromium. The tests and the screenshots share it.

import assert from 'node:assert/strict'
import { after, before, test } from 'node:test'
import { isDeepStrictEqual } from 'node:util'
import { chromium } from 'playwright-core'
import { findChromium } from '../../scripts/lib/chromium.mjs'
import { injectFault, resumeEngine } from '../rig/faults.mjs'
import { bash, pause, readFiles, startDsh, tempDir, testReopening, until, writeFiles } from '../rig/index.mjs'
import { longTest } from '../rig/size.mjs'

const TIMEOUT_MS = 90_000
/** No test runs long enough for V8's top compiler to pay. Benchmarks keep it. */
const V8_OPTIONS = process.env.NODE_TEST_CONTEXT ? ['--js-flags=--no-turbofan'] : []

/** DSH's sidebar logs this when a click leaves the session that a fresh page is still opening. */
const LEFT_WHILE_OPENING = /^Sidebar Session opening failed: Error: Session reference "[^"]+" is released/
/** A quick confirm spends the token of a diff that is still on its way. The page expects that refusal. */
const DIFF_OF_SPENT_TOKEN = /status of 409 .*\/turnback\/preview-diff$/
/** DSH asks, in its own time, for its card of a turn's edited files, which no branch has. */
const CARD_IN_A_BRANCH = /status of 4\d\d .*\/api\/changes\.summary/
const KNOWN_ERRORS = [LEFT_WHILE_OPENING, DIFF_OF_SPENT_TOKEN, CARD_IN_A_BRANCH]

/** The address of DSH's bundle lists every plugin, in each line of a stack. */
const readable = (error) => error.replaceAll(/\?\?\S+&rev=/g, '…')

/** One DSH and one browser. */
export class Stage {
  async start(options) {
    const executablePath = findChromium()
    assert.ok(
      executablePath,
      'The browser tests need Chromium or Chrome: put it on PATH, or set TURNBACK_CHROMIUM.',
    )
    this.dsh = await startDsh(null, options)
    this.browser = await chromium.launch({
      executablePath,
      args: ['--disable-gpu', ...V8_OPTIONS],
    })
    return this
  }

  async close() {
    await this.browser?.close()
    await this.dsh?.close()
  }

  /** A session in a workspace that the sidebar lists. */
  async createSession(files = {}, cwd = tempDir()) {
    writeFiles(cwd, files)
    const workspaceId = await this.dsh.inHost(
      async (ctx, cwd) => (await ctx.get('workspaceRegistry').create(cwd)).id,
      cwd,
    )
    const { sessionId } = await this.dsh.rpc('session/create', { request: { workspaceId } })
    return Object.assign(this.dsh.session(sessionId, cwd), { workspaceId })
  }

  /** A session after one turn, ONE, that ran a command. */
  async oneTurn(files, command) {
    const session = await this.createSession(files)
    await session.prompt('ONE', [bash(command)])
    await recorded(session)
    return session
  }

  /** The turns ONE, TWO and THREE, which write 1, 2 and 3 to `a`. */
  async threeTurns() {
    const session = await this.createSession({ a: '0\n' })
    for (const [at, prompt] of ['ONE', 'TWO', 'THREE'].entries())
      await session.prompt(prompt, [bash(`echo ${at + 1} >a`)])
    await recorded(session)
    return session
  }

  async newTab(options) {
    const context = await this.browser.newContext({
      locale: 'en-US',
      viewport: { width: 1280, height: 900 },
      reducedMotion: 'reduce',
      ...options,
    })
    context.setDefaultTimeout(TIMEOUT_MS)
    // With loopback as its only interface a browser is "offline", and DSH then never connects.
    await context.addInitScript(() => Object.defineProperty(navigator, 'onLine', { get: () => true }))
    const tab = new Tab(await context.newPage(), this.dsh)
    await tab.page.goto(this.dsh.url)
    if (!this.welcomed)
      await tab.page
        .getByRole('dialog')
        .getByRole('button', { name: /^(Continue|继续)$/ })
        .click()
    this.welcomed = true
    return tab
  }

  /** Holds the engine's next `call` in `phase` until `look` is over, on any machine. Needs a faulty engine. */
  async lingering(call, phase, look) {
    await injectFault(this.dsh, { kind: 'lingers', only: [call], phase })
    await look()
    await resumeEngine(this.dsh)
  }

  /** Switches these scopes off until the test `t` ends. */
  without(t, ...scopes) {
    const switched = (on) =>
      this.configure({ protect: Object.fromEntries(scopes.map((scope) => [scope, on])) })
    t.after(() => switched(true))
    return switched(false)
  }

  configure(settings) {
    return this.dsh.inHost(
      (ctx, settings) =>
        ctx
          .get('settings')
          .update('turnback', settings)
          .then(() => true),
      settings,
    )
  }
}

class Tab {
  /** Console errors and uncaught exceptions. */
  errors = []

  constructor(page, dsh) {
    Object.assign(this, { page, dsh })
    page.on('pageerror', (error) => this.errors.push(readable(String(error.stack ?? error))))
    page.on('console', (message) => {
      const text = `${message.text()} ${message.location().url}`
      if (message.type() === 'error' && !KNOWN_ERRORS.some((known) => known.test(text)))
        this.errors.push(readable(text))
    })
    this.dialog = page.getByRole('dialog')
    this.confirm = this.hook('confirm')
    this.dock = this.hook('dock')
    this.timeline = this.hook('timeline')
    this.composer = page.locator('[data-composer-input][contenteditable=true]')
  }

  hook(name) {
    return this.page.locator(`[data-turnback="${name}"]`)
  }

  /** A second tab of this browser, which shares its storage. */
  async another() {
    const tab = new Tab(await this.page.context().newPage(), this.dsh)
    await tab.page.goto(this.dsh.url)
    return tab
  }

  async open(session) {
    await this.page.keyboard.press('Escape')
    const workspace = this.page.locator(`[data-row-key="workspace:${session.workspaceId}"]`)
    const row = this.page.locator(`[data-row-key="session:${session.id}"]`)
    // A new tab unfolds the latest workspace by itself, and a click that comes just after folds it again.
    await until(async () => {
      if ((await workspace.getAttribute('aria-expanded')) === 'false') await workspace.click()
      return row.isVisible()
    })
    await row.click()
    await this.shows(session)
  }

  async openSettings() {
    await this.page.getByRole('button', { name: /^(Plugins|插件)$/ }).click()
    await this.page
      .getByText(/^Turnback/)
      .first()
      .click()
    return this.hook('settings')
  }

  shows(session) {
    return this.page
      .locator(`[data-conversation-session="${session.id}"] [data-chat-turn]`)
      .first()
      .waitFor({ state: 'attached' })
  }

  sessionId() {
    return this.page.locator('[data-conversation-session]').getAttribute('data-conversation-session')
  }

  /** Waits until another session is on screen, and gives it. */
  async movedFrom(session) {
    await until(async () => (await this.sessionId()) !== session.id)
    return this.dsh.session(await this.sessionId(), session.cwd)
  }

  promptRow(turn) {
    return this.page.locator(`[data-chat-flow-kind=user][data-chat-turn="${turn}"]`)
  }

  tail(turn) {
    return this.page.locator(`[data-turn-tail="${turn}"]`)
  }

  /** A file's row in the dialog. */
  fileRow(path) {
    return this.dialog.getByRole('listitem').filter({ has: this.page.getByTitle(path, { exact: true }) })
  }

  /** The timeline's card with this text. */
  card(text) {
    return this.timeline.locator('ol > li').filter({ hasText: text })
  }

  /** Opens the time machine, which must be closed, at one of its views. */
  async openView(name) {
    await this.hook('timeline-entry').click()
    await this.timeline.getByRole('tab', { name, exact: true }).click()
  }

  /** A file's row in the time machine. */
  changedRow(path) {
    return this.timeline.locator('[data-index]').filter({ has: this.page.getByTitle(path, { exact: true }) })
  }

  async askToRewind(turn) {
    await this.promptRow(turn).hover()
    await this.promptRow(turn).locator('[data-turnback=rewind]').click()
  }

  async accept() {
    await this.confirm.click()
    await this.dialog.waitFor({ state: 'detached' })
  }

  async rewindTo(turn) {
    await this.askToRewind(turn)
    await this.accept()
    await this.dock.locator('[data-turnback=redo]:enabled').waitFor()
  }

  /** Keeps the host's replies on a route from the page until `release`. `reached` resolves once one is waiting. */
  async holdBack(name, under = 'api/turnback') {
    const gate = pause()
    let opened
    await this.page.route(`**/${under}/${name}`, async (route) => {
      const response = await route.fetch()
      opened ??= gate()
      await opened
      await route.fulfill({ response })
    })
    const release = () => {
      gate.release()
      return this.page.unrouteAll({ behavior: 'wait' })
    }
    return { reached: gate.reached, release }
  }

  /** Types a command and sends it. */
  async command(line) {
    await this.composer.fill(line)
    await this.composer.press('Enter')
  }

  /** Sends what is in the composer, or `text`, and gives the request that the model got. */
  async send(text) {
    const { model } = this.dsh
    const sessionId = await this.sessionId()
    const previous = model.last(sessionId)
    if (text) {
      model.script(text, [])
      await this.composer.fill(text)
    }
    await this.composer.press('Enter')
    await until(() => model.last(sessionId) !== previous)
    await this.dsh.session(sessionId).idle()
    return model.last(sessionId)
  }

  /** The turns of which any row can be seen. */
  visibleTurns() {
    return this.page.evaluate(() => {
      const rows = [...document.querySelectorAll('[data-chat-turn]')]
      const seen = rows.filter((row) => row.checkVisibility({ visibilityProperty: true }))
      return [...new Set(seen.map((row) => Number(row.dataset.chatTurn)))]
    })
  }

  seesTurns(turns) {
    return eventually(() => this.visibleTurns(), turns)
  }

  composerHolds(text) {
    return eventually(async () => (await this.composer.innerText()).trim(), text)
  }

  /** Chromium logs every 4xx and every dropped connection. This takes those that a test caused off the list. */
  expectErrors(pattern) {
    assert.ok(
      this.errors.some((error) => pattern.test(error)),
      `No console error matches ${pattern}`,
    )
    this.errors = this.errors.filter((error) => !pattern.test(error))
  }
}

/** Waits for `read` to give `expected`, and fails with the difference if it never does. */
export async function eventually(read, expected) {
  const deadline = Date.now() + TIMEOUT_MS
  await until(async () => isDeepStrictEqual(await read(), expected) || Date.now() > deadline)
  assert.deepEqual(await read(), expected)
}

export const button = (scope, name) => scope.getByRole('button', { name, exact: true })

export const says = (locator, text) => locator.filter({ hasText: text }).first().waitFor()

export const hasFocus = (locator) =>
  eventually(() => locator.evaluate((node) => node === document.activeElement), true)

export const hasFiles = (session, files) => eventually(() => readFiles(session.cwd), files)

/** A turn's last snapshot is taken after it ends. */
export function recorded(session) {
  return until(async () =>
    (await session.post('timeline')).body.checkpoints.every(({ state }) => state !== 'open'),
  )
}

/** The prompts of these tests are words in capitals. */
export const heard = (request) =>
  request.texts.map((text) => text.trim()).filter((text) => /^[A-Z]+\d*$/.test(text))

/** Gives a `test` whose cases share one DSH and one tab, and fail on any console error. End with `test.reopenAll()`. */
export function browserTests(options) {
  const stage = new Stage()
  let tab
  before(async () => {
    await stage.start(options)
    tab = await stage.newTab()
  })
  after(() => stage.close())
  const inTab = (add) => (name, body) =>
    add(name, async (t) => {
      tab.errors = []
      await body({ t, stage, tab, page: tab.page, dsh: stage.dsh })
      assert.deepEqual(tab.errors, [])
    })
  return Object.assign(inTab(test), { long: inTab(longTest), reopenAll: () => testReopening(stage) })
}
