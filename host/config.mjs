/** @import { Dsh, Settings } from './types.js' */
import { resolve } from 'node:path'
import { dshHomePath, expandHomePath } from '@deepseek-ai/dsh-home-paths'
import z from '@deepseek-ai/schemastery'

const MIB = 1024 * 1024
const DEFAULT_TIMEOUT_MS = 30_000

const whole = (least = 1) => z.natural().min(least).max(Number.MAX_SAFE_INTEGER)
const liveCount = (/** @type {number} */ fallback, least = 1) => whole(least).default(fallback).volatile()
const liveSwitch = () => z.boolean().default(true).volatile()
const patterns = () => z.array(z.string().required())

/** Volatile fields change while the plugin runs. A change to any other reloads it. */
export const Config = z.object({
  enabled: liveSwitch(),
  dataDir: z.string(),
  include: patterns().volatile(),
  exclude: patterns().volatile(),
  protect: z.object({
    ignored: liveSwitch(),
    large: liveSwitch(),
    repository: liveSwitch(),
    outside: liveSwitch(),
    ignoredBytes: liveCount(256 * MIB, 0),
  }),
  maxFileBytes: liveCount(64 * MIB),
  maxFiles: liveCount(500_000),
  maxStoreBytes: liveCount(4096 * MIB),
  maxRecords: liveCount(20_000),
  keepTurns: liveCount(200),
  keepDays: liveCount(0, 0),
  autoMaintenance: z.object({
    enabled: liveSwitch(),
    thresholdBytes: liveCount(512 * MIB, 0),
    checkEveryTurns: liveCount(5),
  }),
  timeoutMs: liveCount(DEFAULT_TIMEOUT_MS),
  maxDiffChars: liveCount(60_000),
  previewTtlMs: liveCount(300_000),
  merge: liveSwitch(),
  restoreFiles: z.union(['now', 'on-send']).default('now').volatile(),
  conversation: z.object({
    enabled: liveSwitch(),
    mode: z.union(['in-place', 'fork']).default('in-place').volatile(),
  }),
  respectSandboxPolicy: liveSwitch(),
  tools: z.object({ enabled: liveSwitch() }),
  http: z.object({ enabled: liveSwitch() }),
  log: liveSwitch(),

  // The names that other rewind plugins use.
  storageRoot: z.string(),
  gitTimeoutMs: whole(),
  ignoreDirs: patterns(),
  ignoreFiles: patterns(),
  excludes: patterns(),
  gitExecutable: z.any(),
})

/**
 * The settings that a validated `Config` stands for just now.
 * @param {Dsh} config
 * @returns {Settings}
 */
export function readSettings(config) {
  const { storageRoot, gitTimeoutMs, ignoreDirs, ignoreFiles, excludes, ...own } = currentValues(config)
  const home = dshHomePath()
  const dataDir = [own.dataDir, storageRoot, process.env.DSH_TURNBACK_DIR, process.env.DSH_ALL_REWIND_DIR]
    .map((choice) => choice?.trim())
    .find(Boolean)
  const folders = /** @type {string[]} */ (ignoreDirs)
    .map((folder) => folder.trim())
    .filter(Boolean)
    .map((folder) => folder.replace(/[\\/]*$/, '/'))
  return {
    ...own,
    home,
    dataDir: resolve(home, expandHomePath(dataDir ?? 'plugins/turnback')),
    // `exclude` goes last, so that its negations win.
    exclude: [...folders, ...ignoreFiles, ...excludes, ...own.exclude],
    timeoutMs: own.timeoutMs === DEFAULT_TIMEOUT_MS ? (gitTimeoutMs ?? own.timeoutMs) : own.timeoutMs,
  }
}

/**
 * Volatile fields arrive as holders.
 * @param {Dsh} value
 * @returns {Dsh}
 */
function currentValues(value) {
  if (typeof value?.get === 'function') return value.get()
  if (value === null || typeof value !== 'object' || Array.isArray(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, currentValues(field)]))
}
