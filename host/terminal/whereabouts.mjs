// How the `turnback` command is found, and how it finds our stores.
/** @import { Settings } from '../types.js' */
import { rm, writeFile } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'
import { shellWord } from '../../words/text.mjs'
import { defaultDataDir, lastDataDirFile } from './places.mjs'

const BUNDLE = fileURLToPath(new URL('../../dist/turnback.cjs', import.meta.url))

/** It works in any shell that has Node, whatever that knows of DSH's home. @param {Settings} settings */
export const terminalCommand = ({ dataDir }) => `node ${shellWord(BUNDLE)} --data-dir ${shellWord(dataDir)}`

/** @param {Settings} settings */
export const rememberDataDir = ({ home, dataDir }) =>
  dataDir === defaultDataDir(home)
    ? rm(lastDataDirFile(home), { force: true })
    : writeFile(lastDataDirFile(home), `${dataDir}\n`)
