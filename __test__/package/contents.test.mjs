import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { readPayload } from '../../install/payload.mjs'
import { checkout } from '../../scripts/lib/paths.mjs'
import { packedFile, readFiles, tempDir } from '../rig/index.mjs'
import { assertEngineWorks, npmInstall, unpack } from './support.mjs'

const root = unpack()
const files = readFiles(root)
const names = Object.keys(files)
const manifest = JSON.parse(files['package.json'])

const REQUIRED = [
  'CHANGELOG.md',
  'LICENSE',
  'cordis.patch.yml',
  'dist/THIRD-PARTY-NOTICES.txt',
  'dist/client.js',
  'dist/installer.cjs',
  'dist/turnback.cjs',
  'docs/AI-INSTALL.md',
  'engine/index.d.ts',
  'engine/index.mjs',
  `engine/turnback.${process.platform}-${process.arch}.node`,
  'icon.svg',
  'index.mjs',
  'install.mjs',
  'locale/en.json',
  'locale/zh.json',
  'package.json',
]
const ALLOWED = [
  /^(host|words|engine)\/.+\.(mjs|d\.ts)$/,
  /^words\/[\w-]+\.json$/,
  /^engine\/turnback\.\w+-\w+\.node$/,
  /^docs\/.+\.(md|png|svg)$/,
  /^README(\.zh)?\.md$/,
]

test('the package holds what it needs, and nothing else', () => {
  const missing = REQUIRED.filter((name) => !names.includes(name))
  const stray = names.filter((name) => !REQUIRED.includes(name) && !ALLOWED.some((form) => form.test(name)))
  assert.deepEqual({ missing, stray }, { missing: [], stray: [] })
})

test('the installer copies from a checkout exactly the files that are packed', () => {
  // A release has binaries that the checkout lacks.
  const portable = (all) => all.filter((name) => !name.endsWith('.node')).sort()
  assert.deepEqual(portable([...readPayload(checkout).keys()]), portable(names))
})

test('every import is of a packed file, of Node, or of an optional peer', () => {
  const imports = names
    .filter((name) => name.endsWith('.mjs'))
    .flatMap((name) => {
      const code = files[name].replace(/\/\*\*.*?\*\//gs, '')
      return [...code.matchAll(/(?:\bfrom |\bimport\()'([^']+)'/g)].map(([, target]) => ({ name, target }))
    })
  assert.ok(imports.some(({ target }) => target === '@deepseek-ai/schemastery'))
  const resolves = ({ name, target }) =>
    target.startsWith('.')
      ? fs.existsSync(path.join(root, name, '..', target))
      : target.startsWith('node:') || manifest.peerDependenciesMeta[target]?.optional
  assert.deepEqual(
    imports.filter((it) => !resolves(it)),
    [],
  )
})

test('installing the package runs no script and fetches nothing', () => {
  for (const hook of ['preinstall', 'install', 'postinstall'])
    assert.equal(manifest.scripts?.[hook], undefined)
  assert.equal(manifest.dependencies, undefined)
})

test('hosts that check peers and hosts that check `engines` accept the same DSH versions', () => {
  const peers = Object.entries(manifest.peerDependencies).filter(([name]) => name.includes('/dsh-'))
  assert.deepEqual([...new Set(peers.map(([, range]) => range))], [manifest.engines.dsh])
})

test('the notices hold the licences of the C libraries and of the bundled packages', () => {
  const notices = files['dist/THIRD-PARTY-NOTICES.txt']
  for (const file of ['libgit2-sys/libgit2/COPYING', 'libdeflate-sys/libdeflate/COPYING', 'yaml/LICENSE']) {
    assert.ok(notices.includes(`\n${file}\n`), file)
  }
  assert.match(notices, /LINKING EXCEPTION/)
})

test('npm installs the packed file offline, with a working engine', () => {
  const folder = tempDir()
  npmInstall(folder, ['--offline', packedFile()])
  assertEngineWorks(folder)
})
