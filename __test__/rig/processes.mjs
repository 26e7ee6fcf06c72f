// Lets a test act at a moment when a real command is known to be asleep, and to have been seen so. Linux only.
import fs from 'node:fs'
import { until } from './until.mjs'

/** Of a process that has gone, nothing. */
function read(pid, name) {
  try {
    return fs.readFileSync(`/proc/${pid}/${name}`, 'utf8')
  } catch {
    return ''
  }
}

const childrenOf = (pid) => (read(pid, `task/${pid}/children`).match(/\d+/g) ?? []).map(Number)
const familyOf = (pid) => [pid, ...childrenOf(pid).flatMap(familyOf)]

/** With all of its descendants. */
export const isAsleep = (pid) => familyOf(pid).every((own) => /\) S /.test(read(own, 'stat')))

/** Returns once the clock of files has moved on, and the sampler has then looked `count` more times. */
export async function afterSamples(samples, count = 4) {
  const since = Date.now()
  await until(() => Date.now() > since + 25)
  const first = await samples()
  await until(async () => (await samples()) >= first + count)
}

/**
 * For `afterSamples`: counts the pauses of a DSH's sampler. The route `status` takes a snapshot, and a save in the
 * instant after one is not told from a busy command's.
 */
export const pausesOf = (pid) => () => {
  const threads = fs.readdirSync(`/proc/${pid}/task`).map((id) => read(pid, `task/${id}/status`))
  const sampler = threads.find((status) => status.includes('turnback-sample'))
  return Number(sampler.match(/^voluntary_ctxt_switches:\s*(\d+)/m)[1])
}

/** In a command of DSH's: sleeps until `duringNap` has done its work. */
export const NAP = 'sleep 600'

export async function duringNap(session, work) {
  const isNap = (pid) =>
    read(pid, 'cmdline') === 'sleep\x00600\x00' && fs.readlinkSync(`/proc/${pid}/cwd`) === session.cwd
  const napIn = (child) => isAsleep(child) && familyOf(child).find(isNap)
  const nap = await until(() => childrenOf(session.dsh.pid).map(napIn).find(Boolean))
  const sampled = () => afterSamples(async () => (await session.post('status')).body.evidence.samples)
  await sampled()
  await work()
  await sampled()
  process.kill(nap)
}
