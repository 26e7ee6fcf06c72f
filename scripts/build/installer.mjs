// Bundles install/ with its two parsers, since an unpacked package has no node_modules.
import { build } from 'esbuild'
import { checkout } from '../lib/paths.mjs'

await build({
  absWorkingDir: checkout,
  entryPoints: ['install/main.mjs'],
  outfile: 'dist/installer.cjs',
  bundle: true,
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
})
