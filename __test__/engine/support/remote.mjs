// A workspace in a process of its own, which a test can kill.
import { fork } from 'node:child_process'
import { once } from 'node:events'
import { fileURLToPath } from 'node:url'
import { openWorkspace } from '../../../engine/index.mjs'

const self = fileURLToPath(import.meta.url)

if (process.argv[1] === self) {
  let workspace
  process.on('message', async ({ id, method, args }) => {
    try {
      if (method === 'open') workspace = await openWorkspace(...args)
      process.send({ id, value: method === 'open' ? null : await workspace[method](...args) })
    } catch (error) {
      process.send({ id, error: { ...error, message: error.message } })
    }
  })
}

/** Has the workspace's methods, and `kill`. `spawn` takes the options of `fork`. */
export async function remote(scene, options = {}, spawn = {}) {
  const child = fork(self, { execArgv: [], stdio: ['ignore', 'ignore', 'inherit', 'ipc'], ...spawn })
  const waiting = []
  const exited = once(child, 'exit').then(() => {
    for (const { reject } of waiting) reject(Object.assign(new Error('It has died'), { code: 'KILLED' }))
  })
  child.on('message', ({ id, value, error }) =>
    error ? waiting[id].reject(Object.assign(new Error(error.message), error)) : waiting[id].resolve(value),
  )
  const call = (method, ...args) =>
    new Promise((resolve, reject) => child.send({ id: waiting.push({ resolve, reject }) - 1, method, args }))
  const kill = () => {
    child.kill('SIGKILL')
    return exited
  }
  scene.closers.push(kill)
  await call('open', { ...scene.options, ...options })
  const own = { kill, pid: child.pid }
  return new Proxy(own, {
    get: (_, name) => (name in own || name === 'then' ? own[name] : (...args) => call(name, ...args)),
  })
}
