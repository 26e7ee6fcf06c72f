import { randomUUID } from 'node:crypto'

/** A kept connection can be closed by DSH, idle or restarted, just as the next request takes it. */
const NO_REUSE = { connection: 'close' }

/**
 * Logs in to a running DSH as a browser does.
 * @param {string} url the address that DSH printed, with its token
 */
export async function logIn(url) {
  const { origin } = new URL(url)
  const { headers } = await fetch(url, { redirect: 'manual', headers: NO_REUSE })
  const cookie = headers
    .getSetCookie()
    .map((line) => line.split(';')[0])
    .join('; ')

  /** @type {(route: string, init?: RequestInit) => Promise<Response>} */
  const request = (route, init) =>
    fetch(origin + route, { ...init, headers: { ...NO_REUSE, cookie, ...init?.headers } })

  /** @type {(route: string, body: unknown) => Promise<Response>} */
  const postJson = (route, body) =>
    request(route, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    })

  /** Calls one of DSH's own remote methods. @type {(method: string, args?: object) => Promise<any>} */
  async function rpc(method, args = {}) {
    const call = { type: 'client-request', rpcId: randomUUID(), method, payload: { args } }
    const response = await postJson(`/api/${method}`, call)
    if (!response.ok) throw new Error(`${method}: ${response.status} ${await response.text()}`)
    const { result } = await response.json()
    if (!result.ok) throw new Error(`${method}: ${JSON.stringify(result.error)}`)
    return result.value
  }

  return { origin, cookie, request, postJson, rpc }
}
