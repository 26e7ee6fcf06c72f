// The small files that the host keeps outside the stores, since it must have them where the engine does not work.
/** @import { Dsh } from './types.js' */
import { randomUUID } from 'node:crypto'
import { mkdir, open, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'

/** Nothing if it cannot be read, or is half written. @type {(file: string) => Promise<Dsh>} */
export const glanceAt = (file) =>
  readFile(file, 'utf8')
    .then(JSON.parse)
    .catch(() => undefined)

/** Those of a folder that can be read. @type {(folder: string) => Promise<Dsh[]>} */
export async function glanceAtAll(folder) {
  const values = []
  for (const name of await readdir(folder).catch(() => []))
    if (name.endsWith('.json')) values.push(await glanceAt(join(folder, name)))
  return values.filter(Boolean)
}

/** Atomically and durably. Without a value, the file goes. @type {(file: string, value?: object) => Promise<void>} */
export async function replaceJson(file, value) {
  await mkdir(dirname(file), { recursive: true, mode: 0o700 })
  if (value) {
    const temporary = `${file}.${randomUUID()}.tmp`
    await writeFile(temporary, `${JSON.stringify(value, undefined, 2)}\n`, {
      flag: 'wx',
      mode: 0o600,
      flush: true,
    })
      .then(() => rename(temporary, file))
      .finally(() => rm(temporary, { force: true }))
  } else await rm(file, { force: true })
  // Windows cannot open a folder to sync it.
  if (process.platform === 'win32') return
  const handle = await open(dirname(file))
  await handle.sync().finally(() => handle.close())
}
