/** @import { Dsh } from './host/types.js' */
import { registerCommand } from './host/fronts/command.mjs'
import { createAsker } from './host/fronts/requests.mjs'
import { registerRoutes } from './host/fronts/routes.mjs'
import { registerTools } from './host/fronts/tools.mjs'
import { startHost } from './host/host.mjs'

export { Config } from './host/config.mjs'

export const name = 'turnback'

export const inject = ['agents']

/**
 * Each front waits for its own service, since a profile may lack one: headless has no `connection`.
 * @param {Dsh} ctx
 * @param {Dsh} config
 */
export function apply(ctx, config) {
  const { operations, settings, events, errors, language, sessions } = startHost(ctx, config)
  const askerFor = createAsker({ operations, sessions })
  /** @type {(service: string, register: (front: Dsh) => void) => void} */
  const offer = (service, register) => ctx.inject([service], register)
  offer('commands', (front) => registerCommand(front, { askerFor, language, errors }))
  offer('tools', (front) => registerTools(front, { operations, settings, sessions, errors }))
  offer('connection', (front) => registerRoutes(front, { askerFor, settings, events, errors }))
}
