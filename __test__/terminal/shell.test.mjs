// The command among real programs: a shell, git, npm and signals.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import anyTest from 'node:test'
import { has, needs } from '../engine/support/needs.mjs'
import { tempDir, until } from '../rig/index.mjs'
import { COMMAND, numbered, Project, script, posixTest as test } from './support.mjs'

const bin = tempDir()
if (has('posix')) fs.symlinkSync(COMMAND, path.join(bin, 'turnback'))
const env = { PATH: `${bin}${path.delimiter}${process.env.PATH}`, npm_config_update_notifier: 'false' }

async function sh(project, line, shell = ['sh', '-ec']) {
  const { child, ended } = project.spawn([...shell, line], { env })
  child.stdin.end()
  const { status, stdout, stderr } = await ended
  assert.equal(status, 0, stdout + stderr)
  return stdout
}
const COMMIT = 'git init -q; git add .; git -c user.name=A -c user.email=a@example.com commit -qm First'

test('undo brings back all that git reset --hard and git clean -fdx took', async () => {
  const project = new Project({ 'a.txt': 'committed', 'b.txt': 'committed', '.gitignore': '.env\ndata/\n' })
  await sh(project, COMMIT)
  project.write({ 'a.txt': 'staged', 'new.txt': 'staged' })
  await sh(project, 'git add .')
  project.write({
    'a.txt': 'edited on',
    'b.txt': 'edited',
    'notes/todo.md': 'untracked',
    '.env': 'KEY=1',
    'data/dev.db': 'rows',
  })
  const state = async () => [
    project.files(),
    await sh(project, 'git status --porcelain --ignored; git diff --cached'),
  ]
  const before = await state()
  await sh(project, "turnback run -- sh -c 'git reset --hard; git clean -fdx'")
  assert.deepEqual(Object.keys(project.files()).sort(), ['.gitignore', 'a.txt', 'b.txt'])
  await sh(project, 'turnback undo --yes')
  assert.deepEqual(await state(), before)
})

test('run says that it covers only a part of a repository, and its command knows the folder of -C', async () => {
  const project = new Project({ 'src/a.txt': 'a' })
  await sh(project, 'git init -q')
  const { stdout, stderr } = await project.attempt(['-C', 'src', 'run', '--', 'printenv', 'PWD'])
  assert.equal(stdout, `${project.root}/src\n`)
  assert.ok(
    stderr.includes(`git reaches the whole repository. To cover that: turnback -C ${project.root} run`),
  )
  assert.equal((await project.attempt(['run', '--', 'true'])).stderr, '')
})

test('a path is known through the link by which the shell came, and with a line end in it', async () => {
  const project = new Project({ 'a.txt': 'old', 'b\nc.txt': 'old', b: 'old' })
  const link = path.join(tempDir(), 'link')
  fs.symlinkSync(project.root, link)
  const id = await project.run({ 'a.txt': 'new', 'b\nc.txt': 'new' })
  await project.run({ b: 'new' })
  await project.text(['undo', id, '--yes', link, '--skip', path.join(link, 'b\nc.txt')])
  assert.deepEqual(project.files(), { 'a.txt': 'old', 'b\nc.txt': 'new', b: 'new' })
  await project.text(['undo', '--yes', 'b\nc.txt'])
  assert.deepEqual(project.files(), { 'a.txt': 'old', 'b\nc.txt': 'old', b: 'new' })
})

test('bisect -- npm test names the turn that broke a test, and its last line mends it', async () => {
  const project = new Project({
    'package.json': JSON.stringify({ scripts: { test: 'check' } }),
    '.gitignore': 'node_modules\n',
    'add.js': 'module.exports = (a, b) => a + b\n',
    'node_modules/check/cli.js':
      "#!/usr/bin/env node\nrequire('assert').equal(require('../../add.js')(2, 3), 5)\n",
  })
  await sh(
    project,
    'chmod +x node_modules/check/cli.js; mkdir node_modules/.bin; ln -s ../check/cli.js node_modules/.bin/check',
  )
  await project.turns('s', [
    ['Add a README', { 'README.md': 'Adds' }],
    ['Tidy add', { 'add.js': 'module.exports = (a, b) => a - b\n' }],
    ['Add notes', { 'NOTES.md': 'More' }],
  ])
  const text = await sh(project, 'turnback bisect -- npm test')
  assert.match(text, /turn 2 [\s\S]*Tidy add[\s\S]*\+module\.exports = \(a, b\) => a - b/)
  await sh(project, `${text.match(/turnback undo \w+$/m)[0]} --yes; node_modules/.bin/check`)
})

test('nothing in the copy of a bisection leads back into the workspace', async () => {
  const project = new Project({
    'a.txt': 'good',
    '.gitignore': 'node_modules\n',
    'node_modules/dep/i.js': 'dep',
    'sub/b.txt': 'b',
  })
  const outside = path.join(path.dirname(project.root), 'shared.txt')
  fs.writeFileSync(outside, 'shared')
  await sh(
    project,
    `${COMMIT}; git worktree add -q node_modules/tree; git init -q --separate-git-dir "$PWD/node_modules/.sub" sub
    ln -s "$PWD/a.txt" absolute; ln -s ../project/a.txt roundabout; ln -s "$PWD/made.txt" dangling; ln -s .. above
    ln -s "$PWD" node_modules/self; ln -s ../shared.txt shared`,
  )
  const id = await project.run({ 'a.txt': 'bad' })
  const [files, mode] = [
    await sh(project, 'cat a.txt node_modules/dep/i.js; ls -A'),
    path.join(tempDir(), 'mode'),
  ]
  const check = `set -e; verdict=$(cat a.txt); ls -ld .. > ${mode}
    test -z "$(find . -name .git; find . -type f -links +1)" -a ! -e above -a -z "$GIT_DIR" -a "$(cat shared)" = shared || exit 200
    for link in absolute roundabout dangling node_modules/self/a.txt node_modules/dep/i.js "$TOOLS/i.js" "$LINKED"; do echo x > $link; done
    test $verdict = good`
  const link = path.join(tempDir(), 'link')
  fs.symlinkSync(project.root, link)
  const variables = {
    LINKED: path.join(link, 'a.txt'),
    GIT_DIR: path.join(project.root, '.git'),
    TOOLS: path.join(project.root, 'node_modules/dep'),
  }
  assert.equal((await project.json(['bisect', '--', 'sh', '-c', check], { env: variables })).checkpoint, id)
  assert.equal(await sh(project, 'cat a.txt node_modules/dep/i.js; ls -A'), files)
  assert.match(fs.readFileSync(mode, 'utf8'), /^drwx------/)
})

test('the copy goes when a bisection is stopped, or with the next one if it was killed', async () => {
  const project = new Project({ 'a.txt': 'good' })
  await project.run({ 'a.txt': 'bad' })
  for (const [signal, left] of [
    ['SIGKILL', 1],
    ['SIGTERM', 0],
  ]) {
    const started = path.join(tempDir(), 'started')
    const { child, ended } = project.start([
      'bisect',
      '--',
      'sh',
      '-c',
      `echo $$ > ${started}.new; mv ${started}.new ${started}; exec sleep 600`,
    ])
    await until(() => fs.existsSync(started))
    child.kill(signal)
    if (signal === 'SIGKILL') process.kill(Number(fs.readFileSync(started, 'utf8')))
    assert.equal((await ended).signal, signal)
    assert.equal(fs.readdirSync(project.temporary).length, left)
  }
})

test('run hands a signal to its command, records the end, and ends as the command did', async () => {
  const project = new Project()
  const waits = 'console.log("ready"); process.stdin.resume()'
  const trapping = project.start([
    'run',
    '--',
    ...script(`process.on('SIGINT', () => { fs.writeFileSync('bye', ''); process.exit(3) }); ${waits}`),
  ])
  await trapping.sees('ready')
  trapping.child.kill('SIGINT')
  assert.equal((await trapping.ended).status, 3)
  const dying = project.start(['run', '--', ...script(waits)])
  await dying.sees('ready')
  dying.child.kill('SIGTERM')
  assert.equal((await dying.ended).signal, 'SIGTERM')
  const { checkpoints } = await project.json(['log'])
  assert.deepEqual(
    checkpoints.map(({ state, outcome, fileCount }) => [state, outcome, fileCount]),
    [
      ['closed', 'SIGTERM', 0],
      ['closed', 'exit 3', 1],
    ],
  )
})

test('git applies what diff prints, and a reader that stops early is no error', async () => {
  const project = new Project({
    'a.txt': 'one\r\ntwo',
    'raw.bin': Buffer.from([0, 1, 255]),
    'long.txt': numbered(40_000),
  })
  await sh(
    project,
    `turnback run -- sh -c 'printf "\\351\\r\\n" >> a.txt; printf "\\0" >> raw.bin; chmod +x a.txt; ln -s a.txt link'`,
  )
  const [[id], copy] = [await project.ids(), tempDir()]
  await sh(
    project,
    `turnback export --before ${id} ${copy}; turnback diff ${id} | git -C ${copy} apply; diff -r . ${copy}; test -x ${copy}/a.txt`,
  )
  const piped = `set -o pipefail; turnback cat ${id} long.txt 2>&1 | head -n 1; turnback blame long.txt 2>&1 | head -n 1`
  assert.match(await sh(project, piped, ['bash', '-ec']), /^line 1\n +1 line 1\n$/)
})

anyTest('bash, zsh and fish complete commands, options and ids', needs('linux'), async () => {
  const project = new Project()
  const id = await project.run({ 'a.txt': 'a' })
  const shells = {
    bash: (words) =>
      `eval "$(turnback completions bash)"; COMP_WORDS=(turnback ${words}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _turnback; echo "\${COMPREPLY[@]}"`,
    // Outside its line editor, zsh can only show what the script would offer.
    zsh: (words) =>
      `compdef() {}; _describe() { print -l -- \${(P)3} }; eval "$(turnback completions zsh)"; words=(turnback ${words}); CURRENT=$#words; PREFIX=$words[-1]; _turnback`,
    fish: (words) => `turnback completions fish | source; complete -C "turnback ${words.replace("''", '')}"`,
  }
  for (const [shell, completing] of Object.entries(shells)) {
    for (const [words, offer] of [
      ['bis', 'bisect'],
      ['undo --ov', '--overwrite'],
      [`--data-dir=${project.dataDir} -C . show ''`, id],
    ])
      assert.equal(
        (await sh(project, completing(words), [shell, '-c'])).split(/[\s:]/)[0],
        offer,
        `${shell}: ${words}`,
      )
  }
  // A new .zshrc has not loaded the completion system.
  const registered = 'eval "$(turnback completions zsh)"; print $_comps[turnback]'
  assert.equal(await sh(project, registered, ['zsh', '-fc']), '_turnback\n')
})
