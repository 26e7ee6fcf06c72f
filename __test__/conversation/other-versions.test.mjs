// What other versions of DSH are documented to do. They do not install here, so these are plain objects.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { appendRehearsed, madeWorktree, possibleParents } from '../../host/conversation/compat.mjs'
import { obstacleToCut } from '../../host/conversation/cut.mjs'

const sessionWith = (id, events, more) => ({
  id,
  header: { version: 4 },
  snapshotEvents: () => events,
  ...more,
})
const event = (type, time, data = {}) => ({ type, time, data })

test("without DSH's loader nothing is appended, and a rewind forks", () => {
  const session = sessionWith('a', [], { append: () => assert.fail('appended') })
  assert.match(appendRehearsed(session, [{ type: 'todo/write', data: { todos: [] } }]), /no session loader/)
  assert.equal(obstacleToCut({}, { session, status: 'idle' }, { turn: 1, seq: 0 }), 'host')
})

test('a fork that does not name its parent is matched by its last inherited event', () => {
  const shared = [event('turn/start', 1), event('turn/end', 2)]
  const child = sessionWith('child', shared, { inheritedEventCount: 2 })
  const sessions = [
    child,
    sessionWith('parent', [...shared, event('turn/start', 3)]),
    sessionWith('stranger', [event('turn/start', 1), event('turn/end', 5)]),
    sessionWith('subagent', shared, { header: { origin: 'subagent' } }),
  ]
  const ctx = { get: () => ({ list: () => sessions.map((session) => ({ session })) }) }
  assert.deepEqual(possibleParents(ctx, child), ['parent'])
})

test('a session that moved into a worktree is told from one that only changed its folder', () => {
  const moved = (type, cwd) => madeWorktree(sessionWith('a', [event(type, 1, { cwd })]))
  assert.equal(moved('workspace-root/change'), true)
  assert.equal(moved('working-directory/change', String.raw`C:\p\.agents\worktrees\fix`), true)
  assert.equal(moved('working-directory/change', '/p/src'), false)
})
