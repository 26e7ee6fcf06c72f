// Bundles client/ into dist/client.js, the one classic script that DSH's module loader takes from a plugin.
import { mkdir, readFile, writeFile } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'

const root = fileURLToPath(new URL('..', import.meta.url))

/** DSH supplies these, and a second copy of React would break hooks. */
const SHARED_MODULES = ['react', 'react/jsx-runtime', 'react-dom', '@deepseek-ai/dsh-client-ui-primitives']

/**
 * esbuild names a local class `<file>_<class>`. The prefix keeps ours apart from other plugins' on the same page.
 * @type {import('esbuild').Plugin}
 */
const prefixClasses = {
  name: 'prefix-classes',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /\.module\.css$/ }, ({ path, resolveDir }) => ({
      path: `turnback-${basename(path)}`,
      namespace: 'styles',
      pluginData: join(resolveDir, path),
    }))
    onLoad({ filter: /./, namespace: 'styles' }, async ({ pluginData }) => ({
      contents: await readFile(pluginData),
      loader: 'local-css',
    }))
  },
}

/** @returns {Promise<string>} the file written */
export async function buildClient() {
  const outfile = join(root, 'dist', 'client.js')
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: ['client/index.ts'],
    outfile,
    write: false,
    bundle: true,
    format: 'cjs',
    target: 'es2022',
    charset: 'utf8',
    // Identifiers stay, since minifying them would shorten the class names too.
    minifySyntax: true,
    minifyWhitespace: true,
    define: { 'process.env.NODE_ENV': '"production"' },
    external: SHARED_MODULES,
    plugins: [prefixClasses],
  })
  const [script, styles] = ['.js', '.css'].map(
    (end) => outputFiles.find(({ path }) => path.endsWith(end))?.text,
  )
  const { name } = JSON.parse(await readFile(join(root, 'package.json'), 'utf8'))

  await mkdir(join(root, 'dist'), { recursive: true })
  // A factory that throws would replace the whole of DSH with an error page.
  await writeFile(
    outfile,
    `window.__ModuleLoader__.load({
  id: ${JSON.stringify(name)},
  factory(require) {
    try {
      const module = { exports: {} }, STYLES = ${JSON.stringify(styles)};
      ${script}
      return module.exports
    } catch (error) {
      console.error('[turnback] the page could not load the plugin', error)
      return { apply() {} }
    }
  },
})
`,
  )
  return outfile
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await buildClient()
