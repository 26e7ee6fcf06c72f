import type { Push, Refusal, Routes } from '../../host/wire.js'

/** Relative, so that it holds behind a proxy's path prefix. */
const BASE = 'api/turnback/'
const RECONNECT_MS = { first: 1000, longest: 30_000 }

export class Refused extends Error {
  constructor(readonly refusal: Refusal) {
    super(refusal.message)
  }
}

export function refusalOf(error: unknown): Refusal {
  return error instanceof Refused ? error.refusal : { code: 'INTERNAL', message: String(error) }
}

/** Rejects with an error for `refusalOf`. To the host's codes it adds `OFFLINE` and `NOT_SERVED`. */
export async function call<Name extends keyof Routes>(
  name: Name,
  request: Routes[Name]['request'],
): Promise<Routes[Name]['reply']> {
  const response = await fetch(BASE + name, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(request),
  }).catch((error) => {
    throw new Refused({ code: 'OFFLINE', message: String(error) })
  })
  if (response.ok) return response.json()
  const refusal = await response.json().catch(() => undefined)
  if (typeof refusal?.code === 'string') throw new Refused(refusal)
  throw new Refused({
    code: response.status === 404 ? 'NOT_SERVED' : 'OFFLINE',
    message: `HTTP ${response.status}`,
  })
}

/**
 * Listens to the host until the returned function is called. A browser allows six connections to one server, so a
 * hidden tab gives its stream up: six tabs that held one each would stall all of DSH.
 */
export function listen(onPush: (push: Push) => void): () => void {
  let stream: EventSource | undefined
  let retry: number | undefined
  let delay = RECONNECT_MS.first

  function disconnect() {
    window.clearTimeout(retry)
    stream?.close()
  }

  function connect() {
    disconnect()
    if (document.hidden) return
    stream = new EventSource(`${BASE}events`)
    stream.onmessage = ({ data }) => {
      delay = RECONNECT_MS.first
      onPush(JSON.parse(data))
    }
    // EventSource gives up for good on an HTTP error, which is what it meets while the plugin reloads.
    stream.onerror = () => {
      disconnect()
      retry = window.setTimeout(connect, delay)
      delay = Math.min(delay * 2, RECONNECT_MS.longest)
    }
  }

  document.addEventListener('visibilitychange', connect)
  connect()
  return () => {
    document.removeEventListener('visibilitychange', connect)
    disconnect()
  }
}
