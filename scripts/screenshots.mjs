// Photographs every state of the web UI on the real DSH, in both languages and both themes, into .work/screenshots/.
// Those that the READMEs show are copied to docs/images/. Usage: node scripts/screenshots.mjs [en] [zh]
import fs from 'node:fs'
import path from 'node:path'
import { checkout } from './lib/paths.mjs'

const IN_README = {
  disaster: 'disaster-light',
  dialog: 'dialog-light',
  dock: 'dock-light',
  timeline: 'timeline-dark',
}

// By URL, which keeps the test rig out of the type check.
const { photograph } = await import(new URL('../__test__/browser/gallery.mjs', import.meta.url).href)

for (const language of process.argv.length > 2 ? process.argv.slice(2) : ['en', 'zh']) {
  const folder = path.join(checkout, '.work', 'screenshots', language)
  fs.rmSync(folder, { recursive: true, force: true })
  await photograph(language, folder)
  for (const [name, shot] of Object.entries(IN_README)) {
    fs.copyFileSync(
      path.join(folder, `${shot}.png`),
      path.join(checkout, 'docs', 'images', `${name}.${language}.png`),
    )
  }
  console.log(`${fs.readdirSync(folder).length} screenshots in ${path.relative(checkout, folder)}`)
}
