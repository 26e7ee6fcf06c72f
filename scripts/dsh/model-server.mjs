import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import http from 'node:http'
import { text as readText } from 'node:stream/consumers'

/**
 * @typedef {{ role: string, content: any[] }} Message
 * @typedef {object} ModelRequest
 * @property {'turn' | 'title' | 'compaction'} purpose
 * @property {string} [sessionId]
 * @property {Message[]} messages
 * @property {string[]} tools the names of the tools on offer
 * @property {any} body
 * @property {AbortSignal} signal fires once DSH stops listening
 *
 * @typedef {{ name: string, input: object }} ToolCall
 * @typedef {object} Reply
 * @property {string} [text]
 * @property {ToolCall[]} [calls]
 * @property {number} [inputTokens] the context size to report
 * @property {number} [status] an HTTP error, with `text` as its message
 */

/**
 * Serves the Messages API on loopback, with `answer` in place of a model.
 * @param {(request: ModelRequest) => Reply | Promise<Reply>} answer
 */
export async function serveModel(answer) {
  const server = http.createServer(async (incoming, response) => {
    const gone = new AbortController()
    response.on('close', () => gone.abort())
    if (incoming.url !== '/v1/messages') return refuse(response, 404, `No such route: ${incoming.url}`)
    try {
      const reply = await answer({ ...(await readRequest(incoming)), signal: gone.signal })
      if (reply.status) refuse(response, reply.status, reply.text ?? 'Scripted failure')
      else stream(response, reply)
    } catch (error) {
      refuse(response, 400, String(error))
    }
  })
  // Closing an idle connection could race with DSH's next request, which it would then repeat.
  server.keepAliveTimeout = 0
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address())
  return {
    /** What points DSH at this server. */
    env: { DEEPSEEK_BASE_URL: `http://127.0.0.1:${port}`, DEEPSEEK_API_KEY: 'scripted' },
    close() {
      server.close()
      server.closeAllConnections()
    },
  }
}

/** @param {http.IncomingMessage} incoming @returns {Promise<Omit<ModelRequest, 'signal'>>} */
async function readRequest(incoming) {
  const body = JSON.parse(await readText(incoming))
  const tools = (body.tools ?? []).map((/** @type {{ name: string }} */ tool) => tool.name)
  const compacting = 'x-deepseek-harness-compact' in incoming.headers
  return {
    purpose: compacting ? 'compaction' : tools.length > 0 ? 'turn' : 'title',
    sessionId: incoming.headers['x-deepseek-harness-session-id']?.toString(),
    messages: body.messages,
    tools,
    body,
  }
}

/** @param {http.ServerResponse} response @param {number} status @param {string} message */
function refuse(response, status, message) {
  const type = status < 500 ? 'invalid_request_error' : 'api_error'
  response.writeHead(status, { 'content-type': 'application/json' })
  response.end(JSON.stringify({ type: 'error', error: { type, message } }))
}

/** @param {http.ServerResponse} response @param {Reply} reply */
function stream(response, { text, calls = [], inputTokens = 100 }) {
  /** @type {(type: string, data?: object) => void} */
  const send = (type, data) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`)
  const blocks = [
    ...(text ? [{ start: { type: 'text', text: '' }, delta: { type: 'text_delta', text } }] : []),
    ...calls.map(({ name, input }) => ({
      start: { type: 'tool_use', id: `call_${randomUUID()}`, name, input: {} },
      delta: { type: 'input_json_delta', partial_json: JSON.stringify(input) },
    })),
  ]
  response.writeHead(200, { 'content-type': 'text/event-stream' })
  const usage = { input_tokens: inputTokens, output_tokens: 0 }
  send('message_start', { message: { id: `msg_${randomUUID()}`, role: 'assistant', content: [], usage } })
  for (const [index, { start, delta }] of blocks.entries()) {
    send('content_block_start', { index, content_block: start })
    send('content_block_delta', { index, delta })
    send('content_block_stop', { index })
  }
  send('message_delta', {
    delta: { stop_reason: calls.length > 0 ? 'tool_use' : 'end_turn' },
    usage: { output_tokens: 10 },
  })
  send('message_stop')
  response.end()
}
