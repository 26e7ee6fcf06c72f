// The manual's recipe for rescuing files, pasted into a shell with no engine running.
import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { link, readTree } from './support/disk.mjs'
import { needs } from './support/needs.mjs'
import { gitScene, project, shown } from './support/repository.mjs'
import { scene } from './support/scene.mjs'
import { session } from './support/turns.mjs'

const manual = fs.readFileSync(new URL('../../docs/store.md', import.meta.url), 'utf8')
const blocks = [...manual.matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block)
const recipe = blocks.slice(0, -1).join('')

/** Git would leave out or rewrite most of these, if it were allowed to. */
const FILES = {
  '.gitattributes': 'tests export-ignore\nversion export-subst\n*.c text eol=crlf ident\n',
  'src/main.c': '/* $Id$ */\nint main;\n',
  'tests/a test.txt': 'one\ntwo\n',
  version: '$Format:%H$\n',
  shortcut: link('version'),
}
/** The variables that say where the stores are, and where that is under the home folder. */
const PLACES = {
  'the usual home': [() => ({}), '.dsh/plugins/turnback'],
  DSH_HOME: [(home) => ({ DSH_HOME: `${home}/my dsh` }), 'my dsh/plugins/turnback'],
  DSH_TURNBACK_DIR: [(home) => ({ DSH_TURNBACK_DIR: `${home}/stores` }), 'stores'],
}

for (const [place, [variables, under]] of Object.entries(PLACES)) {
  test(`the recipe rescues what a turn deleted, from ${place}`, needs('git', 'posix'), async (t) => {
    const tree = { ...FILES, '.gitignore': '.env', '../my project 2/other': '1' }
    const s = await scene(t, tree, { under: 'my project', maxFileBytes: 1000 })
    const home = path.join(s.base, 'home')
    const dataDir = path.join(home, under)
    await s.restart({ dataDir })
    const other = await s.open({ dataDir, root: s.path('../my project 2') })
    await other.snapshot()
    const main = session(s)
    await main.turn({ notes: 'kept by maintenance' })
    await s.ws.maintain()
    const before = s.tree()
    s.write({ '.env': 'KEY=secret\n', 'data.bin': 'x'.repeat(2000) })
    await main.begin()
    await main.writeTool({ '../my project 2/other': '2' })
    await main.shell({ src: null, tests: null, version: 'oops', '.env': null, 'data.bin': null })
    await main.end()
    const after = s.tree()
    const storeDir = await s.storeDir()
    await Promise.all([s.ws.close(), other.close()])

    fs.writeFileSync(path.join(home, '.gitconfig'), '[core]\n\tautocrlf = true\n')
    const env = { PATH: process.env.PATH, HOME: home, TMPDIR: home, ...variables(home) }
    const { status, stdout, stderr } = spawnSync('sh', { cwd: s.root, env, input: recipe, encoding: 'utf8' })
    assert.deepEqual({ status, stderr }, { status: 0, stderr: '' })
    const [all, one] = [...stdout.matchAll(/^Rescued to (.*)$/gm)].map(([, folder]) => folder)
    assert.deepEqual(readTree(all), before)
    assert.equal(fs.readFileSync(path.join(one, 'src/main.c'), 'utf8'), FILES['src/main.c'])
    assert.deepEqual(fs.readdirSync(one), ['src'])
    assert.match(stdout, /src\/main\.c +\| +2 --/)
    assert.match(stdout, /^KEY=secret$/m)
    assert.match(stdout, /blob \w+\t.*my%20project%202%2Fother$/m)
    const [, version] = stdout.match(/kept large \d+ (\S+) \w+ data\.bin/)
    const large = path.join(storeDir, 'large')
    const kept = fs.readdirSync(large).find((name) => new RegExp(`^${version}\\.(copy|link)$`).test(name))
    assert.equal(fs.readFileSync(path.join(large, kept), 'utf8'), 'x'.repeat(2000))
    assert.deepEqual(s.tree(), after)
  })
}

test('the last recipe rebuilds a deleted repository', needs('git', 'posix'), async (t) => {
  const s = await gitScene(t, `${project()}; git gc -q; git add b; git update-index --assume-unchanged a`)
  const listed = (text) => text.slice(0, text.indexOf('\nworktree ')).replace(/^h /m, 'H ')
  const before = listed(shown(s.root))
  await s.turn('rm -rf .git')
  const env = { PATH: process.env.PATH, HOME: s.base, TMPDIR: s.base, DSH_TURNBACK_DIR: s.dataDir }
  const input = blocks[0] + blocks.at(-1)
  const { status, stdout, stderr } = spawnSync('sh', { cwd: s.root, env, input, encoding: 'utf8' })
  assert.deepEqual({ status, stderr }, { status: 0, stderr: '' })
  assert.equal(listed(shown(stdout.match(/^Rebuilt in (.*)$/m)[1])), before)
})
