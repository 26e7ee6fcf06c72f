// The command, the routes and the tools say all that is true of a turn or a restore, and no more.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { crashDuring, homeWithFaultyEngine } from '../rig/faults.mjs'
import { bash, call, readFiles, tempDir, until, writeFiles } from '../rig/index.mjs'
import { longTest } from '../rig/size.mjs'
import {
  checkpointOf,
  countTo,
  ok,
  say,
  sharedDsh,
  text,
  timeline,
  tokenIn,
  undoTurn,
  updateSettings,
  withSettings,
} from './support.mjs'

const shared = sharedDsh(() => ({
  home: homeWithFaultyEngine(),
  env: { LC_ALL: 'en_US.UTF-8' },
  config: { exclude: ['../shared/.env', '*.tmp', 'build['] },
}))

const USUAL = { maxFileBytes: 2 ** 26, protect: { ignored: true, large: true, repository: true } }
const GIT = 'git -c user.name=A -c user.email=a@example.com'
const sh = (cwd, script) => execFileSync('sh', ['-c', script], { cwd, encoding: 'utf8' }).trim()
const lineOf = async (session, turn) =>
  (await say(session, 'list')).split('\n').find((line) => line.includes(`  turn ${turn}  `))

async function use(session, name, input) {
  const { results } = await session.prompt(`Use ${name}`, [call(name, input)])
  assert.ok(!results.at(-1).isError, results.at(-1).text)
  return JSON.parse(results.at(-1).text)
}

longTest(
  'bad patterns in the patch file are named, cost only themselves, and are forgotten once corrected',
  async () => {
    const session = await shared.session()
    await session.prompt('Write', [bash('echo 1 >a; echo 1 >b.tmp')])
    const status = await say(session, 'status')
    assert.doesNotMatch(status, /unprotected/)
    assert.match(status, /^Note: exclude has the pattern "\.\.\/shared\/\.env".*passed over/m)
    assert.match(status, /^Note: exclude has the pattern "build\["/m)
    await undoTurn(session, 1)
    assert.deepEqual(readFiles(session.cwd), { a: '0\n', 'b.tmp': '1\n' })

    await updateSettings(shared.dsh, { exclude: [] })
    assert.doesNotMatch(await say(session, 'status'), /pattern/)
    assert.deepEqual((await ok(session, 'errors')).errors, [])
  },
)

test('status tells of now: a limit is reported before a turn meets it, and no longer once it is raised', async (t) => {
  const session = await shared.session({ a: '', b: '', c: '' })
  await timeline(session)
  await withSettings(t, shared.dsh, { maxFiles: 2 }, { maxFiles: 500_000 })
  assert.match(await say(session, 'status'), /^Turns are unprotected\. LIMIT_EXCEEDED/)
  await countTo(session, 1)
  await updateSettings(shared.dsh, { maxFiles: 500_000 })
  assert.match(await say(session, 'status'), /^Turns are protected\.\n.*\nCovered: 3 files$/m)
})

test('status never says "protected" of a workspace that is covered in part, or not at all', async (t) => {
  await withSettings(t, shared.dsh, { maxFileBytes: 100 }, { ...USUAL, exclude: [] })
  const session = await shared.session({ a: '0\n', large: 'x'.repeat(200) })
  const kept = await say(session, 'status')
  assert.match(kept, /^Turns are protected.*^Also kept \(large\): 1 file/ms)
  assert.doesNotMatch(kept, /Not covered/)
  await updateSettings(shared.dsh, { protect: { large: false } })
  assert.match(await say(session, 'status'), /^Turns are partly protected.*^ {2}large: larger/ms)
  await updateSettings(shared.dsh, { exclude: ['*'] })
  assert.match(await say(session, 'status'), /^Turns are unprotected\..*no file here is covered/s)
  const { protected: isProtected, protection } = await use(session, 'rewind_status')
  assert.deepEqual([isProtected, protection], [false, 'unprotected'])
})

test('status says when ignore rules from above are not applied', async () => {
  const home = writeFiles(tempDir(), { '.gitignore': '*\n!*/\n', 'project/a': '0\n' })
  sh(home, 'git init -q')
  const session = await shared.session({}, { cwd: path.join(home, 'project') })
  assert.match(await say(session, 'status'), /^Note: ignore rules from above this folder/m)
})

test('a loss is named in the list, the preview, the reply and the tools', async (t) => {
  await withSettings(t, shared.dsh, { maxFileBytes: 100, protect: { ignored: false, large: false } }, USUAL)
  const session = await shared.session({
    '.gitignore': '.env\n',
    '.env': 'KEY',
    'train.bin': 'x'.repeat(200),
    a: '0\n',
  })
  await session.prompt('Clean', [bash('rm .env; echo oops >train.bin; echo 1 >a')])
  assert.match(await lineOf(session, 1), /lost: \.env, train\.bin/)
  const listed = (await use(session, 'rewind_list')).checkpoints.at(-1)
  assert.deepEqual([listed.protection, listed.lostCount], ['partial', 2])
  const { files } = await use(session, 'rewind_restore', { turn: 1, dryRun: true })
  assert.deepEqual(
    files.map(({ path, lost }) => [path, lost]),
    [
      ['.env', true],
      ['train.bin', true],
      ['a', undefined],
    ],
  )

  const preview = await say(session, `preview ${listed.id}`)
  for (const reply of [preview, await say(session, `undo ${tokenIn(preview)}`)]) {
    assert.match(reply, /^ {2}\.env: .*lost/m)
    assert.match(reply, /^ {2}train\.bin: .*lost/m)
  }
  assert.equal(text(session, 'a'), '0\n')
})

test('a turn that only moved git is not listed as "no changes", and both commits and branches are named', async (t) => {
  await withSettings(t, shared.dsh, { protect: { repository: false } }, USUAL)
  const session = await shared.session()
  sh(session.cwd, `git init -qb main && git add a && ${GIT} commit -qm one && echo 1 >a`)
  const before = sh(session.cwd, 'git rev-parse --short=7 HEAD')
  await session.prompt('Commit', [bash(`git checkout -qb side && ${GIT} commit -qam two`)])
  const moved = new RegExp(
    `from main \\(${before}\\) to side \\(${sh(session.cwd, 'git rev-parse --short=7 HEAD')}\\)`,
  )
  const line = await lineOf(session, 1)
  assert.match(line, moved)
  assert.doesNotMatch(line, /no changes/)
  assert.match(await say(session, 'preview 1'), moved)
})

test("a turn's number stands for its checkpoint, and the list says what has been undone", async () => {
  const session = await shared.session()
  await session.prompt('Two files', [bash('echo 1 >a; echo 1 >b')])
  const { id } = await checkpointOf(session, 1)
  assert.match(await say(session, 'name １ first'), new RegExp(`^Named ${id}`))
  const preview = await say(session, 'preview 1 b')
  assert.match(preview, new RegExp(`^Preview of ${id}`))
  await say(session, `undo ${tokenIn(preview)}`)
  assert.match(await lineOf(session, 1), /\(partly undone\)/)
  await say(session, `undo ${tokenIn(await say(session, 'preview 1'))}`)
  assert.match(await lineOf(session, 1), /\(undone\)/)
  assert.match((await session.command('/time_machine preview 9')).text, /^NO_POINT: .*turn 9/)
  assert.match(await say(session, 'redo'), /^Took the last restore back/)
})

test('skip leaves files alone through the routes, the command and the tool', async () => {
  const session = await shared.session({ a: '0\n', 'my docs/b': '0\n', 'my docs/c': '0\n' })
  await session.prompt('Edit all', [bash('for f in a my*/*; do echo 1 >"$f"; done')])
  const contents = () => Object.values(readFiles(session.cwd)).join('').replaceAll('\n', '')
  const takeBack = async () => {
    const { id } = (await timeline(session)).find(({ kind }) => kind === 'restore')
    await say(session, `undo ${tokenIn(await say(session, `preview ${id}`))}`)
  }

  await undoTurn(session, 1, { skip: ['a'] })
  assert.equal(contents(), '100')
  await takeBack()

  const preview = await say(session, 'preview 1 --skip="./my docs/"')
  assert.match(preview, /^ {2}"my docs\/b": skipped/m)
  assert.match(await say(session, `undo ${tokenIn(preview)}`), /Not restored:\n {2}"my docs\/b"/)
  assert.equal(contents(), '011')
  await takeBack()

  for (const [line, expected] of [
    ['rewind 1 files --skip aa', /^BAD_REQUEST: "aa" cannot be skipped/],
    ['rewind 1 files --skip', /^BAD_REQUEST: --skip needs a path/],
    ['rewind 1 files --skip --keep', /^BAD_REQUEST: --skip needs a path/],
  ])
    assert.match((await session.command(`/time_machine ${line}`)).text, expected)
  await say(session, 'rewind 1 --skip a files --skip "my docs/c"')
  assert.equal(contents(), '101')
  await takeBack()

  await use(session, 'rewind_restore', { turn: 1, skip: ['my docs/b'] })
  assert.equal(contents(), '010')
})

test('the reply of a rewind names the job that it stopped', async () => {
  const session = await shared.session()
  await session.prompt('Serve', [bash('echo 1 >a'), bash('sleep 600', { run_in_background: true })])
  assert.match(await say(session, 'rewind 1'), /^Stopped the background job “.*sleep 600.*”/m)
})

test('the search finds late words, words in any order, and paths however they are written', async () => {
  const session = await shared.session()
  await session.prompt(`Fix the cart ${'and so on '.repeat(200)}zebra`, [bash('mkdir src; touch src/a.js')])
  await countTo(session, 2, 2)
  await until(async () => (await checkpointOf(session, 2)).state === 'closed')
  for (const query of ['zebra', 'cart fix', './src/a.js', path.join(session.cwd, 'src/a.js')]) {
    const { checkpoints, total } = await ok(session, 'timeline', { query })
    assert.deepEqual([checkpoints.map(({ turn }) => turn), total], [[1], 1], query)
    assert.doesNotMatch(checkpoints[0].prompt, /zebra/, 'replies carry the prompt shortened')
  }
})

test('in Chinese, the details of an error are Chinese too', async (t) => {
  const session = await shared.session({ a: '0\n', b: '', c: '' })
  await countTo(session, 1)
  writeFiles(session.cwd, { a: 'mine\n' })
  await ok(session, 'language', { language: 'zh-CN' })
  t.after(() => ok(session, 'language', { language: 'en' }))
  const reasonFor = async (line) => (await session.command(`/time_machine ${line}`)).text.split('\n')[0]
  const reasons = []
  for (const line of [
    'x',
    'list x',
    'preview',
    'preview 9',
    'preview 1 x',
    'preview 1 ../x',
    'undo x',
    'rewind 9',
    'rewind 1',
    'redo',
  ])
    reasons.push(await reasonFor(line))
  await withSettings(t, shared.dsh, { maxFiles: 1 }, { maxFiles: 500_000 })
  reasons.push(await reasonFor('status'))
  for (const reason of reasons) assert.doesNotMatch(reason, /[a-z]{2,} [a-z]{2,}/, reason)
})

longTest('recover names the files that it spared, and status then has no warning', async () => {
  const session = await shared.session({ 'many/0': '0' })
  await session.prompt('Fill', [bash('for n in $(seq 3000); do echo 1 >many/$n; done')])
  await crashDuring(session, 'many/1', () => undoTurn(session, 1))
  fs.writeFileSync(path.join(session.cwd, 'many/1'), 'mine')
  assert.match(await say(session, 'status'), /A restore was interrupted/)
  assert.match(await say(session, 'recover'), /left as they are.*\n {2}many\/1$/)
  assert.doesNotMatch(await say(session, 'status'), /interrupted|unprotected/)
})

shared.reopenAll()
