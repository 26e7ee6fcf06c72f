import assert from 'node:assert/strict'
import { test } from 'node:test'
import { createWorkspaces } from '../../host/workspaces.mjs'
import { readFiles, tempDir, writeFiles } from '../rig/index.mjs'

const MINUTE = 60_000

/** The real engine under a faked clock. */
function setUp(t, previewTtlMs) {
  t.mock.timers.enable({ apis: ['setTimeout'] })
  const settings = { enabled: true, home: tempDir(), dataDir: tempDir(), timeoutMs: MINUTE, previewTtlMs }
  const workspaces = createWorkspaces({
    ctx: { get: () => undefined },
    settings: () => settings,
    sessions: { sharing: () => [] },
    events: { push() {} },
    errors: { attempt: async (_, work) => work() },
  })
  t.after(() => workspaces.close())
  return { workspaces, root: writeFiles(tempDir(), { a: '0' }) }
}

test('a workspace closes after ten idle minutes, but not while it is kept, and opens again', async (t) => {
  const { workspaces, root } = setUp(t, 5 * MINUTE)
  const snapshot = () => workspaces.use(root, (workspace) => workspace.snapshot())
  const release = workspaces.keep(root)
  const { id } = await snapshot()
  t.mock.timers.tick(60 * MINUTE)
  release()
  t.mock.timers.tick(9 * MINUTE)
  assert.ok(workspaces.isOpen(root))
  t.mock.timers.tick(MINUTE)
  assert.ok(!workspaces.isOpen(root))
  assert.equal((await snapshot()).id, id)
})

test('a workspace stays open for as long as its token lives', async (t) => {
  const { workspaces, root } = setUp(t, 60 * MINUTE)
  const { id } = await workspaces.use(root, (workspace) => workspace.snapshot())
  writeFiles(root, { a: 'changed' })
  const { token } = await workspaces.use(root, (workspace) => workspace.preview({ to: id }))
  t.mock.timers.tick(59 * MINUTE)
  await workspaces.use(root, (workspace) => workspace.restore(token))
  assert.deepEqual(readFiles(root), { a: '0' })
})
