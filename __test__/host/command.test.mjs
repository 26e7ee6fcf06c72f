import assert from 'node:assert/strict'
import { test } from 'node:test'
import { bash, readFiles, write, writeFiles } from '../rig/index.mjs'
import { checkpointOf, countTo, ok, say, sharedDsh, text, tokenIn, updateSettings } from './support.mjs'

const shared = sharedDsh(() => ({ env: { LC_ALL: 'en_US.UTF-8' } }))

async function errorOf(session, line) {
  const reply = await session.command(`/time_machine ${line}`)
  assert.equal(reply.kind, 'error', reply.text)
  return reply.text
}

test('bad input is named, with a code, and changes nothing', async () => {
  const session = await shared.session()
  await countTo(session, 1)
  const { id } = await checkpointOf(session, 1)
  for (const [line, expected] of [
    ['frobnicate', /^BAD_REQUEST: .*"frobnicate"/],
    ['list many', /^BAD_REQUEST: limit .*"many"/],
    ['preview', /^BAD_REQUEST: id is missing/],
    ['preview deadbeef', /^NO_POINT: .*"deadbeef"/],
    ['preview a/b', /^BAD_REQUEST: id .*"a\/b"/],
    [`preview ${id} no-such-file`, /^BAD_REQUEST: .*no-such-file/],
    [`preview ${id} ../outside`, /^BAD_REQUEST: .*\.\.\/outside/],
    [`preview ${id} --force`, /^BAD_REQUEST: .*--force/],
    [`preview ${id} --keep --overwrite`, /^BAD_REQUEST: --keep and --overwrite/],
    ['undo', /^BAD_REQUEST: token is missing/],
    ['undo stale-token', /^PREVIEW_EXPIRED: .*"stale-token"/],
    [`name ${id}`, /^BAD_REQUEST: label is missing/],
    ['name deadbeef x', /^NO_POINT: .*"deadbeef"/],
    [`save ${'x'.repeat(201)}`, /^BAD_REQUEST: label is longer than 200/],
    ['rewind', /^BAD_REQUEST: turn is missing/],
    ['rewind 0', /^BAD_REQUEST: turn /],
    ['rewind 1 everything', /^BAD_REQUEST: mode .*"everything"/],
    ['rewind 1 files chat', /^BAD_REQUEST: "chat"/],
    ['rewind 7', /^NO_POINT: .*7/],
    ['recover now', /^BAD_REQUEST: "now"/],
  ]) {
    assert.match(await errorOf(session, line), expected, line)
  }
  assert.deepEqual(readFiles(session.cwd), { a: '1\n' })
  assert.equal((await ok(session, 'timeline')).total, 1)
})

test('odd names, prompts and labels stay on their line, and a listed path can be pasted back', async () => {
  const session = await shared.session()
  const names = ['with space.txt', 'two\nlines', 'q"uote', '--exact', '数据 [1].txt']
  await session.prompt('Line one\nline two', [names.map((name) => write(`./${name}`, 'SECRET CONTENT'))])
  const { id } = await checkpointOf(session, 1)
  assert.match(await say(session, `name ${id} "first\nsecond <b>"`), /“first second <b>”/)
  assert.match(
    await say(session, 'list'),
    new RegExp(`^${id} .*\\[first second <b>\\] {2}“Line one line two”$`, 'm'),
  )

  const preview = await say(session, `preview ${id}`)
  assert.ok(!preview.includes('SECRET'))
  const listed = [...preview.matchAll(/^ {2}(.*): delete$/gm)].map((match) => match[1])
  assert.equal(listed.length, names.length)
  for (const [done, quoted] of listed.entries()) {
    await say(session, `undo ${tokenIn(await say(session, `preview ${id} ${quoted}`))}`)
    assert.equal(Object.keys(readFiles(session.cwd)).length, names.length - done)
  }
})

test('a command is understood as people type it', async () => {
  const session = await shared.session({ 'src/my file': '0', 'src/b': '0' })
  await session.prompt('Edit both', [bash('echo 1 >"src/my file"; echo 1 >src/b')])
  const { id } = await checkpointOf(session, 1)
  for (const typed of ['"src/my file"', "'./src/my file'", '“src/my file”']) {
    const preview = await say(session, `  PREVIEW\u3000${id.toUpperCase()}   ${typed} `)
    assert.deepEqual(preview.split('\n').slice(1, -1), ['  "src/my file": restore'])
  }
})

test('a conflict blocks the undo until it is kept or overwritten', async () => {
  const session = await shared.session()
  await session.prompt('Edit', [bash('echo 1 >a; echo 1 >b')])
  writeFiles(session.cwd, { a: 'mine\n' })
  const { id } = await checkpointOf(session, 1)
  const preview = await say(session, `preview ${id}`)
  assert.match(preview, /a: conflict \(edited since\)\n.*--keep or --overwrite/s)
  assert.match(await errorOf(session, `undo ${tokenIn(preview)}`), /^CONFLICT/)
  assert.match(await errorOf(session, 'rewind 1 files'), /^CONFLICT/)
  assert.deepEqual(readFiles(session.cwd), { a: 'mine\n', b: '1\n' })

  await say(session, `undo ${tokenIn(await say(session, `preview ${id} --keep`))}`)
  assert.deepEqual(readFiles(session.cwd), { a: 'mine\n' })
  await say(session, 'rewind 1 files --overwrite')
  assert.deepEqual(readFiles(session.cwd), { a: '0\n' })
})

test('a checkpoint far down the timeline is found too', async () => {
  const session = await shared.session()
  await session.prompt('Write', [bash('echo 1 >a')])
  const { id } = await checkpointOf(session, 1)
  for (let saved = 0; saved < 12; saved++) await say(session, 'save')
  assert.match(await say(session, `preview ${id}`), /^ {2}a: restore$/m)
})

test('a long preview stays short, and puts its conflict first', async () => {
  const session = await shared.session()
  await session.prompt('Many', [bash('for n in $(seq 150); do echo 1 >f$n; done; echo 1 >z')])
  writeFiles(session.cwd, { z: 'mine' })
  const checkpoint = await checkpointOf(session, 1)
  const preview = (await say(session, `preview ${checkpoint.id}`)).split('\n')
  assert.match(preview[1], /^ {2}z: conflict/)
  assert.equal(preview[31], '  … and 121 more')
  assert.equal(checkpoint.files.length, 151)
  assert.equal((await ok(session, 'timeline', { brief: true })).checkpoints[0].files.length, 100)
})

test('rewind and redo move the files and the conversation', async () => {
  const session = await shared.session()
  await countTo(session, 3)
  assert.match(await say(session, 'rewind 1'), /^Rewound to before turn 1\./)
  assert.equal(text(session, 'a'), '0\n')
  assert.match(await say(session, 'redo'), /^Took the rewind back/)
  assert.equal(text(session, 'a'), '3\n')
  await say(session, 'rewind ３ chat')
  assert.equal(text(session, 'a'), '3\n')
  const { texts } = await session.prompt('Go on')
  assert.deepEqual(
    texts.filter((said) => said.startsWith('Write ')),
    ['Write 1', 'Write 2'],
  )
  assert.match(await say(session, 'list 2'), /^The newest 2 of \d+ checkpoints:(\n.*){3}$/)
  assert.equal(await say(session, 'recover'), 'No file needed recovering.')
})

test("a reply's card is rebuilt from its words", async () => {
  const session = await shared.session()
  await countTo(session, 2)
  const card = async (args) => {
    const { checkpoints, ...rest } = await ok(session, 'card', { args, text: await say(session, args) })
    return { ...rest, checkpoints: checkpoints.map(({ turn }) => turn) }
  }
  assert.deepEqual(await card(''), { verb: 'list', checkpoints: [2, 1] })
  const { id } = await checkpointOf(session, 2)
  assert.deepEqual(await card(` preview ${id} ./a`), { verb: 'preview', checkpoints: [2], paths: ['a'] })
  assert.deepEqual(await card('help'), { verb: 'help', checkpoints: [] })
})

test("replies follow the page's language, and a language chosen in DSH's settings over that", async () => {
  const session = await shared.session()
  await countTo(session, 1)
  await ok(session, 'language', { language: 'zh-CN' })
  assert.match(await say(session, ''), /第 1 轮 {2}1 个文件/)
  assert.match(await errorOf(session, 'preview deadbeef'), /^NO_POINT: .*\n没有可用的检查点/)
  const preview = await say(session, `preview ${(await checkpointOf(session, 1)).id}`)
  assert.match(await say(session, `undo ${tokenIn(preview)}`), /^已恢复 1 个文件/)
  await updateSettings(shared.dsh, { preference: 'en' }, 'locale')
  assert.match(await say(session, 'status'), /^Turns are protected\./)
})

shared.reopenAll()
