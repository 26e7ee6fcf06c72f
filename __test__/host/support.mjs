import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { after, before } from 'node:test'
import { bash, startDsh, testReopening, until } from '../rig/index.mjs'

/** One DSH for a whole test file. DSH checks a log only when it loads it, so end the file with `reopenAll`. */
export function sharedDsh(options = () => ({}), prepare = () => {}) {
  const shared = {
    session: (files = { a: '0\n' }, request) => shared.dsh.createSession({ files, ...request }),
    reopenAll: (options) => testReopening(shared, options),
  }
  before(async () => {
    shared.dsh = await startDsh(null, options())
    await prepare(shared.dsh)
  })
  after(() => shared.dsh?.close())
  return shared
}

export const text = (session, name) => fs.readFileSync(path.join(session.cwd, name), 'utf8')
export const exists = (session, name) => fs.existsSync(path.join(session.cwd, name))
export const pathsOf = ({ files }) => files.map((file) => file.path).sort()
export const statesOf = ({ files }) => Object.fromEntries(files.map((file) => [file.path, file.state]))

/** Tests and commands signal to each other through files in `.git`, which is never captured. */
export const WITH_SIGNALS = { a: '0\n', '.git/signals': '' }
export const untilSignal = (name) => `until [ -e .git/${name} ]; do sleep 0.05; done`
export const signalFile = (name) => `touch .git/${name}`
export const signalled = (session, name) => until(() => exists(session, `.git/${name}`))
export function signal(session, name) {
  fs.writeFileSync(path.join(session.cwd, '.git', name), '')
}

/** Posts to a route that must succeed, and gives its reply. */
export async function ok(session, route, request) {
  const { status, body } = await session.post(route, request)
  assert.equal(status, 200, JSON.stringify(body))
  return body
}

/** Posts to a route that must refuse with `code`, and gives the refusal. */
export async function refused(session, route, request, code) {
  const { status, body } = await session.post(route, request)
  assert.equal(body.code, code, JSON.stringify(body))
  assert.ok(status >= 400 && status < 500, `status ${status}`)
  return body
}

/** Runs `/time_machine …`, which must succeed, and gives its text. */
export async function say(session, line) {
  const reply = await session.command(`/time_machine ${line}`)
  assert.equal(reply.kind, 'success', reply.text)
  return reply.text
}

export function tokenIn(preview) {
  return preview.match(/\/time_machine undo ([\w-]+)$/)[1]
}

export const timeline = async (session) => (await ok(session, 'timeline')).checkpoints
export const checkpointOf = async (session, turn) =>
  (await timeline(session)).find((checkpoint) => checkpoint.kind === 'turn' && checkpoint.turn === turn)

export async function undoTurn(session, turn, request) {
  const { id } = await checkpointOf(session, turn)
  return ok(session, 'undo', { token: (await ok(session, 'preview', { id, ...request })).token })
}

/** Turns that write their own number to `a`. */
export async function countTo(session, last, first = 1) {
  for (let turn = first; turn <= last; turn++)
    await session.prompt(`Write ${turn}`, [bash(`echo ${turn} >a`)])
}

/** Saves settings as the settings card does. */
export const updateSettings = (dsh, patch, row = 'turnback') =>
  dsh.inHost((ctx, [row, patch]) => ctx.get('settings').update(row, patch), [row, patch])

/** Changes settings for one test. `back` holds the values to return to. */
export async function withSettings(t, dsh, patch, back) {
  await updateSettings(dsh, patch)
  t.after(() => updateSettings(dsh, back))
}

export const setSandboxMode = (session, mode) => append(session, 'sandbox/mode', { mode })
export const setApprovalPolicy = (session, policy) => append(session, 'approval/policy', { policy })
const append = (session, type, data) =>
  session.dsh.inHost(
    (ctx, [id, type, data]) => void ctx.get('agents').get(id).session.append(type, data),
    [session.id, type, data],
  )

/** Takes the page's place in answering approvals and questions. */
export async function seatPerson(dsh) {
  await dsh.inHost((ctx) => {
    globalThis.asked = []
    const ask = (request) =>
      new Promise((answer) => globalThis.asked.push({ reason: request.reason ?? '', answer }))
    for (const event of ['approval/request', 'user-questions/request']) ctx.on(event, ask, { prepend: true })
  })
  // The page's answer comes after every plugin's hook, so the plugin has to be loaded last.
  await reloadPlugin(dsh)
}

/** Waits until the person is asked something, and gives the reason. */
export const asked = async (dsh) => (await until(() => dsh.inHost(() => globalThis.asked[0]))).reason
export async function answer(dsh, reply) {
  await asked(dsh)
  await dsh.inHost((_, reply) => globalThis.asked.shift().answer(reply), reply)
}

export async function reloadPlugin(dsh) {
  await dsh.setEnabled(false)
  await until(async () => (await dsh.post('errors', {})).status !== 200)
  await dsh.setEnabled(true)
  await until(async () => (await dsh.post('errors', {})).status === 200)
}
