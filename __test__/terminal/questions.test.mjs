// The command on a pseudo-terminal.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import anyTest from 'node:test'
import { needs } from '../engine/support/needs.mjs'
import { tempDir } from '../rig/index.mjs'
import { numbered, Project, script, posixTest as test } from './support.mjs'

const CTRL_C = '\x03'
/** How Python's exit status says that its child died of SIGINT. */
const BY_SIGINT = 256 - 2

test('undo shows its preview and asks, and only a yes writes', async () => {
  const project = new Project({ 'a.txt': 'old' })
  await project.run({ 'a.txt': 'new' })
  for (const [answer, status, text] of [
    ['\n', 1, 'new'],
    ['\x04', 1, 'new'],
    [CTRL_C, BY_SIGINT, 'new'],
    ['what\nＹ\n', 0, 'old'],
  ]) {
    const undo = project.onTerminal(['undo'])
    await undo.sees('a.txt: restore')
    await undo.sees('[y/N]', answer)
    assert.deepEqual([(await undo.ended).status, project.files()], [status, { 'a.txt': text }], answer)
  }
})

test('a file that is edited while the question waits is not overwritten', async () => {
  const project = new Project({ 'a.txt': 'old' })
  await project.run({ 'a.txt': 'new' })
  const undo = project.onTerminal(['undo'])
  await undo.sees('[y/N]')
  project.write({ 'a.txt': 'mine' })
  undo.child.stdin.write('y\n')
  assert.match((await undo.ended).stdout, /PREVIEW_STALE/)
  assert.deepEqual(project.files(), { 'a.txt': 'mine' })
})

test('-p takes back the hunks that get a yes, asks apart before it overwrites, and shows no secret', async () => {
  const secret = { '.gitignore': '.env', '.env': 'KEY=old\n' }
  const project = new Project({ ...secret, 'a.txt': numbered(40), 'b.txt': numbered(20), 'c.txt': 'old\n' })
  await project.run({
    '.env': 'KEY=new\n',
    'a.txt': numbered(40, { 2: 'A', 20: 'B', 38: 'C' }),
    'b.txt': numbered(20, { 2: 'D', 18: 'E' }),
    'c.txt': 'new\n',
  })
  project.write({ 'b.txt': numbered(20, { 2: 'D', 18: 'mine' }) })
  await project.refuses('NOT_APPROVED', ['undo', '-p', '--yes'])

  const undo = project.onTerminal(['undo', '-p'], { env: { NO_COLOR: '1' } })
  const talk = [
    ['.env', ''],
    ['(1/1)', 'y\n'],
    ['-A', ''],
    ['(1/3)', '?\n'],
    ['q: no to all', ''],
    ['(1/3)', 'n\n'],
    ['(2/3)', 'a\n'],
    ['b.txt', ''],
    ['(1/2)', 'a\n'],
    ['(2/2) This was edited since', 'n\n'],
    ['c.txt', ''],
    ['(1/1)', 'q\n'],
  ]
  for (const [text, answer] of talk) await undo.sees(text, answer)
  const { status, stdout } = await undo.ended
  assert.equal(status, 0, stdout)
  assert.doesNotMatch(stdout, /KEY=/)
  assert.deepEqual(project.files(), {
    ...secret,
    'a.txt': numbered(40, { 2: 'A' }),
    'b.txt': numbered(20, { 18: 'mine' }),
    'c.txt': 'new\n',
  })
})

anyTest(
  '-p leaves alone what is saved while it asks, and does not offer to overwrite a database in use',
  needs('linux'),
  async (t) => {
    const project = new Project({ 'a.txt': 'old\n', 'b.txt': 'old\n' })
    const database = path.join(project.root, 'app.db')
    const opening =
      'import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute(sys.argv[2]); print("open", flush=True); sys.stdin.read()'
    async function serve(sql) {
      const server = project.spawn(['python3', '-c', opening, database, sql])
      t.after(() => server.child.stdin.end())
      await server.sees('open')
      return server
    }
    const first = await serve('create table one(a)')
    first.child.stdin.end()
    await first.ended
    const { checkpoint } = await project.json(['save'])
    await serve('create table two(a)')
    project.write({ 'a.txt': 'new\n' })
    const rows = fs.readFileSync(database)

    const restore = project.onTerminal(['restore', checkpoint.id, '-p'])
    await restore.sees('(1/1)')
    project.write({ 'b.txt': 'mine\n', 'c.txt': 'mine\n' })
    restore.child.stdin.write('y\ny\n')
    const { status, stdout } = await restore.ended
    assert.equal(status, 0, stdout)
    const { 'app.db': _, ...texts } = project.files()
    assert.deepEqual(texts, { 'a.txt': 'old\n', 'b.txt': 'mine\n', 'c.txt': 'mine\n' })
    assert.deepEqual(fs.readFileSync(database), rows)
  },
)

test('-p shows all of git that goes back together, and says if a later commit is at stake', async () => {
  const project = new Project()
  const git = 'git -c user.name=A -c user.email=a@example.com'
  const commit = (name) => [
    'sh',
    '-ec',
    `git init -qb main; touch ${name}; git add .; ${git} commit -qm ${name}`,
  ]
  await project.spawn(commit('first')).ended
  await project.text(['run', '--', ...commit('second')])
  await project.spawn(commit('mine')).ended
  const undo = project.onTerminal(['undo', '-p'])
  await undo.sees('(1/1)', 'y\nn\n')
  const { status, stdout } = await undo.ended
  assert.equal(status, 0, stdout)
  const [question] = stdout.split('[y,n')
  for (const part of [/\.git\/index/, /main: conflict \(there are later commits/, /Overwrite/])
    assert.match(question, part)
  assert.equal((await project.spawn(['git', 'log', '--format=%s']).ended).stdout, 'first\n')
})

test('Ctrl-C stops a bisection, also if the test runner catches it', async () => {
  const project = new Project({ 'a.txt': 'good' })
  await project.run({ 'a.txt': 'bad' })
  const catching =
    "process.on('SIGINT', () => process.exit(2)); setInterval(() => {}, 1e6); console.log('collecting')"
  const bisect = project.onTerminal(['bisect', '--', ...script(catching)])
  await bisect.sees('collecting', CTRL_C)
  await bisect.sees('CANCELLED')
  const { status, stdout } = await bisect.ended
  assert.deepEqual([status, fs.readdirSync(project.temporary)], [BY_SIGINT, []])
  assert.doesNotMatch(stdout, /Fails/)
})

test('colour is for a terminal without NO_COLOR, and the pager for what is too long', async () => {
  const project = new Project()
  const id = await project.run({ 'long.txt': numbered(100, { 3: '\x1b[2J' }) })
  const paged = path.join(tempDir(), 'paged')
  const shown = async (args, env) =>
    (await project.onTerminal(args, { env: { PAGER: `cat > ${paged}`, ...env } }).ended).stdout
  assert.ok((await shown(['log'])).includes(`\x1b[33m${id}`))
  assert.ok(!(await shown(['diff', id, '--no-pager'], { NO_COLOR: '1' })).includes('\x1b['.concat('2J')))
  assert.ok(!(await shown(['log'], { NO_COLOR: '1' })).includes('\x1b[33m'))
  assert.ok(!(await project.text(['log'])).includes('\x1b'))
  assert.equal(fs.existsSync(paged), false)
  assert.doesNotMatch(await shown(['diff', id]), /line 100/)
  assert.match(fs.readFileSync(paged, 'utf8'), /\+line 100/)
  assert.match(await shown(['diff', id], { PAGER: 'turnback-has-no-such-pager' }), /\+line 100/)
})

test('run gives its command the terminal, and Ctrl-C reaches it once', async () => {
  const project = new Project()
  const counting = `let count = 0
    process.on('SIGINT', () => console.log('interrupted', ++count))
    process.on('SIGUSR2', () => { fs.writeFileSync('count', String(count)); process.exit(0) })
    process.stdin.on('data', () => process.kill(process.ppid, 'SIGUSR2'))
    console.log('terminal', process.stdin.isTTY && process.stdout.isTTY ? 'yes' : 'no')`
  const run = project.onTerminal(['run', '--', ...script(counting)], { env: { NO_COLOR: '1' } })
  await run.sees('terminal yes', CTRL_C)
  // A second SIGINT would be handed on before the signal that this line causes.
  await run.sees('interrupted 1', '\n')
  assert.deepEqual([(await run.ended).status, project.files()], [0, { count: '1' }])
})

test('a wait for the store shows as progress, and Ctrl-C then leaves all as it was', async () => {
  const project = new Project({ 'a.txt': 'old' })
  await project.run({ 'a.txt': 'new' })
  const lock = path.join((await project.json(['status'])).store.dir, 'lock')
  const holding =
    'import fcntl, sys; file = open(sys.argv[1]); fcntl.flock(file, fcntl.LOCK_EX); print("held", flush=True); sys.stdin.read()'
  const holder = project.spawn(['python3', '-c', holding, lock])
  await holder.sees('held')
  const undo = project.onTerminal(['undo', '--yes'])
  await undo.sees('Working…', CTRL_C)
  await undo.sees('^C')
  await undo.sees('Working…')
  await undo.sees('Working…')
  holder.child.stdin.end()
  assert.deepEqual([(await undo.ended).status, project.files()], [BY_SIGINT, { 'a.txt': 'new' }])
  assert.equal((await project.json(['status'])).interrupted, false)
})
