import fs from 'node:fs'
import path from 'node:path'
import { dshPlugin, startWeb } from '../dsh/cli.mjs'
import { logIn } from '../dsh/login.mjs'
import { serveModel } from '../dsh/model-server.mjs'
import { makeProject } from './project.mjs'
import { scriptedAgent } from './scripted-agent.mjs'

/**
 * Runs DSH on the sample project. Both keep their state in `folder` from one start to the next.
 * @param {{ folder: string, packedFile: string, port?: number, account?: NodeJS.ProcessEnv }} options
 *   without an `account`, the model is scripted
 */
export async function startDemo({ folder, packedFile, port, account }) {
  const home = path.join(folder, 'dsh-home')
  const project = path.join(folder, 'sample-project')
  makeProject(project)

  // pnpm takes a packed file of the same name and version for the one that it already installed.
  for (const stale of ['node_modules', 'pnpm-lock.yaml']) {
    fs.rmSync(path.join(home, 'profiles/web', stale), { recursive: true, force: true })
  }
  dshPlugin({ home, profile: 'web' }, ['add', packedFile])

  const model = account ? undefined : await serveModel(scriptedAgent(project))
  const web = await startWeb({ home, cwd: project, port, env: account ?? model?.env })
  const finished = web.exited.then(([code]) => {
    model?.close()
    // Ctrl+C reaches DSH as well, which then ends with 130.
    if (code && code !== 130 && !web.child.killed) throw new Error(`DSH ended with ${code}:\n${web.output}`)
  })
  function stop() {
    web.child.kill()
    return finished
  }
  process.on('exit', stop)

  const { rpc } = await logIn(web.url)
  await rpc('workspace/create', { request: { path: project } })
  return { url: web.url, project, stop, finished }
}
