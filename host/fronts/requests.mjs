/** @import { Routes } from '../wire.js' */
import z from '@deepseek-ai/schemastery'
import { refusal } from '../../words/refusal.mjs'
import { SCOPES } from '../../words/scopes.mjs'
import { shorten } from '../../words/text.mjs'

/** @typedef {Schemastery<any, any>} Field Its description completes the sentence "… must be". */

/** @type {(schema: Field, expected: string) => Field} */
const field = (schema, expected) => schema.required().description(expected)
/** @type {(schema: Field) => Field} */
const optional = (schema) => schema.required(false)
/** @type {(...choices: string[]) => Field} */
const oneOf = (...choices) => field(z.union(choices), `one of ${choices.join(', ')}`)
/** @type {(least: number) => Field} */
const whole = (least) =>
  field(
    z
      .natural()
      .min(least)
      .max(2 ** 31 - 1),
    `a whole number from ${least}`,
  )

const text = field(z.string(), 'a string')
const name = field(z.string().min(1), 'a string that is not empty')
const id = field(z.string().pattern(/^[\w-]{1,200}$/), 'made of letters, digits, _ and -')
const token = field(z.string().pattern(/^[\w-]{1,1000}$/), 'made of letters, digits, _ and -')
const paths = field(z.array(name), 'a list of paths')
const lines = field(z.array(text), 'a list of strings')
const resolve = field(z.dict(oneOf('keep', 'overwrite')), 'an object that maps paths to keep or overwrite')
const scopes = optional(field(z.array(oneOf(...SCOPES)), `a list of ${SCOPES.join(', ')}`))
const flag = optional(field(z.boolean(), 'true or false'))
const turn = whole(1)
const hunks = field(z.dict(z.array(id).required()), 'an object that maps paths to lists of ids')
const moment = field(z.string().pattern(/^[\w-]{1,200}\^?$/), 'now, or the id of a checkpoint or a snapshot')
const fileAt = { at: moment, path: name }
const version = field(z.object(fileAt), 'an object with at and path')
const source = { id: optional(id), call: optional(name), from: optional(moment), to: optional(moment) }
const display = { maxChars: optional(whole(1)), latin1: flag }

const sessionId = name
const selection = {
  paths: optional(paths),
  skip: optional(paths),
  also: optional(paths),
  hunks: optional(hunks),
  resolve: optional(resolve),
  scopes,
  quick: flag,
}
const fileChoice = {
  ...selection,
  unskip: optional(paths),
  dryRun: flag,
  token: optional(token),
  stopOthers: flag,
  stopOlder: flag,
}
const withOrWithoutFiles = optional(oneOf('all', 'chat'))

/** @type {{ [Name in keyof Routes]: Record<keyof Routes[Name]['request'], Field> }} */
export const REQUESTS = {
  timeline: { sessionId, limit: optional(whole(1)), query: optional(text), brief: flag, all: flag },
  diff: { sessionId, id, call: optional(name), paths: optional(paths), scopes },
  preview: {
    sessionId,
    id: optional(id),
    call: optional(name),
    exact: flag,
    anySession: flag,
    net: flag,
    between: optional(field(z.object({ from: moment, to: optional(moment) }), 'an object with from and to')),
    version: optional(field(z.object({ ...fileAt, as: optional(name) }), 'an object with at and path')),
    ...selection,
  },
  'preview-diff': { sessionId, token, paths, ...display },
  changes: { sessionId, ...source, paths: optional(paths), ...display },
  patch: { sessionId, ...source, paths: optional(paths) },
  content: {
    sessionId,
    ...source,
    path: name,
    at: optional(moment),
    side: optional(oneOf('before', 'after')),
    token: optional(token),
    offset: optional(whole(0)),
  },
  'file-history': { sessionId, path: name, limit: optional(whole(1)) },
  'compare-versions': { sessionId, from: version, to: version, ...display },
  blame: { sessionId, path: name, at: optional(moment), ...display },
  'mark-reviewed': { sessionId, files: field(z.dict(z.natural()), 'an object that maps paths to stamps') },
  undo: { sessionId, token },
  name: { sessionId, id, label: text },
  claim: {
    sessionId,
    paths,
    changes: field(z.array(z.natural()), 'a list of whole numbers'),
    party: optional(oneOf('person', 'agent')),
  },
  save: { sessionId, label: optional(text) },
  recover: { sessionId },
  status: { sessionId },
  stop: { sessionId, target: name },
  card: { sessionId, args: text, text },
  stores: { largest: flag, matching: optional(lines) },
  'store-scopes': { key: name },
  'dismiss-warning': { code: oneOf('SCOPES_ADDED') },
  'tidy-store': { key: name },
  'delete-store': { key: name },
  forget: {
    key: name,
    paths: optional(paths),
    matching: optional(lines),
    checkpoint: optional(id),
    dryRun: flag,
  },
  'capture-again': { key: name, paths },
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
  attachment: { sessionId, turn: optional(turn), unsent: optional(name), index: whole(0) },
  dismiss: { sessionId, unsent: optional(name) },
}

/**
 * The fields of `body` that the operation knows, or BAD_REQUEST naming the first that is wrong. Null counts as absent.
 * @template {keyof Routes} Name
 * @param {Name} operation
 * @param {unknown} body
 * @returns {Routes[Name]['request']}
 */
export function checkRequest(operation, body) {
  if (typeof body !== 'object' || body === null || Array.isArray(body))
    throw refusal('BAD_REQUEST', 'the request must be a JSON object')
  const given = /** @type {Record<string, unknown>} */ (body)
  /** @type {Record<string, unknown>} */
  const request = {}
  const fields = /** @type {Record<string, Field>} */ (REQUESTS[operation])
  for (const [key, schema] of Object.entries(fields)) {
    const value = given[key] ?? undefined
    if (value === undefined) {
      // A dry run's token already stands for its turn.
      if (!schema.meta.required || (key === 'turn' && 'token' in fields && given.token && !given.dryRun))
        continue
      throw refusal('BAD_REQUEST', `${key} is missing`)
    }
    try {
      schema(value)
    } catch {
      throw refusal(
        'BAD_REQUEST',
        `${key} must be ${schema.meta.description}, not ${shorten(JSON.stringify(value), 80)}`,
      )
    }
    request[key] = value
  }
  return /** @type {Routes[Name]['request']} */ (request)
}
