// Each way to install gives a command that works, with no network and no package beside it.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { runInstaller, unpack } from '../package/support.mjs'
import { packedFile, tempDir } from '../rig/index.mjs'
import { globalPrefix, Project, posixTest as test } from './support.mjs'

async function assertSaves(command) {
  const project = new Project({ 'a.txt': 'a' })
  const { status, stdout, stderr } = await project.spawn([...command, 'save', '--json']).ended
  assert.equal(status, 0, stderr)
  assert.equal(await project.text(['cat', JSON.parse(stdout).checkpoint.id, 'a.txt']), 'a')
}

test('a global install', () => assertSaves([path.join(globalPrefix(), 'bin/turnback')]))

test('npx', () => assertSaves(['npx', '--offline', '--yes', '--package', packedFile(), 'turnback']))

test('install.mjs, which says where it is and takes it away again', async () => {
  const [source, home] = [unpack(), tempDir()]
  const [, launcher] = runInstaller(source, home).output.match(/^The terminal command is (.*)$/m)
  await assertSaves([launcher])
  runInstaller(source, home, ['--uninstall'])
  assert.equal(fs.lstatSync(launcher, { throwIfNoEntry: false }), undefined)
})
