// The `repository` scope with every way to lay a repository out, with bad ones, and the links that it keeps.
import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { walk } from './support/disk.mjs'
import { needs } from './support/needs.mjs'
import { codesOf, filesOf, gitRows, gitScene, PRUNE, project, shown, told } from './support/repository.mjs'
import { ALL } from './support/scene.mjs'

const GIT = needs('git', 'posix')
const WORK = 'echo agent >>a; git commit -qam Agent; git stash drop -q; git branch -qD side'
const ROWS = ['index', 'refs/heads/main', 'refs/heads/side', 'refs/stash']
const upstream = `(mkdir ../up; cd ../up; ${project()}; git config uploadpack.allowFilter true)`
const cloned = (options) =>
  `${upstream}; git clone -q ${options} "file://$PWD/../up" .; git branch side; echo 2 >b; git stash -q`

const LAYOUTS = {
  'a nested repository': [`mkdir lib; cd lib; ${project()}`, 'lib'],
  'a separate git folder': [project('--separate-git-dir=../store.git')],
  'a .bare folder': [project('--separate-git-dir=.bare').replace('seq', 'echo .bare >.gitignore; seq')],
  'a linked worktree': [
    `${upstream}; git -C ../up switch -qf --detach; git -C ../up worktree add -q "$PWD" main`,
  ],
  'a worktree inside its bare repository': [
    `cd ..; rmdir in; ${upstream}; git clone -q --bare ../up .; git worktree add -q in main; cd in; echo 2 >b; git stash -q`,
    '.',
    { under: 'in' },
  ],
  'a submodule': [
    `${upstream}; git init -q; git submodule -q add ../up lib; cd lib; git branch side; echo 2 >b; git stash -q`,
    'lib',
  ],
  'a shallow clone': [cloned('--depth=1')],
  'a partial clone': [cloned('--filter=blob:none')],
  'a split index': [
    `${project()}; git config core.splitIndex true; git config splitIndex.maxPercentChange 100; git update-index --split-index; git rm -q c`,
  ],
  'a sparse index': [`${project()}; git sparse-checkout set --sparse-index elsewhere`],
}
for (const [name, [setUp, at = '.', settings]] of Object.entries(LAYOUTS)) {
  test(`round trip in ${name}`, GIT, async (t) => {
    const preview = await (await gitScene(t, setUp, settings)).gitRoundTrip(`cd ${at}; ${WORK}; ${PRUNE}`, {
      folders: [at],
    })
    assert.deepEqual(
      told(preview),
      ROWS.map((row) => `${path.posix.join(at, '.git', row)} clean`),
    )
  })
}

const WORKTREE = 'echo wt >.gitignore; git worktree add -q in side'
const WHOLES = {
  'a nested repository with its folder': [LAYOUTS['a nested repository'][0], 'rm -rf lib', 'lib'],
  'a submodule with its repository': [LAYOUTS['a submodule'][0], 'rm -rf lib .git', 'lib'],
  'the gitfile of a linked worktree': [LAYOUTS['a linked worktree'][0], 'rm .git', '.'],
  'a worktree that is added': [project(), 'git worktree add -q -b new in', 'in'],
  'a worktree that is removed': [
    `${project()}; ${WORKTREE}`,
    `git worktree remove in; git branch -qD side; ${PRUNE}`,
    'in',
  ],
  'a repository that is renamed with no file left as it was': [
    'mkdir p; cd p; echo p >p; git init -q; git add p; git commit -qm First',
    'mv p q; cd q; echo q >p; git commit -qam Agent',
    'p',
  ],
  'a SHA-256 repository': [project('--object-format=sha256'), 'rm -rf .git', '.'],
  'a repository whose folder is renamed': [
    LAYOUTS['a nested repository'][0],
    `mv lib new; cd new; ${WORK}`,
    'lib',
  ],
}
for (const [name, [setUp, turn, at]] of Object.entries(WHOLES)) {
  test(`round trip of ${name}`, GIT, async (t) => {
    await (await gitScene(t, setUp)).gitRoundTrip(turn, { folders: ['.', at] })
  })
}

test(
  'a repository that the turn made stays unless it is named, or I have committed to it',
  GIT,
  async (t) => {
    const s = await gitScene(t, 'echo 1 >a')
    await s.gitRoundTrip(`mkdir lib; cd lib; ${project()}`, { folders: ['lib'], also: ['lib/.git'] })
    await s.turn('git init -q; git add a; git commit -qm Agent')
    assert.deepEqual(told(await s.plan({ fromTurn: 2 })), ['.git clean created left'])
    s.sh('git commit -q --allow-empty -m Mine')
    await s.refuses(() => s.rewind({ fromTurn: 2, also: ['.git'] }), { code: 'CONFLICT', path: '.git' })
  },
)

test('a replaced repository with later commits is a conflict', GIT, async (t) => {
  const s = await gitScene(t)
  await s.turn('rm -rf .git; git init -q')
  s.sh('git add -A; git commit -qm Mine')
  assert.deepEqual(told(await s.plan()), ['.git conflict committed-since'])
  assert.deepEqual(told(await s.plan({ confined: true })), ['.git uncovered confined left'])
})

test('a repository above the workspace goes back only when it is named', GIT, async (t) => {
  const s = await gitScene(t, `cd ..; ${project()}`, { under: 'app' })
  const before = shown(s.root)
  await s.turn('echo 1 >new; git add new; git commit -qm Agent')
  assert.deepEqual(told(await s.plan()), [
    '../.git/index clean above left',
    '../.git/refs/heads/main clean above left',
  ])
  await s.rewind({ also: ['../.git/index'] })
  assert.equal(shown(s.root), before)
})

test('a repository that is excluded, or only comes into view, has no rows', GIT, async (t) => {
  const s = await gitScene(t, LAYOUTS['a nested repository'][0], { exclude: ['lib/.git'] })
  const before = await s.snapshot()
  await s.turn(`cd lib; ${WORK}`)
  await s.restart({ exclude: [] })
  assert.deepEqual([told(await s.plan()), told(await s.ws.preview({ to: before, ...ALL }))], [[], []])
})

const TAGS = `seq -f "$(git rev-parse HEAD) refs/tags/n%06g" 100000 >.git/packed-refs`
const UNREADABLE = {
  sha256: [project('--object-format=sha256'), GIT],
  reftable: [project('--ref-format=reftable'), needs('git', 'posix', 'reftable')],
  'too-many-refs': [`${project()}; ${TAGS}`, GIT],
  corrupt: [`${project()}; echo junk >.git/refs/tags/broken`, GIT],
}
for (const [reason, [setUp, needed]] of Object.entries(UNREADABLE)) {
  test(
    `a repository that cannot be written is named as ${reason}, and the files go back`,
    needed,
    async (t) => {
      const s = await gitScene(t, setUp)
      const before = filesOf(s)
      assert.equal((await s.turn('touch a; git status')).protection, 'protected')
      const turn = await s.turn('echo agent >>a; git commit -qam Agent')
      assert.deepEqual([turn.protection, turn.gaps], ['partial', [{ path: '.git', kind: 'folder', reason }]])
      const [preview, { scopes }] = [await s.plan(), await s.ws.status()]
      assert.deepEqual([told(preview), codesOf(preview)], [[`.git uncovered ${reason} left`], ['HEAD_MOVED']])
      assert.deepEqual(scopes.find(({ scope }) => scope === 'repository').leftOut, [{ path: '.git', reason }])
      await s.rewind()
      assert.deepEqual([filesOf(s), s.sh('git log -1 --format=%s')], [before, 'Agent'])
    },
  )
}

test('a repository with an unknown extension or a FIFO in it costs no protection', GIT, async (t) => {
  const s = await gitScene(t)
  await s.turn('git config core.repositoryformatversion 1; git config extensions.future yes')
  assert.deepEqual(told(await s.plan()), ['.git uncovered unsupported left'])
  s.sh(`printf '[core]\\n' >.git/config`)
  for (const name of ['refs/heads/main', 'packed-refs', 'shallow', 'index', 'config']) {
    s.sh(`rm -f .git/${name}; mkfifo .git/${name}`)
    await s.roundTrip({ a: name }, ALL)
    s.sh(`rm .git/${name}`)
  }
})

test('a flood of new refs is one row, which blocks nothing', GIT, async (t) => {
  const s = await gitScene(t)
  await s.turn(`${TAGS.replace('100000', '2000')}; git commit -qam Agent`)
  assert.deepEqual(told(await s.plan()), [
    '.git uncovered too-many-refs left',
    '.git/index clean',
    '.git/refs/heads/main clean',
  ])
})

for (const harm of [
  'rm -rf .git/objects/*',
  'rm -rf .git/*',
  'echo junk >.git/HEAD',
  'echo junk >.git/index',
  'echo [ >.git/config',
]) {
  test(`a repository that the turn broke comes back: ${harm}`, GIT, async (t) => {
    const s = await gitScene(t)
    const before = shown(s.root)
    await s.turn(harm)
    assert.deepEqual(told(await s.plan()), ['.git clean'])
    const redone = await s.undo(await s.rewind(), ALL)
    assert.throws(() => shown(s.root))
    await s.undo(redone, ALL)
    assert.equal(shown(s.root), before)
  })
}

const links = async (s) =>
  [...walk(path.join(await s.storeDir(), 'repositories'))].filter(([, , stat]) => stat.isFile())

test(
  'objects and LFS files are linked, never changed, and let go of with their last snapshot',
  GIT,
  async (t) => {
    const s = await gitScene(t, `${project()}; git gc -q`, { keepTurns: 1 })
    const id = createHash('sha256').update('large').digest('hex')
    const lfs = `.git/lfs/objects/${id.slice(0, 2)}/${id.slice(2, 4)}/${id}`
    s.write({ [lfs]: 'large' })
    const identity = ({ ino, mode, mtimeNs }) => [ino, mode, mtimeNs]
    const stats = new Map([...walk(s.path('.git'))].map(([name, , stat]) => [name, identity(stat)]))
    const first = await s.turn('true')
    assert.equal(first.after, first.before)
    await s.turn('rm -rf .git')
    await s.ws.maintain()
    const kept = await links(s)
    assert.equal(kept.length, 3)
    for (const [name, , stat] of kept) assert.deepEqual(identity(stat), stats.get(name))
    await s.rewind({ fromTurn: 2 })
    assert.equal(s.read(lfs), 'large')

    const other = await gitScene(t, project(), { keepTurns: 1 })
    for (const line of ['rm -rf .git', 'true']) await other.turn(line)
    await other.ws.maintain()
    assert.deepEqual(await links(other), [])
  },
)

test('an object that fails its checksum is lost, and is never put back', GIT, async (t) => {
  for (const [setUp, turn, row] of [
    [project(), `git branch -qD side; git tag -d v1; ${PRUNE}`, '.git/refs/heads/side'],
    [`${project()}; git gc -q`, 'rm -rf .git', '.git'],
  ]) {
    const s = await gitScene(t, setUp)
    const blob = s.sh('git rev-parse side:c')
    await s.turn(turn)
    const [, file] = (await links(s)).find(([name]) => name.endsWith(blob.slice(2)) || name.endsWith('.pack'))
    fs.chmodSync(file, 0o644)
    fs.writeFileSync(file, fs.readFileSync(file).fill(7, 12, 14))
    const lost = gitRows(await s.plan()).filter((own) => own.lost)
    assert.deepEqual(
      lost.map((own) => [own.path, own.state, own.reason]),
      [[row, 'uncovered', 'objects-missing']],
    )
    await s.rewind()
    assert.equal(s.exists(row), false)
  }
})

test(
  'with the store on another volume, objects are copied, or said not to be',
  needs('git', 'linux'),
  async (t) => {
    for (const maxStoreBytes of [200_000, undefined]) {
      const dataDir = fs.mkdtempSync('/dev/shm/turnback-')
      const large =
        'head -c 300000 /dev/urandom >l; git add l; git commit -qm Large l; git rm -q l; git gc -q'
      const s = await gitScene(t, `${project()}; ${large}`, { dataDir, maxStoreBytes })
      s.closers.push(() => fs.rmSync(dataDir, { recursive: true }))
      const waits = async () => codesOf(await s.ws.status()).includes('GIT_NOT_COPIED')
      await s.snapshot()
      if (maxStoreBytes) {
        assert.ok(await waits())
        const turn = await s.turn('rm -rf .git')
        assert.deepEqual(turn.gaps, [{ path: '.git', kind: 'folder', reason: 'not-copied', lost: true }])
        assert.deepEqual(told(await s.plan()), ['.git uncovered not-copied left'])
      } else {
        while (await waits()) await sleep(10)
        const before = shown(s.root)
        await s.turn('rm -rf .git')
        await s.rewind()
        assert.equal(shown(s.root), before)
      }
    }
  },
)
