/** @import { Routes } from '../wire.js' */
import { refusal } from '../errors.mjs'
import { shorten } from '../text.mjs'

/** @typedef {{ expected: string, accepts: (value: unknown) => boolean, optional?: boolean }} Field */

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value)

/** @type {(field: Field) => Field} */
const optional = (field) => ({ ...field, optional: true })

/** @type {(...choices: string[]) => Field} */
const oneOf = (...choices) => ({
  expected: `one of ${choices.join(', ')}`,
  accepts: (value) => choices.some((choice) => choice === value),
})

/** @type {(least: number) => Field} */
const whole = (least) => ({
  expected: `a whole number from ${least}`,
  accepts: (value) => Number.isInteger(value) && Number(value) >= least && Number(value) < 2 ** 31,
})

/** @type {Field} */
const text = { expected: 'a string', accepts: (value) => typeof value === 'string' }
/** @type {Field} */
const name = {
  expected: 'a string that is not empty',
  accepts: (value) => typeof value === 'string' && value !== '',
}
/** @type {Field} */
const id = {
  expected: 'made of letters, digits, _ and -',
  accepts: (value) => typeof value === 'string' && /^[\w-]{1,200}$/.test(value),
}
/** @type {Field} */
const paths = {
  expected: 'a list of paths',
  accepts: (value) => Array.isArray(value) && value.every(name.accepts),
}
/** @type {Field} */
const lines = {
  expected: 'a list of strings',
  accepts: (value) => Array.isArray(value) && value.every(text.accepts),
}
/** @type {Field} */
const resolve = {
  expected: 'an object that maps paths to keep or overwrite',
  accepts: (value) => isObject(value) && Object.values(value).every(oneOf('keep', 'overwrite').accepts),
}
const flag = optional({ expected: 'true or false', accepts: (value) => typeof value === 'boolean' })
const turn = whole(1)

const sessionId = name
const selection = {
  paths: optional(paths),
  skip: optional(paths),
  also: optional(paths),
  resolve: optional(resolve),
}
const fileChoice = {
  ...selection,
  unskip: optional(paths),
  dryRun: flag,
  token: optional(id),
  stopOthers: flag,
  stopOlder: flag,
}
const withOrWithoutFiles = optional(oneOf('all', 'chat'))

/** @type {{ [Name in keyof Routes]: Record<keyof Routes[Name]['request'], Field> }} */
export const REQUESTS = {
  timeline: { sessionId, limit: optional(whole(1)), query: optional(text), brief: flag },
  diff: { sessionId, id, call: optional(name), paths: optional(paths) },
  preview: { sessionId, id, call: optional(name), exact: flag, ...selection },
  'preview-diff': { sessionId, token: id, paths },
  undo: { sessionId, token: id },
  name: { sessionId, id, label: text },
  save: { sessionId, label: optional(text) },
  recover: { sessionId },
  status: { sessionId },
  stop: { sessionId, target: name },
  card: { sessionId, args: text, text },
  stores: {},
  'tidy-store': { key: name },
  'delete-store': { key: name },
  'check-patterns': { include: optional(lines), exclude: optional(lines) },
  errors: {},
  language: { language: name },
  conversation: { sessionId },
  rewind: {
    sessionId,
    turn,
    after: flag,
    mode: optional(oneOf('all', 'files', 'chat')),
    exact: flag,
    ...fileChoice,
  },
  redo: { sessionId, turn: optional(turn), mode: withOrWithoutFiles, ...fileChoice },
  branch: { sessionId, turn, after: flag, mode: withOrWithoutFiles, exact: flag, ...fileChoice },
  reopen: { sessionId, cut: optional(name), mode: withOrWithoutFiles, ...fileChoice },
  prompt: { sessionId, turn },
  attachment: { sessionId, turn, index: whole(0) },
  dismiss: { sessionId },
}

/**
 * The fields of `body` that the operation knows, or BAD_REQUEST naming the first that is wrong. Null counts as absent.
 * @template {keyof Routes} Name
 * @param {Name} operation
 * @param {unknown} body
 * @returns {Routes[Name]['request']}
 */
export function checkRequest(operation, body) {
  if (!isObject(body)) throw refusal('BAD_REQUEST', 'the request must be a JSON object')
  /** @type {Record<string, unknown>} */
  const request = {}
  const fields = /** @type {Record<string, Field>} */ (REQUESTS[operation])
  for (const [key, field] of Object.entries(fields)) {
    const value = body[key] ?? undefined
    if (value === undefined) {
      // A dry run's token already stands for its turn.
      if (field.optional || (key === 'turn' && 'token' in fields && body.token && !body.dryRun)) continue
      throw refusal('BAD_REQUEST', `${key} is missing`)
    }
    if (!field.accepts(value)) {
      throw refusal(
        'BAD_REQUEST',
        `${key} must be ${field.expected}, not ${shorten(JSON.stringify(value), 80)}`,
      )
    }
    request[key] = value
  }
  return /** @type {Routes[Name]['request']} */ (request)
}
