// The commands beside which a person saves, each with the files that it works on. All run for long enough to be hit.
import fs from 'node:fs'
import path from 'node:path'
import { checkout } from '../scripts/lib/paths.mjs'
import { run } from '../scripts/lib/run.mjs'

/**
 * @typedef {object} Command
 * @property {string} title
 * @property {string} line
 * @property {boolean} [isQuiet] it prints nothing, and writes a few small files at most
 * @property {() => Record<string, string>} [files]
 * @property {(root: string) => void} [prepare]
 */

/** @type {<T>(count: number, make: (n: number) => T) => T[]} */
export const times = (count, make) => Array.from({ length: count }, (_, n) => make(n))

/** A source file of 1 to 12 KB. @type {(n: number) => string} */
export const source = (n) =>
  times(20 + ((n * 37) % 200), (at) => `export function step${n}_${at}(x){return x*${at}+${n}}\n`).join('')

/** @type {(count: number, folder?: string) => Record<string, string>} */
const sources = (count, folder = 'src') =>
  Object.fromEntries(times(count, (n) => [`${folder}/part${n}.js`, source(n)]))

/** @type {(root: string, ...args: string[]) => unknown} */
const git = (root, ...args) =>
  run('git', ['-c', 'user.name=Bench', '-c', 'user.email=bench@example.invalid', ...args], { cwd: root })

const NODE = `'${process.execPath}'`
const BIOME = `${NODE} '${path.join(checkout, 'node_modules/@biomejs/biome/bin/biome')}'`
const TESTS = `import test from 'node:test'
for (let n = 0; n < 400; n++) test('the case with the number ' + n, () => new Promise((done) => setTimeout(done, 2)))`
/** @type {(n: number) => string} */
const cFunction = (n) =>
  `int f${n}(int *a, int n) { int s = 0; for (int i = 0; i < n; i++) for (int j = 0; j < i; j++) s += a[j] % ${n + 3}; return s; }\n`
const REPORT = `import json, pathlib, re
for file in sorted(pathlib.Path('src').glob('part*.js')):
    text = file.read_text()
    for _ in range(40):
        counts = {word: text.count(word) for word in set(re.findall(r'\\w+', text))}
    file.with_suffix('.json').write_text(json.dumps(counts))
    print(file, len(counts), flush=True)`
const MAPPED = `import mmap, time
for n in range(5):
    with open(f'src/part{n}.js', 'r+b') as file, mmap.mmap(file.fileno(), 0) as pages:
        pages[:6] = b'EXPORT'
        time.sleep(0.15)`

/** @type {Command[]} */
export const COMMANDS = [
  { title: 'sleep', isQuiet: true, line: 'sleep 1; echo 2 >a' },
  {
    title: 'test run',
    line: `${NODE} --test --test-reporter=spec a.test.mjs`,
    files: () => ({ 'a.test.mjs': TESTS }),
  },
  {
    title: 'compile',
    line: 'cc -O2 -c unit*.c',
    files: () => Object.fromEntries(times(4, (n) => [`unit${n}.c`, times(60, cFunction).join('')])),
  },
  { title: 'formatter', line: `${BIOME} format --write src/part*.js`, files: () => sources(200) },
  {
    title: 'sed -i',
    line: 'for f in src/part*; do sed -i s/step/stage/ $f; done',
    files: () => sources(200),
  },
  { title: 'cp', line: 'for f in src/part*; do cp $f $f.orig; done', files: () => sources(200) },
  {
    title: 'mv',
    isQuiet: true,
    line: 'for f in src/part*; do mv $f $f.old; done',
    files: () => sources(200),
  },
  { title: 'rm', isQuiet: true, line: 'for f in src/part*; do rm $f; done', files: () => sources(200) },
  {
    title: 'git checkout',
    line: 'git checkout -q HEAD~',
    files: () => sources(600),
    prepare(root) {
      git(root, 'init', '-q', '-b', 'main')
      git(root, 'add', 'src/part*')
      git(root, 'commit', '-qm', 'First')
      for (const name of Object.keys(sources(600))) fs.appendFileSync(path.join(root, name), '// Second\n')
      git(root, 'commit', '-qam', 'Second')
    },
  },
  {
    title: 'npm install',
    line: 'npm install --offline --no-audit --no-fund --no-update-notifier --cache "$(mktemp -d)" ./*.tgz',
    files: () => ({
      'package.json': '{}',
      ...Object.assign(
        {},
        ...times(4, (n) => ({
          ...sources(40, `lib${n}`),
          [`lib${n}/package.json`]: `{"name":"lib${n}","version":"1.0.0"}`,
        })),
      ),
    }),
    prepare: (root) => times(4, (n) => run('tar', ['czf', `lib${n}.tgz`, `lib${n}`], { cwd: root })),
  },
  {
    title: 'Python script',
    line: 'python3 report.py',
    files: () => ({ ...sources(15), 'report.py': REPORT }),
  },
  {
    title: 'mmap',
    isQuiet: true,
    line: 'python3 mapped.py',
    files: () => ({ ...sources(5), 'mapped.py': MAPPED }),
  },
  { title: 'orphan', isQuiet: true, line: '( (sleep 0.4; echo late >late) & ); sleep 0.8' },
  {
    title: 'brief children',
    isQuiet: true,
    line: 'for n in 1 2 3 4; do sh -c "echo $n >brief$n"; sleep 0.2; done',
  },
]
