// What install.mjs does to a profile's files. install.test.mjs tries the result on DSH.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { readFiles, tempDir, writeFiles } from '../rig/index.mjs'
import { runInstaller, unpack } from './support.mjs'

const source = unpack()
const json = (value, indent = 2) => `${JSON.stringify(value, null, indent)}\n`
const manifest = (dependencies, bundles) => ({ name: 'mine', dependencies, dsh: { profile: { bundles } } })
const STOCK = manifest({ other: '1.0.0' }, ['@deepseek-ai/dsh-base', 'other'])
const INSTALLED = manifest({ other: '1.0.0', 'dsh-turnback': 'file:.dsh-turnback' }, [
  '@deepseek-ai/dsh-base',
  'other',
  'dsh-turnback',
])

function setUp(files = {}, name = 'web') {
  const home = tempDir()
  const dir = writeFiles(path.join(home, 'profiles', name), { 'package.json': json(STOCK), ...files })
  const read = (file) => fs.readFileSync(path.join(dir, file), 'utf8')
  function run(...args) {
    const { status, output } = runInstaller(source, home, args)
    assert.equal(status, 0, output)
    return output
  }
  function refuses(args, message) {
    const before = readFiles(home)
    const { status, output } = runInstaller(source, home, args)
    assert.equal(status, 1, output)
    assert.match(output, message)
    assert.deepEqual(readFiles(home), before)
  }
  return { home, dir, read, run, refuses }
}

test('prefers an existing desktop profile, unless told otherwise', () => {
  const { home, read, run } = setUp({}, 'desktop')
  run()
  assert.equal(read('package.json'), json(INSTALLED))
  assert.deepEqual(fs.readdirSync(path.join(home, 'profiles')), ['desktop'])
  assert.match(run('--profile', 'Web'), /Installed .*web\./)
})

test('finds the home where DSH does when DSH_HOME is not set', () => {
  const user = tempDir()
  assert.equal(runInstaller(source, user, [], { DSH_HOME: '', HOME: user, USERPROFILE: user }).status, 0)
  assert.ok(fs.existsSync(path.join(user, '.dsh/profiles/web/node_modules/dsh-turnback/index.mjs')))
})

test('a second run writes no file', () => {
  const { home, run } = setUp()
  const stamps = () =>
    Object.keys(readFiles(home)).map((name) => [name, fs.statSync(path.join(home, name)).ctimeMs])
  run('--data-dir', 'snapshots')
  const before = stamps()
  assert.match(run('--data-dir', 'snapshots'), /Nothing changed/)
  assert.match(run(), /Nothing changed/)
  assert.deepEqual(stamps(), before)
})

test('replaces an older copy whole', () => {
  const { dir, read, run } = setUp()
  run()
  writeFiles(path.join(dir, 'node_modules/dsh-turnback'), { 'index.mjs': 'old', 'host/dropped.mjs': 'old' })
  run()
  assert.equal(read('node_modules/dsh-turnback/index.mjs'), fs.readFileSync(`${source}/index.mjs`, 'utf8'))
  assert.ok(!fs.existsSync(path.join(dir, 'node_modules/dsh-turnback/host/dropped.mjs')))
})

test('uninstalling brings the profile back as it was, and keeps the snapshots', () => {
  const patch = '# Mine\n- id: other # stays\n  disabled: true\n'
  const { home, run } = setUp({ 'cordis.patch.yml': patch, 'node_modules/other/index.js': 'other' })
  writeFiles(home, { 'snapshots/store/HEAD': 'precious', 'plugins/turnback/store/HEAD': 'older' })
  const before = readFiles(home)
  assert.match(run('--data-dir', 'snapshots'), /Earlier snapshots were not moved from .*turnback/)
  assert.ok(run('--uninstall').includes(`still in ${path.join(home, 'snapshots')}`))
  assert.deepEqual(readFiles(home), before)
  assert.match(run('--uninstall'), /not installed/)
})

test('uninstalling a linked folder removes only the link', () => {
  const { dir, run } = setUp({ 'package.json': json(INSTALLED), 'node_modules/other/index.js': '' })
  const linked = writeFiles(tempDir(), { 'work.txt': 'mine' })
  fs.symlinkSync(linked, path.join(dir, 'node_modules/dsh-turnback'), 'junction')
  run('--uninstall')
  assert.deepEqual(fs.readdirSync(path.join(dir, 'node_modules')), ['other'])
  assert.deepEqual(readFiles(linked), { 'work.txt': 'mine' })
})

const LAYOUTS = {
  tabs: (value) => json(value, '\t'),
  'four spaces and CRLF': (value) => json(value, 4).replaceAll('\n', '\r\n'),
  'fields on one line': (value) => json(value).replace('{', '{\n  "files": ["a",  "b"], "big": 1e3,'),
}
for (const [name, write] of Object.entries(LAYOUTS)) {
  test(`package.json keeps its layout: ${name}`, () => {
    const { read, run } = setUp({ 'package.json': write(STOCK) })
    run()
    assert.equal(read('package.json'), write(INSTALLED))
    run('--uninstall')
    assert.equal(read('package.json'), write(STOCK))
  })
}

test('package.json loses a byte order mark, which DSH cannot read', () => {
  const { read, run } = setUp({ 'package.json': `\uFEFF${json(STOCK)}` })
  run()
  assert.equal(read('package.json'), json(INSTALLED))
})

test('mentions other rewind plugins, and a row that turns this one off', () => {
  const { read, run } = setUp({
    'package.json': json(manifest({ 'dsh-all-rewind': '1', other: '1' }, ['dsh-time-machine', 'other'])),
    'cordis.patch.yml': '- id: turnback\n  disabled: true\n',
  })
  const notes = run().match(/(?<=^Note: ).*?(?= is also| turns)/gm)
  assert.deepEqual(
    notes.map((note) => path.basename(note)),
    ['cordis.patch.yml', 'dsh-all-rewind', 'dsh-time-machine'],
  )
  assert.match(read('package.json'), /dsh-all-rewind.*dsh-time-machine/s)
})

for (const [name, content, message] of [
  ['package.json', '{ "name": "mine", }', /package\.json: it is not valid JSON/],
  ['package.json', '[]', /does not hold a JSON object/],
  ['package.json', '{ "dependencies": [] }', /"dependencies" is not an object/],
  ['package.json', json(manifest({}, 'other')), /"dsh.profile.bundles" is not a list/],
  ['package.json', Buffer.from(`\uFEFF${json(STOCK)}`, 'utf16le'), /package\.json: .*UTF-8/],
  ['cordis.patch.yml', '- id: other\n\tconfig: 1\n', /patch\.yml: it is not valid YAML .*line 2/],
  ['cordis.patch.yml', '# Mine\r- id: other\r', /patch\.yml: its lines end in CR alone/],
  ['cordis.patch.yml', 'id: other\n', /patch\.yml: it is not a list of rows/],
]) {
  test(`refuses a broken file, and changes nothing: ${message.source}`, () => {
    const { refuses } = setUp({ [name]: content })
    refuses([], message)
    refuses(['--uninstall'], message)
  })
}

test('refuses bad arguments by name, and changes nothing', () => {
  const { dir, refuses } = setUp()
  refuses(['--profil', 'web'], /--profil.*Usage:/s)
  refuses(['--profile'], /--profile/)
  refuses(['--profile', '../web'], /no profile "\.\.\/web".*Choose from: web, headless/)
  refuses(['--profile', 'desktop'], /Open the desktop app once/)
  refuses(['--data-dir', ' '], /--data-dir is empty/)
  refuses(['--data-dir', path.join(dir, 'package.json')], /is not a folder/)
  refuses(['--data-dir', path.join(dir, 'node_modules/dsh-turnback/data')], /would be deleted/)
  refuses(['--data-dir', 'snapshots', '--uninstall'], /cannot be combined/)
})

test('respects the lock that DSH holds while it edits the profile', () => {
  setUp({ 'package.json.lock': `${process.pid}\n` }).refuses([], /Another program is changing this profile/)
})

test('refuses a package without its client, with which DSH would not start', () => {
  const [home, incomplete] = [tempDir(), unpack()]
  fs.rmSync(path.join(incomplete, 'dist/client.js'))
  assert.match(runInstaller(incomplete, home).output, /lacks dist\/client\.js/)
  assert.deepEqual(readFiles(home), {})
})
