// Photographs every state of the web UI on the real DSH, in both languages and both themes, into .work/screenshots/.
// Those that the docs show are copied to docs/images/.
// Usage: node scripts/screenshots.mjs [en] [zh] [scene…]
import fs from 'node:fs'
import path from 'node:path'
import { checkout } from './lib/paths.mjs'

const IN_README = {
  disaster: 'disaster-light',
  dialog: 'dialog-light',
  dock: 'dock-light',
  hunks: 'hunks-light',
  changes: 'changes-dark',
  timeline: 'timeline-dark',
}

// By URL, which keeps the test rig out of the type check.
const { photograph, SCENES } = await import(new URL('../__test__/browser/gallery.mjs', import.meta.url).href)

const given = process.argv.slice(2)
const choices = [['en', 'zh'], Object.keys(SCENES)]
const unknown = given.find((word) => !choices.flat().includes(word))
if (unknown) throw new Error(`"${unknown}" is none of: ${choices.flat().join(', ')}`)
const [languages, scenes] = choices.map((all) => {
  const named = all.filter((word) => given.includes(word))
  return named.length > 0 ? named : all
})

for (const language of languages) {
  const folder = path.join(checkout, '.work', 'screenshots', language)
  fs.rmSync(folder, { recursive: true, force: true })
  await photograph(language, folder, scenes)
  for (const [name, shot] of Object.entries(IN_README)) {
    const file = path.join(folder, `${shot}.png`)
    if (scenes === choices[1] || fs.existsSync(file))
      fs.copyFileSync(file, path.join(checkout, 'docs', 'images', `${name}.${language}.png`))
  }
  console.log(`${fs.readdirSync(folder).length} screenshots in ${path.relative(checkout, folder)}`)
}
