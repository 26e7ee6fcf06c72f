import assert from 'node:assert/strict'
import { createRequire } from 'node:module'
import { test } from 'node:test'
import { checkPatterns, openWorkspace } from '../../engine/index.mjs'
import { tempDir } from '../rig/files.mjs'

test('a process that still holds the binary of 0.1 is told to restart', async () => {
  const require = createRequire(import.meta.url)
  const file = require.resolve(`../../engine/turnback.${process.platform}-${process.arch}.node`)
  require.cache[file] = { loaded: true, exports: { Channel: class {} } }
  const refusal = { code: 'ENGINE_UNAVAILABLE', message: /upgraded.*Restart DSH/ }
  await assert.rejects(openWorkspace({ root: tempDir(), dataDir: tempDir() }), refusal)
  await assert.rejects(checkPatterns({}), refusal)
})
