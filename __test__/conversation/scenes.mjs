import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import path from 'node:path'
import { after, before, test } from 'node:test'
import { ok, refused } from '../host/support.mjs'
import { assertAllContinue, assertAllLoad, bash, readFiles, startDsh, until } from '../rig/index.mjs'
import { isLong } from '../rig/size.mjs'

export { ok, refused }

/** Prompts are capitals and digits, which tells them from all that DSH adds to a request. */
export const heard = (request) => request.texts.filter((text) => /^[A-Z][A-Z0-9]*$/.test(text))

export const notices = (request) => request.texts.filter((text) => text.startsWith('[These workspace files'))

export const disk = (session) => readFiles(session.cwd)

export const requestsOf = (session) =>
  session.dsh.model.requests.filter(({ sessionId }) => sessionId === session.id)

/** Runs an operation, and gives the session in which the user goes on. */
export async function follow(session, route, body) {
  return session.dsh.session((await ok(session, route, body)).sessionId, session.cwd)
}

export const view = (session) => ok(session, 'conversation')

/** Undoes one checkpoint, as the button on its card does. */
export const takeBack = async (session, id, choices) =>
  ok(session, 'undo', { token: (await ok(session, 'preview', { id, ...choices })).token })

export async function hears(session, prompt, earlier, steps) {
  const request = await session.prompt(prompt, steps ?? [])
  assert.deepEqual(heard(request), [...earlier, prompt])
  return request
}

export const isArchived = (session) =>
  session.dsh.inHost((ctx, id) => ctx.get('workspaceRegistry').archivedSessionIds.includes(id), session.id)

export const runningJobs = (session) =>
  session.dsh.inHost(
    (ctx, id) =>
      ctx
        .get('jobs')
        .list(id)
        .flatMap((job) => (job.status === 'running' ? [job.label] : [])),
    session.id,
  )

export const fileAppears = (session, name) => until(() => name in disk(session))

/** A shell command that waits until the test writes this file. */
export const waitingFor = (name) => `until [ -e ${name} ]; do sleep 0.05; done`

export const recordFile = ({ dsh, id }) =>
  path.join(dsh.home, 'plugins/turnback/sessions', `${createHash('sha256').update(id).digest('hex')}.json`)

/** ONE, TWO and THREE write 1, 2 and 3 to `a`. `more` gives a prompt further steps. */
export async function threeTurns(dsh, more = {}) {
  const session = await dsh.createSession({ files: { a: '0' } })
  for (const [index, prompt] of ['ONE', 'TWO', 'THREE'].entries()) {
    await session.prompt(prompt, [bash(`printf ${index + 1} >a`), ...(more[prompt] ?? [])])
  }
  return session
}

/**
 * One DSH for a whole file. A log that DSH accepts live can be refused at the next start, so each test hands its
 * sessions to `reopens`, and the file ends with `restartAndContinue`: one restart for them all. Sessions that no
 * test handed over must load too, and in the long run take a prompt.
 */
export function sharedDsh(options) {
  const waiting = []
  const shared = {
    reopens: (t, session, prompts) => waiting.push({ name: t.name, session, prompts }),
    restartAndContinue(title = 'after a restart', restart = (dsh) => dsh.restart()) {
      test(`every session goes on ${title}`, async (t) => {
        await restart(shared.dsh)
        assert.ok(waiting.length > 0)
        for (const { name, session, prompts } of waiting) {
          await t.test(name, () => hears(session, 'LATER', prompts))
          prompts.push('LATER')
        }
        const handedOver = waiting.map(({ session }) => session.id)
        if (isLong) await t.test('and so does every other', () => assertAllContinue(shared.dsh, handedOver))
        else await t.test("and DSH's loader accepts every other", () => assertAllLoad(shared.dsh))
      })
    },
    /** Only the long run restarts. The quick run leaves that to the files of the two kinds of rewind. */
    loadAndContinue: () =>
      isLong ? shared.restartAndContinue() : shared.restartAndContinue('in the same DSH', () => {}),
  }
  before(async () => {
    shared.dsh = await startDsh(null, options)
  })
  after(() => shared.dsh?.close())
  return shared
}
