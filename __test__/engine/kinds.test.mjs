// Every kind of entry, turned into every other at the path `x`, undone and redone.
import assert from 'node:assert/strict'
import test from 'node:test'
import { file, folder, link } from './support/disk.mjs'
import { needs } from './support/needs.mjs'
import { scene } from './support/scene.mjs'

const HEAD = 'ref: refs/heads/main\n'
const KINDS = {
  absent: () => ({}),
  file: (text) => ({ x: text }),
  executable: (text) => ({ x: file(text, 0o755) }),
  link: (text) => ({ x: link(text) }),
  'empty folder': () => ({ x: folder() }),
  folder: (text) => ({ 'x/f': text, [`x/${text}/g`]: `only in ${text}` }),
  repository: (text) => ({ 'x/.git/HEAD': HEAD, 'x/f': text }),
  'ignored file': (text) => ({ '.gitignore': '/x\n', x: text }),
}
const POSIX = ['executable', 'link']
const FOLDERS = ['empty folder', 'folder', 'repository']

const split = (tree, isApart) => {
  const part = (apart) => Object.fromEntries(Object.entries(tree).filter(([name]) => isApart(name) === apart))
  return [part(false), part(true)]
}
const isGit = (name) => name.startsWith('x/.git')
const isX = (name) => name.split('/')[0] === 'x'

/** What an undo must leave. It never makes or removes a `.git`, nor touches an ignored file that it has not stored. */
function expected(from, to, before, after) {
  const wasStored = ['file', 'executable', 'link'].includes(from) && to === 'ignored file'
  const isApart = [from, to].includes('ignored file') && !wasStored ? isX : isGit
  const holder = to === 'repository' ? { x: after.x } : {}
  return { ...split(before, isApart)[0], ...holder, ...split(after, isApart)[1] }
}

for (const from of Object.keys(KINDS)) {
  for (const to of Object.keys(KINDS)) {
    const traits = POSIX.includes(from) || POSIX.includes(to) ? ['posix'] : []
    test(`${from} to ${to}`, needs(...traits), async (t) => {
      const s = await scene(t, { a: '1', ...KINDS[from]('old') })
      const before = s.tree()
      const change = await s.change([
        ['x', null],
        ['.gitignore', null],
        ...Object.entries({ a: '2', ...KINDS[to]('new') }),
      ])
      const after = s.tree()

      if (to === 'repository' && !['absent', 'ignored file', ...FOLDERS].includes(from)) {
        await s.refuses(() => s.undo(change), { code: 'CONFLICT', path: 'x' })
        await s.refuses(() => s.undo(change, { resolve: { x: 'overwrite' } }), {
          code: 'CONFLICT',
          path: 'x',
        })
        return
      }
      const undone = await s.undo(change)
      assert.deepEqual(s.tree(), expected(from, to, before, after))
      await s.undo(undone)
      assert.deepEqual(s.tree(), after)
    })
  }
}
