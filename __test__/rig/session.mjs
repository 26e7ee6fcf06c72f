import { randomUUID } from 'node:crypto'
import { until } from './until.mjs'

/** One conversation of a `Dsh`. It stays usable across restarts. */
export class Session {
  constructor(dsh, id, cwd) {
    Object.assign(this, { dsh, id, cwd })
  }

  /** Sends a prompt, with the model's script for it, and does not wait. `content` adds blocks, such as images. */
  async send(text, steps, { mode = 'queue', content = [] } = {}) {
    // Even a prompt without steps gets a script, or the model would carry on with a cancelled turn's.
    if (steps || !this.dsh.model.knows(text)) this.dsh.model.script(text, steps ?? [])
    await this.#rpc('prompt', {
      requestId: randomUUID(),
      mode,
      content: [{ type: 'text', text }, ...content],
    })
  }

  /** Runs a whole turn, and returns the last request that the model got for it. */
  async prompt(text, steps, options) {
    await this.send(text, steps, options)
    await this.idle()
    return this.dsh.model.last(this.id)
  }

  /** Waits for this agent only: its subagents and jobs may go on. */
  idle() {
    // A look costs nothing inside the host, and a request several milliseconds.
    const becomesIdle = async (ctx, id) => {
      for (const pauseMs of [15, 20, 30, 40, 60, 80, ...Array(10).fill(100)]) {
        if ((ctx.get('agents').get(id)?.status ?? 'idle') === 'idle') return true
        await new Promise((resolve) => setTimeout(resolve, pauseMs))
      }
    }
    return until(() => this.dsh.inHost(becomesIdle, this.id))
  }

  /** Runs a slash command. Gives `{ kind: 'success' | 'error', text }`, or nothing for an unknown one. */
  async command(line) {
    const args = { agentId: this.id, line, submittedAttachments: [] }
    return (await this.dsh.rpc('commands/execute', args))?.result
  }

  /** Posts to one of the plugin's routes on behalf of this session. */
  post(route, body) {
    return this.dsh.post(route, { sessionId: this.id, ...body })
  }

  async cancel() {
    await this.#rpc('cancel')
    await this.idle()
  }

  /** DSH's own Branch. */
  async fork(request) {
    return this.dsh.session((await this.#rpc('fork', request)).sessionId, this.cwd)
  }

  projections() {
    return this.#rpc('projections')
  }

  /** The session's log. */
  events() {
    return this.dsh.inHost(async (ctx, id) => (await ctx.get('sessionQuery').readSession(id)).events, this.id)
  }

  #rpc(method, request) {
    return this.dsh.rpc(`session/${method}`, { request: { sessionId: this.id, ...request } })
  }
}
