// `forget`, `stores` and `adopt`, with no DSH at all.
import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { remainsOf } from '../engine/support/remains.mjs'
import { Project, posixTest as test } from './support.mjs'

const SECRET = 'sk-live-4f9a27c1d8e3'
const remains = (project) => remainsOf(project.dataDir, SECRET)

test('forget says what it affects and asks, and then the secret is nowhere and the rest still goes back', async () => {
  const project = new Project({ '.gitignore': '.env', 'app/.env': `KEY=${SECRET}-old`, a: '0' })
  const [id] = await project.turns('s', [['Rotate the key', { 'app/.env': `KEY=${SECRET}-new`, a: '1' }]])
  await project.refuses('NOT_APPROVED', ['forget', 'app/.env'])
  await project.refuses('BAD_REQUEST', ['forget', '--yes', 'app/.evn'])
  const chinese = await project.text(['forget', '--dry-run', 'app/.env'], { env: { LANG: 'zh_CN.UTF-8' } })
  assert.match(chinese, new RegExp(`永久抹除[^]*${id}`))
  assert.deepEqual(remains(project), ['git'])

  const forget = project.onTerminal(['forget', '.env'], { cwd: path.join(project.root, 'app') })
  for (const text of ['(2, ', 'app/.env', id, 'Rotate the key']) await forget.sees(text)
  await forget.sees('[y/N]', 'y\n')
  assert.deepEqual([(await forget.ended).status, remains(project)], [0, []])
  assert.match(await project.text(['status']), /Forgotten, and not captured: app\/\.env/)
  assert.match(await project.text(['undo', '--yes', id]), /app\/\.env: .*forgotten on request/)
  assert.deepEqual(
    [project.files().a, project.files()['app/.env'], remains(project)],
    ['0', `KEY=${SECRET}-new`, []],
  )

  assert.deepEqual(await project.json(['forget', '--capture-again', 'app/.env']), { forgotten: [] })
  await project.text(['save'])
  assert.deepEqual(remains(project), ['git'])
})

test('a prompt that repeats the secret is named but not shown, and goes with its checkpoint', async () => {
  const project = new Project({ a: '0' })
  const [id, later] = await project.turns('s', [
    [`Use ${SECRET}`, { keys: SECRET }],
    ['Go on', { a: '1' }],
  ])
  for (const args of [[], ['keys', '--checkpoint', id], ['--checkpoint', ''], ['--capture-again']])
    assert.equal((await project.attempt(['forget', '--yes', ...args])).status, 2, args.join(' '))
  const reply = await project.text(['forget', '--yes', 'keys'])
  assert.match(reply, new RegExp(`Not erased: the prompt or a command of "${id}"[^]*but for the copies`))
  assert.deepEqual([reply.includes(SECRET), remains(project)], [false, ['timeline']])
  await project.text(['forget', '--yes', '--checkpoint', id.slice(0, 7)])
  assert.deepEqual([await project.ids(), remains(project)], [[later], []])
})

test('stores shows the largest files, and a folder from another volume is offered its own', async () => {
  const project = new Project({ a: '0', b: 'b', 'data/big': randomBytes(50_000) })
  const [id] = await project.turns('s', [['Edit', { a: '1' }]])
  const listing = await project.text(['stores'])
  const [, key] = listing.match(/^(ws-\S+) {2}[\d.]+ KiB {2}.*\n +4\d\.\d KiB {2}data\/big$/m)

  const [old, outer] = [project.root, `${project.root}s`]
  project.root = path.join(outer, 'moved')
  fs.cpSync(old, project.root, { recursive: true })
  await project.refuses('BAD_REQUEST', ['adopt', key])
  fs.rmSync(old, { recursive: true })
  assert.ok((await project.refuses('NO_POINT', ['undo', '--yes'])).endsWith(`turnback adopt ${key}`))
  assert.ok((await project.attempt(['log'])).stderr.includes(`moved from ${old}`))

  // A store further up is not the one that gives way.
  const { checkpoint } = await project.json(['-C', outer, 'save'])
  assert.deepEqual(await project.json(['adopt', key]), {
    key,
    root: project.root,
    displaced: [],
    warnings: [],
  })
  assert.deepEqual([await project.ids(), await project.ids('-C', outer)], [[id], [checkpoint.id]])
  await project.text(['undo', '--yes'])
  assert.equal(project.files().a, '0')
})
