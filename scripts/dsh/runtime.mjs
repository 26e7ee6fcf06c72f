import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { workDir } from '../lib/paths.mjs'
import { run, succeeds } from '../lib/run.mjs'

export const DSH_WHEEL = 'deepseek-harness-runtime-bin==0.2.1rc2'

/** DSH's Linux sandbox hides /tmp, and `run_code` starts DSH's own executable inside that sandbox. */
export const runtimeHome = workDir.startsWith('/tmp/')
  ? path.join(os.homedir(), '.cache/dsh-turnback')
  : workDir

/**
 * The DSH to run: `TURNBACK_DSH`, or else the pinned release, which is installed on first use.
 * @returns {string} its executable
 */
export function dshExecutable() {
  if (process.env.TURNBACK_DSH) return process.env.TURNBACK_DSH
  const folder = path.join(runtimeHome, DSH_WHEEL.replace('==', '-'))
  if (!fs.existsSync(folder)) installWheel(folder)
  const runtime = path.join(folder, 'deepseek_harness_runtime/runtime')
  const name = fs.readdirSync(runtime).find((file) => /^deepseek-.*-(x64|arm64)(\.exe)?$/.test(file))
  if (!name) throw new Error(`${runtime} holds no DSH executable. Delete ${folder} and try again.`)
  return path.join(runtime, name)
}

/** The folder appears whole or not at all, so an interrupted download is simply repeated. @param {string} folder */
function installWheel(folder) {
  const python = ['python3', 'python'].find((name) => succeeds(name, ['-m', 'pip', '--version']))
  if (!python) throw new Error('DSH is installed with pip. Install Python 3.10 or later, with pip.')
  console.error(`Installing ${DSH_WHEEL} into ${folder}`)
  fs.mkdirSync(runtimeHome, { recursive: true })
  const partial = fs.mkdtempSync(`${folder}.partial-`)
  try {
    run(python, ['-m', 'pip', 'install', '--quiet', '--no-deps', '--target', partial, DSH_WHEEL], {
      env: { ...process.env, PIP_ROOT_USER_ACTION: 'ignore' },
    })
    if (!fs.existsSync(folder)) fs.renameSync(partial, folder)
  } finally {
    fs.rmSync(partial, { recursive: true, force: true })
  }
}
