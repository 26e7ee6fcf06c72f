import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { tempDir, writeFiles } from '../../rig/index.mjs'
import { Project } from '../support.mjs'

const jsonAt = (name) => JSON.parse(fs.readFileSync(new URL(`../../../${name}`, import.meta.url)))
const project = new Project({ 'src/a.txt': 'a' })

test('every command has help with an example, and --version is that of the package', async () => {
  const help = await project.text(['--help'])
  const names = [...help.split('Commands:')[1].matchAll(/^ {2}(?!turnback|help)([a-z]+)/gm)].map(
    ([, name]) => name,
  )
  const promised =
    'log show diff blame cat export undo redo restore save run bisect forget status recover stores tidy adopt'
  assert.deepEqual(
    promised.split(' ').filter((name) => !names.includes(name)),
    [],
  )
  for (const name of names)
    assert.match(await project.text([name, '--help']), new RegExp(`Examples:\n  turnback .*${name}`))
  assert.equal(await project.text(['--version']), `${jsonAt('package.json').version}\n`)
})

test('bad usage ends with 2, says why on stderr, and makes no store', async () => {
  const cases = [
    [[], /Usage:/],
    [['lgo'], /Did you mean log/],
    [['log', '--nope'], /unknown option '--nope'/],
    [['log', '-n', 'many'], /whole number/],
    [['show'], /turnback show <id>/],
    [['redo', 'stray'], /turnback redo/],
    [['run', '--'], /command must follow/],
    [['undo', '--keep', '--overwrite'], /cannot be used with/],
    [['undo', '--scopes', 'most'], /no scope "most"/],
    [['--data-dir', '', 'save'], /--data-dir is empty/],
  ]
  for (const [args, why] of cases) {
    const { status, stdout, stderr } = await project.attempt(args)
    assert.deepEqual([status, stdout], [2, ''], args.join(' '))
    assert.match(stderr, why)
  }
  const { status, stdout } = await project.attempt(['log', '--json', '--nope'])
  assert.deepEqual([status, JSON.parse(stdout).code], [2, 'BAD_REQUEST'])
  assert.deepEqual(await project.json(['log']), { checkpoints: [], total: 0 })
  assert.equal((await project.json(['status'])).protection, 'unprotected')
  await project.refuses('NO_POINT', ['undo', '--yes'])
  assert.deepEqual(fs.readdirSync(project.home), [])
})

test('the workspace is the nearest folder upwards that has a store, else the current one', async () => {
  const own = new Project({ 'src/deep/a.txt': 'a', 'lib/b.txt': 'b' })
  const rootFrom = async (folder) => (await own.json(['status', '-C', folder])).root
  await own.text(['-C', 'lib', 'save'])
  assert.equal(await rootFrom('src/deep'), path.join(own.root, 'src', 'deep'))
  await own.text(['save'])
  assert.deepEqual(
    [await rootFrom('src/deep'), await rootFrom('lib')],
    [own.root, path.join(own.root, 'lib')],
  )
})

test('the data folder is the flag, else the variable, else what DSH last used, else the default', async () => {
  const [flag, variable, last, home] = [tempDir(), tempDir(), tempDir(), tempDir()]
  const used = async (args, env) =>
    (await project.json([...args, 'stores'], { env: { DSH_HOME: home, ...env } })).dataDir
  assert.equal(await used([]), path.join(home, 'plugins', 'turnback'))
  writeFiles(home, { 'turnback-data-dir': `\ufeff${last}\r\n` })
  assert.equal(await used([]), last)
  assert.equal(await used([], { DSH_TURNBACK_DIR: variable }), variable)
  assert.equal(await used(['--data-dir', flag], { DSH_TURNBACK_DIR: variable }), flag)
})

test('it speaks Chinese where the locale does, refusals included', async () => {
  const own = new Project({}, { env: { LC_ALL: 'zh_CN.UTF-8' } })
  await own.run({ 'a.txt': 'a' })
  assert.match(await own.text(['undo', '--help']), /^用法：[\s\S]*不再询问[\s\S]*示例：/)
  assert.match(
    (await own.attempt(['undo'])).stderr,
    /NOT_APPROVED: 没有可用于询问的终端。如要继续，请加上 --yes。/,
  )
  assert.match((await own.attempt(['lgo'])).stderr, /没有命令 'lgo'。是不是想输入 log？/)
  assert.match(await own.text(['undo', '--yes']), /a\.txt: 删除[\s\S]*已恢复/)
  const holes = (language) =>
    Object.entries(jsonAt(`words/terminal-${language}.json`)).map(([key, text]) => [
      key,
      text.match(/{\w+}/g)?.sort(),
    ])
  assert.deepEqual(holes('zh'), holes('en'))
})

test('no control character of a name, a prompt or an argument is printed raw', async () => {
  const nasty = '\x1b]0;title\x07\x9b2J\r\u202e'
  const name = process.platform === 'win32' ? 'a\x9b2J\u202e.txt' : `a${nasty}\n.txt`
  const own = new Project()
  const [id] = await own.turns(`s${nasty}`, [[`prompt${nasty}`, { [name]: 'text\n' }]])
  const commands = [
    ['save', nasty],
    ['log'],
    ['log', '--json'],
    ['show', id],
    ['diff', id],
    ['undo', id, '--dry-run'],
    ['show', nasty],
    [nasty],
    // On Windows it is cmd.exe that answers this.
    ...(process.platform === 'win32' ? [] : [['run', '--', nasty]]),
  ]
  for (const args of commands) {
    const { stdout, stderr } = await own.attempt(args)
    assert.notEqual(stdout + stderr, '')
    assert.doesNotMatch((stdout + stderr).replace(/\r\n|[\n\t]/g, ''), /[\p{Cc}\u202e]/u, args.join(' '))
  }
  assert.equal((await own.json(['show', id])).checkpoint.files[0].path, name)
})

test('status, stores, tidy and recover answer as in DSH', async () => {
  const own = new Project({ 'a.txt': 'a' })
  await own.run({ 'b.txt': 'b' })
  const { protection, covered, store } = await own.json(['status'])
  assert.deepEqual([protection, covered, store.checkpoints], ['protected', 2, 1])
  assert.match(await own.text(['status']), /Covered: 2 files/)
  assert.deepEqual(
    (await own.json(['stores'])).stores.map(({ root, dir }) => [root, dir]),
    [[own.root, store.dir]],
  )
  assert.deepEqual(Object.keys(await own.json(['tidy'])), ['bytesBefore', 'bytesAfter', 'expired'])
  assert.deepEqual(await own.json(['recover']), { files: [], spared: [] })
})
