// What a request must look like, and its way to an operation.
/** @import { Dsh, Needs, Parts } from '../types.js' */
/** @import { Routes } from '../wire.js' */
import z from '@deepseek-ai/schemastery'
import { refusal } from '../../words/refusal.mjs'
import { SCOPES } from '../../words/scopes.mjs'
import { shorten } from '../../words/text.mjs'
import { ENGINE_ROUTES } from '../operations/checkpoints.mjs'

/** @typedef {Schemastery<any, any>} Field Its description completes the sentence "… must be". */

const LARGEST_NUMBER = 2 ** 31 - 1

/** @type {(...choices: string[]) => Field} */
const oneOf = (...choices) => z.union(choices).description(`one of ${choices.join(', ')}`)
/** @type {(least: number) => Field} */
const whole = (least) =>
  z.natural().min(least).max(LARGEST_NUMBER).description(`a whole number from ${least}`)
/** @type {(pattern: RegExp) => Field} */
const word = (pattern) => z.string().pattern(pattern).description('made of letters, digits, _ and -')
/** @type {(item: Field, expected: string) => Field} */
const listOf = (item, expected) => z.array(item.required()).description(`a list of ${expected}`)
/** @type {(value: Field, expected: string) => Field} */
const byPath = (value, expected) =>
  z.dict(value.required()).description(`an object that maps paths to ${expected}`)

const text = z.string().description('a string')
const name = z.string().min(1).description('a string that is not empty')
const flag = z.boolean().description('true or false')
const id = word(/^[\w-]{1,200}$/)
const token = word(/^[\w-]{1,1000}$/)
const paths = listOf(name, 'paths')
const lines = listOf(text, 'strings')
const scopes = listOf(oneOf(...SCOPES), SCOPES.join(', '))
const hunks = byPath(listOf(id, 'ids'), 'lists of ids')
const resolve = byPath(oneOf('keep', 'overwrite'), 'keep or overwrite')
const sessionId = name.required()
const key = name.required()
const turn = whole(1).required()
const mode = oneOf('all', 'chat')

const selection = { sessionId, paths, skip: paths, also: paths, hunks, resolve, scopes, quick: flag }
const fileChoice = { ...selection, unskip: paths, dryRun: flag, token, stopOthers: flag, stopOlder: flag }
/** The engine checks these. */
const ofReview = { net: flag, between: z.any(), version: z.any() }

/** @type {{ [Name in Exclude<keyof Routes, keyof typeof ENGINE_ROUTES>]: Record<keyof Routes[Name]['request'], Field> } & Record<string, Record<string, Field>>} */
export const REQUESTS = {
  ...Object.fromEntries(Object.keys(ENGINE_ROUTES).map((route) => [route, { sessionId }])),
  diff: { sessionId, id: id.required() },
  timeline: { sessionId, limit: whole(1), query: text, brief: flag, all: flag },
  preview: { ...selection, id, call: name, exact: flag, anySession: flag, ...ofReview },
  'file-history': { sessionId, path: name.required(), limit: whole(1) },
  undo: { sessionId, token: token.required() },
  name: { sessionId, id: id.required(), label: text.required() },
  save: { sessionId, label: text },
  recover: { sessionId },
  status: { sessionId },
  stop: { sessionId, target: name.required() },
  card: { sessionId, args: text.required(), text: text.required() },
  stores: { largest: flag, matching: lines },
  'store-scopes': { key },
  'dismiss-warning': { code: oneOf('SCOPES_ADDED').required() },
  'tidy-store': { key },
  'delete-store': { key },
  forget: { key, paths, matching: lines, checkpoint: id, dryRun: flag },
  'capture-again': { key, paths: paths.required() },
  'check-patterns': { include: lines, exclude: lines },
  errors: {},
  language: { language: name.required() },
  conversation: { sessionId },
  rewind: { ...fileChoice, turn, after: flag, mode: oneOf('all', 'files', 'chat'), exact: flag },
  redo: { ...fileChoice, turn: whole(1), mode },
  branch: { ...fileChoice, turn, after: flag, mode, exact: flag },
  reopen: { ...fileChoice, cut: name, mode },
  prompt: { sessionId, turn },
  attachment: { sessionId, turn: whole(1), unsent: name, index: whole(0).required() },
  dismiss: { sessionId, unsent: name },
}

/** @param {keyof Routes} operation */
export const mayListPaths = (operation) => operation in ENGINE_ROUTES || 'paths' in REQUESTS[operation]

/**
 * The fields of `body` that the operation knows, or BAD_REQUEST naming the first that is wrong. Null counts as absent.
 * @type {(operation: keyof Routes, body: Dsh) => Record<string, any>}
 */
export function checkRequest(operation, body) {
  if (typeof body !== 'object' || body === null || Array.isArray(body))
    throw refusal('BAD_REQUEST', 'the request must be a JSON object')
  const request = operation in ENGINE_ROUTES ? { ...body } : {}
  for (const [field, schema] of Object.entries(REQUESTS[operation])) {
    const value = body[field] ?? undefined
    // A dry run's token already stands for its turn.
    if (value === undefined && field === 'turn' && request.token && !request.dryRun) continue
    try {
      schema(value)
    } catch {
      if (value === undefined) throw refusal('BAD_REQUEST', `${field} is missing`)
      const given = shorten(JSON.stringify(value), 80)
      throw refusal('BAD_REQUEST', `${field} must be ${schema.meta.description}, not ${given}`)
    }
    request[field] = value
  }
  return request
}

/** They answer while Turnback is switched off. */
const REPORTS = ['timeline', 'status']

/** @type {(parts: Needs<'operations' | 'sessions'>) => Parts['askerFor']} */
export function createAsker({ operations, sessions }) {
  return (sessionId, signal) => async (name, request) => {
    // The page asks about the conversation of every session that it shows, also where none can be opened.
    const opens = sessionId !== undefined && name !== 'conversation'
    const place = opens && (await sessions.resolve(sessionId, { evenIfOff: REPORTS.includes(name) }))
    return /** @type {Dsh} */ (operations)[name](request, { sessionId, place, signal })
  }
}
