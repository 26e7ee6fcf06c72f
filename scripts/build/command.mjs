// Bundles cli/ with its parser into one CommonJS file, which Node starts sooner than it does any module.
import { build } from 'esbuild'
import { checkout } from '../lib/paths.mjs'

/** The parser loads this only to start other programs, which we never ask of it. It is a sixth of a start. @type {import('esbuild').Plugin} */
const withoutChildProcess = {
  name: 'without-child-process',
  setup(bundle) {
    bundle.onResolve({ filter: /^node:child_process$/ }, ({ path, importer }) =>
      /[/\\]commander[/\\]/.test(importer) ? { path, namespace: 'unused' } : undefined,
    )
    bundle.onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: '' }))
  },
}

await build({
  plugins: [withoutChildProcess],
  absWorkingDir: checkout,
  entryPoints: ['cli/main.mjs'],
  outfile: 'dist/turnback.cjs',
  bundle: true,
  minify: true,
  platform: 'node',
  target: 'node20',
  supported: { 'dynamic-import': false },
  // Only engine/binary.mjs asks, to find the engine beside itself. `createRequire` takes a path too.
  define: { 'import.meta.url': 'loaderPath' },
  banner: { js: "const loaderPath = require('node:path').join(__dirname, '../engine/binary.mjs');" },
})
