// A repository with some of everything, and git's own word on how one stands.
import assert from 'node:assert/strict'
import { shell } from './git.mjs'
import { ALL, scene } from './scene.mjs'
import { session } from './turns.mjs'

/** Two commits on `main`, a branch `side`, a tag, a stash, a staged edit and an unstaged one on top. */
export const project = (options = '') => `
  git init -q --template= ${options}; seq 9 >a; echo 1 >b; echo 1 >c; mkdir d; echo 1 >d/e
  git add -A; git commit -qm First; git tag -am One v1
  git switch -qc side; echo side >c; git commit -qam Side; git switch -q main
  echo main >c; git commit -qam 'Add cart'
  echo stashed >d/e; git stash -q
  echo staged >b; git add b; echo unstaged >>b`

export const PRUNE = 'git reflog expire --expire=now --all; git gc -q --prune=now'

const SHOW = `export GIT_OPTIONAL_LOCKS=0
  git symbolic-ref -q HEAD; git rev-parse -q --verify HEAD
  git for-each-ref refs/heads refs/tags refs/stash; git stash list --format='%H %gs'
  git ls-files --stage -v; git status; git diff; git diff --cached; git worktree list --porcelain
  git config --local --list; git fsck --no-dangling --no-progress || echo unsound`

/** All that git shows of the repository in this folder. It must be sound. */
export function shown(folder) {
  const text = shell(folder, `{ ${SHOW}; } 2>&1`, false)
  assert.doesNotMatch(text, /^(unsound|error|fatal|missing|broken)/m)
  return text
}

/** The workspace without what is in git's own folders. */
export const filesOf = (s) =>
  Object.fromEntries(Object.entries(s.tree()).filter(([name]) => !/(\.git|\.bare)\//.test(name)))

export const gitRows = ({ files }) => files.filter((row) => row.scope === 'repository')

/** Each git row as its path and state, then its reason and whether it is left alone. */
export const told = (preview) =>
  gitRows(preview).map((row) =>
    [row.path, row.state, row.reason, row.leftAlone && 'left'].filter(Boolean).join(' '),
  )

export const codesOf = ({ warnings }) => warnings.map((warning) => warning.code)

/** A scene that `setUp` has made, with a session whose turns are lines of shell. */
export async function gitScene(t, setUp = project(), settings = {}) {
  const s = await scene(t, {}, settings)
  const main = session(s)
  const sh = (line) => shell(s.root, line).trim()
  sh(setUp)
  return Object.assign(s, {
    main,
    sh,
    turn: (line) => main.turn(() => sh(line)),
    plan: (choices) => main.preview({ fromTurn: 1, ...ALL, ...choices }),
    rewind: (choices) => main.restore({ fromTurn: 1, ...ALL, ...choices }),
    /** A rewind over these turns must bring back all that git shows in `folders`, and so must its redo. */
    async gitRoundTrip(lines, { folders = ['.'], ...choices } = {}) {
      const state = () => [filesOf(s), folders.map((at) => s.exists(`${at}/.git`) && shown(s.path(at)))]
      const before = state()
      for (const line of [lines].flat()) assert.deepEqual((await s.turn(line)).gaps, [])
      const after = state()
      const preview = await s.plan(choices)
      const undone = await s.rewind(choices)
      assert.deepEqual(state(), before)
      assert.deepEqual(told(await s.plan(choices)), [])
      const redone = await s.undo(undone, ALL)
      assert.deepEqual(state(), after)
      await s.undo(redone, ALL)
      assert.deepEqual(state(), before)
      return preview
    },
  })
}
