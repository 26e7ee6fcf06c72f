import fs from 'node:fs'
import path from 'node:path'
import { dshPlugin } from '../../scripts/dsh/cli.mjs'
import { pack } from '../../scripts/lib/pack.mjs'
import { checkout } from '../../scripts/lib/paths.mjs'
import { tempDir } from './files.mjs'

/** The packed plugin. `npm test` packs once for all test files; a file run on its own packs for itself. */
export function packedFile() {
  process.env.TURNBACK_PACKAGE ??= pack(tempDir())
  return process.env.TURNBACK_PACKAGE
}

let linkedTemplates

/** A DSH home with the plugin in one profile: installed once, then copied. */
export function installedHome(profile) {
  const linked = Boolean(process.env.TURNBACK_LINK)
  if (linked) linkedTemplates ??= tempDir()
  const template = path.join(linkedTemplates ?? path.dirname(packedFile()), `home-${profile}`)
  if (!fs.existsSync(template)) {
    const partial = fs.mkdtempSync(`${template}-`)
    dshPlugin({ home: partial, profile }, ['add', '--offline', linked ? checkout : packedFile()])
    if (!fs.existsSync(template)) fs.renameSync(partial, template)
  }
  const home = tempDir()
  fs.cpSync(template, home, { recursive: true })
  return home
}
