import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { tempDir } from '../../rig/index.mjs'
import { Project, script } from '../support.mjs'

const project = new Project({
  'value.txt': 'good',
  'step.txt': '0',
  '.gitignore': '.env\nnode_modules\n',
  '.env': 'KEY',
  'node_modules/dep/index.js': 'dep',
})
const step = (number) => ({ 'step.txt': String(number) })
const ids = await project.turns('s', [
  ['Begin', step(1)],
  ['Break and mend', { 'value.txt': 'bad' }, { 'value.txt': 'good', ...step(2) }],
  ['Only talk'],
  ['Speed it up', step(3), { 'value.txt': 'bad', ...step(4) }, step(5)],
  ['Go on', step(6)],
])
const judging = (verdict) => [
  '--',
  ...script(
    `const [value, step] = ['value.txt', 'step.txt'].map((name) => fs.readFileSync(name, 'utf8')); ${verdict}`,
  ),
]
const BY_VALUE = 'process.exit(value === "good" ? 0 : 1)'

test('bisect checks both ends, names the turn and the call, and resets its copy from point to point', async () => {
  const [before, record] = [project.files(), path.join(tempDir(), 'seen')]
  const messy = `
    const found = [step, fs.readFileSync('.env', 'utf8'), fs.readFileSync('node_modules/dep/index.js', 'utf8'), fs.readdirSync('.').length]
    fs.appendFileSync(${JSON.stringify(record)}, JSON.stringify([process.cwd(), ...found]) + '\\n')
    for (const name of ['.env', 'node_modules/dep/index.js', 'value.txt', 'stray']) fs.writeFileSync(name, 'xxx')
    console.log('noise')
    ${BY_VALUE}`
  assert.deepEqual(await project.json(['bisect', ...judging(messy)]), {
    checkpoint: ids[3],
    call: 'call-4-2',
  })
  const seen = fs
    .readFileSync(record, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  assert.deepEqual(
    seen.map(([, step]) => step),
    ['6', '0', '2', '5', '4', '3'],
  )
  assert.deepEqual(
    new Set(seen.map(([cwd, , ...rest]) => String([cwd, ...rest]))),
    new Set([`${seen[0][0]},KEY,dep,5`]),
  )
  assert.ok(seen[0][0].startsWith(project.temporary))
  assert.deepEqual([project.files(), fs.readdirSync(project.temporary)], [before, []])
})

test('it ends with the prompt, the call, the diff and a command that undoes just that', async () => {
  const text = await project.text(['bisect', '--good', ids[1], ...judging(BY_VALUE)])
  assert.match(
    text,
    new RegExp(
      `${ids[3]}[\\s\\S]*Speed it up[\\s\\S]*bash: edit value.txt[\\s\\S]*\n-good\n[\\s\\S]*\\+bad\n[\\s\\S]*turnback undo ${ids[3]}\n$`,
    ),
  )
  const { files } = await project.json([...text.match(/undo \w+ --call \S+/)[0].split(' '), '--dry-run'])
  assert.deepEqual(
    files.map((file) => file.path),
    ['step.txt', 'value.txt'],
  )
})

test('125 skips a state, and where that hides the cause it says so', async () => {
  const skipping = (steps) =>
    judging(`if (${JSON.stringify(steps)}.includes(step)) process.exit(125); ${BY_VALUE}`)
  assert.deepEqual(await project.json(['bisect', ...skipping(['0', '3'])]), { checkpoint: ids[3] })
  assert.match(
    await project.refuses('NO_POINT', ['bisect', ...skipping(['3', '4', '5'])]),
    new RegExp(`${ids[3]}, ${ids[4]}`),
  )
})

test('ends that agree are refused, as is a status from 128 on, and the copy goes all the same', async () => {
  assert.match(await project.refuses('NO_POINT', ['bisect', ...judging('')]), /passes at the newer end/)
  assert.match(
    await project.refuses('NO_POINT', ['bisect', ...judging('process.exit(1)')]),
    /fails at the older end/,
  )
  await project.refuses('CANCELLED', ['bisect', ...judging('process.exit(200)')])
  assert.deepEqual(fs.readdirSync(project.temporary), [])
})

test('an edit by hand that broke it is not laid on a checkpoint', async () => {
  const own = new Project({ 'value.txt': 'good', ...step(0) })
  const first = await own.run(step(1))
  own.write({ 'value.txt': 'bad' })
  await own.run(step(2))
  assert.deepEqual(await own.json(['bisect', ...judging(BY_VALUE)]), { checkpoint: null, follows: first })
})

test('neither a redo nor what has been undone gets the blame', async () => {
  const own = new Project({ 'value.txt': 'good', ...step(0), '.gitignore': '.env', '.env': 'old' })
  await own.run({ 'value.txt': 'worse', '.env': 'new' })
  await own.text(['undo', '--yes'])
  const culprit = await own.run({ 'value.txt': 'bad', '.env': 'newer' })
  await own.text(['undo', '--yes'])
  await own.text(['redo', '--yes'])
  const { stdout, stderr } = await own.attempt(['--json', 'bisect', ...judging(BY_VALUE)])
  assert.equal(JSON.parse(stdout).checkpoint, culprit)
  assert.deepEqual(stderr.match(/^Testing .*/gm).length, 2)
})

test('an edit by hand since a saved point is said to follow it', async () => {
  const own = new Project({ 'value.txt': 'good', ...step(0) })
  const { checkpoint } = await own.json(['save'])
  own.write({ 'value.txt': 'bad' })
  assert.deepEqual(await own.json(['bisect', ...judging(BY_VALUE)]), {
    checkpoint: null,
    follows: checkpoint.id,
  })
})
