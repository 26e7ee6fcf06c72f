import fs from 'node:fs'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { capture, succeeds } from '../lib/run.mjs'

const SAMPLE = fileURLToPath(new URL('sample-project', import.meta.url))

export const PYTHON = process.platform === 'win32' ? 'python' : 'python3'
export const DATABASE = 'counts.db'

/** The user's own identity, signing key and hooks stay out of it. @param {string} project */
function commitHistory(project) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('GIT_'))
  const env = {
    ...Object.fromEntries(inherited),
    GIT_CONFIG_GLOBAL: path.join(project, 'no-config'),
    GIT_CONFIG_NOSYSTEM: '1',
  }
  const settings = ['-c', 'user.name=Demo', '-c', 'user.email=demo@example.invalid']
  const git = (/** @type {string[]} */ ...args) =>
    capture('git', [...settings, ...args], { cwd: project, env })
  git('-c', 'init.defaultBranch=main', 'init', '--template=')
  git('add', '.gitignore', 'README.md', 'wordcount.py', 'data')
  git('commit', '-m', 'Count words')
  git('add', 'history.py')
  git('commit', '-m', 'Keep the counts in SQLite')
}

/**
 * Makes the sample project, with all that there is to lose: commits, an uncommitted edit, untracked notes, a `.env` and
 * a database. One that was made before stays as it is.
 * @param {string} project
 */
export function makeProject(project) {
  const file = (/** @type {string} */ name) => path.join(project, name)
  if (['.gitignore', '.git'].some((name) => fs.existsSync(file(name)))) return
  fs.cpSync(SAMPLE, project, { recursive: true })
  fs.writeFileSync(file('.gitignore'), '.env\n*.db\n__pycache__/\n')
  fs.writeFileSync(file('.env'), 'DICTIONARY_KEY=not-a-real-key\n', { mode: 0o600 })
  capture(PYTHON, ['-B', 'history.py', 'data/poem.txt'], { cwd: project })
  if (succeeds('git', ['--version'])) commitHistory(project)
  fs.appendFileSync(file('README.md'), '\n`history.py` adds the counts to a database.\n')
}
