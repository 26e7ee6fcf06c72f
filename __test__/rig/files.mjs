import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'

const made = []
process.on('exit', () => {
  for (const folder of made) fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 })
})

/** A new folder, by default outside the checkout, removed when the test process ends. */
export function tempDir(parent = os.tmpdir()) {
  made.push(fs.realpathSync.native(fs.mkdtempSync(path.join(parent, 'turnback-'))))
  return made.at(-1)
}

export function writeFiles(root, files) {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true })
    fs.writeFileSync(path.join(root, name), content)
  }
  return root
}

/** The text of every file under `root` but for `.git`, by its path. */
export function readFiles(root) {
  try {
    const names = fs.readdirSync(root, { recursive: true }).map((name) => name.replaceAll(path.sep, '/'))
    return Object.fromEntries(
      names
        .filter((name) => !name.split('/').includes('.git') && fs.lstatSync(path.join(root, name)).isFile())
        .map((name) => [name, fs.readFileSync(path.join(root, name), 'utf8')]),
    )
  } catch (error) {
    // A tool that is still at work renamed its temporary file meanwhile.
    if (error.code === 'ENOENT' && fs.existsSync(root)) return readFiles(root)
    throw error
  }
}
