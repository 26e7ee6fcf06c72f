// A person saves files at random moments while the real DSH runs a command in its sandbox. Whose is each change taken to be?
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import os from 'node:os'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { COMMANDS, source, times } from '../commands.mjs'
import { loadRig } from '../rig.mjs'

/** @import { Command } from '../commands.mjs' */
/** @import { PreviewFile } from '../../engine/index.d.ts' */
/** @import { Confusion, Plan } from '../types.d.ts' */

/** Each is saved once at most, so that every save has a verdict of its own. */
const OWN_FILES = 120
const MEAN_PAUSE_MS = 50

/** @type {(n: number) => string} */
const ownFile = (n) => `src/own${n}.js`

/** One line is added or rewritten, anywhere. @param {string} text */
function edited(text) {
  const lines = text.split('\n')
  lines.splice(Math.random() * lines.length, Math.random() < 0.5 ? 0 : 1, 'export const byHand = true')
  return lines.join('\n')
}

/** This process is the person: it is none of the command's. @type {(rig: any, root: string, isOver: () => boolean) => Promise<{ name: string, way: string, time: number }[]>} */
async function keepSaving(rig, root, isOver) {
  const saves = []
  const ways = Object.keys(rig.SAVES)
  const first = Math.floor(Math.random() * ways.length)
  for (let n = 0; n < OWN_FILES; n++) {
    await sleep(-Math.log(1 - Math.random()) * MEAN_PAUSE_MS)
    if (isOver()) break
    const way = ways[(first + n) % ways.length]
    const [name, text] = [ownFile(way === 'created' ? n + OWN_FILES : n), edited(source(1000 + n))]
    saves.push({ name, way, time: Date.now() })
    rig.SAVES[way](path.join(root, name), text)
  }
  return saves
}

/** @type {(rig: any, dsh: any, command: Command, result: Confusion) => Promise<void>} */
async function round(rig, dsh, command, result) {
  const root = rig.tempDir()
  const own = Object.fromEntries(times(OWN_FILES, (n) => [ownFile(n), source(1000 + n)]))
  rig.writeFiles(root, { ...own, ...command.files?.() })
  command.prepare?.(root)
  const before = rig.readFiles(root)
  const session = await dsh.createSession({ cwd: root })
  // The first snapshot is over before the person begins.
  await session.post('save', {})
  const [asked, answered] = [rig.pause(), rig.pause()]
  await session.send('Run it', [asked, answered])
  await asked.reached
  let isOver = false
  const saving = keepSaving(rig, root, () => isOver)
  asked.release(rig.bash(`set -e; began=$EPOCHREALTIME; ${command.line}; echo "ran $began $EPOCHREALTIME"`))
  const [{ text }] = (await answered.reached).results
  isOver = true
  const saves = await saving
  answered.release()
  await session.idle()
  const span = text.match(/^ran (\d+)[.,](\d{3})\d* (\d+)[.,](\d{3})/m)
  assert.ok(span, `${command.title} failed: ${text.slice(-1000)}`)
  const [began, ended] = [Number(span[1] + span[2]), Number(span[3] + span[4])]

  const { body } = await session.post('rewind', { turn: 1, mode: 'files', dryRun: true })
  /** @type {Map<string | undefined, PreviewFile>} */
  const rows = new Map(
    body.files.flatMap((/** @type {PreviewFile} */ row) => [
      [row.path, row],
      [row.oldPath, row],
    ]),
  )
  for (const { name, way } of saves.filter(({ time }) => time >= began && time < ended)) {
    assert.ok(rows.has(name), `The save of ${name} has no row`)
    result.saves.push({ way, isSpared: rows.get(name)?.state === 'uncertain' })
  }
  const after = rig.readFiles(root)
  for (const name of new Set([...Object.keys(before), ...Object.keys(after)])) {
    // Installed packages are in no snapshot.
    if (before[name] === after[name] || /^(src\/own|node_modules\/)/.test(name)) continue
    const row = rows.get(name)
    result.changes++
    if (!row) result.unlisted++
    else if (row.state === 'uncertain' || row.keepsUncertain) result.doubted++
  }
  const { evidence } = (await session.post('status')).body
  result.watchedMs += evidence.watchedMs
  result.cpuMs += evidence.cpuMicros / 1000
}

/** Ends by itself if this process does. */
const spinner = () => spawn('sh', ['-c', `while kill -0 ${process.pid}; do :; done`], { stdio: 'ignore' })

/** @type {(plan: Plan) => Promise<Confusion[]>} */
export async function authorship({ rounds = 2, commands: titles }) {
  const unknown = titles?.find((title) => !COMMANDS.some((command) => command.title === title))
  if (unknown !== undefined)
    throw new Error(
      `--commands has no "${unknown}". Choose from: ${COMMANDS.map(({ title }) => title).join(', ')}`,
    )
  const commands = COMMANDS.filter(({ title }) => titles?.includes(title) ?? true)
  /** @type {Confusion[]} */
  const results = []
  const rig = await loadRig()
  const dsh = await rig.startDsh(null, { config: { timeoutMs: 600_000 } })
  let spinners = /** @type {ReturnType<typeof spinner>[]} */ ([])
  try {
    for (const load of /** @type {const} */ (['idle', 'busy'])) {
      if (load === 'busy') spinners = times(os.availableParallelism(), spinner)
      for (const command of commands) {
        const { title, isQuiet = false } = command
        console.error(`authorship, ${load}: ${title}`)
        const result = {
          load,
          title,
          isQuiet,
          saves: [],
          changes: 0,
          doubted: 0,
          unlisted: 0,
          watchedMs: 0,
          cpuMs: 0,
        }
        for (let n = 0; n < rounds; n++) await round(rig, dsh, command, result)
        results.push(result)
      }
    }
  } finally {
    for (const child of spinners) child.kill()
    await dsh.close()
  }
  return results
}
