/** @import { Caller, Dsh, Needs, Parts } from '../types.js' */
/** @import { Push, Routes } from '../wire.js' */
import { refusal } from '../../words/refusal.mjs'
import { whileWanted } from '../events.mjs'
import { cardFor } from './card.mjs'
import { checkRequest, REQUESTS } from './requests.mjs'

const PREFIX = '/api/turnback/'
const BODY_BYTES = 256 * 1024
/** Room for the paths of a very large turn. */
const BODY_WITH_PATHS_BYTES = 8 * 1024 * 1024
/** Proxies drop a connection that stays silent. */
const HEARTBEAT_MS = 25_000
/** A page this far behind is dropped. It reconnects, and asks for everything afresh. */
const UNREAD_PUSHES = 1000

/** Any other refusal is a 409. @type {Record<string, number>} */
const STATUS_BY_CODE = {
  BAD_REQUEST: 400,
  READ_ONLY_SESSION: 403,
  NO_POINT: 404,
  NO_SESSION: 404,
  INTERNAL: 500,
}

/**
 * `connection.fetch` puts every route behind DSH's login and origin check.
 * @param {Dsh} ctx
 * @param {Needs<'operations' | 'settings' | 'events' | 'errors'>} parts
 */
export function registerRoutes(ctx, { operations, settings, events, errors }) {
  /** @type {Record<keyof Routes, (request: Dsh, caller: Caller) => Promise<unknown>>} */
  const handlers = { ...operations, card: (request, caller) => cardFor(operations, request, caller) }

  /**
   * @param {keyof Routes} name
   * @param {Request} request
   */
  async function answer(name, request) {
    /** @type {Dsh} */
    let checked
    try {
      const body = await request.blob()
      const limit =
        'paths' in REQUESTS[name] || 'files' in REQUESTS[name] ? BODY_WITH_PATHS_BYTES : BODY_BYTES
      const message = `the request is larger than ${limit} bytes`
      if (body.size > limit) return Response.json({ code: 'BAD_REQUEST', message }, { status: 413 })
      checked = checkRequest(name, parseJson(await body.text()))
      return Response.json(await handlers[name](checked, { signal: request.signal }))
    } catch (error) {
      const reply = errors.explain(name, error, checked?.sessionId)
      return Response.json(reply, { status: STATUS_BY_CODE[reply.code] ?? 409 })
    }
  }

  /** @type {(name: string, method: string, fetch: (request: Request) => Promise<Response>) => () => unknown} */
  const route = (name, method, fetch) =>
    ctx.connection.fetch.register({ path: PREFIX + name, methods: [method], requestBody: 'buffered', fetch })

  function register() {
    const withdrawn = new AbortController()
    const names = /** @type {(keyof Routes)[]} */ (Object.keys(REQUESTS))
    return [
      ...names.map((name) => route(name, 'POST', (request) => answer(name, request))),
      route('events', 'GET', async ({ signal }) =>
        eventStream(events, AbortSignal.any([signal, withdrawn.signal])),
      ),
      () => withdrawn.abort(),
    ]
  }
  whileWanted(ctx, events, () => settings().http.enabled, register)
}

/** @param {string} text */
function parseJson(text) {
  try {
    return JSON.parse(text)
  } catch {
    throw refusal('BAD_REQUEST', 'the request is not JSON')
  }
}

/**
 * DSH never cancels the body when the page goes away; it only aborts the request's signal.
 * @param {Parts['events']} events
 * @param {AbortSignal} ended
 */
function eventStream(events, ended) {
  let stop = () => {}
  const stream = new ReadableStream({
    start(controller) {
      /** @param {string} chunk */
      function write(chunk) {
        controller.enqueue(Buffer.from(chunk))
        if ((controller.desiredSize ?? 0) < -UNREAD_PUSHES) close()
      }
      function close() {
        stop()
        controller.close()
      }
      /** @param {Push} message */
      const send = (message) => write(`data: ${JSON.stringify(message)}\n\n`)
      const unsubscribe = events.subscribe(send)
      const heartbeat = setInterval(() => write(':\n\n'), HEARTBEAT_MS).unref()
      stop = () => {
        unsubscribe()
        clearInterval(heartbeat)
        ended.removeEventListener('abort', close)
      }
      send({ type: 'hello' })
      if (ended.aborted) close()
      else ended.addEventListener('abort', close)
    },
    cancel: () => stop(),
  })
  return new Response(stream, {
    headers: { 'content-type': 'text/event-stream', 'cache-control': 'no-store, no-transform' },
  })
}
