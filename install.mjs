#!/usr/bin/env node
// Installs this plugin into a DSH profile, or removes it. See `node install.mjs --help`.
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import { fileURLToPath } from 'node:url'

const source = path.dirname(fileURLToPath(import.meta.url))

// The bundle of install/. Every package has it; a fresh checkout has to be built first.
const installer = path.join(source, 'dist/installer.cjs')
const build = path.join(source, 'scripts/build.mjs')
if (!fs.existsSync(installer) && fs.existsSync(build)) {
  console.error('Building this checkout first. That takes a few minutes.')
  if (spawnSync(process.execPath, [build], { stdio: 'inherit' }).status !== 0) process.exit(1)
}

/** @type {typeof import('./install/main.mjs')} */
const { main } = createRequire(import.meta.url)(installer)
process.exitCode = main(source, process.argv.slice(2))
