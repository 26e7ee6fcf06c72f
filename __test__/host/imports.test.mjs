import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { fileURLToPath } from 'node:url'
import { tempDir, writeFiles } from '../rig/files.mjs'

const RELATIVE_IMPORT = /^(?:(?:import|export)\b[^'"=(]*?\bfrom|import)\s*'(\.[^']*)'/gm

/** The first chain of imports among the modules of `folder` that leads back to its start. */
function cycleIn(folder) {
  const cleared = new Set()
  function follow(file, chain) {
    if (chain.includes(file)) return [...chain.slice(chain.indexOf(file)), file]
    if (cleared.has(file)) return undefined
    for (const [, target] of fs.readFileSync(path.join(folder, file), 'utf8').matchAll(RELATIVE_IMPORT)) {
      const cycle = follow(path.join(path.dirname(file), target), [...chain, file])
      if (cycle) return cycle
    }
    cleared.add(file)
  }
  const modules = fs.readdirSync(folder, { recursive: true }).filter((file) => file.endsWith('.mjs'))
  return modules.sort().reduce((cycle, file) => cycle ?? follow(file, []), undefined)
}

const HOST = fileURLToPath(new URL('../../host', import.meta.url))

test('no module of host/ imports itself by way of others', () => {
  assert.equal(cycleIn(HOST)?.join(' → '), undefined)
})

test('no two modules of host/ share a name, but for the index of a folder', () => {
  const names = fs.readdirSync(HOST, { recursive: true }).map((file) => path.basename(file))
  const modules = names.filter((name) => name.endsWith('.mjs') && name !== 'index.mjs')
  assert.deepEqual(modules, [...new Set(modules)])
})

test('the check finds a cycle, however its imports are written', () => {
  const folder = writeFiles(tempDir(), {
    'a.mjs': "import {\n  b,\n} from './b.mjs'\n",
    'b.mjs': "export { c as b } from './c.mjs'\n",
    'c.mjs': "import './a.mjs'\n",
  })
  assert.deepEqual(cycleIn(folder), ['a.mjs', 'b.mjs', 'c.mjs', 'a.mjs'])
})
