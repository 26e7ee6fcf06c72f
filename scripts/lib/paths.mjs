import path from 'node:path'
import { fileURLToPath } from 'node:url'

export const checkout = path.resolve(fileURLToPath(new URL('../..', import.meta.url)))

/** Ignored by git. Everything in it can be deleted, and is set up again when needed. */
export const workDir = path.join(checkout, '.work')
