/** @import { Dsh, Needs, Parts } from '../types.js' */
/** @import { Push, Routes } from '../wire.js' */
import { addAbortListener } from 'node:events'
import { whileWanted } from '../events.mjs'
import { cardFor } from './card.mjs'
import { checkRequest, mayListPaths, REQUESTS } from './requests.mjs'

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
 * @param {Needs<'askerFor' | 'settings' | 'events' | 'errors'>} parts
 */
export function registerRoutes(ctx, { askerFor, settings, events, errors }) {
  /**
   * @param {keyof Routes} name
   * @param {Request} request
   */
  async function answer(name, request) {
    let sessionId
    try {
      const body = await request.blob()
      const limit = mayListPaths(name) ? BODY_WITH_PATHS_BYTES : BODY_BYTES
      const message = `the request is larger than ${limit} bytes`
      if (body.size > limit) return Response.json({ code: 'BAD_REQUEST', message }, { status: 413 })
      // What is no JSON is refused as no object.
      const given = await new Response(body).json().catch(() => undefined)
      const { sessionId: named, ...fields } = checkRequest(name, given)
      sessionId = named
      const ask = askerFor(sessionId, request.signal)
      return Response.json(await (name === 'card' ? cardFor(ask, fields) : ask(name, fields)))
    } catch (error) {
      const reply = errors.explain(name, error, sessionId)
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
  whileWanted(ctx, () => settings().http.enabled, register)
}

/**
 * DSH never cancels the body when the page goes away; it only aborts the request's signal.
 * @param {Parts['events']} events
 * @param {AbortSignal} ended
 */
function eventStream(events, ended) {
  const { readable, writable } = new TextEncoderStream()
  const writer = writable.getWriter()
  /** @param {string} chunk */
  const write = (chunk) =>
    (writer.desiredSize ?? 0) < -UNREAD_PUSHES ? stop() : writer.write(chunk).catch(stop)
  /** @param {Push} message */
  const send = (message) => write(`data: ${JSON.stringify(message)}\n\n`)
  const unsubscribe = events.subscribe(send)
  const heartbeat = setInterval(() => write(':\n\n'), HEARTBEAT_MS).unref()
  function stop() {
    unsubscribe()
    clearInterval(heartbeat)
    // It refuses if it is closed already.
    writer.close().catch(() => {})
  }
  send({ type: 'hello' })
  addAbortListener(ended, stop)
  return new Response(readable, {
    headers: { 'content-type': 'text/event-stream', 'cache-control': 'no-store, no-transform' },
  })
}
