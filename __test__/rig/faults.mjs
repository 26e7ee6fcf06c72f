// Injects faults into the engine of a running DSH. faulty-engine.mjs lists them.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { tempDir } from './files.mjs'
import { installedHome } from './home.mjs'
import { until } from './until.mjs'

/** A DSH home whose own copy of the plugin has `faulty-engine.mjs` in front of its engine. */
export function homeWithFaultyEngine() {
  const home = installedHome('web')
  const installed = path.join(home, 'profiles/web/node_modules/dsh-turnback')
  const copy = tempDir()
  for (const name of [
    'package.json',
    'index.mjs',
    'cordis.patch.yml',
    'icon.svg',
    'host',
    'words',
    'engine',
    'locale',
    'dist',
  ]) {
    const source = path.join(fs.realpathSync(installed), name)
    if (fs.existsSync(source)) fs.cpSync(source, path.join(copy, name), { recursive: true })
  }
  fs.renameSync(path.join(copy, 'engine/index.mjs'), path.join(copy, 'engine/real.mjs'))
  fs.copyFileSync(new URL('faulty-engine.mjs', import.meta.url), path.join(copy, 'engine/index.mjs'))
  // The entry may be a link to the checkout, which this removes without following.
  fs.rmSync(installed, { recursive: true })
  fs.cpSync(copy, installed, { recursive: true })
  return home
}

/** With `fault` undefined, the engine works again. */
export const injectFault = (dsh, fault) =>
  dsh.inHost((_, fault) => void Object.assign(globalThis, { engineFault: fault }), fault)

/** Waits for a call to be held up, ends the fault, and lets the call go on. */
export const resumeEngine = (dsh) =>
  until(() =>
    dsh.inHost(() => {
      const { resumeEngine } = globalThis
      if (!resumeEngine) return false
      Object.assign(globalThis, { engineFault: undefined, resumeEngine: undefined })
      resumeEngine()
      return true
    }),
  )

/** Kills DSH as soon as `restore` has touched the session's `file`, and starts it again. */
export async function crashDuring({ dsh, cwd }, file, restore) {
  await injectFault(dsh, { kind: 'crashes', only: ['restore'], file: path.join(cwd, file) })
  await assert.rejects(restore())
  await dsh.restart('SIGKILL')
}
