// Preloaded into DSH in tests. To load one small addon, DSH's executable unpacks all the packages of its scope into the
// home folder, 80 MB, or compares them again: a fifth of a start. This unpacks that addon alone.
const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')
require('../../scripts/dsh/repair-wheel.cjs')

const load = require.extensions['.node']
require.extensions['.node'] = (addon, file) => {
  if (!/^\/snapshot\/.*\/node-addon-system/.test(file)) return load(addon, file)
  const copy = path.join(fs.mkdtempSync(path.join(os.homedir(), '.addon-')), path.basename(file))
  fs.writeFileSync(copy, fs.readFileSync(file))
  return load(addon, copy)
}
