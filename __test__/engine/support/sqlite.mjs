// The real SQLite, by way of Python, which DSH needs anyway.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import readline from 'node:readline'

let interpreter

/** Python's own executable: a version manager's stand-in takes longer to start than Python does. */
function python() {
  const command = process.platform === 'win32' ? 'python' : 'python3'
  interpreter ??= JSON.parse(
    execFileSync(command, ['-c', 'import json, sys; print(json.dumps(sys.executable))']),
  )
  return interpreter
}

const PROGRAM = `
import json, sqlite3, sys
connection = sqlite3.connect(sys.argv[1], isolation_level=None)
for line in sys.stdin:
    print(json.dumps(connection.execute(line).fetchall()), flush=True)
connection.close()
`

/** Opens the database, runs the statements and closes it. Returns the last one's rows. */
export function sql(file, ...statements) {
  const output = execFileSync(python(), ['-S', '-c', PROGRAM, file], {
    input: statements.join('\n'),
    encoding: 'utf8',
  })
  return JSON.parse(output.trim().split('\n').at(-1))
}

/** A process that keeps the database open. `kill` leaves its log behind, and `stop` does not. */
export async function connect(scene, name, ...statements) {
  const child = spawn(python(), ['-S', '-c', PROGRAM, scene.path(name)], {
    stdio: ['pipe', 'pipe', 'inherit'],
  })
  const exited = once(child, 'exit')
  const replies = readline.createInterface(child.stdout)[Symbol.asyncIterator]()
  const end = (how) => () => {
    how()
    return exited
  }
  const server = {
    pid: child.pid,
    async run(...more) {
      for (const statement of more) {
        child.stdin.write(`${statement}\n`)
        JSON.parse((await replies.next()).value)
      }
    },
    /** Sends them all at once, so that it is at work without a pause. */
    async burst(more) {
      child.stdin.write(`${more.join('\n')}\n`)
      for (const _ of more) await replies.next()
    },
    stop: end(() => child.stdin.end()),
    kill: end(() => child.kill('SIGKILL')),
  }
  scene.closers.push(server.kill)
  await server.run(...statements)
  return server
}
