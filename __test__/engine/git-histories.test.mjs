// Random git commands by the agent and by the person, then an undo and its redo. Git is the judge.
import assert from 'node:assert/strict'
import test from 'node:test'
import { shell } from './support/git.mjs'
import { needs } from './support/needs.mjs'
import { seeded, seeds } from './support/random.mjs'
import { filesOf, gitScene, PRUNE, shown } from './support/repository.mjs'
import { ALL } from './support/scene.mjs'

/** Many of them fail, or stop at a conflict, which is as it should be. */
function commands(random) {
  let count = 0
  const file = () => random.pick(['a', 'b', 'c', 'd/e', 'n'])
  const branch = () => random.pick(['main', 'side', 'x', 'x/y'])
  const revision = () => random.pick(['HEAD~1', 'side', 'v1', 'main', 'x'])
  const edit = () => `mkdir -p d; echo ${++count} >>${file()}`
  const makers = [
    () => `${edit()}; git add -A; git commit -m C${count}`,
    () => `${edit()}; git commit -a --amend -m A${count}`,
    () => `${edit()}; git add ${file()}`,
    () => `git reset --${random.pick(['hard', 'soft', 'mixed'])} ${revision()}`,
    () => `git switch ${random.pick(['', '-f', '-c', '--detach -f'])} ${branch()}`,
    () => `git branch ${random.pick(['-D', '-f', '-m'])} ${branch()}`,
    () => `git tag ${random.pick(['-d', '-f', '-fam T'])} ${random.pick(['v1', 'v2'])}`,
    () => `${edit()}; git stash ${random.pick(['', '-u', 'pop', 'drop', 'clear'])}`,
    () => `git commit -am B${++count}; git ${random.pick(['merge', 'rebase', 'cherry-pick'])} ${revision()}`,
    () =>
      `git add -A; for o in merge rebase cherry-pick; do git $o --${random.pick(['abort', 'continue'])}; done`,
    () => `git rm -f ${random.pick(['', '--cached'])} ${file()}`,
    () => 'git clean -fdx',
    () => `git worktree ${random.pick([`add w ${branch()}`, 'add --detach w', 'remove --force w', 'prune'])}`,
    () => random.pick(['git gc', 'git pack-refs --all', PRUNE]),
  ]
  return () => random.some(3, () => random.pick(makers)()).join('; ')
}

async function play(t, seed, withPerson) {
  const [s, random] = [await gitScene(t), seeded(`git ${seed}`)]
  const next = commands(random)
  const run = (who, line) => {
    lines.push(`${who}: ${line}`)
    return shell(s.root, `{ ${line}; } 2>&1`, false)
  }
  const state = () => [filesOf(s), shown(s.root), s.exists('w/.git') && shown(s.path('w'))]
  const branches = () => s.sh("git for-each-ref --format='%(refname) %(objectname)' refs/heads").split('\n')
  const [lines, start, mine] = [[], state(), new Set()]
  t.after(() => t.passed || t.diagnostic(lines.join('\n')))
  for (let turn = 0; turn < 3; turn++) {
    await s.main.begin()
    for (let call = 0; call < 2; call++) {
      await s.main.shell(() => run('agent', next()))
      if (!withPerson || random.oneIn(2)) continue
      const before = branches()
      run('person', random.oneIn(2) ? next() : `echo ${lines.length} >>p; git add p; git commit -m Mine p`)
      for (const moved of branches().filter((line) => !before.includes(line))) mine.add(moved)
    }
    await s.main.end()
  }
  const reaches = (line) =>
    shell(s.root, `git merge-base --is-ancestor ${line.split(' ').reverse().join(' ')} && echo yes`, false)
  const [end, reachable] = [state(), [...mine].filter(reaches)]

  const undone = await s.rewind({ keepConflicts: withPerson })
  const back = state()
  if (withPerson) assert.deepEqual(reachable.filter(reaches), reachable)
  else assert.deepEqual(back, start)
  if (random.oneIn(2)) run('person', 'git gc --prune=now')
  await s.undo(undone, ALL)
  assert.deepEqual(state(), end)
}

for (const seed of seeds(3)) {
  test(`the agent's git commands make an exact round trip, seed ${seed}`, needs('git', 'posix'), (t) =>
    play(t, seed, false),
  )
  test(`the person's commits stay among them, seed ${seed}`, needs('git', 'posix'), (t) =>
    play(t, seed, true),
  )
}
