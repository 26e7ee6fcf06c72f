// Random changes to a tree. As a worker, it makes them without pause until it is told to stop.
import fs from 'node:fs'
import path from 'node:path'
import { isMainThread, parentPort, workerData } from 'node:worker_threads'
import { has } from './needs.mjs'
import { seeded } from './random.mjs'

/** The random paths often do not fit the operation. */
const MISFITS = [
  'ENOENT',
  'EEXIST',
  'ENOTDIR',
  'EISDIR',
  'ENOTEMPTY',
  'EINVAL',
  'ELOOP',
  'EPERM',
  'EBUSY',
  'EBADF', // Wine's answer to appending to a folder
  'ERR_FS_EISDIR',
]

export function churn(root, random, count) {
  const name = () => random.pick(['a', 'b', 'c', 'a', 'b', 'x.log', 'build'])
  const any = () => path.join(root, ...random.some(3, name))
  const beside = (own) => path.join(path.dirname(any()), own)
  const text = () => random.bytes(2).toString('hex')
  const operations = [
    () => fs.writeFileSync(any(), text()),
    () => fs.writeFileSync(path.join(any(), 'f'), text()),
    () => fs.appendFileSync(any(), text()),
    () => fs.mkdirSync(any(), { recursive: true }),
    () => fs.mkdirSync(any(), { recursive: true }),
    () => fs.renameSync(any(), any()),
    () => fs.rmSync(any(), { recursive: true }),
    () => fs.chmodSync(any(), random.pick([0o700, 0o755])),
    () => fs.writeFileSync(beside('.gitignore'), random.pick(['', '*.log', 'a/', '!x.log', '/b'])),
    () => fs.writeFileSync(beside(random.pick(['package.json', 'pyvenv.cfg'])), ''),
    () => fs.rmSync(beside(random.pick(['.gitignore', 'package.json', 'pyvenv.cfg']))),
    () => fs.renameSync(any(), path.join(root, '../away')),
    () => fs.renameSync(path.join(root, '../away'), any()),
    () => fs.writeFileSync(path.join(root, '../away/f'), text()),
    ...(has('posix') ? [() => fs.symlinkSync('nowhere/at/all', any())] : []),
  ]
  for (let done = 0; done < count; ) {
    try {
      random.pick(operations)()
      done++
    } catch (error) {
      if (!MISFITS.includes(error.code)) throw error
    }
  }
}

if (!isMainThread) {
  const { root, seed, stop } = workerData
  const random = seeded(seed)
  parentPort.on('message', () => {
    do churn(root, random, 1)
    while (Atomics.load(stop, 0) === 0)
    parentPort.postMessage('stopped')
  })
}
