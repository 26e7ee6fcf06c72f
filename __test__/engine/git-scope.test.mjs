// With the `repository` scope, git's own state goes back too. Git is the judge.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { readTree } from './support/disk.mjs'
import { assertSound } from './support/git.mjs'
import { needs } from './support/needs.mjs'
import { codesOf, gitRows, gitScene, PRUNE, project, shown, told } from './support/repository.mjs'
import { ALL } from './support/scene.mjs'

const GIT = needs('git', 'posix')
const MAIN = '.git/refs/heads/main'
const COMMIT = 'echo agent >>a; git commit -qam Agent'
const STUCK = 'git commit -qam Mine'

const ROUND_TRIPS = {
  commit: [COMMIT, 'index refs/heads/main'],
  staged: ['echo agent >>a; echo new >n; git add -A', 'index'],
  'hard reset': ['git reset -q --hard HEAD~1', 'index refs/heads/main'],
  'other branch': ['git checkout -qf side', 'HEAD index'],
  detached: ['git checkout -qf v1; git commit -q --allow-empty -m Loose', 'HEAD index'],
  'stash popped': ['git stash pop -q', 'refs/stash'],
  stashed: ['git stash -q', 'index refs/stash'],
  'dropped and pruned': [
    `git stash drop -q; git branch -qD side; git tag -d v1; git reset -q --hard HEAD~1; ${PRUNE}`,
    'index refs/heads/main refs/heads/side refs/stash refs/tags/v1',
  ],
  'pruned from a pack, a turn later': [
    ['git gc -q', 'git branch -qD side', PRUNE],
    'refs/heads/side refs/stash',
  ],
  'stuck in a merge': [`${STUCK}; git merge side || true`, 'MERGE_HEAD index refs/heads/main'],
  'stuck in a rebase': [`${STUCK}; git rebase side || true`, 'HEAD index rebase-merge refs/heads/main'],
  'stuck in a cherry-pick': [
    `${STUCK}; git cherry-pick side || true`,
    'CHERRY_PICK_HEAD index refs/heads/main',
  ],
  'a branch in the place of a folder': ['git branch -m side side/x', 'refs/heads/side refs/heads/side/x'],
  'flags in the index': [
    'echo n >n; git add -N n; git update-index --skip-worktree a --assume-unchanged c',
    'index',
  ],
  'index removed': ['rm .git/index', 'index'],
  'config and a hook': [
    'git config core.pager cat; mkdir .git/hooks; echo exit 1 >.git/hooks/reference-transaction; chmod +x .git/hooks/*',
    'config hooks/reference-transaction',
  ],
  'repository deleted': ['rm -rf .git', '.git'],
  'repository replaced': ['rm -rf .git; git init -q; git add -A; git commit -qm Afresh', '.git'],
  'pruned, and deleted a turn later': [[`git branch -qD side; ${PRUNE}`, 'rm -rf .git'], '.git'],
}
for (const [name, [turns, rows]] of Object.entries(ROUND_TRIPS)) {
  test(`round trip: ${name}`, GIT, async (t) => {
    const preview = await (await gitScene(t)).gitRoundTrip(turns)
    const paths = rows.split(' ').map((row) => `${row === '.git' ? row : `.git/${row}`} clean`)
    assert.deepEqual([told(preview), codesOf(preview)], [paths, []])
  })
}

test('a rebase that was called off is under way again, and can be finished', GIT, async (t) => {
  const s = await gitScene(t, `${project()}; ${STUCK}; git rebase side || true`)
  await s.gitRoundTrip(`git rebase --abort; ${PRUNE}`)
  s.sh('echo both >c; git add c; git rebase --continue')
  assert.equal(s.sh('git log --format=%s'), 'Mine\nAdd cart\nSide\nFirst')
})

test(
  'a stash comes back with all that fsck asks for: the empty tree, and what its log names',
  GIT,
  async (t) => {
    const s = await gitScene(t, `${project()}; git reflog expire --expire=now refs/stash; git stash -qu`)
    await s.gitRoundTrip(`git stash clear; ${PRUNE}`)
  },
)

test('a deleted repository is back with its logs, remotes, hooks and modes', GIT, async (t) => {
  const more =
    'git clone -q --bare . ../up; git remote add up ../up; git fetch -q up; git gc -q; git notes add -m Note'
  const s = await gitScene(t, `${project()}; ${more}; mkdir .git/hooks; ln -s ../../a .git/hooks/pre-push`)
  const kept = () =>
    Object.entries(readTree(s.path('.git'))).filter(([name]) => !/^index$|^objects\/info\/|\.rev$/.test(name))
  const before = kept()
  const turn = await s.turn('rm -rf .git')
  assert.deepEqual([turn.protection, turn.scoped.files.map((row) => row.path)], ['protected', ['.git']])
  const [row] = (await s.main.preview({ fromTurn: 1 })).files
  assert.deepEqual([row.path, row.state, row.scope, row.lost], ['.git', 'uncovered', 'repository', undefined])
  assert.deepEqual((await s.rewind()).written, ['.git'])
  assert.deepEqual(kept(), before)
  await assertSound(s.ws)
})

test('rows say what they do, and the log says that it was done', GIT, async (t) => {
  const s = await gitScene(t)
  const side = (subject) => ({ commit: s.sh('git rev-parse HEAD'), subject })
  const before = side('Add cart')
  const turn = await s.turn(`${COMMIT}; git commit -q --allow-empty -m Again; git stash drop -q`)
  const [folder, group] = ['', '.git/index']
  assert.deepEqual(
    gitRows(await s.plan()).map((row) => row.git),
    [
      { kind: 'index', folder, added: 2, group },
      { kind: 'branch', folder, name: 'main', before, after: side('Again'), added: 2, removed: 0, group },
      { kind: 'stash', folder, added: 0, removed: 1 },
    ],
  )
  assert.deepEqual(
    [turn.protection, turn.git, turn.scoped.commits, turn.scoped.count],
    ['protected', undefined, 2, 3],
  )
  await s.rewind()
  assert.equal(
    s.sh('git reflog -1 --format=%gs main; git reflog -1 --format=%gs'),
    'turnback: restore\n'.repeat(2).trim(),
  )
  assert.equal((await s.main.list())[1].undone, 'wholly')
})

test(
  'without the scope nothing in the repository is written, and the preview says that more could be',
  GIT,
  async (t) => {
    const s = await gitScene(t)
    await s.turn(COMMIT)
    const [before, preview] = [readTree(s.path('.git')), await s.plan({ scopes: undefined })]
    assert.deepEqual(
      [preview.files.map((row) => row.path), codesOf(preview)],
      [['a'], ['HEAD_MOVED', 'OTHER_SCOPES']],
    )
    await s.rewind({ scopes: ['ignored'] })
    assert.deepEqual(readTree(s.path('.git')), before)
  },
)

test('looking and tidying give no row, and looking stores nothing', GIT, async (t) => {
  const s = await gitScene(t)
  const looked = await s.turn('touch -t 200101010000 a; git status; git log; git diff')
  assert.equal(looked.after, looked.before)
  const tidied = await s.turn(
    'git gc -q; git pack-refs --all; git update-index --split-index --index-version 4',
  )
  assert.deepEqual([tidied.scoped, tidied.calls, (await s.plan()).files], [undefined, [], []])
})

test('a commit on top is a conflict for the branch and its index together', GIT, async (t) => {
  const s = await gitScene(t)
  await s.turn(COMMIT)
  s.sh('echo mine >m; git add m; git commit -qm Mine')
  const log = () => s.sh('git log --format=%s -3')
  assert.deepEqual(told(await s.plan()), ['.git/index merged', `${MAIN} conflict committed-since`])
  await s.refuses(() => s.rewind(), { code: 'CONFLICT', path: MAIN })
  const kept = await s.plan({ keepConflicts: true })
  assert.deepEqual(
    [told(kept), codesOf(kept)],
    [['.git/index merged left', `${MAIN} conflict committed-since left`], ['HEAD_MOVED']],
  )
  const forced = await s.rewind({ resolve: { [MAIN]: 'overwrite' } })
  assert.equal(log(), 'Add cart\nFirst')
  s.sh(PRUNE)
  await s.undo(forced, ALL)
  assert.equal(log(), 'Mine\nAgent\nAdd cart')
  shown(s.root)
})

test('what I do between calls and turns stays', GIT, async (t) => {
  const s = await gitScene(t)
  await s.main.begin()
  await s.main.shell(() => s.sh('git stash drop -q; git tag agent; git config agent.was here'))
  s.sh('git commit -qm Mine; git stash -q; git config mine.is yes')
  await s.main.shell(() => s.sh('echo agent >>a; echo agent >n; git add a n'))
  await s.main.end()
  s.sh('echo mine >c; git add c; git branch mine')
  const preview = await s.plan()
  assert.deepEqual(told(preview), [
    '.git/config merged',
    '.git/index merged',
    '.git/refs/stash merged',
    '.git/refs/tags/agent clean',
  ])
  await s.rewind()
  const facts = `git log -1 --format=%s mine; git status --short; git tag; git stash list --format=%gs | cut -d' ' -f5-
    git config --local --get-regexp 'agent|mine'`
  assert.equal(s.sh(facts), 'Mine\nM  c\nv1\nMine\nAdd cart\nmine.is yes')
  shown(s.root)
})

test('a branch that I have switched to is not taken from under me', GIT, async (t) => {
  const s = await gitScene(t)
  await s.turn('git branch new; git branch -f side main; git tag other')
  s.sh('git switch -q new; git worktree add -q ../elsewhere side')
  assert.deepEqual(told(await s.plan()), [
    '.git/refs/heads/new conflict checked-out',
    '.git/refs/heads/side uncovered other-worktree left',
    '.git/refs/tags/other clean',
  ])
})

test('a pushed commit stays unless it is named, and a pulled one is no such thing', GIT, async (t) => {
  const s = await gitScene(
    t,
    `${project()}; git clone -q --bare . ../up; git remote add up ../up; git fetch -q up`,
  )
  await s.turn(`${COMMIT}; git push -q up main`)
  const [pushed, preview] = [s.sh('git rev-parse main'), await s.plan()]
  assert.deepEqual(told(preview), ['.git/index clean pushed left', `${MAIN} clean pushed left`])
  assert.deepEqual([gitRows(preview)[1].advised, codesOf(preview)], [false, ['HEAD_MOVED', 'PUSHED']])
  await s.rewind()
  assert.deepEqual([s.sh('git rev-parse main'), (await s.main.list())[1].undone], [pushed, 'partly'])
  await s.rewind({ also: [MAIN] })
  assert.equal(s.sh('git log -1 --format=%s; git rev-parse up/main'), `Add cart\n${pushed}`)

  s.sh('git reset -q --hard; git remote remove up; git remote add up ../up')
  await s.turn('git pull -q up main')
  assert.deepEqual(told(await s.plan({ fromTurn: 2 })), ['.git/index clean', `${MAIN} clean`])
})

test('what is asked for one row holds for those that must agree with it', GIT, async (t) => {
  const s = await gitScene(t)
  await s.turn(`git switch -qc new; ${COMMIT}; git tag t`)
  const going = async (choices) =>
    (await s.plan(choices)).files.filter((row) => !row.leftAlone).map((row) => row.path)
  assert.deepEqual(await going({ skip: ['.git/index'] }), ['.git/refs/tags/t', 'a'])
  assert.deepEqual(await going({ paths: ['.git/HEAD'] }), ['.git/HEAD', '.git/index', '.git/refs/heads/new'])
  assert.deepEqual(await going({ paths: ['a'] }), ['a'])
})

test('config and hooks are secret, and beyond a confined caller', GIT, async (t) => {
  const s = await gitScene(t)
  const turn = await s.turn('git config remote.up.url https://hunter2@example.invalid; git tag t')
  const diff = async (paths) =>
    (await s.ws.diff({ before: turn.before, after: turn.after, paths, ...ALL })).files[0]
  const preview = await s.plan({ confined: true })
  assert.deepEqual(told(preview), ['.git/config uncovered confined left', '.git/refs/tags/t clean'])
  assert.doesNotMatch(JSON.stringify([turn, preview, await diff(['.git']), await diff(['.'])]), /hunter2/)
  const { token } = await s.main.preview({ fromTurn: 1, ...ALL })
  const [planned] = (await s.ws.previewDiff({ token, session: 'main', paths: ['.git/config'] })).files
  for (const { secret, patch } of [await diff(['.git/config']), planned])
    assert.ok(secret && patch.includes('hunter2'))
})

test(
  "git's locks refuse the whole restore, and a change since the preview makes it stale",
  GIT,
  async (t) => {
    const s = await gitScene(t)
    const turn = await s.turn(COMMIT)
    const { token } = await s.preview({ before: turn.before, after: turn.after }, ALL)
    for (const lock of ['.git/index.lock', `${MAIN}.lock`]) {
      s.write({ [lock]: '' })
      await s.refuses(() => s.ws.restore(token), { code: 'CONFLICT', path: lock })
      fs.rmSync(s.path(lock))
    }
    s.sh('git commit -q --allow-empty -m Mine')
    await s.refuses(() => s.ws.restore(token), { code: 'PREVIEW_STALE', path: MAIN })
  },
)

test('objects that are pruned between the preview and the restore come back', GIT, async (t) => {
  const s = await gitScene(t)
  const before = shown(s.root)
  const { token } = await s.preview(
    await s.change(() => s.sh('git reset -q --hard HEAD~1; git stash drop -q')),
    ALL,
  )
  s.sh(PRUNE)
  await s.ws.restore(token)
  assert.equal(shown(s.root), before)
})

test('an exact restore takes the repository back too', GIT, async (t) => {
  const s = await gitScene(t)
  const [before, id] = [shown(s.root), await s.snapshot()]
  s.sh(`${COMMIT}; git branch -qD side; ${PRUNE}`)
  await s.goTo(id, ALL)
  assert.equal(shown(s.root), before)
})

test('an edit in the instant of the last index is still seen after ours', GIT, async (t) => {
  const s = await gitScene(t, `${project()}; git config core.trustctime false`)
  await s.turn('git rm -q --cached d/e')
  s.sh('echo 1 >c; touch -t 203001010000 c; git add c; echo 2 >c; touch -t 203001010000 c')
  await s.rewind()
  s.sh('touch -t 203101010000 .git/index')
  assert.match(s.sh('git status --short c'), /^MM c/)
})

test('a stash entry stays while a file that it holds does not go back', GIT, async (t) => {
  const s = await gitScene(t)
  await s.turn('git stash -q')
  assert.equal(told(await s.plan({ skip: ['b'] })).at(-1), '.git/refs/stash clean holds-work left')
})

test('an exact restore to a saved point leaves what I have made since', GIT, async (t) => {
  const s = await gitScene(t)
  const saved = await s.ws.save({ session: 'main', seq: 1 })
  await s.turn(`${COMMIT}; git tag agent`)
  s.sh('git commit -q --allow-empty -m Mine; git branch mine; git branch -qD side')
  assert.deepEqual(told(await s.plan({ fromTurn: undefined, undo: [saved.id] })), [
    '.git/index clean yours left',
    `${MAIN} clean yours left`,
    '.git/refs/heads/mine clean yours left',
    '.git/refs/heads/side clean',
    '.git/refs/tags/agent clean',
  ])
})

test('a forced push is told, though the branch goes back', GIT, async (t) => {
  const s = await gitScene(
    t,
    `${project()}; git clone -q --bare . ../up; git remote add up ../up; git fetch -q up`,
  )
  await s.turn('git reset -q --hard HEAD~')
  const { gaps } = await s.turn('git push -qf up main')
  assert.deepEqual(gaps, [{ path: '.git/refs/remotes/up/main', kind: 'file', reason: 'pushed' }])
  const preview = await s.plan()
  assert.deepEqual([told(preview), codesOf(preview)], [['.git/index clean', `${MAIN} clean`], ['PUSHED']])
})

const SINCE = [
  [COMMIT, 'git rebase side || true', `${MAIN} conflict edited`],
  ['git checkout -qf side', 'git commit -q --allow-empty -m Mine', '.git/HEAD conflict committed-since'],
]
for (const [turn, mine, row] of SINCE) {
  test(`it is a conflict if I have gone on with ${mine}`, GIT, async (t) => {
    const s = await gitScene(t)
    await s.turn(turn)
    s.sh(mine)
    assert.deepEqual(
      told(await s.plan()).filter((own) => own.includes('conflict')),
      [row],
    )
  })
}

test('a deleted repository comes back with my commit in it', GIT, async (t) => {
  const s = await gitScene(t)
  await s.turn(COMMIT)
  s.sh('git commit -q --allow-empty -m Mine')
  await s.turn('rm -rf .git')
  await s.rewind()
  assert.equal(s.sh('git log -1 --format=%s'), 'Mine')
})
