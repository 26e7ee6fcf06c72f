import assert from 'node:assert/strict'
import path from 'node:path'
import test from 'node:test'
import { dshEnvironment } from '../../scripts/dsh/cli.mjs'
import { capture } from '../../scripts/lib/run.mjs'
import { edit, read, readFiles, startDsh, tempDir, write, writeFiles } from '../rig/index.mjs'

test('the Windows DSH, with the plugin from install.mjs, undoes a turn and redoes it', async (t) => {
  assert.equal(process.platform, 'win32')
  const home = tempDir()
  capture(process.execPath, ['install.mjs', '--profile', 'web'], { env: dshEnvironment(home) })
  const dsh = await startDsh(t, { home })
  const before = { '.gitignore': '.env\r\n', '.env': 'KEY=old\r\n', '文档/说明.txt': '旧\r\n' }
  const session = await dsh.createSession({ files: before })
  // An ignored file is protected only if the engine understands the path that the tool was given.
  const secret = path.join(session.cwd, '.env').toLowerCase()
  await session.prompt('Change things', [
    [read('文档\\说明.txt'), read(secret)],
    edit('文档\\说明.txt', '旧', '新'),
    edit(secret, 'old', 'new'),
    write('src\\new.txt', 'new\n'),
  ])
  const after = { ...before, '.env': 'KEY=new\r\n', '文档/说明.txt': '新\r\n', 'src/new.txt': 'new\n' }
  assert.deepEqual(readFiles(session.cwd), after)
  const mine = { 'mine.txt': 'written by hand' }
  writeFiles(session.cwd, mine)

  const rewound = await session.post('rewind', { turn: 1 })
  assert.equal(rewound.status, 200, JSON.stringify(rewound.body))
  assert.deepEqual(readFiles(session.cwd), { ...before, ...mine })

  await dsh.restart()
  const redone = await session.post('redo')
  assert.equal(redone.status, 200, JSON.stringify(redone.body))
  assert.deepEqual(readFiles(session.cwd), { ...after, ...mine })
})
