// `npm start [-- --port N]`: the real DSH with this plugin, in a home of its own, on a sample project.
import path from 'node:path'
import { parseArgs } from 'node:util'
import { startDemo } from './demo/demo.mjs'
import { installDependencies } from './lib/dependencies.mjs'
import { pack } from './lib/pack.mjs'
import { workDir } from './lib/paths.mjs'
import { exitOnError } from './lib/run.mjs'
import { installSystemPackages, missingSandbox } from './lib/system-packages.mjs'

exitOnError()
const { port } = parseArgs({ options: { port: { type: 'string', default: '0' } } }).values
if (!/^\d+$/.test(port) || Number(port) > 65535) throw new Error(`--port takes a port number, not "${port}".`)

// DSH can also sandbox with the kernel's Landlock, so the demo goes on without bubblewrap.
const advice = installSystemPackages(missingSandbox())
if (advice) console.warn(`The agent's shell commands may be refused without bubblewrap. ${advice}`)
installDependencies()

const folder = path.join(workDir, 'demo')
const { DEEPSEEK_API_KEY, DEEPSEEK_BASE_URL } = process.env
const demo = await startDemo({
  folder,
  packedFile: pack(path.join(folder, 'package')),
  port: Number(port),
  account: DEEPSEEK_API_KEY ? { DEEPSEEK_API_KEY, DEEPSEEK_BASE_URL } : undefined,
})
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, demo.stop)

const aboutModel = DEEPSEEK_API_KEY
  ? 'The model is the real one, with your DEEPSEEK_API_KEY. Ask it to change the project.'
  : 'The model is scripted: send any message, and it runs git reset --hard and git clean -fdx and drops a table.\nSet DEEPSEEK_API_KEY for the real one.'
console.log(`
DSH is running with dsh-turnback. Open:

    ${demo.url}

${aboutModel}
Then click Undo under its reply.

Sample project: ${demo.project}
Ctrl+C stops DSH. Delete ${folder} to start afresh.`)
await demo.finished
