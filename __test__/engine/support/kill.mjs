import fs from 'node:fs'
import { remote } from './remote.mjs'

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
  while (!finished && !isTime()) await new Promise(setImmediate)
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
