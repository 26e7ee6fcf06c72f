import os from 'node:os'
import { capture } from '../../scripts/lib/run.mjs'
import { benchDir } from '../disk.mjs'

/** @returns {Record<string, string>} */
export const describeMachine = () => ({
  processor: `${os.cpus()[0].model}, ${os.availableParallelism()} cores`,
  memory: `${Math.round(os.totalmem() / 2 ** 30)} GiB`,
  system: `${os.type()} ${os.release()} ${os.machine()}`,
  filesystem: capture('df', ['--output=fstype', benchDir]).split('\n')[1],
  node: process.version,
  git: capture('git', ['--version']).trim().replace('git version ', ''),
  'load at the start': os.loadavg()[0].toFixed(1),
})
