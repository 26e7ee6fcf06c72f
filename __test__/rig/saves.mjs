// The ways in which people save files, and one in which a command writes without a system call.
import fs from 'node:fs'
import path from 'node:path'

export const SAVES = {
  'in-place': (file, text) => fs.writeFileSync(file, text),
  renamed(file, text) {
    fs.writeFileSync(`${file}.tmp`, text)
    fs.renameSync(`${file}.tmp`, file)
  },
  vim(file, text) {
    fs.renameSync(file, `${file}~`)
    fs.writeFileSync(file, text)
    fs.rmSync(`${file}~`)
  },
  created: (file, text) => fs.writeFileSync(file, text, { flag: 'wx' }),
}

/** What `saveInEveryWay` needs to find, and what it saves. */
export const THEIRS = { 'in-place': '0\n', appended: '0\n', renamed: '0\n', vim: '0\n' }
export const SAVED = [...Object.keys(SAVES), 'appended', 'folder/new'].sort()

export function saveInEveryWay(root, text = '1\n') {
  for (const [name, save] of Object.entries(SAVES)) save(path.join(root, name), text)
  fs.appendFileSync(path.join(root, 'appended'), text)
  fs.mkdirSync(path.join(root, 'folder'))
  SAVES.created(path.join(root, 'folder/new'), text)
}

/** A command that writes `text`, which is Python, through a mapping. With a `size` it first gives the file that size. */
export const mapped = (name, { size = 0, text = 'b"MAPPED"' } = {}) =>
  `python3 -S -c 'import mmap, os; f = os.open("${name}", os.O_RDWR | os.O_CREAT); ${size} and os.ftruncate(f, ${size}); t = ${text}; mmap.mmap(f, 0)[:len(t)] = t'`
