// The line under a turn, the cards and the settings show what is protected, lost and undone, and nothing untrue.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { remainsOf } from '../engine/support/remains.mjs'
import { crashDuring, homeWithFaultyEngine } from '../rig/faults.mjs'
import { bash, readFiles, tempDir, writeFiles } from '../rig/index.mjs'
import { browserTests, button, eventually, hasFiles, hasFocus, recorded, says } from './driver.mjs'

const test = browserTests({ home: homeWithFaultyEngine(), config: { exclude: ['../shared/.env', '*.tmp'] } })

const GIT = 'git -c user.name=A -c user.email=a@example.com'
const sh = (cwd, script) => execFileSync('sh', ['-c', script], { cwd, encoding: 'utf8' }).trim()

async function openTimeline(tab, session) {
  await tab.open(session)
  await tab.hook('timeline-entry').click()
  await tab.card('Turn').first().waitFor()
}

async function configured(t, stage, settings, usual) {
  await stage.configure(settings)
  t.after(() => stage.configure(usual))
}

test('a bad pattern is named at its field, is never saved from there, and goes once corrected', async ({
  stage,
  tab,
  dsh,
}) => {
  await stage.oneTurn({}, 'true')
  const settings = await tab.openSettings()
  const field = settings.getByLabel('Never protect')
  const patchFile = () => fs.readFileSync(path.join(dsh.home, 'profiles/web/cordis.patch.yml'), 'utf8')
  await says(settings.getByRole('alert'), /"\.\.\/shared\/\.env".*passed over/)
  await says(settings.getByRole('listitem'), 'A pattern in the settings is passed over')

  await field.fill('*.tmp\nbuild[')
  await field.blur()
  await says(settings.getByRole('alert'), /^Not saved.*"build\["/)
  assert.equal(await field.getAttribute('aria-invalid'), 'true')
  assert.doesNotMatch(patchFile(), /build\[/)

  await field.fill('*.tmp\nbuild/')
  await field.blur()
  await says(settings, 'None since DSH started')
  await settings.getByRole('alert').waitFor({ state: 'detached' })
  assert.match(patchFile(), /build\//)
})

test.long(
  'deleting a store says first that a pending rewind needs it, and the focus is never dropped',
  async ({ stage, tab, page }) => {
    const session = await stage.threeTurns()
    await tab.open(session)
    const settings = await tab.openSettings()
    const store = settings.getByRole('listitem').filter({ hasText: session.cwd }).first()
    await button(store, 'Tidy').press('Enter')
    await says(page.getByRole('alert'), 'Tidied')
    await hasFocus(button(store, 'Tidy'))

    await button(store, 'Delete').click()
    assert.doesNotMatch(await tab.dialog.innerText(), /pending/)
    await button(tab.dialog, 'Cancel').click()
    await session.post('rewind', { turn: 2 })
    await button(store, 'Delete').click()
    await says(tab.dialog, /A rewind is pending in “.+”.*lost for good/)
    await button(tab.dialog, 'Delete for good').click()
    await store.waitFor({ state: 'detached' })
    await hasFocus(settings.getByRole('heading', { name: 'Storage' }))
  },
)

test('the card forgets a file after a question, and offers to when a new pattern matches one', async ({
  t,
  stage,
  tab,
  dsh,
}) => {
  const [typed, excluded] = ['sk-typed-4f9a27c1', 'sk-excluded-d8e3b5']
  const session = await stage.oneTurn({ keys: typed, 'tls/id.pem': excluded }, 'echo >>keys')
  const remains = async (secret) => remainsOf((await dsh.post('stores', {})).body.dataDir, secret)
  t.after(() => stage.configure({ exclude: [] }))
  await tab.open(session)
  const settings = await tab.openSettings()
  const store = settings.getByRole('listitem').filter({ hasText: session.cwd }).first()
  await button(store, 'Forget…').click()
  await tab.dialog.getByRole('textbox').fill('keys\n')
  await button(tab.dialog, 'Show what goes').click()
  await says(tab.dialog, /2 stored versions.*keys.*no longer bring them back.*ONE/)
  assert.deepEqual(await remains(typed), ['git'])
  await button(tab.dialog, 'Erase for good').click()
  await tab.dialog.waitFor({ state: 'detached' })
  assert.deepEqual([await remains(typed), await remains(excluded)], [[], ['git']])

  await settings.getByLabel('Never protect').fill('*.pem')
  await settings.getByLabel('Never protect').blur()
  await says(tab.hook('forget-offer'), `${session.cwd} still holds tls/id.pem`)
  await button(tab.hook('forget-offer'), 'Forget…').click()
  await button(tab.dialog, 'Erase for good').click()
  await tab.hook('forget-offer').waitFor({ state: 'detached' })
  await hasFocus(settings.getByLabel('Never protect'))
  assert.deepEqual(await remains(excluded), [])
  await hasFiles(session, { keys: `${typed}\n`, 'tls/id.pem': excluded })

  await button(store, 'Contents').click()
  await button(tab.hook('forgotten'), 'Protect again').first().click()
  await tab.hook('forgotten').getByText('keys').waitFor({ state: 'detached' })
  await says(tab.hook('forgotten'), 'tls/id.pem')
})

test('the line under a turn and its card show a loss, and offer no undo of it', async ({ t, stage, tab }) => {
  await stage.without(t, 'ignored', 'large')
  await configured(t, stage, { maxFileBytes: 100 }, { maxFileBytes: 2 ** 26 })
  const files = { '.gitignore': '.env\n', '.env': 'KEY', 'train.bin': 'x'.repeat(200), a: '0\n' }
  const session = await stage.oneTurn(files, 'rm .env')
  await session.prompt('TWO', [bash('echo oops >train.bin; echo 1 >a')])
  await recorded(session)
  await openTimeline(tab, session)
  await says(tab.tail(1), 'Lost, and can’t be brought back: .env')
  assert.equal(await button(tab.tail(1), 'Undo the file changes of turn 1').count(), 0)
  await tab.tail(1).getByText('Lost').click()
  await tab.tail(1).getByText('.env: git ignores it').waitFor()
  await says(tab.tail(2), /Undo.*Lost, and can’t be brought back: train\.bin/)
  await says(tab.card('TWO'), /Partly protected.*Lost.*train\.bin/)
})

test('a turn that made only what is not covered has no Undo, and one undone by hand says so', async ({
  stage,
  tab,
}) => {
  const session = await stage.oneTurn({ a: '0\n' }, 'mkfifo pipe')
  await session.prompt('TWO', [bash('echo 1 >a')])
  await recorded(session)
  writeFiles(session.cwd, { a: '0\n' })
  await tab.open(session)
  await button(tab.tail(2), 'Undo the file changes of turn 2').click()
  await says(tab.dialog, 'There is nothing to restore')
  await button(tab.dialog, 'Cancel').click()
  assert.equal(await button(tab.tail(1), 'Undo the file changes of turn 1').count(), 0)
})

test.long(
  'with git unprotected, a turn that moved it names both commits and branches',
  async ({ t, stage, tab }) => {
    await stage.without(t, 'repository')
    const session = await stage.createSession({ a: '0\n' })
    sh(session.cwd, `git init -qb main && git add a && ${GIT} commit -qm one && echo 1 >a`)
    const head = () => sh(session.cwd, 'git rev-parse --short=7 HEAD')
    const before = head()
    await session.prompt('ONE', [bash(`git checkout -qb side && ${GIT} commit -qam two`)])
    await recorded(session)
    await openTimeline(tab, session)
    for (const place of [tab.tail(1), tab.card('ONE')])
      await says(place, `Git moved from main (${before}) to side (${head()})`)
  },
)

test.long(
  'the line under a turn follows a partial undo, a rewind of files and a branch',
  async ({ stage, tab }) => {
    const session = await stage.oneTurn({ a: '0\n', b: '0\n' }, 'echo 1 >a; echo 1 >b')
    const [{ id }] = (await session.post('timeline')).body.checkpoints
    const undo = async (paths) =>
      session.post('undo', { token: (await session.post('preview', { id, paths })).body.token })
    await openTimeline(tab, session)
    await undo(['a'])
    await says(tab.timeline, 'Undid chosen files of turn 1')
    await says(tab.tail(1), 'Partly undone')
    await button(tab.tail(1), 'Undo the rest').click()
    await tab.accept()
    await says(tab.tail(1), '· Undone · Redo')
    await hasFocus(button(tab.tail(1), 'Redo'))

    for (const [route, mode] of [
      ['rewind', 'files'],
      ['branch', 'all'],
    ]) {
      const session = await stage.threeTurns()
      await session.post(route, { turn: 2, mode })
      await tab.open(session)
      for (const turn of [2, 3]) await says(tab.tail(turn), '· Undone · Redo')
      await button(tab.tail(2), 'Redo').click()
      await tab.accept()
      assert.deepEqual(readFiles(session.cwd), { a: '3\n' })
      await button(tab.tail(3), 'Undo the file changes of turn 3').waitFor()
    }
  },
)

test.long(
  'a saved point can be gone back to again and again, and the focus stays on the card',
  async ({ stage, tab }) => {
    const session = await stage.oneTurn({ a: '0\n' }, 'echo 1 >a')
    await session.post('save', { label: 'good' })
    await openTimeline(tab, session)
    for (const mine of ['first\n', 'second\n']) {
      writeFiles(session.cwd, { a: mine })
      await button(tab.card('good'), 'Go back to this').click()
      await tab.accept()
      assert.deepEqual(readFiles(session.cwd), { a: '1\n' })
      await hasFocus(button(tab.card('good'), 'Go back to this'))
    }
    assert.doesNotMatch(await tab.card('good').innerText(), /Undone/)

    await eventually(() => tab.card('Went back exactly').count(), 2)
    await button(tab.card('Went back exactly').first(), 'Take back').click()
    await tab.accept()
    assert.deepEqual(readFiles(session.cwd), { a: 'second\n' })
    await hasFocus(button(tab.card('Went back exactly').first(), 'Redo'))
  },
)

test.long(
  'the card of a list says all that its text says, and its rows do not wrap beside the timeline',
  async ({ t, stage, tab }) => {
    const session = await stage.threeTurns()
    await session.prompt('FOUR')
    await recorded(session)
    await configured(t, stage, { maxFiles: 1 }, { maxFiles: 500_000 })
    writeFiles(session.cwd, { b: '', c: '' })
    await session.prompt('FIVE', [bash('echo 5 >a')])
    await stage.configure({ maxFiles: 500_000 })
    await openTimeline(tab, session)
    await tab.command('/time_machine list 4')
    const card = tab.hook('card').last()
    const row = (text) => card.getByRole('listitem').filter({ hasText: text })
    await says(row('FIVE'), /Unprotected.*A size limit was reached/)
    await says(row('FOUR'), 'No changes')
    await says(card, 'The newest 4 of 5 checkpoints')

    const [heading, undo] = await Promise.all(
      [row('THREE').getByText('Turn 3'), button(row('THREE'), 'Undo this turn')].map((part) =>
        part.boundingBox(),
      ),
    )
    assert.ok(undo.y < heading.y + heading.height && undo.x > heading.x + heading.width)
  },
)

test("a preview's card applies the plan that it shows", async ({ stage, tab }) => {
  const session = await stage.oneTurn({ a: '0\n', b: '0\n' }, 'echo 1 >a; echo 1 >b')
  const [{ id }] = (await session.post('timeline')).body.checkpoints
  await tab.open(session)
  for (const [options, expected] of [
    ['--exact', { a: '0\n', b: '0\n' }],
    ['--overwrite --skip b', { a: '0\n', b: '1\n', mine: '' }],
  ]) {
    writeFiles(session.cwd, { a: 'mine\n', b: '1\n', mine: '' })
    await tab.command(`/time_machine preview ${id} ${options}`)
    await button(tab.hook('card').filter({ hasText: options }).last(), 'Review and apply').click()
    await tab.accept()
    assert.deepEqual(readFiles(session.cwd), expected)
  }
})

test.long('the search finds a late word, and words in another order', async ({ stage, tab }) => {
  const session = await stage.threeTurns()
  await session.prompt(`Fix the cart ${'and so on '.repeat(200)}zebra`)
  await openTimeline(tab, session)
  await tab.timeline.getByRole('searchbox').fill('zebra cart')
  await eventually(
    async () => (await tab.card('Turn').allInnerTexts()).map((text) => text.split('\n')[0]),
    ['Turn 4'],
  )
})

test.long(
  'a turn that went past maxFiles, or deleted the folder, is undone from its line',
  async ({ t, stage, tab, dsh }) => {
    await configured(t, stage, { maxFiles: 10 }, { maxFiles: 500_000 })
    for (const command of ['for n in $(seq 30); do touch f$n; done', 'cd .. && rm -rf project']) {
      const session = await stage.createSession({ a: '0\n' }, path.join(tempDir(), 'project'))
      await dsh.inHost(
        (ctx, id) =>
          void ctx.get('agents').get(id).session.append('sandbox/mode', { mode: 'danger-full-access' }),
        session.id,
      )
      await session.prompt('ONE', [bash(command)])
      await recorded(session)
      await tab.open(session)
      await button(tab.tail(1), 'Undo the file changes of turn 1').click()
      await tab.accept()
      await hasFiles(session, { a: '0\n' })
    }
  },
)

test.long('the timeline says that checkpoints were dropped for space', async ({ t, stage, tab }) => {
  await configured(t, stage, { maxStoreBytes: 2 ** 22 }, { maxStoreBytes: 2 ** 32 })
  const session = await stage.createSession()
  for (let turn = 1; turn <= 8; turn++) await session.prompt('MORE', [bash('head -c 800000 /dev/urandom >a')])
  await openTimeline(tab, session)
  await says(tab.timeline.getByRole('status'), /reached maxStoreBytes.*dropped/)
})

test.long('in Chinese, the details of an error are Chinese', async ({ t, stage, tab, dsh }) => {
  await configured(t, stage, { maxFiles: 1 }, { maxFiles: 500_000 })
  const session = await stage.oneTurn({ a: '', b: '' }, 'echo 1 >a')
  await tab.open(session)
  const speak = (preference) =>
    dsh.inHost(
      (ctx, preference) =>
        ctx
          .get('settings')
          .update('locale', { preference })
          .then(() => true),
      preference,
    )
  await speak('zh')
  t.after(() => speak('en'))
  await says(tab.hook('unprotected'), '无法撤销')
  const said = await tab.hook('unprotected').textContent()
  assert.match(said, /maxFiles/)
  assert.doesNotMatch(said, /[a-z]{2,} [a-z]{2,}/)
})

test.long('Recover names the file that it spared', async ({ stage, tab, page }) => {
  const session = await stage.oneTurn({ 'many/0': '0' }, 'for n in $(seq 3000); do echo 1 >many/$n; done')
  const [{ id }] = (await session.post('timeline')).body.checkpoints
  const { token } = (await session.post('preview', { id })).body
  await page.goto('about:blank')
  await crashDuring(session, 'many/1', () => session.post('undo', { token }))
  writeFiles(session.cwd, { 'many/1': 'mine' })
  await page.goto(stage.dsh.url)
  await tab.open(session)
  await button(page, 'Recover').click()
  await says(page.getByRole('alert'), 'left as they are: many/1')
  await button(page, 'Recover').waitFor({ state: 'detached' })
})

test.reopenAll()
