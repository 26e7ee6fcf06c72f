import fs from 'node:fs'
import { setImmediate, setTimeout } from 'node:timers/promises'
import { remote } from './remote.mjs'

/** On Windows a stat opens the file, so without a rest between looks it could never be replaced. */
const rest = () => (process.platform === 'win32' ? setTimeout(2) : setImmediate())

/** Has another process start an operation, and kills it as soon as `isTime` holds or it has finished. */
export async function killDuring(scene, start, isTime) {
  const doomed = await remote(scene)
  const operation = await start(doomed)
  let finished = false
  const ended = operation().then(
    () => {
      finished = true
    },
    (error) => {
      finished = true
      if (error.code !== 'KILLED') throw error
    },
  )
  while (!finished && !isTime()) await rest()
  await Promise.all([doomed.kill(), ended])
}

/** Kills an undo of the change. */
export const killUndo = (scene, change, isTime) =>
  killDuring(
    scene,
    async (doomed) => {
      const { token } = await doomed.preview({ undo: [change] })
      return () => doomed.restore(token)
    },
    isTime,
  )

/** Holds once the file has been replaced, made or removed. */
export function hasChanged(at) {
  const inode = () => fs.statSync(at, { throwIfNoEntry: false, bigint: true })?.ino
  const first = inode()
  return () => inode() !== first
}
