import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { until } from '../../rig/index.mjs'
import { numbered, Project, script } from '../support.mjs'

test('undo goes one further back each time and keeps edits by hand, and redo comes forward again', async () => {
  const project = new Project({ 'a.txt': numbered(20), '.gitignore': '.env\n', '.env': 'KEY=1\n' })
  const first = await project.run({ 'a.txt': numbered(20, { 2: 'agent' }), '.env': null })
  const second = await project.run({ '新.txt': 'new\n' })
  project.write({ 'a.txt': numbered(20, { 2: 'agent', 19: 'mine' }) })
  const latest = project.files()

  assert.match(await project.refuses('NOT_APPROVED', ['undo']), /--yes/)
  const dry = await project.json(['undo', '--dry-run', '--yes'])
  assert.deepEqual(
    [dry.files.map((file) => file.path), dry.warnings, dry.checkpoint],
    [['新.txt'], [], undefined],
  )
  assert.deepEqual(project.files(), latest)

  const { checkpoint } = await project.json(['undo', '--yes'])
  assert.equal((await project.json(['show', second])).checkpoint.undoneBy, checkpoint)
  assert.match(
    await project.text(['undo', '-y']),
    new RegExp(`^Undo ${first}[\\s\\S]*\\.env: bring back[\\s\\S]*merged`),
  )
  assert.deepEqual(project.files(), {
    '.gitignore': '.env\n',
    '.env': 'KEY=1\n',
    'a.txt': numbered(20, { 19: 'mine' }),
  })
  await project.refuses('NO_POINT', ['undo', '--yes'])

  await project.text(['redo', '--yes'])
  await project.text(['redo', '--yes'])
  assert.deepEqual(project.files(), latest)
  await project.refuses('NO_POINT', ['redo', '--yes'])
})

test('an undo after a command that changed nothing does not take the one before it', async () => {
  const project = new Project()
  await project.run({ 'a.txt': 'wanted' })
  await project.run({})
  assert.match(
    await project.text(['undo', '--yes']),
    /No file needed to change.\nTo undo an earlier checkpoint/,
  )
  assert.deepEqual(project.files(), { 'a.txt': 'wanted' })
})

test('a conflict refuses the undo until --keep, --overwrite or --skip settles it', async () => {
  const project = new Project({ 'a.txt': 'old', 'b.txt': 'old' })
  const id = await project.run({ 'a.txt': 'agent', 'b.txt': 'agent' })
  project.write({ 'a.txt': 'mine' })
  await project.refuses('CONFLICT', ['undo', '--yes'])
  const skipping = await project.json(['undo', '--dry-run', '--skip', 'a.txt'])
  assert.deepEqual(
    skipping.files.map((file) => file.skipped),
    [true, undefined],
  )
  await project.text(['undo', '--yes', '--keep'])
  assert.deepEqual(project.files(), { 'a.txt': 'mine', 'b.txt': 'old' })
  await project.text(['undo', id, '--yes', '--overwrite'])
  assert.deepEqual(project.files(), { 'a.txt': 'old', 'b.txt': 'old' })
})

test('paths are read from the current folder, and choose the newest checkpoint that changed them', async () => {
  const project = new Project({
    'src/a.txt': 'old',
    'src/b.txt': 'old',
    cafe: 'old',
    '.gitignore': '.env',
    '.env': 'old',
  })
  await project.run({ 'src/a.txt': 'new', 'src/b.txt': 'new', cafe: 'new' })
  const newest = await project.run({ 'c.txt': 'new', '.env': 'new' })
  await project.text(['undo', 'a.txt', '--yes'], { cwd: path.join(project.root, 'src') })
  await project.text(['undo', '--yes', '--', 'cafe'])
  const { warnings } = await project.json([
    'undo',
    newest.slice(0, 7).toUpperCase(),
    '--yes',
    '--scopes',
    'none',
  ])
  assert.deepEqual(
    warnings.map(({ code }) => code),
    ['OTHER_SCOPES'],
  )
  assert.deepEqual(project.files(), {
    'src/a.txt': 'old',
    'src/b.txt': 'new',
    cafe: 'old',
    '.gitignore': '.env',
    '.env': 'new',
  })

  const both = newest.slice(0, 3)
  project.write({ [both]: 'a file named like an id' })
  assert.match(await project.refuses('BAD_REQUEST', ['undo', both, '--yes']), /both a path and/)
})

test('an id is any start that only one checkpoint has', async () => {
  const project = new Project()
  const ids = await project.turns(
    's',
    Array.from({ length: 17 }, () => ['talk']),
  )
  const shared = ids.map((id) => id[0]).find((digit, at, digits) => digits.indexOf(digit) < at)
  assert.match(await project.refuses('NO_POINT', ['show', shared]), /is the start of \d+ checkpoints/)
  const starts = [...ids[0]].map((_, at) => ids[0].slice(0, at + 1))
  const shortest = starts.find((start) => ids.filter((id) => id.startsWith(start)).length === 1)
  assert.equal((await project.json(['show', shortest])).checkpoint.id, ids[0])
  await project.refuses('NO_POINT', ['show', 'nothing'])
  await project.refuses('NO_POINT', ['show', ''])
})

test('restore returns to a saved point or to either side of a turn, over all sessions, and can be undone', async () => {
  const project = new Project({ 'a.txt': '0' })
  const { checkpoint: saved } = await project.json(['save', 'it', 'works'])
  assert.deepEqual([saved.kind, saved.label], ['save', 'it works'])
  const [one, two] = await project.turns('s', [
    ['one', { 'a.txt': '1' }],
    ['two', { 'a.txt': '2' }],
  ])
  project.write({ 'mine.txt': 'mine' })

  const { checkpoint } = await project.json(['restore', saved.id, '--yes'])
  assert.deepEqual(project.files(), { 'a.txt': '0' })
  const { checkpoints } = await project.json(['log', '--session', 's'])
  assert.deepEqual(
    checkpoints.map(({ id, undone }) => [id, undone]),
    [
      [checkpoint, undefined],
      [two, 'wholly'],
      [one, 'wholly'],
    ],
  )
  await project.text(['undo', '--yes'])
  assert.deepEqual(project.files(), { 'a.txt': '2', 'mine.txt': 'mine' })
  await project.text(['restore', one, '--yes'])
  assert.deepEqual(project.files(), { 'a.txt': '1' })
  await project.text(['restore', one, '--before', '--yes'])
  assert.deepEqual(project.files(), { 'a.txt': '0' })
})

test('run passes on the streams and the status, and records a command that fails', async () => {
  const project = new Project()
  const echo =
    'fs.writeFileSync("in.txt", fs.readFileSync(0)); console.log(process.argv[1]); process.exitCode = 7'
  const { child, ended } = project.start(['run', ...script(echo), '--', '--json'])
  child.stdin.end('typed')
  const { status, stdout, stderr } = await ended
  assert.deepEqual([status, stdout.trim(), project.files()], [7, '--json', { 'in.txt': 'typed' }])
  const [{ id, outcome, files }] = (await project.json(['log'])).checkpoints
  assert.deepEqual([outcome, files.map((file) => file.path)], ['exit 7', ['in.txt']])
  assert.match(stderr, new RegExp(`turnback undo ${id}`))
  assert.equal((await project.attempt(['run', '--', 'turnback-has-no-such-program'])).status, 127)
})

test('a run bars restores while it lasts, here and in the folders around, and no longer once it is killed', async () => {
  const inner = new Project({ 'a.txt': 'old' })
  const outer = new Project({}, { root: path.dirname(inner.root), env: inner.env })
  await inner.run({ 'a.txt': 'new' })
  await outer.run({ 'b.txt': 'new' })
  const running = inner.start(['run', '--', ...script('console.log("at work"); process.stdin.resume()')])
  await running.sees('at work')
  await inner.refuses('SESSION_RUNNING', ['undo', '--yes'])
  await outer.refuses('SESSION_RUNNING', ['undo', '--yes'])

  // The command itself lives on, for as long as its input is open.
  running.child.kill('SIGKILL')
  await until(() => running.child.signalCode)
  const [killed, earlier] = (await inner.json(['log'])).checkpoints
  assert.equal(killed.state, 'interrupted')
  await inner.text(['undo', earlier.id, '--yes'])
  assert.deepEqual(inner.files(), { 'a.txt': 'old' })
  running.child.stdin.destroy()
  await running.ended
})

test('what changes while two runs overlap is certain for neither', async () => {
  const project = new Project()
  const first = project.start(['run', '--', ...script('console.log("at work"); process.stdin.resume()')])
  await first.sees('at work')
  const id = await project.run({ 'a.txt': 'whose?' })
  first.child.stdin.end()
  await first.ended
  const { files } = await project.json(['undo', id, '--dry-run'])
  assert.deepEqual(
    files.map(({ state }) => state),
    ['uncertain'],
  )
})

test('a workspace that was deleted comes back', async () => {
  const project = new Project({ 'src/a.txt': 'precious' })
  const { checkpoint } = await project.json(['save'])
  fs.rmSync(project.root, { recursive: true })
  await project.text(['-C', project.root, 'restore', checkpoint.id, '--yes'], { cwd: project.home })
  assert.deepEqual(project.files(), { 'src/a.txt': 'precious' })
})
